from fairpromote.report.parts.rows import *  # noqa: F403

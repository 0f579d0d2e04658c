from fairpromote.report.parts.description import *  # noqa: F403

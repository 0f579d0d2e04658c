from fairpromote.report.formats.json import to_plain as plain  # noqa: F401

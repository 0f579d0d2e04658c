from fairpromote.bibliometrics.features import Request, write_features, write_yearly  # noqa: F401

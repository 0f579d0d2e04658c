"""The `fellow` predictor: who will get an honour, and when, from what was known in a given year."""


def fairpromote_predictors() -> list[type]:
    # Imported late: `fairpromote --help` loads this package for its command.
    from fairpromote.plugins.predictors.fellow.predictor import Fellow

    return [Fellow]

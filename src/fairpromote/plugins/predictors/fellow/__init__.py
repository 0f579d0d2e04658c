"""The `fellow` predictor: who will get an honour, and when, from what was known in a given year."""

from fairpromote.host import Predictor, hookimpl
from fairpromote.plugins.predictors.fellow.predictor import Fellow


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Fellow]

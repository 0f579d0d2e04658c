"""Predictors for ladders of ranks."""

from fairpromote import Predictor, hookimpl
from fairpromote.plugins.predictors.rank.predictor import Rank


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Rank]

"""The `rank` and `promotions` predictors, which follow careers up a ladder with the same code."""

from fairpromote import Predictor, hookimpl
from fairpromote.plugins.predictors.rank.predictor import Rank
from fairpromote.plugins.predictors.rank.promotions import Promotions


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Rank, Promotions]

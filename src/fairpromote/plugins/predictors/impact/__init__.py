"""The `impact` predictor: forecasts an h-index or a citation count from a publication record."""

from fairpromote import Predictor, hookimpl
from fairpromote.plugins.predictors.impact.predictor import Impact


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Impact]

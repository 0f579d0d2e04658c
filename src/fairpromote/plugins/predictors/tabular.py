"""The `tabular` predictor: a classical model on columns of the table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field

from fairpromote import (
    FeatureOptions,
    FittedEstimator,
    Floats,
    Model,
    ModelFamily,
    ModelSettings,
    People,
    Predictor,
    Scores,
    Training,
    fit_family,
    hookimpl,
)

_FLAT_AT_THE_TOP = ("tree", "random_forest", "gradient_boosting", "xgboost", "svm")
_TOP = 0.9


class TabularOptions(FeatureOptions):
    model: ModelFamily = "linear"
    settings: ModelSettings = Field({}, description="Parameters of the model, by its library's names.")


@dataclass(frozen=True)
class TopTrend:
    """How far a straight line's forecast goes beyond `start`."""

    line: FittedEstimator
    start: float

    def __call__(self, people: People) -> Floats:
        return np.maximum(np.asarray(self.line.predict(people).score) - self.start, 0)


@dataclass(frozen=True)
class RisingForecast:
    """Trees give their best people one value, and a kernel falls back to the mean. The trend keeps their order."""

    rest: FittedEstimator
    trend: TopTrend

    def predict(self, people: People) -> Scores:
        forecast = np.asarray(self.rest.predict(people).score) + self.trend(people)
        return Scores(forecast, prediction=forecast)


class Tabular(Predictor):
    """Fits a linear model, trees, an SVM or an MLP on columns of the table."""

    name = "tabular"
    Options = TabularOptions
    options: TabularOptions

    def fit(self, training: Training) -> Model:
        options, seed, outcome = self.options, self.setting.seed, training.outcome
        # A stated objective, such as a Poisson one, may not take what the trend leaves.
        is_plain = not {"objective", "loss", "criterion"} & options.settings.keys()
        if outcome is None or outcome.value is None or options.model not in _FLAT_AT_THE_TOP or not is_plain:
            return fit_family(options.model, options.settings, training, seed)
        line = fit_family("ridge", {}, training, seed)
        forecasts: Any = line.predict(training).score
        trend = TopTrend(line, float(np.quantile(forecasts, _TOP)))
        left = replace(training, outcome=replace(outcome, value=outcome.value - trend(training)))
        return RisingForecast(fit_family(options.model, options.settings, left, seed), trend)


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Tabular]

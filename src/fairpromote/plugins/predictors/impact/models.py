"""A forecast of the count, and a chance of ending above the outcome's threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor

from fairpromote import (
    FittedEstimator,
    Floats,
    InputError,
    People,
    Scores,
    Training,
    fit_estimator,
    logistic_regression,
    stratified_folds,
)
from fairpromote.plugins.predictors.impact.blend import Blend, fit_blend, never_falling
from fairpromote.plugins.predictors.impact.families import GRIDS, estimator_for
from fairpromote.plugins.predictors.impact.intervals import FEWEST_ERRORS, HIGH, LOW, Intervals
from fairpromote.plugins.predictors.impact.options import ImpactOptions

_SMALLEST_CHANCE = 1e-9
_FOLDS = 5
_INTERVAL_FOLDS = 3
_SURE = 0.9
"""Above this chance, people are in the order of their forecasts."""
_NUDGE = 0.01
Losses = Callable[[dict[str, Any], Training, Training], Floats]
"""Fits with some settings on the first people, and gives the loss on each of the second."""


@dataclass(frozen=True)
class Level:
    """The original study's way: regress the future count itself."""

    fitted: FittedEstimator

    def forecast(self, people: People) -> Floats:
        return np.maximum(np.asarray(self.fitted.predict(people).score), people.records.value)


@dataclass(frozen=True)
class Forecaster:
    columns: list[str]
    classifier: FittedEstimator
    tuned: dict[str, dict[str, Any]]
    """The settings that cross-validation chose, by task."""
    regression: Level | Blend | None = None
    """None, like all below, where a mitigation has replaced the outcome with labels of its own."""
    calibration: Any = None
    """A second opinion on the chance, read off the forecast."""
    threshold: float = 0.0
    intervals: Intervals | None = None

    def predict(self, people: People) -> Scores:
        today = people.records.value
        people = People(features=people.features[self.columns], records=people.records)
        chance = np.asarray(self.classifier.predict(people).score, dtype=float)
        if self.regression is None:
            return Scores(self._nudged(chance, today))
        forecast = self.regression.forecast(people)
        by_forecast = self.calibration.predict_proba(_on_log_scale(forecast))[:, 1]
        if isinstance(self.regression, Blend):
            chance = (chance + by_forecast) / 2
        # A classifier cannot tell apart those who are all but sure to pass, so the forecast orders them.
        chance = np.where(by_forecast > _SURE, by_forecast, np.minimum(chance, _SURE))
        unknown = dict.fromkeys((LOW, HIGH), np.full(len(today), np.nan))
        limits = self.intervals.around(today, forecast) if self.intervals else unknown
        return Scores(self._nudged(chance, forecast), forecast, extra=limits)

    def _nudged(self, chance: Floats, count: Floats) -> Floats:
        """Rises with the count even where the chance has reached one, and alike in every fold."""
        return (1 - _NUDGE) * chance + _NUDGE * count / (count + max(self.threshold, 0) + 1)


def _on_log_scale(forecast: Floats) -> Floats:
    return np.log1p(forecast)[:, None]


def fit_forecaster(options: ImpactOptions, training: Training, seed: int) -> Forecaster:
    try:
        return _Fitter(options, seed).fit(training)
    except (ValueError, TypeError) as error:
        if isinstance(error, InputError) or not (options.settings or isinstance(options.tune, dict)):
            raise
        reason = str(error).splitlines()[0]
        raise InputError(f"predictor: {options.model} refused its `settings` or `tune`: {reason}") from None


@dataclass(frozen=True)
class _Fitter:
    options: ImpactOptions
    seed: int

    def fit(self, training: Training) -> Forecaster:
        outcome = training.outcome
        assert outcome is not None
        tuned = {"chance": self._tuned(self._log_losses, training)}
        columns, classifier = list(training.features), self._classifier(tuned["chance"], training)
        if outcome.value is None:
            return Forecaster(columns, classifier, tuned)
        tuned["forecast"] = self._tuned(self._squared_errors, training)
        regression = self._regression(tuned["forecast"], training)
        # The slight penalty keeps the slope finite where the forecasts separate the classes.
        calibration = logistic_regression(C=100, solver="newton-cholesky")
        calibration.fit(_on_log_scale(regression.forecast(training)), outcome.positive, training.weights)
        intervals = self._intervals(tuned["forecast"], training, outcome.value)
        return Forecaster(
            columns, classifier, tuned, regression, calibration, outcome.threshold or 0, intervals
        )

    def _intervals(self, chosen: dict[str, Any], training: Training, future: Floats) -> Intervals | None:
        """From a second model, which is judged on the part of the people that it was not fitted on."""
        strata = np.zeros(len(training), dtype=np.int64)
        learn, judge = stratified_folds(strata, training.person, _INTERVAL_FOLDS, self.seed)[0]
        if min(len(learn), len(judge)) < FEWEST_ERRORS:
            return None
        unseen = training.take(judge)
        forecast = self._regression(chosen, training.take(learn)).forecast(unseen)
        return Intervals.of(unseen.records.value, forecast, future[judge])

    def _tuned(self, losses: Losses, training: Training) -> dict[str, Any]:
        """The settings with the least loss, by cross-validation among the people to learn from."""
        grid = self.options.tune or {}
        if grid is True:  # a setting that the policy states is not open to choice
            usual = GRIDS[self.options.model]
            grid = {name: usual[name] for name in usual if name not in self.options.settings}
        candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        if len(candidates) == 1:
            return candidates[0]
        assert training.outcome is not None
        positive, totals = training.outcome.positive, np.zeros(len(candidates))
        for learn, judge in stratified_folds(positive.astype(np.int64), training.person, _FOLDS, self.seed):
            if np.ptp(positive[learn] * 1):  # or else the only positive is held out
                parts = training.take(learn), training.take(judge)
                weights = np.ones(len(judge)) if training.weights is None else training.weights[judge]
                totals += [weights @ losses(settings, *parts) for settings in candidates]
        return candidates[int(np.argmin(totals))]

    def _estimator(self, regression: bool, chosen: dict[str, Any], training: Training) -> Any:
        options = self.options
        return estimator_for(options.model, regression, len(training), self.seed, options.settings | chosen)

    def _regression(self, chosen: dict[str, Any], training: Training) -> Level | Blend:
        future: Any = training.outcome and training.outcome.value
        estimator = self._estimator(True, chosen, training)
        if (future == training.records.value).all():  # nobody gained, and a Poisson model needs some who did
            estimator = DummyRegressor(strategy="constant", constant=0)
        elif self.options.model == "blend":
            return fit_blend(estimator, training, future)
        return Level(fit_estimator(estimator, training.features, future, training.weights))

    def _classifier(self, chosen: dict[str, Any], training: Training) -> FittedEstimator:
        assert training.outcome is not None
        labels = training.outcome.positive.astype(np.int64)
        estimator = self._estimator(False, chosen, training)
        if (
            self.options.model == "blend" and training.outcome.value is not None
        ):  # a mitigation's labels run any way
            estimator = never_falling(estimator, training.features)
        return fit_estimator(estimator, training.features, labels, training.weights)

    def _squared_errors(self, chosen: dict[str, Any], learn: Training, judge: Training) -> Floats:
        assert judge.outcome is not None
        return (self._regression(chosen, learn).forecast(judge) - np.asarray(judge.outcome.value)) ** 2

    def _log_losses(self, chosen: dict[str, Any], learn: Training, judge: Training) -> Floats:
        assert judge.outcome is not None
        chance = np.asarray(self._classifier(chosen, learn).predict(judge).score, dtype=float)
        return -np.log(np.where(judge.outcome.positive, chance, 1 - chance).clip(min=_SMALLEST_CHANCE))

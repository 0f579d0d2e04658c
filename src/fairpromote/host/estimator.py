"""A scikit-learn estimator as a predictor."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.errors import InputError
from fairpromote.host.encoder import Encoder
from fairpromote.host.families import ModelFamily, make_estimator
from fairpromote.host.predictor import People, Predictor, Scores, Training
from fairpromote.policy.base import ColumnNames, Options

if TYPE_CHECKING:
    import pandas as pd


class FeatureOptions(Options):
    features: ColumnNames


@dataclass(frozen=True)
class FittedEstimator:
    encoder: Encoder | None
    estimator: Any

    def predict(self, people: People) -> Scores:
        """A classifier's score is its chance of a positive, with 0.5 its own boundary; a regressor's, its forecast."""
        from scipy.special import expit
        from sklearn.base import is_classifier

        inputs = self.encoder.transform(people.features) if self.encoder else people.features
        if not is_classifier(self.estimator):
            forecast = self.estimator.predict(inputs)
            return Scores(forecast, prediction=forecast)
        if hasattr(self.estimator, "predict_proba"):
            return Scores(self.estimator.predict_proba(inputs)[:, 1])
        if hasattr(self.estimator, "decision_function"):
            return Scores(expit(self.estimator.decision_function(inputs)))
        return Scores(self.estimator.predict(inputs))


def _threads_for(estimator: Any) -> AbstractContextManager[Any]:
    """A forest grows the same trees on any number of threads. Its predictions, summed in turn, stay serial."""
    if not type(estimator).__name__.startswith(("RandomForest", "ExtraTrees")):
        return nullcontext()
    from joblib import parallel_config
    from threadpoolctl import threadpool_info

    # Workers are given their share of the cores as the size of their OpenMP pools.
    threads = min(
        (pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"), default=1
    )
    return parallel_config("threading", n_jobs=threads)


def fit_estimator(
    estimator: Any, features: pd.DataFrame, target: Any, weights: Floats | None, encode: bool = True
) -> FittedEstimator:
    """Fit with weights, which are never quietly ignored."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    weighted = {}
    if weights is not None:
        last, prefix = estimator, ""
        while isinstance(last, Pipeline | TransformedTargetRegressor):
            if isinstance(last, Pipeline):
                prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
            else:
                last = last.regressor
        if not has_fit_parameter(last, "sample_weight"):
            raise InputError(f"{type(last).__name__} takes no sample weights, which this mitigation needs.")
        weighted = {f"{prefix}sample_weight": weights}
    encoder = Encoder(features) if encode else None
    # A model that stopped early is judged on held-out people like any other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), _threads_for(estimator):
        estimator.fit(encoder.transform(features) if encoder else features, target, **weighted)
    return FittedEstimator(encoder, estimator)


def _fit_to_outcome(estimator: Any, training: Training, encode: bool = True) -> FittedEstimator:
    from sklearn.base import is_classifier

    assert training.outcome is not None
    value, positive = training.outcome.value, training.outcome.positive
    target = positive.astype(np.int64) if value is None or is_classifier(estimator) else value
    return fit_estimator(estimator, training.features, target, training.weights, encode)


def fit_family(
    family: ModelFamily, settings: Mapping[str, Any], training: Training, seed: int
) -> FittedEstimator:
    """Fit one of the classical models to the outcome. Settings that it refuses are the user's fault."""
    regression = training.outcome is not None and training.outcome.value is not None
    estimator = make_estimator(family, regression, len(training), seed, settings)
    try:
        return _fit_to_outcome(estimator, training)
    except (ValueError, TypeError) as error:
        if not settings or isinstance(error, InputError):
            raise
        reason = str(error).splitlines()[0]
        raise InputError(f"predictor.settings: {family} refused them: {reason}") from None


class EstimatorPredictor(Predictor):
    """Set `name` and write `estimator`. The policy lists the `features`."""

    Options: ClassVar[type[Options]] = FeatureOptions
    encode: ClassVar[bool] = True
    """Set to False for a pipeline that wants the data frame, with its text and gaps."""

    def estimator(self) -> Any:
        """An unfitted classifier, or a regressor for a numeric outcome."""
        raise NotImplementedError("an EstimatorPredictor needs an `estimator` method")

    def fit(self, training: Training) -> FittedEstimator:
        from sklearn.base import clone

        estimator = clone(
            self.estimator()
        )  # one that was fitted already may have seen the people to be scored
        unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, self.setting.seed))
        return _fit_to_outcome(estimator, training, self.encode)

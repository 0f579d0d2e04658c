"""A scikit-learn estimator as a predictor."""

from __future__ import annotations

import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.errors import InputError
from fairpromote.host.predictor import People, Predictor, Scores, Training
from fairpromote.policy.base import ColumnNames, Options

if TYPE_CHECKING:
    import pandas as pd

MAX_CATEGORIES = 50


class FeatureOptions(Options):
    features: ColumnNames


class Encoder:
    """Features as a matrix: numbers scaled, with gaps filled and flagged; text as one column a category."""

    def __init__(self, features: pd.DataFrame) -> None:
        from sklearn.compose import ColumnTransformer
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        self._text = [name for name in features if features[name].dtype.kind not in "biuf"]
        numbers = [name for name in features if name not in self._text]
        fill = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        spread = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False)
        parts = [("number", make_pipeline(fill, StandardScaler()), numbers), ("text", spread, self._text)]
        self._columns = ColumnTransformer(parts).fit(self._folded(features))

    def _folded(self, features: pd.DataFrame) -> pd.DataFrame:
        folded = features.copy(deep=False)
        for name in self._text:
            folded[name] = features[name].astype("str").str.lower().fillna("")
        return folded

    @property
    def names(self) -> list[str]:
        return [name.partition("__")[2] for name in self._columns.get_feature_names_out()]

    def transform(self, features: pd.DataFrame) -> Floats:
        return self._columns.transform(self._folded(features))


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


class EstimatorPredictor(Predictor):
    """Set `name` and write `estimator`. The policy lists the `features`."""

    Options: ClassVar[type[Options]] = FeatureOptions
    encode: ClassVar[bool] = True
    """Set to False for a pipeline that wants the data frame, with its text and gaps."""

    def estimator(self) -> Any:
        """An unfitted classifier, or a regressor for a numeric outcome."""
        raise NotImplementedError("an EstimatorPredictor needs an `estimator` method")

    def fit(self, training: Training) -> FittedEstimator:
        return self.fit_with(self.estimator(), training)

    def fit_with(self, estimator: Any, training: Training) -> FittedEstimator:
        from sklearn.base import clone, is_classifier

        assert training.outcome is not None
        estimator = clone(estimator)  # one that was fitted already may have seen the people to be scored
        unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, self.setting.seed))
        value, positive = training.outcome.value, training.outcome.positive
        target = positive.astype(np.int64) if value is None or is_classifier(estimator) else value
        return fit_estimator(estimator, training.features, target, training.weights, self.encode)

"""A scikit-learn estimator as a predictor."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.cohort.model import Cohort
from fairpromote.errors import InputError
from fairpromote.host.encoder import Encoder
from fairpromote.host.families import ModelFamily, make_estimator
from fairpromote.host.predictor import People, Predictor, Preparation, Scores, Training
from fairpromote.policy.base import ColumnNames, Options

if TYPE_CHECKING:
    import pandas as pd

_CELLS_FOR_THREADS = 500_000
_SUREST = 15
"""Log odds at which a chance is within a millionth of 1."""


class FeatureOptions(Options):
    features: ColumnNames


@dataclass(frozen=True)
class FittedEstimator:
    encoder: Encoder | None
    estimator: Any

    def predict(self, people: People) -> Scores:
        """A classifier's score is its chance of a positive, with 0.5 its own boundary; a regressor's, its forecast."""
        inputs = self._inputs(people)
        with threads_for(inputs.size):
            return self._scores(inputs)

    def _scores(self, inputs: Any) -> Scores:
        from sklearn.base import is_classifier

        estimator = self.estimator
        if not is_classifier(estimator):
            forecast = estimator.predict(inputs)
            return Scores(forecast, prediction=forecast)
        if hasattr(estimator, "predict_proba"):
            chance = estimator.predict_proba(inputs)[:, 1]
            if chance.max(initial=0) > 1 - 1e-6 and type(estimator).__name__ == "LogisticRegression":
                chance = chance_from(estimator.decision_function(inputs))
            return Scores(chance)
        if hasattr(estimator, "decision_function"):
            return Scores(chance_from(estimator.decision_function(inputs)))
        return Scores(estimator.predict(inputs))

    def contributions(self, people: People) -> pd.DataFrame | None:
        import pandas as pd

        if (parts := exact_contributions(self.estimator, self._inputs(people))) is None:
            return None
        if self.encoder is None:
            return pd.DataFrame(parts, columns=people.features.columns)
        codes, names = pd.factorize(pd.Index([term.feature for term in self.encoder.terms]))
        return pd.DataFrame(parts @ np.eye(len(names))[codes], columns=names)

    def _inputs(self, people: People) -> Any:
        return self.encoder.transform(people.features) if self.encoder else people.features


def chance_from(log_odds: Floats) -> Floats:
    """The logistic function, slowed near 1, where floats would otherwise tie the very best people."""
    from scipy.special import expit

    return expit(np.minimum(log_odds, _SUREST) + np.log1p(np.maximum(log_odds - _SUREST, 0)))


def exact_contributions(estimator: Any, inputs: Any) -> Floats | None:
    """Each input's part in the margin of a linear or XGBoost model with one output. None for any other."""
    library = type(estimator).__module__
    if (
        library.startswith("sklearn.linear_model")
        and np.size(getattr(estimator, "coef_", ())) == inputs.shape[1]
    ):
        return np.asarray(inputs, dtype=float) * np.ravel(estimator.coef_)
    if not library.startswith("xgboost"):
        return None
    import xgboost

    booster, rounds, missing = estimator, 0, np.nan
    if isinstance(estimator, xgboost.XGBModel):
        booster, missing = estimator.get_booster(), estimator.missing
        rounds = int(booster.attr("best_iteration") or -1) + 1
    matrix = xgboost.DMatrix(inputs, missing=missing, enable_categorical=True)
    # These add up to the margin exactly, and take a hundredth of the time of Shapley values.
    parts = booster.predict(
        matrix, pred_contribs=True, approx_contribs=True, iteration_range=(0, rounds), validate_features=False
    )
    return parts[:, :-1].astype(float) if parts.ndim == 2 else None


def threads_for(cells: int) -> AbstractContextManager[Any]:
    """One thread for work on a small table, where more would only wait for each other, and spin on a busy machine."""
    return _thread_pools().limit(limits=1) if cells < _CELLS_FOR_THREADS else nullcontext()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _look_for_pools(kind: str) -> None:
    """Once for each kind of estimator, whose library may have a pool of its own. The search is slow."""
    _thread_pools.cache_clear()


def _threads_to_fit(estimator: Any, cells: int) -> AbstractContextManager[Any]:
    """A forest grows the same trees on any number of threads. Its predictions, summed in turn, stay serial."""
    _look_for_pools(type(estimator).__name__)
    if type(estimator).__module__.startswith("sklearn.linear_model"):
        return threads_for(
            cells // 40
        )  # its two libraries' pools fight over the cores, until the table is huge
    if not type(estimator).__name__.startswith(("RandomForest", "ExtraTrees")):
        return threads_for(cells)
    from joblib import parallel_config

    # Workers are given their share of the cores as the size of their OpenMP pools.
    threads = min(
        (pool["num_threads"] for pool in _thread_pools().select(user_api="openmp").info()), default=1
    )
    return parallel_config("threading", n_jobs=threads)


def fit_estimator(
    estimator: Any, features: pd.DataFrame, target: Any, weights: Floats | None, encode: bool = True
) -> FittedEstimator:
    """Fit with weights, which are never quietly ignored."""
    from sklearn.exceptions import ConvergenceWarning

    encoder = Encoder(features) if encode else None
    inputs = encoder.transform(features) if encoder else features
    # A model that stopped early is judged on held-out people like any other.
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        _threads_to_fit(estimator, inputs.size),
    ):
        if weights is None:
            estimator.fit(inputs, target)
        else:
            from fairpromote.host.weighting import fit_weighted

            fit_weighted(estimator, inputs, target, weights)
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
    """Set to False for a pipeline that wants the data frame, with its types and gaps."""

    def estimator(self) -> Any:
        """An unfitted classifier, or a regressor for a numeric outcome."""
        raise NotImplementedError("an EstimatorPredictor needs an `estimator` method")

    def prepare(self, cohort: Cohort) -> Preparation | None:
        from fairpromote.host.columns import columns_as_given, has_types

        if self.encode or not has_types(cohort.table):
            return None
        return Preparation(features=columns_as_given(cohort.table, self.features(cohort.table.columns)))

    def fit(self, training: Training) -> FittedEstimator:
        from sklearn.base import clone

        estimator = self.estimator()
        parts = [estimator, *estimator.get_params().values()]
        for trained in filter(_is_trained, parts):
            raise InputError(
                f"The {self} returned a {type(trained).__name__} that is trained already. It would be refitted, "
                "or judged on people that it has seen. To audit a trained model, pass it as `model=` or "
                "--model, with `predictor: fitted`."
            )
        estimator = clone(estimator)
        unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, self.setting.seed))
        return _fit_to_outcome(estimator, training, self.encode)


def _is_trained(part: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.frozen import FrozenEstimator
    from sklearn.utils.validation import check_is_fitted

    if isinstance(part, type) or not hasattr(part, "__sklearn_tags__") or not hasattr(part, "predict"):
        return isinstance(part, FrozenEstimator)
    try:
        check_is_fitted(part)
    except NotFittedError:
        return False
    return True

"""Getting sample weights to every model inside a scikit-learn estimator, or refusing."""

from collections.abc import Iterator
from typing import Any

from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fairpromote.arrays import Floats
from fairpromote.errors import InputError

_ENSEMBLES = (VotingClassifier, VotingRegressor, StackingClassifier, StackingRegressor)


class WeightedPipeline(Pipeline):
    """Takes `sample_weight` by that name, which is the only one that the wrappers around it pass on."""

    def fit(self, X: Any, y: Any = None, sample_weight: Floats | None = None) -> Any:
        return super().fit(X, y, **{f"{self.steps[-1][0]}__sample_weight": sample_weight})


def fit_weighted(estimator: Any, inputs: Any, target: Any, weights: Floats) -> None:
    """Every pipeline in `estimator` is changed in place, so it must be a copy."""
    _make_ready(estimator)
    # Under metadata routing each part would have to ask for the weights, and could decline them.
    with config_context(enable_metadata_routing=False):
        estimator.fit(inputs, target, sample_weight=weights)


def _make_ready(estimator: Any) -> None:
    if type(estimator) is Pipeline:
        estimator.__class__ = WeightedPipeline
    members = [member for member in _members(estimator) if hasattr(member, "fit")]
    if not members and not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(f"{type(estimator).__name__} takes no sample weights, which this mitigation needs.")
    for member in members:
        _make_ready(member)


def _members(estimator: Any) -> Iterator[Any]:
    """The models to which a wrapper hands its weights."""
    if isinstance(estimator, WeightedPipeline):
        yield estimator.steps[-1][1]
    elif isinstance(estimator, TransformedTargetRegressor):
        yield estimator.regressor
    elif isinstance(estimator, CalibratedClassifierCV):  # with a model that takes none, it only warns
        yield estimator.estimator
    elif isinstance(estimator, _ENSEMBLES):
        yield from (member for _, member in estimator.estimators)
        yield getattr(estimator, "final_estimator", None)
    elif grids := getattr(estimator, "param_grid", None) or getattr(estimator, "param_distributions", None):
        yield estimator.estimator
        for grid in [grids] if isinstance(grids, dict) else grids:
            choices = (
                choice for tried in grid.values() if isinstance(tried, list | tuple) for choice in tried
            )
            yield from (choice for choice in choices if hasattr(choice, "predict"))

"""Every metric, defined once. Its intervals, tests and pooled forms follow from its kind."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from fairpromote.audit.observed import Counts, Need, Observed
from fairpromote.audit.stats import statistics
from fairpromote.audit.stats.statistics import Measured
from fairpromote.tables.labels import Labels

Scale = Literal["share", "linear", "positive", "r2"]
"""The range of a metric, which shapes its intervals: 0 to 1, any number, 0 upward, or 1 downward."""


@dataclass(frozen=True)
class Metric:
    name: str
    _: KW_ONLY
    needs: tuple[Need, ...] = ("outcome",)
    lower_is_better: bool = False
    scale: Scale = "share"
    strata: Callable[[Any], Sequence[Labels]] | None = None
    """For a rate or a mean: classes of people within which groups are compared, as they are within pools."""
    adjusts_for_pools: ClassVar[bool] = False

    @property
    def is_rate(self) -> bool:
        """Whether this is so many people out of so many, which allows exact tests."""
        return False

    def applies_to(self, observed: Observed) -> bool:
        return all(map(observed.has, self.needs))


@dataclass(frozen=True)
class CountMetric(Metric):
    """A fraction of confusion counts. `trials` is the number of coin flips that would vary as much."""

    fraction: Callable[[Counts], tuple[Any, Any]]
    trials: Callable[[Counts], Any] | None = None


@dataclass(frozen=True)
class Rate(CountMetric):
    """So many people out of so many: `fraction` gives the two counts."""

    adjusts_for_pools: ClassVar[bool] = True

    @property
    def is_rate(self) -> bool:
        return True


@dataclass(frozen=True)
class Mean(Metric):
    """The mean of a number for each person; with `scale="share"`, of a true or false."""

    per_person: Callable[[Any], Any]
    root: bool = False
    _: KW_ONLY
    scale: Scale = "linear"
    adjusts_for_pools: ClassVar[bool] = True

    @property
    def is_rate(self) -> bool:
        return self.scale == "share"


@dataclass(frozen=True)
class Statistic(Metric):
    """Any other function of some people. It has an interval if it returns a `Measured`, not a bare number."""

    compute: Callable[[Any], Measured | float]
    _: KW_ONLY
    scale: Scale = "linear"


def _f1_trials(c: Counts) -> Any:
    # F1 is a function of tp / (tp + fp + fn), which is binomial; this is its delta-method variance.
    involved = c.tp + c.fp + c.fn
    return (involved + c.tp) ** 2.0 / (2 * involved)


def _balanced_accuracy_trials(c: Counts) -> Any:
    tpr, tnr = (c.tp + 1) / (c.positives + 2), (c.tn + 1) / (c.negatives + 2)
    variance = (tpr * (1 - tpr) / c.positives + tnr * (1 - tnr) / c.negatives) / 4
    return (tpr + tnr) * (2 - tpr - tnr) / 4 / variance


def _error(o: Any) -> Any:
    return o.prediction - o.outcome.value


def _equally_placed(o: Any) -> list[Labels]:
    """People of one predicted rank, of which the model is equally sure. Only they are equally likely to be below it."""
    classes = [o.rank]
    if o.chance_below is not None:
        chance = np.clip(o.chance_below, 1e-4, 1 - 1e-4)
        classes.append(np.round(3 * np.log(chance / (1 - chance))).astype(np.intp))
    return [Labels(codes - codes.min(), ("",) * (int(np.ptp(codes)) + 1)) for codes in classes]


_RANKED: tuple[Need, ...] = ("outcome", "score")
_FORECAST: tuple[Need, ...] = ("outcome", "prediction")
_LADDER: tuple[Need, ...] = ("outcome", "rank")

_BUILT_IN: tuple[Metric, ...] = (
    Rate("selection_rate", lambda c: (c.selected, c.size), needs=()),
    Rate("tpr", lambda c: (c.tp, c.positives)),
    Rate("fpr", lambda c: (c.fp, c.negatives), lower_is_better=True),
    Rate("tnr", lambda c: (c.tn, c.negatives)),
    Rate("fnr", lambda c: (c.fn, c.positives), lower_is_better=True),
    Rate("ppv", lambda c: (c.tp, c.selected)),
    Rate("npv", lambda c: (c.tn, c.tn + c.fn)),
    Rate("accuracy", lambda c: (c.tp + c.tn, c.size)),
    CountMetric(
        "balanced_accuracy",
        lambda c: (c.tp * c.negatives + c.tn * c.positives, 2 * c.positives * c.negatives),
        _balanced_accuracy_trials,
    ),
    CountMetric("f1", lambda c: (2 * c.tp, 2 * c.tp + c.fp + c.fn), _f1_trials),
    Statistic("auc", statistics.auc, needs=_RANKED, scale="share"),
    Statistic("average_precision", statistics.average_precision, needs=_RANKED, scale="share"),
    Mean(
        "brier",
        lambda o: (o.score - o.outcome.positive) ** 2,
        needs=(*_RANKED, "probability"),
        lower_is_better=True,
        scale="positive",
    ),
    Mean("mean_score", lambda o: o.score, needs=("score",)),
    Statistic("r2", lambda o: statistics.r2(_error(o), o.outcome.value), needs=_FORECAST, scale="r2"),
    Statistic(
        "pa_r2",
        lambda o: statistics.r2(_error(o), o.outcome.value - o.outcome.baseline),
        needs=(*_FORECAST, "baseline"),
        scale="r2",
    ),
    Mean(
        "rmse", lambda o: _error(o) ** 2, root=True, needs=_FORECAST, lower_is_better=True, scale="positive"
    ),
    Mean("mae", lambda o: np.abs(_error(o)), needs=_FORECAST, lower_is_better=True, scale="positive"),
    Mean("mean_error", _error, needs=_FORECAST),
    Mean("rank_accuracy", lambda o: o.rank == o.outcome.level, needs=_LADDER, scale="share"),
    Mean(
        "rank_deviation",
        lambda o: np.abs(o.rank - o.outcome.level),
        needs=_LADDER,
        lower_is_better=True,
        scale="positive",
    ),
    Mean(
        "under_ranked_rate",
        lambda o: o.outcome.level < o.rank,
        needs=_LADDER,
        lower_is_better=True,
        scale="share",
        strata=_equally_placed,
    ),
)
METRICS = {metric.name: metric for metric in _BUILT_IN}

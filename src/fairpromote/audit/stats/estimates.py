"""A metric measured in every cell, with the information that intervals need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.metrics import CountMetric, Mean, Metric, Scale, Statistic
from fairpromote.audit.observed import Cells, Counts, Observed
from fairpromote.audit.stats.statistics import Measured


@dataclass(frozen=True)
class Estimates:
    """Arrays of one shape. An undefined value is NaN."""

    scale: Scale
    value: Floats
    effective: Floats
    """How many independent people the value rests on."""
    spread: Any = None
    """The standard deviation for one of them. A share has none: its value implies it."""
    numerator: Any = None
    denominator: Any = None
    """The value as an exact fraction, where it is one."""
    design_effect: Any = None
    """The factor by which repeated people inflate the variance, where there are any."""

    @property
    def variance(self) -> Floats:
        return (self.value * (1 - self.value) if self.spread is None else self.spread**2) / self.effective

    def at(self, value: Floats) -> "Estimates":
        """As if these people had given another value."""
        return Estimates(self.scale, value, self.effective, self.spread)

    def map(self, function: Callable[[Any], Any]) -> "Estimates":
        """Reshape or index every array alike."""
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{name: function(array) for name, array in arrays.items()})


@np.errstate(all="ignore")
def estimate(metric: Metric, cells: Cells) -> Estimates:
    if isinstance(metric, CountMetric):
        estimates, influence = _from_counts(metric, cells)
    elif isinstance(metric, Mean):
        estimates, influence = _from_mean(metric, cells)
    else:
        assert isinstance(metric, Statistic)
        estimates, influence = _from_statistic(metric, cells)
    if cells.observed.person is None:
        return estimates
    effect = _design_effect(cells, influence())
    return replace(estimates, effective=estimates.effective / effect, design_effect=effect)


_Estimated = tuple[Estimates, Callable[[], Floats]]


def _from_counts(metric: CountMetric, cells: Cells) -> _Estimated:
    counts = Counts(*cells.tally)
    numerator, denominator = metric.fraction(counts)
    value = numerator / np.where(denominator > 0, denominator, np.nan)

    def influence() -> Floats:
        one_more = (Counts(*(cells.tally + unit[:, None, None])) for unit in np.eye(4, dtype=int))
        moved = np.array([np.divide(*metric.fraction(more)) - value for more in one_more])
        return moved.reshape(4, -1)[cells.observed.quadrant, cells.codes]

    trials = metric.trials(counts) if metric.trials else denominator.astype(float)
    return Estimates("share", value, trials, None, numerator, denominator), influence


def _from_mean(metric: Mean, cells: Cells) -> _Estimated:
    each = np.asarray(metric.per_person(cells.observed), dtype=float)
    total, sizes = cells.total(each), cells.sizes
    value = np.where(np.isfinite(total), total / sizes, np.nan)
    residual = each - value.ravel()[cells.codes]
    if metric.is_rate:
        return Estimates("share", value, sizes * 1.0, None, total.astype(np.int64), sizes), lambda: residual
    spread = np.sqrt(cells.total(residual**2) / (sizes - 1))
    if metric.root:
        value = np.sqrt(value)
        spread /= 2 * value
    return Estimates(metric.scale, value, sizes * 1.0, spread), lambda: residual


def _from_statistic(metric: Statistic, cells: Cells) -> _Estimated:
    value, variance, trials = np.full((3, cells.number), np.nan)
    influence = np.zeros(len(cells.observed))
    everybody = cells.number == 1 and cells.sizes.sum() == len(cells.observed)
    members: list[Any] = [slice(None)] if everybody else cells.members()
    for cell in np.flatnonzero(cells.sizes):
        measured = measure(metric, cells.observed if everybody else cells.observed.take(members[cell]))
        value[cell], trials[cell] = measured.value, measured.trials or np.nan
        if measured.influence is not None:
            influence[members[cell]] = measured.influence
            variance[cell] = np.square(measured.influence).sum()
    value[np.isinf(value)] = np.nan
    sizes = cells.sizes.ravel() * 1.0
    if metric.scale == "share":
        estimates = Estimates(
            "share", value, np.where(variance > 1e-24, value * (1 - value) / variance, trials)
        )
    else:
        estimates = Estimates(metric.scale, value, sizes, np.sqrt(variance * sizes))
    return estimates.map(lambda array: array.reshape(cells.shape)), lambda: influence


def measure(metric: Statistic, people: Observed) -> Measured:
    result = metric.compute(people)
    return result if isinstance(result, Measured) else Measured(result)


def _design_effect(cells: Cells, influence: Floats) -> Floats:
    """The cluster-robust variance over the naive one; never below 1."""
    person: Any = cells.observed.person
    people = int(person.max()) + 1
    clusters, cluster_of = np.unique((cells.codes + 1) * people + person, return_inverse=True)

    def by_cell(values: Any) -> Any:
        return np.bincount(clusters // people, values, cells.number + 1)[1:].reshape(cells.shape)

    influence, count = np.nan_to_num(influence), by_cell(None)
    naive = cells.total(influence**2)
    robust = by_cell(np.bincount(cluster_of, influence) ** 2) * count / (count - 1)
    # With no variation to learn from, assume the worst: that a person's rows all say the same.
    worst = by_cell(np.bincount(cluster_of) ** 2) / cells.sizes
    return np.fmax(np.where((naive > 0) & (count > 1) & (worst > 1), robust / naive, worst), 1.0)

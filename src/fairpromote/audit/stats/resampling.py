"""Seeded resampling, for the two questions about chance that no formula answers. The order of rows has no say."""

from typing import Any

import numpy as np

from fairpromote.arrays import Floats, Ints
from fairpromote.audit.metrics import Metric
from fairpromote.audit.observed import Cells, Observed
from fairpromote.audit.stats.estimates import Estimates, estimate, measure

_RESAMPLES = 100
_PEOPLE_DEALT, _MOST_DEALS = 1_000_000, 20


def _settled_order(observed: Observed, classes: Ints) -> Ints:
    known = [observed.selected, observed.score, observed.prediction]
    known += [observed.outcome.positive, observed.outcome.value] if observed.outcome else []
    return np.lexsort([*(values for values in known if values is not None), classes])


@np.errstate(all="ignore")
def bootstrapped(metric: Any, cells: Cells, estimates: Estimates) -> Estimates:
    """With a variance, for a statistic that gives none of its own."""
    observed, spread, random = cells.observed, np.full(cells.number, np.nan), np.random.default_rng(0)
    order = _settled_order(observed, cells.codes)
    for cell in np.flatnonzero(cells.sizes > 1):
        members = order[cells.codes[order] == cell]
        draws = (random.choice(members, len(members)) for _ in range(_RESAMPLES))
        values = np.array([measure(metric, observed.take(draw)).value for draw in draws], dtype=float)
        if np.isfinite(values).sum() > _RESAMPLES / 2:
            spread[cell] = values[np.isfinite(values)].std(ddof=1) * np.sqrt(len(members))
    people = cells.sizes / (1.0 if estimates.design_effect is None else estimates.design_effect)
    return Estimates("linear", estimates.value, people, spread.reshape(cells.shape))


@np.errstate(all="ignore")
def values_by_lot(metric: Metric, cells: Cells, strata: Ints) -> tuple[Floats, int]:
    """Each cell's mean value when groups are dealt by lot within strata; and the number of deals."""
    order, random = _settled_order(cells.observed, strata), np.random.default_rng(0)
    observed, stratum = cells.observed.take(order), strata[order]
    codes = cells.codes[np.lexsort((cells.codes, strata))]
    deals = int(np.clip(_PEOPLE_DEALT // len(codes), 2, _MOST_DEALS))
    dealt = (codes[np.argsort(stratum + random.random(len(codes)))] for _ in range(deals))
    values = np.array([estimate(metric, Cells(observed, each, cells.shape)).value for each in dealt])
    return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0), deals

"""Which pools or periods could hide a gap among people with like controls, so that only those need fits of their own."""

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.stats.intervals import normal_quantile
from fairpromote.audit.tallies import By, Tallies

_ROOM = 1.5
"""Standard errors by which one model for everybody may understate what a row's own fit would find."""


@np.errstate(all="ignore")
def rows_worth_fitting(requirement: Requirement, tallies: Tallies, by: By, needed: float) -> Bools:
    """Those in which two groups stray far enough from what a model that sees no group expects of them."""
    chance, cells = (
        tallies.expected(requirement.metric),
        tallies.cells(requirement.attribute, tallies.rows(by)),
    )
    surplus, variance = cells.total(tallies.observed.selected - chance), cells.total(chance * (1 - chance))
    # The model draws each row's level towards the others', which is no gap between its groups.
    surplus -= variance * (surplus.sum(axis=1) / variance.sum(axis=1))[:, None]
    strays = np.sort(np.nan_to_num(surplus**2 / variance))[:, -2:].sum(axis=1)
    return np.sqrt(strays) >= -normal_quantile(needed / 2) - _ROOM

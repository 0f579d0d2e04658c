"""Whether a gap is beyond chance, with the policy's one allowance for false alarms shared among its comparisons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats
from fairpromote.audit.comparisons.plain import Comparison
from fairpromote.audit.requirements import Parties, Requirement
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.significance import PValues, z_score
from fairpromote.audit.within import within

Cell = tuple[int, int]
_FEW_COMPARISONS = 2


@dataclass(frozen=True)
class Threshold:
    """The allowance is split evenly among families of comparisons, and within each among its pairs of groups."""

    alpha: float
    families: int
    pairs: int = 1

    @property
    def needed(self) -> float:
        return self.alpha / (self.families * self.pairs)

    @property
    def is_strict(self) -> bool:
        """The mid-p keeps its level only on average, which the slack in a split allowance makes up for."""
        return self.families * self.pairs <= _FEW_COMPARISONS

    def p_of(self, tested: PValues) -> Floats:
        return tested.strict if self.is_strict else tested.mid


@dataclass(frozen=True)
class Gap:
    rival: int
    value: float
    """The judged number against that rival; for a bound on a p-value, the p-value."""
    p_value: float


@np.errstate(all="ignore")
def gaps_beyond_chance(comparison: Comparison, cells: Bools, threshold: Threshold) -> dict[Cell, Gap]:
    """Those of `cells` that are out of bounds beyond chance against some rival, with the surest such gap."""
    found: dict[Cell, Gap] = {}
    if not cells.any():
        return found
    requirement = comparison.requirement
    for rows in comparison.in_batches(
        np.flatnonzero(cells.any(axis=1) & comparison.could_differ(threshold.needed))
    ):
        own, other = (side.value for side in comparison.every_pair(rows))
        suspect = cells[rows, :, None] & comparison.rivals(rows) & (own != other)
        if comparison.named is None:
            suspect &= comparison.sign * (other - own) > 0
        values = None
        if requirement.kind.interval_field:
            values = requirement.kind.measure(own, other)
            suspect &= out_of_bounds(requirement, values)
        at, group, rival = np.nonzero(suspect)
        if not len(at):
            continue
        p = threshold.p_of(comparison.test((rows[at], group, rival), threshold.needed))
        value, sure = p if values is None else values[suspect], np.flatnonzero(p < threshold.needed)
        for pair in sure[np.argsort(-p[sure])].tolist():
            cell = int(rows[at[pair]]), int(group[pair])
            found[cell] = Gap(int(rival[pair]), float(value[pair]), float(p[pair]))
    return found


def is_defined(requirement: Requirement, values: Floats) -> Bools:
    """A ratio against zero can break an upper bound, and meets no lower one."""
    return ~(np.isnan(values) | (np.isinf(values) & (requirement.bounds.max is None)))


def out_of_bounds(requirement: Requirement, values: Floats, exact: Callable[..., Any] | None = None) -> Bools:
    return is_defined(requirement, values) & ~within(values, requirement.bounds, exact)


@np.errstate(all="ignore")
def strays(comparison: Comparison, parties: Parties, own: Estimates, other: Estimates) -> Bools:
    """Whether imagined values of pairs of groups would be out of bounds."""
    requirement = comparison.requirement
    if requirement.kind.interval_field:
        outside = out_of_bounds(requirement, requirement.kind.measure(own.value, other.value))
    else:
        sides = requirement.inequalities(parties.comparisons)
        allowed = -max((side.standard_errors for side in sides), default=-np.inf)
        outside = np.abs(z_score(own, other, pooled=own.spread is None)) > allowed
    return (
        outside
        if comparison.named is not None
        else outside & (comparison.sign * (other.value - own.value) > 0)
    )

"""Selection rates compared among people whose controls are alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.comparisons.measurement import Numbers
from fairpromote.audit.comparisons.plain import Pairs
from fairpromote.audit.comparisons.pooled import PairwiseComparison
from fairpromote.audit.controls import MIN_OVERLAP, AdjustedPair
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.stats import significance
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.significance import PValues
from fairpromote.audit.tallies import By, Tallies


def adjusted_pair(
    requirement: Requirement, tallies: Tallies, by: By, row: int, group: int, rival: int
) -> AdjustedPair:
    adjuster, attributes = tallies.adjuster(by, row, requirement.metric)
    return adjuster.compare(attributes[requirement.attribute or ""].groups, group, rival)


@dataclass(frozen=True)
class AdjustedComparison(PairwiseComparison):
    """It is what a check with `adjusted` judges. The finding still shows the unadjusted numbers."""

    covered: Any = True
    """The rows to fit. The others are left undefined."""

    def pair(self, row: int, group: int, rival: int) -> AdjustedPair:
        return adjusted_pair(self.requirement, self.tallies, self.by, row, group, rival)

    @cached_property
    def _fitted(self) -> Floats:
        """By row, group and rival: the group's rate and size, the same of its counterparts, and the overlap."""
        rows, groups = self.sizes.shape
        fitted = np.full((5, rows, groups, groups), np.nan)
        wanted = super().rivals(np.arange(rows)) & (self.sizes[:, None, :] > 0)
        wanted &= (self.sizes[:, :, None] > 0) & ~self.excluded[:, :, None]
        wanted &= np.reshape(self.covered, (-1, 1, 1))
        for row, group, rival in np.argwhere(wanted).tolist():
            pair = self.pair(row, group, rival)
            sides = pair.own.value, pair.own.effective, pair.other.value, pair.other.effective
            fitted[:, row, group, rival] = *np.ravel(sides), pair.overlap
        plain, itself = (self.estimates.value, self.estimates.effective), np.arange(groups)
        fitted[:, :, itself, itself] = *plain, *plain, np.ones(self.sizes.shape)
        return fitted

    @cached_property
    def paired(self) -> tuple[Estimates, Estimates]:
        return Estimates("share", *self._fitted[:2]), Estimates("share", *self._fitted[2:4])

    @cached_property
    def overlap(self) -> Floats:
        """The share of each group that has counterparts in its reference."""
        return np.nan_to_num(self._fitted[4][self.own_pairs]).reshape(self.sizes.shape)

    def links(self) -> Bools:
        enough = self._fitted[4, 0] >= MIN_OVERLAP
        return enough | enough.T

    def rivals(self, rows: Ints) -> Bools:
        return super().rivals(rows) & (self._fitted[4, rows] >= MIN_OVERLAP)

    def exact(self, row: int, group: int) -> None:
        return None

    def _tests(self) -> Numbers:
        return {"p_value": self.p_values.shown}

    def test(self, pairs: Pairs, needed: float = 1) -> PValues:
        """The finding's own test, or the likelihood ratio's where a small group makes that the more cautious."""
        own, other = self.sides_of(pairs)
        z = np.fmin(
            np.abs(significance.z_score(own, other, True)), np.abs(significance.likelihood_z(own, other))
        )
        return PValues.of(significance.two_sided(z))

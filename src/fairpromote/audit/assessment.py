"""One requirement held against some people: what is compared, and the verdicts, as arrays."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.audit import doubts, notes
from fairpromote.audit.comparisons.adjusted import AdjustedComparison
from fairpromote.audit.comparisons.measurement import Measurement
from fairpromote.audit.comparisons.plain import Comparison
from fairpromote.audit.comparisons.pooled import PooledComparison
from fairpromote.audit.comparisons.screen import rows_worth_fitting
from fairpromote.audit.evidence import Cell, Gap, Threshold, gaps_beyond_chance, strays
from fairpromote.audit.findings import Trend
from fairpromote.audit.group_judging import GroupJudgement
from fairpromote.audit.judging import Judgement, Remark, marking
from fairpromote.audit.notes import Note
from fairpromote.audit.requirements import Parties, Requirement
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.trend import trend
from fairpromote.audit.tallies import By, Tallies
from fairpromote.cohort.model import Cohort
from fairpromote.policy.checks import Waiver
from fairpromote.policy.model import Policy
from fairpromote.tables.periods import Periods

MOST_CELLS_ADJUSTED = 200
"""With more pools or periods by groups than this, a cell gets a fit of its own only where a verdict needs it."""


@dataclass(frozen=True)
class Assessment:
    """Of a bound on everybody together."""

    requirement: Requirement
    tallies: Tallies
    threshold: Threshold
    _: KW_ONLY
    policy: Policy
    by_construction: bool = False
    whole: Cohort | None = None

    @property
    def tail(self) -> float:
        return self.threshold.alpha / 2

    @cached_property
    def judgement(self) -> Judgement:
        return Judgement(Measurement(self.requirement, self.tallies, self.tail), self.threshold)

    @cached_property
    def judged(self) -> Bools:
        """The cells that have a verdict and no waiver."""
        return np.ones((1, 1), dtype=bool)

    @property
    def lacks_groups(self) -> bool:
        """Whether somewhere there are not two groups to compare."""
        return False


@dataclass(frozen=True, kw_only=True)
class GroupAssessment(Assessment):
    """Of a bound between groups."""

    combined: "GroupAssessment | None" = None
    """Given for the findings of each period, which keep its rivals and exclusions."""
    keeps_rivals: bool = True
    pairs: int | None = None
    """The number of comparisons that chance allows for, if these people stand for more pools than they show."""
    covered: Any = True
    """The rows to fit and list, where an adjusted comparison of every pool would take too long."""

    @property
    def by(self) -> By:
        return "period" if self.combined else "pool" if self.requirement.each_pool else None

    @cached_property
    def parties(self) -> Parties:
        if self.combined:
            return self.combined.parties
        tallies, name = self.tallies, self.requirement.attribute or ""
        sizes = tallies.cells(name, tallies.rows(self.by)).sizes
        return Parties(self.requirement, tallies.attributes[name], tallies.pools, sizes)

    @cached_property
    def excluded(self) -> Bools:
        rows = self.tallies.rows(self.by)
        return np.broadcast_to(
            self.parties.excluded, (len(rows.names) if rows else 1, self.parties.sizes.shape[1])
        )

    @property
    def _named(self) -> int | Ints | None:
        return (
            self.combined.comparison.reference[0]
            if self.combined and self.keeps_rivals
            else self.parties.reference
        )

    @cached_property
    def comparison(self) -> Comparison:
        """What is judged."""
        if not self.requirement.adjusted:
            return self.against(self._named)
        shared = self.requirement, self.tallies, self.tail, self.by
        return AdjustedComparison(*shared, excluded=self.excluded, named=self._named, covered=self.covered)

    @cached_property
    def shown(self) -> Comparison:
        """What the findings show: never adjusted for controls, and against the rival that is judged."""
        if not self.requirement.adjusted:
            return self.comparison
        return self.against(self.comparison.reference if self._named is None else self._named)

    def against(self, named: int | Ints | None) -> Comparison:
        """The unadjusted comparison with these rivals."""
        shared = self.requirement, self.tallies, self.tail, self.by
        metric = self.requirement.metric
        if metric.adjusts_for_pools and (strata := self.tallies.strata_within(self.by, metric)):
            return PooledComparison(*shared, excluded=self.excluded, named=named, strata=strata)
        return Comparison(*shared, excluded=self.excluded, named=named)

    @cached_property
    def judgement(self) -> GroupJudgement:
        comparison, parties = self.comparison, self.parties
        return GroupJudgement(
            measured=comparison,
            threshold=replace(self.threshold, pairs=self.pairs or comparison.comparisons),
            by_construction=self.met_by_construction,
            doubts=[
                *doubts.about_the_people(comparison, parties),
                *doubts.about_overlap(comparison, parties),
            ],
            dearer_doubts=self._dearer_doubts,
            asides=self._asides,
        )

    def _dearer_doubts(self) -> Iterator[Remark]:
        if self.whole and not self.combined:
            yield from doubts.about_losses(self.comparison, self.parties, self.whole, self.policy)
        yield from doubts.about_the_unknown(self.comparison, self.parties, self.threshold.alpha)
        yield from doubts.about_deciding_pools(self.comparison, self.parties)
        yield from doubts.about_deciding_controls(self.comparison, self.policy)
        if latest := {
            cell: gap for cell, gap in self._stray_periods.items() if cell[0] == self._latest_period
        }:
            yield self._naming(
                latest, self.tallies.period, lambda names: notes.LatestPeriodOutOfBounds(*names)
            )
        if self._stray_pools:
            found = {
                cell: gap
                for cell, gap in self._stray_pools.items()
                if cell not in self.by_pool.parties.waivers
            }
            yield self._naming(found, self.tallies.pools, notes.PoolsOutOfBounds)

    def _asides(self) -> Iterator[Remark]:
        if earlier := {
            cell: gap for cell, gap in self._stray_periods.items() if cell[0] != self._latest_period
        }:
            yield self._naming(earlier, self.tallies.period, notes.PeriodsOutOfBounds)

    @cached_property
    def _stray_periods(self) -> dict[Cell, Gap]:
        period = self.tallies.period
        if not period or len(period.names) < 2 or self.by:
            return {}
        # Against every rival, since the group that is best overall may have fallen behind.
        return replace(self.by_period, keeps_rivals=False).screened().beyond_chance

    @property
    def _latest_period(self) -> int:
        return int(self.tallies.period.codes.max()) if self.tallies.period else 0

    def _naming(self, found: dict[Cell, Gap], rows: Any, note: Callable[[tuple[str, ...]], Note]) -> Remark:
        names = defaultdict(list)
        for row, group in sorted(found, key=lambda cell: found[cell].p_value):
            names[0, group].append(rows.names[row])
        return marking(names, self.judged.shape), lambda at: note(tuple(names[at]))

    def strays(self, own: Estimates, other: Estimates) -> Bools:
        return strays(self.comparison, self.parties, own, other)

    @cached_property
    def beyond_chance(self) -> dict[Cell, Gap]:
        """The cells that are out of bounds beyond chance, allowing for their number."""
        threshold = replace(self.threshold, pairs=self.comparison.comparisons)
        return gaps_beyond_chance(self.comparison, ~self.excluded, threshold)

    @cached_property
    def by_pool(self) -> "GroupAssessment":
        """The same comparison within each pool, where the policy does not ask for that."""
        return replace(self, requirement=self.requirement.shown_by_pool()).screened()

    def screened(self) -> "GroupAssessment":
        """If each row needs fits of its own, covering only those in which a gap could be beyond chance."""
        if not self.requirement.adjusted:
            return self
        needed = self.threshold.needed / self.comparison.comparisons
        return replace(self, covered=rows_worth_fitting(self.requirement, self.tallies, self.by, needed))

    def by_pool_in_full(self) -> "GroupAssessment":
        """Made afresh, so that its arrays go once its findings have been read."""
        few = self.by_pool.excluded.size <= MOST_CELLS_ADJUSTED
        return replace(self.by_pool, covered=few or self.by_pool.covered)

    @cached_property
    def by_period(self) -> "GroupAssessment":
        return replace(self, requirement=replace(self.requirement, gates=False), combined=self)

    @cached_property
    def _stray_pools(self) -> dict[Cell, Gap]:
        """The pools and groups that are out of bounds beyond chance, though the pools combined may not be."""
        pools, requirement = self.tallies.pools, self.requirement
        if not pools or len(pools.names) < 2 or self.by or not requirement.watches_pools:
            return {}
        # No order of so few people is rare enough to be beyond chance.
        too_few = pools.sizes.max() < math.log2(self.by_pool.parties.comparisons / self.threshold.needed)
        return {} if too_few else self.by_pool.beyond_chance

    @property
    def pool_waivers_used(self) -> list[Waiver]:
        """Those that keep a stray pool from casting doubt on the combined finding."""
        if not self.requirement.pool_waivers:
            return []
        return [waiver for cell, waiver in self.by_pool.parties.waivers.items() if cell in self._stray_pools]

    @property
    def met_by_construction(self) -> bool:
        return self.by_construction and self.requirement.metric.name == "selection_rate" and not self.combined

    @cached_property
    def judged(self) -> Bools:
        return self.parties.accountable

    @property
    def lacks_groups(self) -> bool:
        return bool(self.parties.alone.any())

    @cached_property
    def trends(self) -> list[Trend | None]:
        """Each group's, of the ratio that is judged."""
        period = self.tallies.period
        if not period or self.by:
            return []
        time = period.steps if isinstance(period, Periods) else np.arange(len(period.names)) * 1.0
        *factors, p = trend(*self.by_period.comparison.sides, time, self.tail)
        p[self.comparison.is_reference[0]] = np.nan
        numbers = zip(*(part.tolist() for part in (*factors, p)), strict=True)
        return [None if np.isnan(p) else Trend(factor, (low, high), p) for factor, low, high, p in numbers]

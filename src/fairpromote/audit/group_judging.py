"""What judging a gap between groups adds: chance against every rival, doubts, and what pools have to say."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit import notes
from fairpromote.audit.comparisons.adjusted import AdjustedComparison
from fairpromote.audit.comparisons.plain import Comparison
from fairpromote.audit.controls import MIN_OVERLAP
from fairpromote.audit.evidence import Cell, Gap, gaps_beyond_chance
from fairpromote.audit.judging import FAIL, INCONCLUSIVE, PASS, Judgement, Remark, marking
from fairpromote.audit.stats.intervals import ratio_of
from fairpromote.audit.within import within


@dataclass(frozen=True, kw_only=True)
class GroupJudgement(Judgement):
    measured: Comparison
    doubts: Sequence[Remark]
    """Each turns a pass into inconclusive, and keeps `within_chance` from softening anything."""
    dearer_doubts: Callable[[], Iterable[Remark]]
    """Those that a judgement on the estimate does without."""
    asides: Callable[[], Iterable[Remark]]
    """What a reader should know of a finding that does not fail, though it has no say in the verdict."""

    @cached_property
    def on_estimate(self) -> Ints:
        return np.where(
            self._lacks_counterparts, INCONCLUSIVE, np.maximum(self._on_value, self._any(self.doubts))
        )

    @cached_property
    def verdict(self) -> Ints:
        verdict = np.maximum(self._undoubted, self._any(self._doubts))
        return np.where(self._lacks_counterparts & ~self.beyond_chance, INCONCLUSIVE, verdict)

    @cached_property
    def warns(self) -> Bools:
        softened = self._within_chance & (self.requirement.within_chance == "warn")
        return softened & ~self._any(self._doubts) & ~self._lacks_counterparts

    @cached_property
    def _doubts(self) -> list[Remark]:
        could_pass = (self._undoubted != FAIL).any()
        return [*self.doubts, *(self.dearer_doubts() if could_pass else ())]

    def _any(self, remarks: Iterable[Remark]) -> Bools:
        return np.logical_or.reduce([np.zeros_like(self.inside), *(where for where, _ in remarks)])

    @cached_property
    def _lacks_counterparts(self) -> Bools:
        """An adjusted ratio that rests on few of the group decides nothing, either way."""
        if not isinstance(self.measured, AdjustedComparison):
            return np.zeros_like(self.inside)
        return (self.measured.overlap < MIN_OVERLAP) & (self.measured.sizes > 0)

    @cached_property
    def _beyond_own_reference(self) -> Bools:
        judged = self.outside & ~self.measured.excluded & ~self._lacks_counterparts
        return judged & (self._p_values < self.threshold.needed) if judged.any() else judged

    @cached_property
    def _beyond_another(self) -> dict[Cell, Gap]:
        """The best-off group is often tiny, and then the evidence lies in the gap to some other."""
        if self.measured.named is not None:
            return {}
        rest = self.outside & ~self.measured.excluded & ~self._beyond_own_reference
        return gaps_beyond_chance(self.measured, rest, self.threshold)

    @cached_property
    def beyond_chance(self) -> Bools:
        return self._beyond_own_reference | marking(self._beyond_another, self.outside.shape)

    @cached_property
    def _p_values(self) -> Floats:
        """Against each cell's own reference."""
        return self.threshold.p_of(self.measured.p_values).reshape(self.outside.shape)

    @cached_property
    def _testable(self) -> Bools:
        return ~np.isnan(self._p_values)

    def _p_value(self, cell: Cell) -> float | None:
        return float(self._p_values[cell])

    @property
    def _is_reference(self) -> Any:
        return self.measured.is_reference

    @cached_property
    def significant(self) -> Bools:
        return self.measured.tests["p_holm"] < 2 * self.measured.tail

    def remarks(self) -> Iterator[Remark]:
        measured, kind = self.measured, self.requirement.kind
        if isinstance(measured, AdjustedComparison):
            yield (
                self._lacks_counterparts,
                lambda at: notes.LittleOverlapInControls(measured.overlap[at].item()),
            )
        yield from super().remarks()
        yield self.beyond_chance & ~self._beyond_own_reference, self._against_another
        could_pass = (self._undoubted == PASS) | self._within_chance
        yield from ((where & could_pass, note) for where, note in self._doubts)
        yield from ((where & (self.verdict != FAIL), note) for where, note in self.asides())
        if kind.interval_field:
            other_way = self._gap_the_other_way()
            yield other_way, lambda at: notes.GapTheOtherWay(self._p_values[at].item())
            yield (self.verdict == PASS) & self.significant & ~other_way, notes.SignificantGap()
        if "crude_ratio" in measured.values:
            yield from self._pool_remarks()

    def _against_another(self, at: Cell) -> notes.Note:
        gap, groups = (
            self._beyond_another[at],
            self.measured.tallies.attributes[self.requirement.attribute or ""].groups,
        )
        return notes.BeyondChanceAgainst(groups.names[gap.rival], gap.value, gap.p_value)

    def _gap_the_other_way(self) -> Bools:
        """Against a named reference, a one-sided bound lets any gap on its open side pass."""
        bounds, parity = self.requirement.bounds, self.requirement.kind.parity or 0
        if self.requirement.against != "reference" or (bounds.min is not None and bounds.max is not None):
            return np.zeros_like(self.inside)
        open_side = self.value > parity if bounds.max is None else self.value < parity
        return open_side & ~self.outside & (self._p_values < self.threshold.needed)

    def _pool_remarks(self) -> Iterator[Remark]:
        crude, ratio, bounds = self.measured["crude_ratio"], self.measured["ratio"], self.requirement.bounds
        if self.requirement.kind.field == "ratio":
            known, passes = self.defined & ~np.isnan(crude), within(crude, bounds)
            if self.measured.named is None:  # ignoring pools, the two might change places
                passes &= within(ratio_of(np.ones(1), crude), bounds)
            yield (
                known & (passes != self.inside),
                lambda at: notes.PoolsReverseAnswer(crude[at].item(), bool(passes[at])),
            )
            turns = (np.minimum(crude, ratio) < 0.95) & (np.maximum(crude, ratio) > 1.05)
            yield (
                known & (passes == self.inside) & turns,
                lambda at: notes.PoolsReverseDirection(crude[at].item()),
            )
        if (p := self.measured.tests.get("consistency_p")) is not None:
            tested = max(int(np.count_nonzero(~np.isnan(p))), 1)
            yield self.defined & (p < 2 * self.measured.tail / tested), notes.PoolsDisagree()

    def _why_undefined(self, at: Cell) -> Any:
        values = self.measured.values
        own, other = values["value"][at], values["reference_value"][at]
        if math.isnan(own) or values["size"][at] == 0:
            return super()._why_undefined(at)
        if math.isnan(other):
            return "reference_value"
        if math.isnan(self.measured.sides[0].value[at]):
            return "no_shared_pool"
        if self.requirement.kind.interval_field is None:
            return "no_test"
        return "negative" if min(own, other) < 0 else "zero_reference"

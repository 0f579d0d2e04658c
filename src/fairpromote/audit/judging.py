"""From a requirement's numbers to its verdicts and notes, for all its cells at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit import notes
from fairpromote.audit.checks.kind import sides
from fairpromote.audit.comparison import Comparison, Measurement
from fairpromote.audit.notes import Note
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.stats.intervals import Limits
from fairpromote.policy.checks import Bounds

MIN_COMPARABLE_SHARE = 0.5
PASS, INCONCLUSIVE, FAIL = range(3)

Cell = tuple[int, int]
Remark = tuple[Bools, Note | Callable[[Cell], Note]]
"""The cells that get a note, and the note or the way to make each one's."""


def within(value: Any, bounds: Bounds, exact: Callable[..., Fraction | None] = lambda *_: None) -> Any:
    """Bounds are inclusive. So near one that rounding could decide, the counts do, which `exact` gives."""
    value = np.asarray(value, dtype=float)
    inside = np.ones(value.shape, dtype=bool)
    for sign, bound in sides(bounds):
        met = np.array(sign * (value - bound) >= 0)
        for cell in map(tuple, np.argwhere(np.abs(value - bound) <= max(1e-11 * abs(bound), 1e-14))):
            fraction = exact(*cell)
            met[cell] = fraction is None or sign * (fraction - Fraction(str(bound))) >= 0
        inside &= met
    return inside if inside.ndim else bool(inside)


@dataclass(frozen=True)
class Judgement:
    measured: Measurement
    doubts: Sequence[Remark] = ()
    """Each turns a pass into inconclusive."""
    by_construction: bool = False

    @property
    def requirement(self) -> Requirement:
        return self.measured.requirement

    @cached_property
    def value(self) -> Floats:
        return self.measured[self.requirement.kind.field]

    @cached_property
    def defined(self) -> Bools:
        return ~(np.isnan(self.value) | (np.isinf(self.value) & (self.requirement.bounds.max is None)))

    @cached_property
    def inside(self) -> Bools:
        return self.defined & within(self.value, self.requirement.bounds, self.measured.exact)

    @cached_property
    def on_estimate(self) -> Ints:
        return self._doubted(self._on_value)

    @cached_property
    def verdict(self) -> Ints:
        return self._doubted(self._undoubted)

    @property
    def _on_value(self) -> Ints:
        return np.where(self.inside, PASS, np.where(self.defined, FAIL, INCONCLUSIVE))

    @cached_property
    def _undoubted(self) -> Ints:
        return self._on_interval if self._reads_interval else self._on_value

    @property
    def _reads_interval(self) -> bool:
        return self.requirement.decide_on == "interval" and self.requirement.kind.interval_field is not None

    def _doubted(self, verdict: Ints) -> Ints:
        for where, _ in self._doubts:
            verdict = np.maximum(verdict, where * INCONCLUSIVE)
        return verdict

    @cached_property
    def _doubts(self) -> list[Remark]:
        if (share := self.measured.values.get("comparable_share")) is None:
            return list(self.doubts)
        return [
            *self.doubts,
            (share < MIN_COMPARABLE_SHARE, lambda at: notes.LittleOverlap(share[at].item())),
        ]

    @cached_property
    def _interval(self) -> Limits:
        """The judged number's interval, less the part in which a group would be better off than the best."""
        kind, intervals = self.requirement.kind, self.measured.intervals
        low, high = intervals[kind.interval_field or ""]
        if self.requirement.against != "best":
            return low, high
        joint_low, joint_high = intervals[kind.simultaneous_field or ""]
        joint = ~np.isnan(joint_low + joint_high)
        clip = np.maximum if self.requirement.metric.lower_is_better else np.minimum
        parity: Any = kind.parity
        return clip(np.where(joint, joint_low, low), parity), clip(np.where(joint, joint_high, high), parity)

    @cached_property
    def _on_interval(self) -> Ints:
        (low, high), bounds = self._interval, self.requirement.bounds
        known = self.defined & ~np.isnan(low) & ~np.isnan(high)
        outside = known & ((high < bounds.low) | (low > bounds.high))
        return np.where(known & within(low, bounds) & within(high, bounds), PASS, outside + INCONCLUSIVE)

    @cached_property
    def significant(self) -> Bools:
        return self.measured.tests.get("p_holm", self.value * np.nan) < 2 * self.measured.tail

    @cached_property
    def _uncertain(self) -> Bools:
        """Where it is worth saying that the interval does not settle it."""
        if self.requirement.kind.interval_field is None or self.by_construction:
            return np.zeros_like(self.inside)
        uncertain = self.defined & (self._on_interval == INCONCLUSIVE)
        return uncertain if self._reads_interval else uncertain & self.inside & ~self._is_reference

    @property
    def _is_reference(self) -> Any:
        return self.measured.is_reference if isinstance(self.measured, Comparison) else np.False_

    @cached_property
    def people_needed(self) -> dict[Cell, int]:
        """About how many would settle it, at the same rates."""
        if not self._uncertain.any():
            return {}
        growth, values = self._growth_needed(), self.measured.values
        people = values["size"] + np.where(self._is_reference, 0, values.get("reference_size", 0))
        known = self._uncertain & (growth < 1e6) & ~np.isnan(self._interval[0] + self._interval[1])
        pairs = zip(people[known].tolist(), growth[known].tolist(), strict=True)
        needed = (max(int(float(f"{now * times:.2g}")), now + 1) for now, times in pairs)
        return dict(zip(cells_of(known), needed, strict=True))

    @np.errstate(all="ignore")
    def _growth_needed(self) -> Floats:
        """An interval narrows with the square root of the people in it."""
        value, (low, high) = self.value, self._interval
        logarithmic = self.requirement.kind.divides & (np.minimum(value, low) > 0)
        growth = np.where(np.isinf(value), math.inf, 1.0)
        for _, bound in sides(self.requirement.bounds):
            limit = np.where(bound > value, high, low)
            reach = np.where(logarithmic, np.log(limit / value), limit - value)
            room = np.where(logarithmic, np.log(bound / value), bound - value)
            needed = np.where(np.abs(room) > 1e-9, (reach / room) ** 2, math.inf)
            growth = np.where((low <= bound) & (bound <= high), np.fmax(growth, needed), growth)
        return growth

    def remarks(self) -> Iterator[Remark]:
        yield ~self.defined, lambda at: notes.Undefined(self.requirement.metric.name, self._why_undefined(at))
        if self.requirement.kind.interval_field:
            lacking = np.isnan(self._interval[0]) | np.isnan(self._interval[1])
            yield self._uncertain & lacking & self._reads_interval, notes.NoInterval()
            yield (
                self._uncertain & ~lacking,
                lambda at: notes.IntervalCrossesBound(bool(self.inside[at]), self.people_needed.get(at)),
            )
        yield from ((where & (self._undoubted == PASS), note) for where, note in self._doubts)
        if self.requirement.kind.interval_field:
            yield (self.verdict == PASS) & self.significant, notes.SignificantGap()
        if "crude_ratio" in self.measured.values:
            yield from self._pool_remarks()

    def _pool_remarks(self) -> Iterator[Remark]:
        crude, ratio = self.measured["crude_ratio"], self.measured["ratio"]
        if self.requirement.kind.field == "ratio":
            known, passes = self.defined & ~np.isnan(crude), within(crude, self.requirement.bounds)
            yield (
                known & (passes != self.inside),
                lambda at: notes.PoolsReverseAnswer(crude[at].item(), bool(passes[at])),
            )
            turns = (np.minimum(crude, ratio) < 0.95) & (np.maximum(crude, ratio) > 1.05)
            yield (
                known & (passes == self.inside) & turns,
                lambda at: notes.PoolsReverseDirection(crude[at].item()),
            )
        if "breslow_day_p" in self.measured.tests:
            yield self.defined & (self.measured.tests["breslow_day_p"] < 0.05), notes.PoolsDisagree()

    def _why_undefined(self, at: Cell) -> Any:
        values = self.measured.values
        own = values["value"][at]
        other = values["reference_value"][at] if "reference_value" in values else own
        if values["size"][at] == 0:
            return "nobody"
        if math.isnan(own) or math.isnan(other):
            return "own_value" if math.isnan(own) else "reference_value"
        if "comparable_share" in values and values["comparable_share"][at] == 0:
            return "no_shared_pool"
        if self.requirement.kind.interval_field is None:
            return "no_test"
        return "negative" if min(own, other) < 0 else "zero_reference"


def cells_of(where: Bools) -> Iterator[Cell]:
    rows, groups = np.nonzero(where)
    return zip(rows.tolist(), groups.tolist(), strict=True)

"""From a requirement's numbers to its verdicts and notes, for all its cells at once."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit import notes
from fairpromote.audit.checks.kind import sides
from fairpromote.audit.comparisons.measurement import Measurement
from fairpromote.audit.evidence import Cell, Threshold, is_defined, out_of_bounds
from fairpromote.audit.notes import Note
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.stats.intervals import Limits, overall_limits
from fairpromote.audit.within import within

PASS, INCONCLUSIVE, FAIL = range(3)

Remark = tuple[Bools, Note | Callable[[Cell], Note]]
"""The cells that get a note, and the note or the way to make each one's."""


@dataclass(frozen=True)
class Judgement:
    """Of a bound on everybody together, and the base of `GroupJudgement`."""

    measured: Measurement
    threshold: Threshold
    by_construction: bool = False

    @property
    def requirement(self) -> Requirement:
        return self.measured.requirement

    @cached_property
    def value(self) -> Floats:
        return self.measured[self.requirement.kind.field]

    @cached_property
    def defined(self) -> Bools:
        return is_defined(self.requirement, self.value)

    @cached_property
    def outside(self) -> Bools:
        return out_of_bounds(self.requirement, self.value, self.measured.exact)

    @cached_property
    def inside(self) -> Bools:
        return self.defined & ~self.outside

    @cached_property
    def on_estimate(self) -> Ints:
        return self._on_value

    @cached_property
    def verdict(self) -> Ints:
        return self._undoubted

    @cached_property
    def warns(self) -> Bools:
        """Where `within_chance: warn` keeps an inconclusive finding from gating."""
        return self._within_chance & (self.requirement.within_chance == "warn")

    @cached_property
    def beyond_chance(self) -> Bools:
        low, high = self._widest_limits
        return self.outside & ((high < self.requirement.bounds.low) | (low > self.requirement.bounds.high))

    @cached_property
    def _widest_limits(self) -> Limits:
        return overall_limits(self.measured.for_chance, self.threshold.needed / 2)

    @cached_property
    def _testable(self) -> Bools:
        return ~np.isnan(self._widest_limits[0] + self._widest_limits[1])

    def _p_value(self, cell: Cell) -> float | None:
        return None

    @cached_property
    def _unproven(self) -> Bools:
        """Out of bounds, and kept from failing for want of evidence."""
        if self.requirement.decide_on != "evidence":
            return np.zeros_like(self.outside)
        return self.outside & ~self.beyond_chance

    @cached_property
    def _within_chance(self) -> Bools:
        return self._unproven & self._testable if self._unproven.any() else self._unproven

    @property
    def _on_value(self) -> Ints:
        return np.where(self.inside, PASS, np.where(self.outside, FAIL, INCONCLUSIVE))

    @cached_property
    def _undoubted(self) -> Ints:
        return (
            self._on_interval
            if self._reads_interval
            else np.where(self._unproven, INCONCLUSIVE, self._on_value)
        )

    @property
    def _reads_interval(self) -> bool:
        return self.requirement.decide_on == "interval" and self.requirement.kind.interval_field is not None

    @cached_property
    def _interval(self) -> Limits:
        """The judged number's interval, less the part in which a group would be better off than the best."""
        kind, intervals = self.requirement.kind, self.measured.intervals
        low, high = intervals[kind.interval_field or ""]
        if kind.simultaneous_field not in intervals:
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
    def _uncertain(self) -> Bools:
        """Where it is worth saying that the interval does not settle it."""
        if self.requirement.kind.interval_field is None or self.by_construction:
            return np.zeros_like(self.inside)
        uncertain = self.defined & (self._on_interval == INCONCLUSIVE)
        return uncertain if self._reads_interval else uncertain & self.inside & ~self._is_reference

    @property
    def _is_reference(self) -> Any:
        return np.False_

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

    def notes_on(self, cell: Cell) -> tuple[Note, ...]:
        return tuple(
            note if isinstance(note, Note) else note(cell) for where, note in self._said if where[cell]
        )

    @cached_property
    def _said(self) -> list[Remark]:
        return [(where, note) for where, note in self.remarks() if where.any()]

    def remarks(self) -> Iterator[Remark]:
        yield ~self.defined, lambda at: notes.Undefined(self.requirement.metric.name, self._why_undefined(at))
        needed = self.threshold.needed
        yield (
            self._within_chance,
            lambda at: notes.WithinChance(self._p_value(at), needed, bool(self.warns[at])),
        )
        yield self._unproven & ~self._within_chance, notes.NoTestOfChance()
        if self.requirement.kind.interval_field:
            lacking = np.isnan(self._interval[0]) | np.isnan(self._interval[1])
            yield self._uncertain & lacking & self._reads_interval, notes.NoInterval()
            yield (
                self._uncertain & ~lacking,
                lambda at: notes.IntervalCrossesBound(bool(self.inside[at]), self.people_needed.get(at)),
            )

    def _why_undefined(self, at: Cell) -> Any:
        return "own_value" if self.measured.sizes[at] else "nobody"


def cells_of(where: Bools) -> Iterator[Cell]:
    rows, groups = np.nonzero(where)
    return zip(rows.tolist(), groups.tolist(), strict=True)


def marking(cells: Iterable[Cell], shape: tuple[int, ...]) -> Bools:
    marked = np.zeros(shape, dtype=bool)
    for cell in cells:
        marked[cell] = True
    return marked

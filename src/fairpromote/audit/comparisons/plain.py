"""Every group against its reference, within each row."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.checks import KINDS, CheckKind
from fairpromote.audit.comparisons.measurement import Measurement, Numbers
from fairpromote.audit.stats import significance
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import Limits, normal_quantile
from fairpromote.audit.stats.resampling import values_by_lot
from fairpromote.audit.stats.significance import PValues
from fairpromote.errors import blame

Pairs = tuple[Ints, Ints, Ints]
"""The row, the group and the rival of some comparisons."""

_PAIRS_AT_ONCE = 2**17
_RATIO, _DIFFERENCE = KINDS["ratio"], KINDS["difference"]
_TIE = 1e-12


@dataclass(frozen=True)
class Comparison(Measurement):
    _: KW_ONLY
    excluded: Bools
    named: int | Ints | None
    """The group that the others are set against, or each one's own rival. None for the best-off."""

    @cached_property
    def eligible(self) -> Bools:
        return ~self.excluded & ~np.isnan(self.estimates.value)

    @property
    def sign(self) -> int:
        """Times a gap, it is positive for the group that is better off."""
        return -1 if self.metric.lower_is_better else 1

    @cached_property
    def reference(self) -> Ints:
        """The group that each cell is set against."""
        return np.broadcast_to(self._best() if self.named is None else self.named, self.sizes.shape)

    @cached_property
    def is_reference(self) -> Bools:
        return self.reference == np.arange(self.sizes.shape[1])

    def _best(self) -> Ints:
        if self.kind.parity is None:  # the best may be too small for any gap to it to be significant
            return self._hardest_rivals()
        merit = np.where(self.eligible, self.sign * self.estimates.value, -np.inf)
        return np.where(merit == merit.max(axis=1, keepdims=True), self.sizes, -1).argmax(axis=1)[:, None]

    @np.errstate(all="ignore")
    def _hardest_rivals(self) -> Ints:
        """For each group, the one that it trails most; itself if it trails none."""
        hardest, groups = np.empty(self.sizes.shape, dtype=np.intp), np.arange(self.sizes.shape[1])
        # Of two that tie, the one with the better plain value leads, and then the larger.
        place = np.lexsort((self.sizes, np.nan_to_num(self.sign * self.estimates.value))).argsort()
        for rows in self.in_batches(np.arange(len(hardest))):
            own, rivals = self.every_pair(rows)
            trail = self.sign * (rivals.value - own.value)
            trail[np.abs(trail) <= _TIE * np.abs(own.value)] = 0
            severity = -self.sign * self.kind.standing(own, rivals, self.metric)
            others = self.eligible[rows, None, :] & (groups != groups[:, None])
            comparable = others & ~np.isnan(severity)
            behind = comparable & (
                (trail > 0) | ((trail == 0) & (place[rows, None, :] > place[rows, :, None]))
            )
            # A group that can be compared with nobody gets a rival all the same, and so an undefined finding.
            worst = np.lexsort((trail, np.nan_to_num(severity), behind, comparable, others))[..., -1]
            hardest[rows] = np.where(comparable.any(axis=2) & ~behind.any(axis=2), groups, worst)
        return hardest

    def in_batches(self, rows: Ints) -> list[Ints]:
        """So few rows at a time that an array of all their pairs stays small."""
        step = max(_PAIRS_AT_ONCE // self.sizes.shape[1] ** 2, 1)
        return [rows[start : start + step] for start in range(0, len(rows), step)]

    def _of_reference(self, array: Any) -> Any:
        return array[np.arange(len(array))[:, None], self.reference]

    @cached_property
    def sides(self) -> tuple[Estimates, Estimates]:
        """Each cell's own estimate, and its reference's."""
        return self.estimates, self.estimates.map(self._of_reference)

    def every_pair(self, rows: Ints, for_chance: bool = False) -> tuple[Estimates, Estimates]:
        """As `sides`, by row, group and rival."""
        estimates = self.for_chance if for_chance else self.estimates
        return estimates.map(lambda a: a[rows, :, None]), estimates.map(lambda a: a[rows, None, :])

    def rivals(self, rows: Ints) -> Bools:
        """By row, group and rival: the comparisons that the requirement makes."""
        groups = np.arange(self.sizes.shape[1])
        allowed = (
            self.eligible[rows, None, :] if self.named is None else self.reference[rows, :, None] == groups
        )
        return allowed & (groups != groups[:, None])

    @cached_property
    def comparisons(self) -> int:
        """The pairs of groups that are compared, in all rows."""
        present = self.eligible.sum(axis=1)
        if self.named is None:
            return max(int((present * (present - 1)).sum()) // 2, 1)
        return max(int((self.eligible & ~self.is_reference & self._of_reference(self.eligible)).sum()), 1)

    def exact(self, row: int, group: int) -> Fraction | None:
        rival = self.reference[row, group]
        if rival == group or self.estimates.numerator is None:
            return None
        return self._exact_against(row, group, rival)

    def _exact_against(self, row: int, group: int, rival: int) -> Fraction | None:
        return self.kind.exact(self._fraction(row, group), self._fraction(row, rival))

    @property
    def _gaps(self) -> list[CheckKind]:
        """Every finding shows a ratio and a difference, whatever it is judged on."""
        return list(dict.fromkeys([_RATIO, _DIFFERENCE, *([self.kind] if self.kind.interval_field else [])]))

    def _values(self) -> Numbers:
        (own, other), values = self.sides, super()._values()
        values |= {f"reference_{name}": self._of_reference(array) for name, array in values.items()}
        with blame(f"kind of check {self.kind.name!r}"), np.errstate(all="ignore"):
            return values | {kind.field: kind.measure(own.value, other.value) for kind in self._gaps}

    @cached_property
    def intervals(self) -> Numbers:
        intervals = {}
        for kind in self._gaps:
            limits = kind.limits(*self.sides, self.tail)
            intervals[kind.interval_field or ""] = tuple(map(self._between_two, limits))
            if self.named is None and kind.simultaneous_field and kind in (_RATIO, self.kind):
                undefined = np.isnan(self.values[kind.field])
                limits = self._simultaneous(kind.limits, kind.parity or 0)
                intervals[kind.simultaneous_field] = tuple(np.where(undefined, np.nan, end) for end in limits)
        return intervals

    def _between_two(self, values: Any) -> Any:
        """Undefined for a group set against itself."""
        undefined: Any = None if values.dtype == bool else np.nan
        return np.where(self.is_reference, undefined, values)

    def _simultaneous(self, limits_of: Callable[..., Limits], parity: float) -> Limits:
        """Limits against the truly best group, whichever that is: Bonferroni's, over every pair of groups."""
        low, high = np.empty((2, *self.sizes.shape))
        compared = self.eligible.sum(axis=1)[:, None, None]
        tail = self.tail / np.maximum(compared * (compared - 1) / 2, 1)
        itself = np.eye(self.sizes.shape[1], dtype=bool)
        for rows in self.in_batches(np.arange(len(low))):
            limits = limits_of(*self.every_pair(rows), tail[rows])
            lows, highs = (np.where(itself, parity, end) for end in limits)
            counted, chosen = self.eligible[rows, None, :] | itself, self.reference[rows, :, None]
            if self.metric.lower_is_better:
                low[rows] = np.take_along_axis(lows, chosen, axis=2)[..., 0]
                high[rows] = np.fmax.reduce(np.where(counted, highs, np.nan), axis=2)
            else:
                low[rows] = np.fmin.reduce(np.where(counted, lows, np.nan), axis=2)
                high[rows] = np.take_along_axis(highs, chosen, axis=2)[..., 0]
        return low, high

    @cached_property
    def own_pairs(self) -> Pairs:
        """Each cell with its reference."""
        row, group = np.indices(self.sizes.shape).reshape(2, -1)
        return row, group, self.reference.ravel()

    @cached_property
    def p_values(self) -> PValues:
        """Of `own_pairs`."""
        return self.test(self.own_pairs)

    @cached_property
    def tests(self) -> Numbers:
        shape = self.sizes.shape
        tests = {name: self._between_two(values.reshape(shape)) for name, values in self._tests().items()}
        tested = np.where(self.excluded, np.nan, tests["p_value"])
        tests["p_holm"] = significance.holm(tested.ravel()).reshape(shape)
        if self.kind.field == "p_holm":  # the best group has no gap to test
            tests["p_holm"][self.is_reference & ~np.isnan(self.estimates.value)] = 1.0
        return tests

    @np.errstate(all="ignore")
    def _tests(self) -> Numbers:
        own, other = self.sides
        z = significance.z_score(own, other, pooled=self.metric.is_rate)
        if not self.metric.is_rate:
            return {"z": z, "p_value": np.where(own.value == other.value, 1.0, significance.two_sided(z))}
        tests = {"z": z, "p_value": self.p_values.shown, "mid_p": self.p_values.mid_below}
        if self.metric.name == "selection_rate":
            x1, n1, x2, n2 = own.numerator, own.denominator, other.numerator, other.denominator
            tests["shortfall"] = (n1 * x2 - n2 * x1) / (n1 + n2)
            tests["flip_flop"] = (x1 * n2 < x2 * n1) & ((x1 + 1) * n2 > (x2 - 1) * n1)
        return tests

    def sides_of(self, pairs: Pairs) -> tuple[Estimates, Estimates]:
        row, group, rival = pairs
        return self.for_chance.map(lambda a: a[row, group]), self.for_chance.map(lambda a: a[row, rival])

    def test(self, pairs: Pairs, needed: float = 1) -> PValues:
        """How often chance alone would part each pair so far. Where that cannot be below `needed`, it may be NaN."""
        own, other = self.sides_of(pairs)
        if not self.metric.is_rate:
            return PValues.of(self._allowing_for_strata(pairs, own, other))
        worthwhile = pairs[1] != pairs[2]
        if needed < 1:
            worthwhile &= np.abs(significance.likelihood_z(own, other)) >= _least_likelihood_z(needed)
        # With repeated people, the exact test runs on the counts that the independent ones amount to.
        table = []
        for side in (own, other):
            people = np.where(worthwhile, np.ceil(side.effective - 1e-9), 0)
            table += [np.round(side.value * people), people]
        p, mid_p = significance.fisher(*table)
        return PValues(p, p, mid_p)

    def _allowing_for_strata(self, pairs: Pairs, own: Estimates, other: Estimates) -> Floats:
        """A metric that is not taken pool by pool differs between groups that merely sit in different pools."""
        p = significance.cautious_p(own, other)
        if self.metric.adjusts_for_pools or not (p < 2 * self.tail).any() or self._by_lot is None:
            return p
        (row, group, rival), (usual, draws) = pairs, self._by_lot
        gap = own.value - other.value
        left = np.clip(
            np.nan_to_num(1 - (usual[row, group] - usual[row, rival]) / np.where(gap, gap, 1)), 0, 1
        )
        nearer = own.at(other.value + gap * left / np.sqrt(1 + 1 / draws))
        return np.where(p < 2 * self.tail, np.maximum(p, significance.cautious_p(nearer, other)), p)

    @cached_property
    def _by_lot(self) -> tuple[Floats, int] | None:
        strata = self.tallies.strata_within(self.by, self.metric)
        cells = self.tallies.cells(self.requirement.attribute, self.tallies.rows(self.by))
        with blame(f"metric {self.metric.name!r}"):
            return values_by_lot(self.metric, cells, strata.labels.codes) if strata else None

    @np.errstate(all="ignore")
    def could_differ(self, needed: float) -> Bools:
        """The rows in which some pair's p-value might be below `needed`: a quick way to rule most pools out."""
        if not self.metric.is_rate or min(self.sizes.shape) < 2:
            return np.ones(len(self.sizes), dtype=bool)
        value, people = np.nan_to_num(self.estimates.value), np.nan_to_num(self.estimates.effective)
        rate = np.vecdot(value, people) / people.sum(axis=1)
        # A pair's deviance about its own rate is at most the two groups' about the row's.
        deviances: Floats = np.sort(significance.deviance(value, people, rate[:, None]))
        return deviances[:, -2:].sum(axis=1) >= _least_likelihood_z(needed) ** 2


def _least_likelihood_z(needed: float) -> float:
    """Below this, no exact test's p-value is under `needed`, with room to spare."""
    return max(-float(normal_quantile(needed / 2)) - 1, 0)

"""Every group against its reference: the numbers of findings, as arrays of pools by groups."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.audit.checks import KINDS, CheckKind
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.stats import pooling, significance
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import Limits, overall_limits, ratio_of
from fairpromote.errors import blame

Numbers = dict[str, Any]
"""Arrays by the name of a field of `Finding`. An interval is a pair of arrays."""

_PAIRS_AT_ONCE = 2**17
_RATIO, _DIFFERENCE = KINDS["ratio"], KINDS["difference"]


class Measurement:
    """One value for everybody, and the base of comparisons. The dearer numbers wait until they are read."""

    def __init__(self, requirement: Requirement, tail: float, estimates: Estimates, sizes: Ints) -> None:
        self.requirement, self.tail, self.estimates, self.sizes = requirement, tail, estimates, sizes
        self.metric, self.kind = requirement.metric, requirement.kind

    def __getitem__(self, field: str) -> Any:
        if field in self.values:
            return self.values[field]
        return self.tests[field] if field in self.tests else self.intervals[field]

    @property
    def numbers(self) -> Numbers:
        return self.values | self.tests | self.intervals

    @cached_property
    def values(self) -> Numbers:
        return self._own_values()

    def _own_values(self) -> Numbers:
        values = {"size": self.sizes, "value": self.estimates.value}
        if self.metric.is_rate:
            values |= {"numerator": self.estimates.numerator, "denominator": self.estimates.denominator}
        return values

    @cached_property
    def intervals(self) -> Numbers:
        return {"interval": overall_limits(self.estimates, self.tail)}

    @cached_property
    def tests(self) -> Numbers:
        return {}

    def exact(self, row: int, group: int) -> Fraction | None:
        """The judged number without rounding, if it is made of counts."""
        return self.kind.exact(self._fraction(row, group), None) if self._is_counted else None

    @property
    def _is_counted(self) -> bool:
        return self.estimates.numerator is not None

    def _fraction(self, row: int, group: int) -> Fraction:
        return Fraction(
            int(self.estimates.numerator[row, group]), int(self.estimates.denominator[row, group])
        )


class Comparison(Measurement):
    """Groups compared within each row: the whole cohort as one row, or each pool on its own."""

    def __init__(
        self,
        requirement: Requirement,
        tail: float,
        estimates: Estimates,
        sizes: Ints,
        excluded: Bools,
        named: int | None,
    ) -> None:
        super().__init__(requirement, tail, estimates, sizes)
        self.excluded, self.named = excluded, named
        self.eligible = ~excluded & ~np.isnan(estimates.value)

    @cached_property
    def reference(self) -> Ints:
        """The group that each cell is set against."""
        return self._best() if self.named is None else np.full(self.sizes.shape, self.named)

    @cached_property
    def is_reference(self) -> Bools:
        return self.reference == np.arange(self.sizes.shape[1])

    def _best(self) -> Ints:
        value = self.estimates.value
        merit = np.where(self.eligible, -value if self.metric.lower_is_better else value, -np.inf)
        best = np.where(merit == merit.max(axis=1, keepdims=True), self.sizes, -1).argmax(axis=1)
        return np.broadcast_to(best[:, None], self.sizes.shape)

    def _of_reference(self, array: Any) -> Any:
        return np.take_along_axis(array, self.reference, axis=1)

    @cached_property
    def sides(self) -> tuple[Estimates, Estimates]:
        """Each cell's own estimate, and its reference's."""
        return self.estimates, self.estimates.map(self._of_reference)

    def every_pair(self, rows: slice) -> tuple[Estimates, Estimates]:
        """As `sides`, by row, group and rival."""
        return self.estimates.map(lambda a: a[rows, :, None]), self.estimates.map(lambda a: a[rows, None, :])

    def exact(self, row: int, group: int) -> Fraction | None:
        rival = self.reference[row, group]
        if rival == group or not self._is_counted:
            return None
        return self.kind.exact(*self._fractions(row, group, rival))

    def _fractions(self, row: int, group: int, rival: int) -> tuple[Fraction, Fraction]:
        return self._fraction(row, group), self._fraction(row, rival)

    @property
    def _gaps(self) -> list[CheckKind]:
        """Every finding shows a ratio and a difference, whatever it is judged on."""
        return list(dict.fromkeys([_RATIO, _DIFFERENCE, *([self.kind] if self.kind.interval_field else [])]))

    @cached_property
    def values(self) -> Numbers:
        own, other = self.sides
        values = self._own_values()
        values |= {f"reference_{name}": self._of_reference(array) for name, array in values.items()}
        with blame(f"kind of check {self.kind.name!r}"), np.errstate(all="ignore"):
            values |= {kind.field: kind.measure(own.value, other.value) for kind in self._gaps}
        return values | self._pool_values(values)

    def _pool_values(self, values: Numbers) -> Numbers:
        return {}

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
        return np.where(self.is_reference, None if values.dtype == bool else np.nan, values)

    def _simultaneous(self, limits_of: Callable[..., Limits], parity: float) -> Limits:
        """Limits against the truly best group, whichever that is: Bonferroni's, over every pair of groups."""
        pools, groups = self.sizes.shape
        low, high = np.empty((2, pools, groups))
        compared = self.eligible.sum(axis=1)[:, None, None]
        tail = self.tail / np.maximum(compared * (compared - 1) / 2, 1)
        itself, step = np.eye(groups, dtype=bool), max(_PAIRS_AT_ONCE // groups**2, 1)
        for rows in (slice(start, start + step) for start in range(0, pools, step)):
            lows, highs = (
                np.where(itself, parity, end) for end in limits_of(*self.every_pair(rows), tail[rows])
            )
            counted, chosen = self.eligible[rows, None, :] | itself, self.reference[rows, :, None]
            if self.metric.lower_is_better:
                low[rows] = np.take_along_axis(lows, chosen, axis=2)[..., 0]
                high[rows] = np.fmax.reduce(np.where(counted, highs, np.nan), axis=2)
            else:
                low[rows] = np.fmin.reduce(np.where(counted, lows, np.nan), axis=2)
                high[rows] = np.take_along_axis(highs, chosen, axis=2)[..., 0]
        return low, high

    @cached_property
    def tests(self) -> Numbers:
        tests = {name: self._between_two(values) for name, values in self._tests().items()}
        tested = np.where(self.excluded, np.nan, tests["p_value"])
        tests["p_holm"] = significance.holm(tested.ravel()).reshape(tested.shape)
        if self.kind.field == "p_holm":  # the best group has no gap to test
            tests["p_holm"][self.is_reference & ~np.isnan(self.estimates.value)] = 1.0
        return tests

    @np.errstate(all="ignore")
    def _tests(self) -> Numbers:
        own, other = self.sides
        z = significance.z_score(own, other, pooled=self.metric.is_rate)
        if not self.metric.is_rate:
            return {"z": z, "p_value": np.where(own.value == other.value, 1.0, significance.two_sided(z))}
        # With repeated people, the exact test runs on the counts that the independent ones amount to.
        table = []
        for side in (own, other):
            people = np.where(self.is_reference, 0, np.ceil(side.effective - 1e-9)).ravel()
            table += [np.round(side.value.ravel() * people), people]
        p, mid_p = (values.reshape(z.shape) for values in significance.fisher(*table))
        tests = {"z": z, "p_value": p, "mid_p": mid_p}
        if self.metric.name == "selection_rate":
            x1, n1, x2, n2 = own.numerator, own.denominator, other.numerator, other.denominator
            tests["shortfall"] = (n1 * x2 - n2 * x1) / (n1 + n2)
            tests["flip_flop"] = (x1 * n2 < x2 * n1) & ((x1 + 1) * n2 > (x2 - 1) * n1)
        return tests


class PooledComparison(Comparison):
    """Groups compared like for like, by Mantel-Haenszel weights. It has one row."""

    def __init__(self, *whole: Any, by_pool: Estimates, pool_sizes: Ints) -> None:
        super().__init__(*whole)
        self.by_pool = by_pool
        self.people = (pool_sizes if by_pool.denominator is None else by_pool.denominator).astype(float)

    @cached_property
    def _paired(self) -> Estimates:
        rivals = np.flatnonzero(self.eligible).tolist() if self.named is None else [self.named]
        return pooling.standardise(self.by_pool, self.people, self.estimates, rivals)

    def _best(self) -> Ints:
        """For each group, the one that it trails most in the pools they share; itself if it trails none."""
        sign, groups = -1 if self.metric.lower_is_better else 1, np.arange(self.sizes.shape[1])
        own, rivals = self._paired, self._paired.map(np.transpose)
        trail = sign * (rivals.value - own.value)
        severity = -sign * self.kind.standing(own, rivals, self.metric)
        others = self.eligible[0] & (groups != groups[:, None])
        comparable = others & ~np.isnan(severity)
        # A group that can be compared with nobody gets a rival all the same, and so an undefined finding.
        hardest = np.lexsort((trail, np.nan_to_num(severity), comparable, others), axis=1)[:, -1]
        trails_none = comparable.any(axis=1) & ~(comparable & (trail > 0)).any(axis=1)
        return np.where(trails_none, groups, hardest)[None]

    @cached_property
    def sides(self) -> tuple[Estimates, Estimates]:
        groups, reference = np.arange(self.sizes.shape[1]), self.reference[0]
        return (
            self._paired.map(lambda array: array[groups, reference][None]),
            self._paired.map(lambda array: array[reference, groups][None]),
        )

    def every_pair(self, rows: slice) -> tuple[Estimates, Estimates]:
        return self._paired.map(lambda array: array[None]), self._paired.map(lambda array: array.T[None])

    def _fractions(self, row: int, group: int, rival: int) -> tuple[Fraction, Fraction]:
        return pooling.exact_rates(self.by_pool, group, rival)

    def _pool_values(self, values: Numbers) -> Numbers:
        people = self.people
        if self.named is None:
            present = (people > 0) & self.eligible
            rivalled = present.sum(axis=1, keepdims=True) > present
        else:
            rivalled = people[:, [self.named]] > 0
        return {
            "crude_ratio": ratio_of(values["value"], values["reference_value"]),
            "comparable_share": (people * rivalled).sum(axis=0)[None] / np.maximum(people.sum(axis=0), 1),
        }

    def _tests(self) -> Numbers:
        tests, reference, effect = {}, self.reference[0], self.estimates.design_effect
        if self.metric.is_rate:
            hits = self.by_pool.numerator.astype(float)
            z, shortfall, consistency = significance.mantel_haenszel(
                hits, self.people, hits[:, reference], self.people[:, reference]
            )
            if effect is not None:
                z /= np.sqrt(np.maximum(effect[0], effect[0, reference]))
            tests = {"z": z[None], "breslow_day_p": consistency[None]}
            if self.metric.name == "selection_rate":
                tests["shortfall"] = shortfall[None]
        else:
            tests["z"] = significance.z_score(*self.sides, pooled=False)
        tests["p_value"] = np.where(self.values["difference"] == 0, 1.0, significance.two_sided(tests["z"]))
        return tests

"""Bounds as inequalities on tallies. Each has a *slack*, in people, that must not be negative."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtri

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.auditor import too_small
from fairpromote.audit.metrics import CountMetric
from fairpromote.audit.observed import Cells, Counts, Observed
from fairpromote.audit.stats.estimates import estimate
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.host import Round
from fairpromote.plugins.mitigations.cutoffs.bounds import Bound
from fairpromote.plugins.mitigations.cutoffs.grid import Grid
from fairpromote.plugins.mitigations.names import find_typed
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels


class Limit(Protocol):
    def slack(self, tally: Ints, rows: Any) -> Floats:
        """For each choice in the tally, the slack of these of its inequalities."""

    def rows_moved_by(self, cells: Ints) -> Bools: ...


@dataclass(frozen=True)
class Total:
    """How many may be selected in all."""

    least: float
    most: float

    def slack(self, tally: Ints, rows: Any) -> Floats:
        selected = tally.sum(axis=(0, 2, 3))
        return np.stack([selected - self.least, self.most - selected], axis=1)[:, rows] * 1.0

    def rows_moved_by(self, cells: Ints) -> Bools:
        return np.ones(2, dtype=bool)


@dataclass(frozen=True)
class _Measure:
    """A metric's counts for each choice, pool and group."""

    metric: CountMetric
    membership: Floats
    """Cells by groups."""
    everybody: Ints
    by_pool: bool

    @np.errstate(all="ignore")
    def __call__(self, tally: Ints) -> list[Floats]:
        (fp, tp), (negatives, positives) = (self.grouped(part) for part in (tally, self.everybody))
        counts = Counts(negatives - fp, positives - tp, fp, tp)
        top, bottom = self.metric.fraction(counts)
        trials = np.nan_to_num(self.metric.trials(counts)) if self.metric.trials else bottom
        return [np.broadcast_to(part, tp.shape) for part in (top, bottom, trials)]

    def grouped(self, tally: Ints) -> Floats:
        tally = tally if self.by_pool else tally.sum(axis=2, keepdims=True)
        return (tally.reshape(-1, tally.shape[-1]) @ self.membership).reshape(*tally.shape[:-1], -1)

    def groups_of(self, cells: Ints) -> Bools:
        return self.membership[cells].sum(axis=0) > 0


@dataclass(frozen=True)
class _Defined:
    """An undefined value never passes, so each row's numerators (part 0) or denominators (1) reach one."""

    measure: _Measure
    part: int
    sums: Floats
    """Which entries of pools by groups each row adds up."""

    def slack(self, tally: Ints, rows: Any) -> Floats:
        return self.measure(tally)[self.part].reshape(tally.shape[1], -1) @ self.sums[rows].T - 1

    def rows_moved_by(self, cells: Ints) -> Bools:
        moved = self.measure.groups_of(cells)
        return self.sums @ np.tile(moved, self.sums.shape[1] // len(moved)) > 0


@dataclass(frozen=True)
class Gap:
    """a × own + b × other + c must reach z standard errors. Pools combine by Mantel-Haenszel weights."""

    measure: _Measure
    own: Ints
    other: Ints
    pool: Ints | None
    a: float
    b: float
    c: float
    z: float = 0

    def slack(self, tally: Ints, rows: Any) -> Floats:
        top, bottom, trials = self.measure(tally)
        value = top / np.where(bottom > 0, bottom, np.inf)
        sides = self.own[rows], self.other[rows]

        def of(values: Floats, side: Ints) -> Floats:
            return values[..., side] if self.pool is None else values[:, self.pool[rows], side][:, None]

        mix: Any = 1.0
        if self.measure.by_pool and self.pool is None:
            mix = pool_weights(*(of(bottom, side) for side in sides))
            mix = mix / np.maximum(mix.sum(axis=1, keepdims=True), 1e-12)
        gap: Any = self.c
        variance: Any = 0.0
        for factor, side in zip((self.a, self.b), sides, strict=True):
            mean = (mix * of(value, side)).sum(axis=1)
            gap = gap + factor * mean
            if self.z:
                people = 1 / np.maximum((mix**2 / np.maximum(of(trials, side), 1)).sum(axis=1), 1e-12)
                variance = variance + factor**2 * _variance(mean, people)
        return (gap - self.z * np.sqrt(variance)) * self.measure.everybody.sum()

    def rows_moved_by(self, cells: Ints) -> Bools:
        moved = self.measure.groups_of(cells)
        return moved[self.own] | moved[self.other]

    def sides(self, grid: Grid) -> tuple[Floats, Floats] | None:
        """If each group compared has one lever to itself: for every cutoff, the two sides of the inequality.

        A margin belongs to a pair of groups. Here each bears the half that is right for groups of one size.
        """
        moved = np.array([self.measure.groups_of(lever.cells) for lever in grid.levers])
        compared = np.union1d(self.own, self.other)
        if (
            self.measure.by_pool
            or not self.b
            or (moved[:, compared].sum(axis=0) != 1).any()
            or moved.sum(axis=1).max() > 1
        ):
            return None
        floors, ceilings = [], []
        for lever, group in zip(grid.levers, moved.argmax(axis=1), strict=True):
            tally = np.repeat(grid.unmoved, len(lever.cutoffs), axis=1)
            tally[..., lever.cells] = lever.tally
            top, bottom, trials = (part[:, 0, group] for part in self.measure(tally))
            value = top / np.where(bottom > 0, bottom, np.inf)
            margin = self.z * np.sqrt(_variance(value, np.maximum(trials, 1)) / 2)
            ceiling = np.where(group in self.own, self.a * value + self.c - abs(self.a) * margin, np.inf)
            ceilings.append(np.where((bottom > 0) | (group not in compared), ceiling, -np.inf))
            floors.append(np.where(group in self.other, abs(self.b) * margin - self.b * value, -np.inf))
        return np.concatenate(floors), np.concatenate(ceilings)


def _variance(rate: Floats, people: Floats) -> Floats:
    """By Agresti and Coull's estimate of the rate, so that 0 or 1 is never taken to be certain."""
    shrunk = (rate * people + 2) / (people + 4)
    return shrunk * (1 - shrunk) / people


@dataclass(frozen=True)
class Limiter:
    """Turns bounds into limits, comparing the same groups as the audit does."""

    grid: Grid
    people: Round
    policy: Policy

    def comparisons(self, bound: Bound) -> int:
        names = self.policy.attributes_of(bound.check) if bound.kind != "overall" else []
        return sum(max(len(self.people.attributes[name].groups.names) - 1, 0) for name in names) or 1

    def limits(self, bound: Bound, z: float) -> Iterator[Limit]:
        """`z` is the margin in standard errors."""
        z *= self._inflation(bound.metric) if z else 1
        if bound.kind == "overall":
            measure = _Measure(bound.metric, np.ones((len(self.grid.member), 1)), self.grid.everybody, False)
            alone = np.zeros(1, dtype=np.intp)
            yield _Defined(measure, 1, np.ones((1, 1)))
            for sign, limit in ((1, bound.limits.min), (-1, bound.limits.max)):
                if limit is not None:
                    yield Gap(measure, alone, alone, None, sign, 0, -sign * limit, z)
            return
        for name in self.policy.attributes_of(bound.check):
            yield from self._between_groups(bound, name, False, z)
            if self.policy.gates_each_pool(bound.check):
                yield from self._between_groups(bound, name, True, z)

    def _inflation(self, metric: CountMetric) -> float:
        """One person's several rows say less than several people would."""
        people = self.people
        if people.person is None or np.bincount(people.person).max() < 2:
            return 1
        observed = Observed(people.selected, outcome=people.outcome, person=people.person)
        everybody = Cells(observed, np.zeros(len(people), dtype=np.intp), (1, 1))
        return float(np.sqrt(estimate(metric, everybody).design_effect.item()))

    def _between_groups(self, bound: Bound, name: str, each_pool: bool, z: float) -> Iterator[Limit]:
        grid, metric, attribute = self.grid, bound.metric, self.people.attributes[name]
        groups = np.arange(len(attribute.groups.names))
        if len(groups) < 2:
            return
        membership = (attribute.groups.codes[grid.member, None] == groups) * 1.0
        by_pool = each_pool or (self.people.pools is not None and metric.adjusts_for_pools)
        measure = _Measure(metric, membership, grid.everybody, by_pool)
        sizes, rule = (
            measure.grouped(grid.everybody).sum(axis=(0, 1)),
            self.policy.exclusion(bound.check, name),
        )
        # A group for which no cutoff defines the metric, such as TPR without positives, is left to the audit.
        able = measure(np.concatenate([grid.everybody, 0 * grid.everybody], axis=1))[1].max(axis=0) > 0
        large = ~too_small(sizes.sum(axis=0, keepdims=True), grid.people, rule)
        if each_pool:
            large = large & ~too_small(sizes, grid.everybody.sum(axis=(0, 1, 3))[:, None], rule)
        best = self.policy.is_against_best(bound.check, name)
        rivals = able & (large if best else groups == attribute.reference)
        judged = able & large & ~self._waived(bound, name, attribute.groups, each_pool)
        pairs = judged[:, :, None] & rivals[:, None, :] & (groups[:, None] != groups)
        pool, own, other = np.nonzero(pairs if each_pool else pairs.any(axis=0, keepdims=True))
        if not len(own):
            return

        def each(sides: Ints, pools: Ints) -> Floats:
            entries = np.unique(pools * len(groups) + sides)[:, None]
            positions = np.arange(able.size)
            return (entries == (positions if each_pool else positions % len(groups))) * 1.0

        yield _Defined(measure, 1, each(np.r_[own, other], np.r_[pool, pool]))
        if bound.kind == "ratio" and (metric.lower_is_better or not best):
            yield _Defined(measure, 0, each(other, pool))
        elif bound.kind == "ratio":
            yield _Defined(measure, 0, each(other, pool).sum(axis=0, keepdims=True))

        gap = Gap(measure, own, other, pool if each_pool else None, 0, 0, 0, z)
        for sign, limit in ((1, bound.limits.min), (-1, bound.limits.max)):
            if best and (sign < 0) != metric.lower_is_better:
                continue  # nobody is better off than the best
            if bound.kind == "significance":
                # Holm's first step decides whether any gap is significant.
                tests = int((able & large).sum()) - len(able) if each_pool else len(np.unique(own)) - best
                critical = -ndtri(max(bound.limits.min or 0, 1e-300) / 2 / max(tests, 1))
                yield replace(gap, a=sign, b=-sign, z=-max(critical - z, min(critical, 0.5)))
            elif limit is not None and bound.kind == "ratio":
                yield replace(gap, a=sign, b=-sign * limit)
            elif limit is not None:
                yield replace(gap, a=sign, b=-sign, c=-sign * limit)

    def _waived(self, bound: Bound, name: str, groups: Labels, each_pool: bool) -> Bools:
        policy, pools = self.policy, self.people.pools
        waived = np.zeros((len(pools.names) if each_pool and pools else 1, len(groups.names)), dtype=bool)
        for waiver in policy.waivers:
            if (
                waiver.expires >= datetime.now(UTC).date()
                and (bound.position, bound.kind) in policy.checks_waived_by(waiver)
                and policy.find_attribute(waiver.attribute) == name
                and (waiver.pool is not None) == each_pool
            ):
                group, pool = find_typed(groups, waiver.group), 0
                if pools and waiver.pool is not None:
                    pool = find_typed(pools, waiver.pool)  # type: ignore[assignment]
                if group is not None and pool is not None:
                    waived[pool, group] = True
        return waived

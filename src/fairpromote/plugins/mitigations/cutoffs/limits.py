"""Bounds as inequalities on tallies. Each has a *slack*, in people, that must not be negative."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fairpromote import (
    Audit,
    Bools,
    CountMetric,
    Counts,
    Floats,
    Ints,
    Observed,
    Requirement,
    Requirements,
    Round,
    pool_weights,
)
from fairpromote.plugins.mitigations.cutoffs.grid import Grid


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
    """Turns requirements into limits."""

    grid: Grid
    people: Round
    requirements: Requirements

    def comparisons(self, bound: Requirement) -> int:
        if bound.attribute is None:
            return 1
        return 0 if bound.each_pool else len(self.people.attributes[bound.attribute].groups.names) - 1

    def limits(self, bound: Requirement, z: float) -> Iterator[Limit]:
        """`z` is the margin in standard errors."""
        metric: Any = bound.metric
        z *= self._inflation(metric) if z else 1
        if bound.attribute:
            yield from self._between_groups(bound, metric, z)
            return
        measure = _Measure(metric, np.ones((len(self.grid.member), 1)), self.grid.everybody, False)
        alone = np.zeros(1, dtype=np.intp)
        yield _Defined(measure, 1, np.ones((1, 1)))
        for side in bound.inequalities():
            yield Gap(measure, alone, alone, None, side.own, 0, side.constant, z)

    def _inflation(self, metric: CountMetric) -> float:
        """One person's several rows say less than several people would."""
        people = self.people
        if people.person is None or np.bincount(people.person).max() < 2:
            return 1
        observed = Observed(people.selected, outcome=people.outcome, person=people.person)
        return float(
            np.sqrt(Audit(self.requirements, observed, {}).estimates(metric.name).design_effect.item())
        )

    def _between_groups(self, bound: Requirement, metric: CountMetric, z: float) -> Iterator[Limit]:
        grid, parties = self.grid, bound.among(self.people.attributes, self.people.pools)
        groups = parties.sizes.shape[1]
        membership = (parties.attribute.groups.codes[grid.member, None] == np.arange(groups)) * 1.0
        measure = _Measure(metric, membership, grid.everybody, bound.each_pool or parties.weighs_pools)
        # A group for which no cutoff defines the metric, such as TPR without positives, is left to the audit.
        able = measure(np.concatenate([grid.everybody, 0 * grid.everybody], axis=1))[1].max(axis=0) > 0
        pool, own, other = parties.pairs(able if bound.each_pool else able.any(axis=0))
        if not len(own):
            return

        def each(sides: Ints, pools: Ints) -> Floats:
            entries, positions = np.unique(pools * groups + sides)[:, None], np.arange(able.size)
            return (entries == (positions if bound.each_pool else positions % groups)) * 1.0

        yield _Defined(measure, 1, each(np.r_[own, other], np.r_[pool, pool]))
        if bound.kind.divides:
            rivals = each(other, pool)
            any_will_do = bound.against == "best" and not metric.lower_is_better
            yield _Defined(measure, 0, rivals.sum(axis=0, keepdims=True) if any_will_do else rivals)
        for side in bound.inequalities(parties.comparisons):
            # A margin narrows what a test allows, but never to less than half a standard error.
            allowed = side.standard_errors
            errors = min(allowed + z, max(allowed, -0.5)) if allowed else z
            yield Gap(
                measure,
                own,
                other,
                pool if bound.each_pool else None,
                side.own,
                side.other,
                side.constant,
                errors,
            )

"""The fewest changed decisions that bring selection rates within bounds: an integer program over counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint

from fairpromote import (
    Audit,
    Bools,
    Floats,
    Inequality,
    Ints,
    Observed,
    Requirement,
    Requirements,
    Round,
    fill_seats,
    pool_codes,
    pool_weights,
)
from fairpromote.plugins.mitigations.cutoffs.highs import milp

NODES = 5000
"""A limit on work and not on time, so that the answer does not depend on the machine."""
_LIFTS, _LIFT_NODES, _WORTH_LIFTING = 6, 30, 1e-3
_LIFT_CELLS = 150
"""With more cells, only those already changed are tried for a better worst ratio; with more of those, none."""
_SLACK = 1e-9
_TIGHTENINGS = 8


@dataclass(frozen=True)
class Reallocation:
    cell: Ints
    """Each person's cell: their pool and their groups."""
    selected: Bools | None
    """None if no change meets the bounds."""
    proven: bool
    """Whether the solver finished."""


@dataclass(frozen=True)
class _Pairs:
    """Row i of `own` and of `other`, times the cells' selections, are two rates that a requirement compares."""

    own: Any
    other: Any
    side: Inequality
    against_best: bool
    allowance: Floats
    """The gap that a test puts down to chance; zero for any other bound."""

    @property
    def rows(self) -> Any:
        return self.side.own * self.own + self.side.other * self.other


def reallocate(people: Round, requirements: Requirements) -> Reallocation:
    cell = pool_codes(people.pools, len(people))[0]
    for name in requirements.policy.protected:
        groups = people.attributes[name].groups
        _, first, cell = np.unique(
            cell * (len(groups.names) + 1) + groups.codes + 1, return_index=True, return_inverse=True
        )
    selected, proven = _meeting(requirements, people, cell, first)
    gating = requirements.only(lambda requirement: requirement.gates)
    if selected is None and 0 < len(gating) < len(requirements):  # a check that only warns gives way
        selected, proven = _meeting(gating, people, cell, first)
    return Reallocation(cell, selected, proven)


def _meeting(requirements: Requirements, people: Round, cell: Ints, first: Ints) -> tuple[Bools | None, bool]:
    """The program knows a test only roughly, so the audit has the last word, and what it refuses is ruled out."""
    repeats = people.person is not None and np.bincount(people.person).max() > 1

    def is_met(selected: Bools, asked: Requirements) -> bool:
        observed = Observed(selected, person=people.person if repeats else None)
        return not Audit(asked, observed, people.attributes, people.pools).on_estimates.miss

    tests = requirements.only(lambda each: any(side.standard_errors for side in each.inequalities()))
    if len(tests) and is_met(people.selected, requirements):
        return people.selected, True
    pool, before = pool_codes(people.pools, len(people))[0][first], np.bincount(cell, people.selected)
    pairs = [each for asked in requirements for each in _compared_pairs(asked, people, first, pool)]
    program = _Program(
        before, np.bincount(cell, people.score > -np.inf), people.groups.known[first], pool, pairs
    )
    for tightening in range(_TIGHTENINGS):
        change, proven = program.solve()
        if change is None:
            return None, proven and not len(tests)
        selected = _changed(people, cell, change)
        if not len(tests) or is_met(selected, tests):
            return selected, proven
        used = max(
            (-(each.rows @ (before + change)) / each.allowance).max()
            for each in pairs
            if each.side.standard_errors
        )
        kept = used * (1 - 0.002 * 2**tightening)
        program = replace(program, pairs=[replace(each, allowance=each.allowance * kept) for each in pairs])
    return None, False


def _changed(people: Round, cell: Ints, change: Ints) -> Bools:
    """The best of those passed over come in, and the weakest of those selected go out."""
    score, was = people.score, people.selected
    added = fill_seats(np.where(was, -np.inf, score), cell, change.clip(0), people.lottery)
    removed = fill_seats(np.where(was, -score, -np.inf), cell, (-change).clip(0), people.lottery)
    return (was | added.selected) & ~removed.selected


def _compared_pairs(requirement: Requirement, people: Round, first: Ints, pool: Ints) -> Iterator[_Pairs]:
    parties = requirement.among(people.attributes, people.pools)
    row, own, other = parties.pairs()
    if not len(row):
        return
    sizes = replace(requirement, each_pool=True).among(people.attributes, people.pools).sizes * 1.0
    if requirement.each_pool:
        pair, pools, mix = np.arange(len(row)), row, np.ones(len(row))
    else:
        weights = pool_weights(sizes[:, own], sizes[:, other])
        pools, pair = np.nonzero(weights)
        mix = weights[pools, pair] / weights.sum(axis=0)[pair]

    group, width = parties.attribute.groups.codes[first], sizes.shape[1]
    known = np.flatnonzero(group >= 0)
    membership = sparse.csr_array(
        (np.ones(len(known)), (pool[known] * width + group[known], known)), (sizes.size, len(pool))
    )
    rates, one_person = [], np.zeros(len(row))
    for groups in (own[pair], other[pair]):
        each = mix / sizes[pools, groups]
        rates.append(
            sparse.csr_array((each, (pair, pools * width + groups)), (len(row), sizes.size)) @ membership
        )
        one_person += np.bincount(pair, mix * each, len(row))
    # Generous at first: the variance is at its largest for any pool's rate, and half a person is added.
    codes, everybody = pool_codes(people.pools, len(people))
    rate = np.bincount(codes, people.selected, len(everybody)) / np.maximum(everybody, 1)
    variance = (rate * (1 - rate)).max() * one_person
    for side in requirement.inequalities(parties.comparisons):
        allowance = (-side.standard_errors * np.sqrt(variance) + one_person / 2 + _SLACK) * bool(
            side.standard_errors
        )
        yield _Pairs(rates[0], rates[1], side, requirement.against == "best", allowance)


@dataclass(frozen=True)
class _Program:
    before: Any
    able: Any
    movable: Bools
    pool: Ints
    pairs: list[_Pairs]

    def solve(self) -> tuple[Ints | None, bool]:
        limits = [(pairs.rows, -pairs.side.constant - pairs.allowance) for pairs in self.pairs]
        if all((rows @ self.before >= low - _SLACK).all() for rows, low in limits):
            return np.zeros(len(self.before), dtype=np.int64), True
        change, proven = self._optimise(limits)
        # Dinkelbach's method: lift the worst ratio, with no more changes, until it stops rising.
        program = self
        if change is not None and len(change) > _LIFT_CELLS:
            program = replace(self, movable=change != 0)
        for _ in range(_LIFTS if program.movable.sum() <= _LIFT_CELLS else 0):
            if change is None or not proven or (worst := self._worst_ratio(change)) >= 1:
                break
            better = program._optimise(limits, (worst, int(change.clip(0).sum())))[0]
            rise = -1 if better is None else self._worst_ratio(better) - worst
            change = better if rise > _SLACK else change
            if rise < _WORTH_LIFTING:
                break
        return change, proven

    def _sides(self) -> Iterator[tuple[Any, Any]]:
        for pairs in self.pairs:
            yield pairs.own, pairs.other
            if not pairs.against_best:
                yield pairs.other, pairs.own

    def _worst_ratio(self, change: Ints) -> float:
        after = self.before + change
        ratios = ((top @ after + _SLACK**2) / (bottom @ after + _SLACK**2) for top, bottom in self._sides())
        return min(float(values.min(initial=1)) for values in ratios)

    def _optimise(
        self, limits: list[tuple[Any, Floats]], lift: tuple[float, int] | None = None
    ) -> tuple[Ints | None, bool]:
        """The variables are each cell's additions, its removals, and the margin by which `lift` is beaten."""
        cells = len(self.before)

        def on_changes(rows: Any, low: Any, high: Any = np.inf, margin: float = 0) -> LinearConstraint:
            # Scaled to whole people, or the solver's tolerance would be worth several in a large group.
            scale = 10 / max(abs(rows).max(), _SLACK) if rows.nnz else 1
            matrix = sparse.hstack([rows * scale, -rows * scale, np.full((rows.shape[0], 1), margin)])
            base = rows @ self.before
            return LinearConstraint(matrix.tocsr(), (low - base) * scale, (high - base) * scale)

        same_pool = sparse.csr_array((np.ones(cells), (self.pool, np.arange(cells))))
        seats = same_pool @ self.before
        constraints = [on_changes(same_pool, seats, seats), *(on_changes(*limit) for limit in limits)]
        cost = np.r_[np.ones(cells), np.zeros(cells + 1)]
        if lift:
            constraints.append(LinearConstraint(cost, 0, lift[1]))
            gaps = sparse.vstack([top - lift[0] * bottom for top, bottom in self._sides()])
            constraints.append(on_changes(gaps.tocsr(), 0, margin=-1))
            cost = np.r_[np.zeros(2 * cells), -1]
        most = np.r_[
            (self.able - self.before) * self.movable, self.before * self.movable, np.inf if lift else 0
        ]
        result = milp(
            cost,
            constraints=constraints,
            bounds=Bounds(0, most),
            integrality=np.r_[np.ones(2 * cells), 0],
            options={"node_limit": _LIFT_NODES if lift else NODES, "mip_rel_gap": 1e-2 if lift else 0},
        )
        if result.x is None:
            return None, result.status == 2
        return np.rint(result.x[:cells] - result.x[cells:-1]).astype(np.int64), result.status == 0

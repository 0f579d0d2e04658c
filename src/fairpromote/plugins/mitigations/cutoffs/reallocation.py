"""The fewest changed decisions that bring selection rates within bounds: an integer program over counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.auditor import too_small
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.host import Round
from fairpromote.plugins.mitigations.cutoffs.highs import milp
from fairpromote.policy.checks import Check
from fairpromote.policy.model import Policy

NODES = 5000
"""A limit on work and not on time, so that the answer does not depend on the machine."""
_LIFTS, _LIFT_NODES, _WORTH_LIFTING = 6, 30, 1e-3
_LIFT_CELLS = 150
"""With more cells, only those already changed are tried for a better worst ratio; with more of those, none."""
_SLACK = 1e-9


@dataclass(frozen=True)
class Reallocation:
    cell: Ints
    """Each person's cell: their pool and their groups."""
    change: Ints | None
    """How many more each cell selects; None if no change meets the bounds."""
    proven: bool
    """Whether the solver finished."""


@dataclass(frozen=True)
class _Pairs:
    """Row i of `own` and of `other`, times the cells' selections, are two rates that a check compares."""

    own: Any
    other: Any
    check: Check
    against_best: bool


def reallocate(people: Round, policy: Policy) -> Reallocation:
    pool = people.pools.codes if people.pools else np.zeros(len(people), dtype=np.intp)
    cell = pool
    for name in policy.protected:
        groups = people.attributes[name].groups
        _, first, cell = np.unique(
            cell * (len(groups.names) + 1) + groups.codes + 1, return_index=True, return_inverse=True
        )
    sizes = np.bincount(cell)
    before = np.bincount(cell, people.selected)
    movable = people.groups.known[first]
    pairs = list(_compared_pairs(people, policy, first, pool[first], sizes))
    program = _Program(before, np.bincount(cell, people.score > -np.inf), movable, pool[first], pairs)
    change, proven = program.solve()
    binding = [pair for pair in pairs if pair.check.severity == "error"]
    if change is None and 0 < len(binding) < len(pairs):  # a check that only warns gives way
        change, proven = replace(program, pairs=binding).solve()
    return Reallocation(cell, change, proven)


def _compared_pairs(people: Round, policy: Policy, first: Ints, pool: Ints, sizes: Ints) -> Iterator[_Pairs]:
    for check in policy.checks:
        if check.metric != "selection_rate" or not (check.ratio or check.difference):
            continue
        for name in policy.attributes_of(check):
            attribute, rule = people.attributes[name], policy.exclusion(check, name)
            group, best = attribute.groups.codes[first], policy.is_against_best(check, name)
            known = group >= 0
            count = np.zeros((pool.max() + 1, len(attribute.groups.names)))
            np.add.at(count, (pool[known], group[known]), sizes[known])
            judged = ~too_small(count.sum(axis=0), len(people), rule)
            rivals: Any = np.flatnonzero(judged) if best else [attribute.reference]
            own, other = [], []
            for rival in rivals:
                weight = pool_weights(count, count[:, [rival]]) * judged
                weight[:, rival] = 0
                mixes = [weight / np.maximum(weight.sum(axis=0), _SLACK)]
                if policy.gates_each_pool(check):
                    large = ~too_small(count, np.bincount(pool, sizes)[:, None], rule)
                    mixes.append((weight > 0) * large * (large[:, [rival]] | (not best)) * 1.0)
                for each_pool, mix in enumerate(mixes):
                    rows = _rate_rows(mix, count, rival, pool, group, bool(each_pool))
                    own.append(rows[0])
                    other.append(rows[1])
            if own:
                yield _Pairs(sparse.vstack(own).tocsr(), sparse.vstack(other).tocsr(), check, best)


def _rate_rows(mix: Floats, count: Floats, rival: Any, pool: Ints, group: Ints, each_pool: bool) -> list[Any]:
    """Each group's rate and the rival's over the same mix of pools, as linear functions of the cells."""
    pools, groups = np.nonzero(mix)
    row = np.arange(len(pools)) if each_pool else np.unique(groups, return_inverse=True)[1]
    known = np.flatnonzero(group >= 0)
    width = count.shape[1]
    membership = sparse.csr_array(
        (np.ones(len(known)), (pool[known] * width + group[known], known)), (count.size, len(pool))
    )
    shape = row.max(initial=-1) + 1, count.size
    return [
        sparse.csr_array((mix[pools, groups] / count[pools, side], (row, pools * width + side)), shape)
        @ membership
        for side in (groups, rival)
    ]


@dataclass(frozen=True)
class _Program:
    before: Any
    able: Any
    movable: Bools
    pool: Ints
    pairs: list[_Pairs]

    def solve(self) -> tuple[Ints | None, bool]:
        limits = list(self._limits())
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

    def _limits(self) -> Iterator[tuple[Any, float]]:
        """Rows that, times the selections, must each come to the number beside them or more."""
        for pairs in self.pairs:
            own, other, ratio, difference = pairs.own, pairs.other, pairs.check.ratio, pairs.check.difference
            if ratio and ratio.min:
                yield own - ratio.min * other, 0
            if ratio and ratio.max is not None and not pairs.against_best:
                yield ratio.max * other - own, 0
            if difference:
                yield own - other, -difference.max
                yield other - own, -difference.max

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
        self, limits: list[tuple[Any, float]], lift: tuple[float, int] | None = None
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

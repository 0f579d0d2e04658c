"""Moving the fewest seats between cells, within each pool, so that linear limits hold.

All work is bounded by counts and not by a clock, so that the answer does not depend on the machine.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog

from fairpromote import Floats, Ints
from fairpromote.plugins.mitigations.cutoffs.highs import milp
from fairpromote.plugins.mitigations.cutoffs.swaps import Swaps

_SLACK = 1e-9
_EXACT_UP_TO = 700
"""Entries of the limits. The integer solver's time on larger programs has no useful bound."""
_NODES, _EVENING_NODES, _EVENINGS = 300, 30, 4
_PIVOTS = 1e9
_SWAP_WORK = 1.5e9


@dataclass(frozen=True)
class Allocation:
    """`limits` times each cell's change must reach `needs`. A change lies between `least` and `most`."""

    limits: Any
    needs: Floats
    pool: Ints
    least: Floats
    most: Floats
    effort: float
    """The share of the work allowed that this may use."""

    @property
    def is_met(self) -> bool:
        return bool((self.needs <= _SLACK**1.5).all())

    @cached_property
    def _relaxation(self) -> Any:
        rows, needs = self._scaled
        return linprog(
            self._additions,
            A_ub=sparse.hstack([-rows, rows]),
            b_ub=-needs,
            A_eq=self._same_seats.A,
            b_eq=self._same_seats.lb,
            bounds=np.column_stack([self._bounds.lb, self._bounds.ub]),
            options={"maxiter": max(int(self.effort * _PIVOTS / (rows.nnz + 20_000)), 10), "presolve": False},
        )

    @property
    def relaxed(self) -> Floats | None:
        """The fewest changes if people could be split; None if even then none were found."""
        solution = self._relaxation.x
        return None if solution is None else np.subtract(*solution.reshape(2, -1))

    def fewest(self) -> tuple[Ints | None, bool]:
        """The changes, or None; and whether nothing better can exist."""
        if self.is_met:
            return np.zeros(len(self.pool), dtype=np.int64), True
        if (start := self.relaxed) is None:
            return None, self._relaxation.status == 2
        (rows, needs), floor = self._scaled, math.ceil(start.clip(0).sum() - 1e-6)
        is_small = rows.nnz <= _EXACT_UP_TO
        work = _SWAP_WORK * self.effort / (20 if is_small else 1)
        best = Swaps(rows, needs, self.pool, self.least, self.most).search(self._rounded(start), floor, work)
        if best is not None and best.clip(0).sum() <= floor:
            return best, True
        if not is_small:
            return best, False
        most = np.inf if best is None else best.clip(0).sum() - 1
        better, finished = self._exactly(most, self._additions, _NODES)
        return best if better is None else better, finished

    @cached_property
    def _scaled(self) -> tuple[Any, Floats]:
        """In whole people, or a solver's tolerance would be worth several in a large group."""
        scale = 1 / np.maximum(np.ravel(abs(self.limits).max(axis=1).toarray()), _SLACK)
        return sparse.csr_array(self.limits.multiply(scale[:, None])), self.needs * scale - _SLACK

    @property
    def _additions(self) -> Floats:
        """The variables are each cell's additions, and then each one's removals."""
        return np.repeat([1.0, 0.0], len(self.pool))

    @property
    def _bounds(self) -> Bounds:
        return Bounds(np.append(self.least, -self.most).clip(0), np.append(self.most, -self.least).clip(0))

    @cached_property
    def _same_seats(self) -> LinearConstraint:
        pools = sparse.csr_array((np.ones(len(self.pool)), (self.pool, np.arange(len(self.pool)))))
        return LinearConstraint(sparse.hstack([pools, -pools]).tocsr(), *np.zeros((2, pools.shape[0])))

    def _exactly(
        self, moves: float, cost: Floats, nodes: int, *more: LinearConstraint
    ) -> tuple[Ints | None, bool]:
        rows, needs = self._scaled
        limits = LinearConstraint(100 * sparse.hstack([rows, -rows]).tocsr(), 100 * needs)
        result = milp(
            cost,
            constraints=[self._same_seats, limits, LinearConstraint(self._additions, 0, moves), *more],
            bounds=self._bounds,
            integrality=np.ones(len(cost)),
            options={"node_limit": max(int(nodes * self.effort), 1), "mip_rel_gap": 0},
        )
        change = None if result.x is None else np.rint(np.subtract(*result.x.reshape(2, -1))).astype(np.int64)
        return change, result.status in (0, 2)

    def _rounded(self, change: Floats) -> Ints:
        """The running totals are rounded, so that each pool's changes still cancel."""
        order, rounded = np.argsort(self.pool, kind="stable"), np.empty(len(change), dtype=np.int64)
        rounded[order] = np.diff(np.floor(np.cumsum(change[order].round(7)) + 0.4999), prepend=0)
        return rounded

    def evened(self, change: Ints, own: Any, other: Any, before: Floats) -> Ints:
        """As few changes, with the best worst ratio of `own` to `other` rates that a small program finds."""
        for _ in range(_EVENINGS if change.any() and self.limits.nnz <= _EXACT_UP_TO else 0):
            after = before + change
            ratios = (own @ after + _SLACK**2) / (other @ after + _SLACK**2)
            gaps = own - (ratios.min() + 1e-3) * other
            gaps = gaps * (10 / abs(gaps).max())
            worst = gaps[[int(ratios.argmin())]].toarray().ravel()
            lifted = LinearConstraint(sparse.hstack([gaps, -gaps]).tocsr(), -(gaps @ before))
            better, _ = self._exactly(change.clip(0).sum(), np.append(-worst, worst), _EVENING_NODES, lifted)
            if better is None:
                break
            change = better
        return change

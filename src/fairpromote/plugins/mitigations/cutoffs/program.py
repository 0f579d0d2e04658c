"""Choosing one column for each lever under linear limits: a relaxation, then a small integer program.

The relaxation prices every column. Only those that cost little at these prices can be in the best choice,
so the integer program is solved over the cheapest, and the rest are ruled out by their price.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog

from fairpromote import Bools, Floats, Ints
from fairpromote.plugins.mitigations.cutoffs.highs import milp

TOLERANCE = 1e-7
CLOSE_ENOUGH = 3e-5
"""As a share of the people."""
_PENALTY = 1e5
_WIDTHS = (6, 24, 96, 384)
SMALL = 400
"""A program with no more columns than this is solved to the end."""
_NODES, _NODES_IF_SMALL = 40, 2000
"""A limit on work and not on time, so that the answer does not depend on the machine."""


@dataclass(frozen=True)
class Relaxed:
    feasible: bool
    ceiling: float
    """No choice gains more."""
    price: Floats
    """How far below the ceiling a choice with this column must fall."""
    nearest: Ints


@dataclass(frozen=True)
class Found:
    choice: Ints | None
    gap: float = 0
    """How much more a choice might gain. With no choice, infinite unless it is proven that there is none."""


@dataclass(frozen=True)
class Program:
    """Maximise the chosen columns' `gain`, keeping `rows` @ chosen + `constant` at zero or above."""

    gain: Floats
    rows: Any
    constant: Floats
    starts: Ints
    """Each lever's first column."""
    people: int

    @cached_property
    def _lever(self) -> Ints:
        return np.searchsorted(self.starts, np.arange(len(self.gain)), side="right") - 1

    def slack(self, choice: Ints) -> Floats:
        return self.rows @ np.bincount(self.starts + choice, minlength=len(self.gain)) + self.constant

    def _rank(self, price: Floats) -> Ints:
        """Each column's place among its lever's, cheapest first."""
        rank = np.empty(len(price), dtype=np.intp)
        rank[np.lexsort((price, self._lever))] = np.arange(len(price))
        return rank - self.starts[self._lever]

    def _one_each(self, columns: Ints, spare: int = 0) -> Any:
        shape = len(self.starts), len(columns) + spare
        return sparse.csr_array(
            (np.ones(len(columns)), (self._lever[columns], np.arange(len(columns)))), shape
        )

    def relax(self, start: Ints) -> Relaxed:
        """Solved on a few rows and columns, to which those that turn out to matter are added."""
        sizes = np.diff(self.starts, append=len(self.gain))
        offset = np.arange(len(self.gain)) - self.starts[self._lever]
        used = (offset % np.maximum(sizes // 12, 1)[self._lever] == 0) | (offset == start[self._lever])
        held = np.zeros(len(self.constant), dtype=bool)
        missed, price = self._worst(self.slack(start), held), np.zeros(len(self.gain))
        for _ in range(100):
            held[missed] = True
            columns, rows = np.flatnonzero(used), self.rows[np.flatnonzero(held)]
            # One more variable pays for breaking the limits, so that there always is a solution.
            solved = linprog(
                np.append(-self.gain[columns], _PENALTY),
                sparse.hstack([-rows[:, columns], -np.ones((rows.shape[0], 1))]),
                self.constant[held],
                self._one_each(columns, spare=1),
                np.ones(len(self.starts)),
                options={"presolve": False},
            )
            if solved.x is None:
                return Relaxed(True, np.inf, price, start)
            share, broken = np.bincount(columns, solved.x[:-1], len(self.gain)), solved.x[-1]
            duals = -solved.ineqlin.marginals
            worth = self.gain + duals @ rows
            most = np.maximum.reduceat(worth, self.starts)
            price = most[self._lever] - worth
            wanted = ~used & (
                price + 1e-6 < np.minimum.reduceat(np.where(used, price, np.inf), self.starts)[self._lever]
            )
            missed = self._worst(self.rows @ share + self.constant + broken, held)
            if not len(missed) and not wanted.any():
                break
            used |= wanted & (self._rank(price) < 6)
        nearest = np.rint(np.add.reduceat(share * offset, self.starts)).astype(np.intp)
        return Relaxed(broken <= 1e-6, float(most.sum() + duals @ self.constant[held]), price, nearest)

    def _worst(self, slack: Floats, held: Bools) -> Ints:
        missed = np.flatnonzero((slack < -1e-6) & ~held)
        return missed[np.argsort(slack[missed], kind="stable")[: 4 * len(self.starts) + 20]]

    def solve(self, relaxed: Relaxed, any_will_do: bool) -> Found:
        rank, enough = self._rank(relaxed.price), CLOSE_ENOUGH * self.people
        # The relaxation's lead over any real choice grows with the levers, each of which it may split.
        enough *= 2 if len(self.gain) <= SMALL else max(len(self.starts), 2)
        best, gained, ceiling = None, -np.inf, relaxed.ceiling
        distance = np.abs(np.arange(len(self.gain)) - (self.starts + relaxed.nearest)[self._lever])
        for width in _WIDTHS:
            hopeful = relaxed.price <= relaxed.ceiling - gained + 1e-6
            kept = hopeful & (rank < width)
            if best is None and width > _WIDTHS[0]:
                # The relaxation may mix two distant columns, when all that meet the limits lie between them.
                kept = (rank < width // 2) | (distance <= width // 3)
            if width > (_WIDTHS[1] if best is None else _WIDTHS[0]) and kept.sum() > SMALL:
                break
            choice, within, finished = self._among(np.flatnonzero(kept), any_will_do)
            if choice is not None and (value := self.gain[self.starts + choice].sum()) > gained:
                best, gained = choice, value
            outside = -np.inf if kept.all() else relaxed.ceiling - relaxed.price[~kept].min()
            ceiling = min(ceiling, max(within, outside))
            if best is None and ceiling == -np.inf:
                return Found(None)
            if best is not None and (any_will_do or not finished or ceiling - gained <= enough):
                break
            if (kept == hopeful).all():
                break
        return Found(best, max(ceiling - gained, 0))

    def _among(self, columns: Ints, any_will_do: bool) -> tuple[Ints | None, float, bool]:
        """The best choice from these columns, the most that one could gain, and whether the solver finished."""
        lever, rows = self._lever[columns], self.rows[:, columns].toarray()
        firsts = np.searchsorted(lever, np.arange(len(self.starts)))
        least = np.minimum.reduceat(rows, firsts, axis=1)
        constant = self.constant + least.sum(axis=1)
        live = constant < -TOLERANCE
        tops = np.maximum.reduceat(self.gain[columns], firsts)
        # The solver's gap is relative, so the loss is counted on top of the number of people.
        loss = tops[lever] - self.gain[columns] + self.people / len(firsts)
        constraints = [LinearConstraint(self._one_each(columns), 1, 1)]
        if live.any():
            needs = -constant[live] - TOLERANCE
            constraints.append(LinearConstraint(sparse.csr_array((rows - least[:, lever])[live]), needs))
        solved = milp(
            loss,
            constraints=constraints,
            integrality=np.ones(len(columns)),
            bounds=Bounds(0, 1),
            options={
                "node_limit": _NODES if len(self.gain) > SMALL else _NODES_IF_SMALL,
                "mip_rel_gap": 1 if any_will_do else CLOSE_ENOUGH,
            },
        )
        if solved.x is None:
            return None, -np.inf if solved.status == 2 else np.inf, solved.status == 2
        return (
            columns[solved.x > 0.5] - self.starts,
            tops.sum() + self.people - solved.mip_dual_bound,
            solved.status == 0,
        )

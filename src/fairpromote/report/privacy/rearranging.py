"""Other cohorts that would give the same report, found by integer programming.

A hidden number is safe if some rearrangement of the people changes it, and changes no number that is shown.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from fairpromote.arrays import Floats, Ints

Secret = tuple[int, ...]
"""Some counts, whose sum a reader must not be able to work out."""

_MOST_MOVED = 2
"""Of any one kind of person. With few, the programs are quick, and a miss only hides more."""
_NODES = 200


class Rearranger:
    def __init__(self, counts: Any, cell: Ints, room: tuple[Floats, Floats], movable: Ints) -> None:
        """`counts` is a sparse matrix of what a report counts, by kinds of person, and `cell` has each count's cell.

        `room` is how far each count may fall and rise, and `movable` how many people there are of each kind.
        """
        self._counts, self._cell, self._room = counts, cell, room
        self._fewest = -np.minimum(movable, _MOST_MOVED)
        self._changes: list[Floats] = []
        self._changed = np.zeros(len(cell), dtype=bool)

    def protects(self, secret: Secret) -> bool:
        """Whether a rearrangement found so far changes it."""
        if len(secret) == 1:
            return bool(self._changed[secret[0]])
        return any(change[list(secret)].sum() for change in self._changes)

    def explore(self, secrets: Sequence[Secret], prices: Floats) -> None:
        """Protect many secrets at a stroke, by pushing each a random way within the cells that are free."""
        random, free = np.random.default_rng(0), np.where(prices == 0, 0, np.inf)
        left = [secret[0] for secret in secrets if not self.protects(secret)]
        while len(left) > 10:
            push = random.normal(size=len(left)) @ self._counts[left]
            if (found := self._solve(push, free, gap=0.5)) is not None:
                self._keep(found[0])
            before, left = len(left), [count for count in left if not self._changed[count]]
            if len(left) == before:
                return

    def cheapest(self, secret: Secret, prices: Floats) -> Ints | None:
        """The cells that the cheapest rearrangement to protect it changes. Those priced at infinity stay."""
        total, options = self._counts[list(secret)].sum(axis=0), []
        for sign in (1, -1):
            if found := self._solve(0 * total, prices, LinearConstraint(sign * total, lb=1)):
                options.append(found)
                if found[1] == 0:
                    break
        if not options:
            return None
        change = self._keep(min(options, key=lambda option: option[1])[0])
        return np.unique(self._cell[change != 0])

    def _keep(self, moved: Floats) -> Floats:
        self._changes.append(change := self._counts @ moved)
        self._changed |= change != 0
        return change

    def _solve(
        self, push: Floats, prices: Floats, demand: Any = None, gap: float = 1e-4
    ) -> tuple[Floats, float] | None:
        """The people added or removed of each kind, and the price. A priced cell pays for its largest change."""
        priced = np.flatnonzero((prices > 0) & np.isfinite(prices))
        pays = np.flatnonzero(np.isin(self._cell, priced))
        payer = sparse.csr_array(
            (np.ones(len(pays)), (np.arange(len(pays)), np.searchsorted(priced, self._cell[pays]))),
            (len(pays), len(priced)),
        )

        def widened(matrix: Any) -> Any:
            return sparse.hstack([sparse.csr_array(matrix), sparse.csr_array((matrix.shape[0], len(priced)))])

        fixed = np.isinf(prices[self._cell])
        constraints = [
            LinearConstraint(widened(self._counts), *(np.where(fixed, 0, side) for side in self._room)),
            *(LinearConstraint(sparse.hstack([sign * self._counts[pays], payer]), lb=0) for sign in (1, -1)),
            *([LinearConstraint(widened(demand.A), lb=demand.lb)] if demand else []),
        ]
        result = milp(
            np.r_[push, prices[priced]],
            constraints=constraints,
            integrality=np.r_[np.ones(len(push)), np.zeros(len(priced))],
            bounds=Bounds(
                np.r_[self._fewest, np.zeros(len(priced))],
                np.r_[np.full(len(push), _MOST_MOVED), np.full(len(priced), np.inf)],
            ),
            options={"node_limit": _NODES, "mip_rel_gap": gap},
        )
        return None if result.x is None else (result.x[: len(push)].round(), round(result.fun, 9))

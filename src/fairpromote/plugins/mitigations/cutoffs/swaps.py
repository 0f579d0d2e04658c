"""A local search for few changes that meet linear limits: one seat at a time goes to another cell of its pool."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairpromote import Floats, Ints

_DENSE_UP_TO = 8_000_000
_SWAPS_WEIGHED = 200
_OVERHEAD = 120_000
_PATIENCE = 1500
_LEAST_WEIGHT = 2.0
"""Of missing a limit by one person, against moving one seat."""
_ANY_MISS = 0.1
"""What a broken limit counts for, in people, however narrowly it is broken."""


@dataclass(frozen=True)
class Swaps:
    rows: Any
    """Scaled so that no one person moves a row by more than 1."""
    needs: Floats
    pool: Ints
    """Of each cell, in order."""
    least: Floats
    most: Floats

    def search(self, change: Ints, floor: int, work: float) -> Ints | None:
        """From `change`, until `floor` seats move, nothing better turns up for a while, or the work is spent.

        Each step makes the best of some swaps that help one broken limit, even if that does harm elsewhere.
        A limit that stays broken counts for more and more, and a swap is not undone at once.
        """
        is_dense = np.prod(self.rows.shape) <= _DENSE_UP_TO
        columns = self.rows.T.toarray(order="C") if is_dense else self.rows.T.tocsr()
        random, best, waited = np.random.default_rng(0), None, 0
        slack, weights = self.rows @ change - self.needs, np.full(len(self.needs), _LEAST_WEIGHT)
        gained_at, lost_at = np.full((2, len(change)), -np.inf)
        firsts, ends = (np.searchsorted(self.pool, self.pool, side) for side in ("left", "right"))
        step = 0
        while work > 0 and (best is None or waited < _PATIENCE):
            step, waited, broken = step + 1, waited + 1, np.flatnonzero(slack < 0)
            if len(broken):
                row = broken[random.integers(len(broken))]
                own = slice(*self.rows.indptr[row : row + 2])
                cells, rises = self.rows.indices[own], self.rows.data[own] > 0
            else:
                if best is None or change.clip(0).sum() < best.clip(0).sum():
                    best, waited = change.copy(), 0
                if best.clip(0).sum() <= floor:
                    break
                cells = np.flatnonzero(change)
                rises, weights = change[cells] < 0, np.maximum(weights * 0.7, _LEAST_WEIGHT)
            if not len(cells):
                break
            drawn = random.integers(len(cells), size=_SWAPS_WEIGHED)
            one, rises = cells[drawn], rises[drawn]
            other = firsts[one] + (random.random(len(one)) * (ends - firsts)[one]).astype(np.intp)
            gains, loses = np.where(rises, one, other), np.where(rises, other, one)
            is_open = (
                (gains != loses) & (change[gains] < self.most[gains]) & (change[loses] > self.least[loses])
            )
            is_open &= np.maximum(lost_at[gains], gained_at[loses]) < step - random.integers(1, 5)
            gains, loses = gains[is_open], loses[is_open]
            effects = columns[gains] - columns[loses]
            effects = effects if is_dense else effects.toarray()
            work -= _OVERHEAD + 4 * effects.size
            if not len(gains):
                continue
            after = np.minimum(slack + effects, 0)
            cost = (_ANY_MISS * (after < 0) - after) @ weights + (change[gains] >= 0) - (change[loses] > 0)
            chosen = cost.argmin()
            if cost[chosen] >= (_ANY_MISS - slack[broken]) @ weights[broken]:
                weights[broken] += 1
            change[gains[chosen]], change[loses[chosen]] = (
                change[gains[chosen]] + 1,
                change[loses[chosen]] - 1,
            )
            gained_at[gains[chosen]] = lost_at[loses[chosen]] = step
            slack += effects[chosen]
        return best

"""Branch and bound over levels, for bounds between groups that each have a cutoff of their own.

"Every group has at least 0.8 of every other's rate" means that some level lies below each group's rate and
above 0.8 of each. Once the levels are set, the groups choose independently. There are only as many levels
as bounds, so this finds its way where a rate jumps about from one cutoff to the next, as precision does
in a small group, and a linear relaxation says little.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from fairpromote import Bools, Floats, Ints

_NODES = 3000
_HAIR = 1e-13


@dataclass
class Levels:
    """A column is allowed if each level lies between its `floors` and its `ceilings`: bounds by columns."""

    floors: Floats
    ceilings: Floats
    gain: Floats
    size: Ints
    """How many each column selects. The chosen ones must add up to within `total`."""
    total: tuple[float, float]
    starts: Ints
    _open: list[Any] = field(default_factory=list)

    @property
    def most(self) -> float:
        """What a choice that has not been ruled out could gain at best."""
        return -self._open[0][0] if self._open else -np.inf

    def __iter__(self) -> Iterator[tuple[Ints, Bools]]:
        """The most promising first: a choice, and all the columns that meet the bounds at its levels."""
        self.ceilings, order = self.ceilings + _HAIR, count()
        self._add(np.full(len(self.floors), -np.inf), np.full(len(self.floors), np.inf), next(order))
        for _ in range(_NODES):
            if not self._open:
                return
            _, _, low, high, support = self._open[0]
            needed, allowed = self.floors[:, support].max(axis=1), self.ceilings[:, support].min(axis=1)
            level = (np.clip(needed, low, high) + np.clip(allowed, low, high)) / 2
            if (needed <= allowed).all():
                yield support[: len(self.starts)] - self.starts, self._allowed(level, level)
                bound, level = int(np.argmax(high - low)), (low + high) / 2
            else:
                bound = int(np.argmax(needed - allowed))
            heapq.heappop(self._open)
            this = np.arange(len(low)) == bound
            self._add(low, np.where(this, level, high), next(order))
            self._add(np.where(this, np.nextafter(level, np.inf), low), high, next(order))

    def _allowed(self, low: Floats, high: Floats) -> Bools:
        return np.asarray(((self.ceilings >= low[:, None]) & (self.floors <= high[:, None])).all(axis=0))

    def _add(self, low: Floats, high: Floats, order: int) -> None:
        columns = np.flatnonzero(self._allowed(low, high))
        while True:
            firsts = np.searchsorted(columns, self.starts)
            if not np.diff(firsts, append=len(columns)).all():
                return
            floors, ceilings = self.floors[:, columns], self.ceilings[:, columns]
            low = np.maximum(low, np.minimum.reduceat(floors, firsts, axis=1).max(axis=1))
            high = np.minimum(high, np.maximum.reduceat(ceilings, firsts, axis=1).min(axis=1))
            if (low > high).any():
                return
            kept = ((ceilings >= low[:, None]) & (floors <= high[:, None])).all(axis=0)
            if kept.all():
                break
            columns = columns[kept]
        size = self.size[columns]
        fewest, most = (extreme.reduceat(size, firsts).sum() for extreme in (np.minimum, np.maximum))
        if fewest <= self.total[1] and most >= self.total[0]:
            ceiling, support = self._best(self.gain[columns], size, firsts)
            heapq.heappush(self._open, (-ceiling, -order, low, high, columns[support]))

    def _best(self, gain: Floats, size: Ints, firsts: Ints) -> tuple[float, Ints]:
        """The most that these columns could gain, with a price on each person selected; and those it rests on."""
        widths = np.diff(firsts, append=len(gain))

        def at(price: float) -> Ints:
            worth = gain - price * size
            best = np.flatnonzero(worth == np.repeat(np.maximum.reduceat(worth, firsts), widths))
            return best[np.searchsorted(best, firsts)]

        free = at(0)
        if self.total[0] <= size[free].sum() <= self.total[1]:
            return gain[free].sum(), free
        sign, target = (1, self.total[1]) if size[free].sum() > self.total[1] else (-1, self.total[0])
        missing, meeting = free, at(sign * (float(np.ptp(gain)) + 1))
        # Two choices on either side of the total are equally good at one price. Any better there takes over.
        while True:
            price = (gain[missing].sum() - gain[meeting].sum()) / (size[missing].sum() - size[meeting].sum())
            better = at(price)
            worth, known = ((gain[some] - price * size[some]).sum() for some in (better, meeting))
            if worth <= known + 1e-7:
                return worth + price * target, np.concatenate([meeting, missing])
            missing, meeting = (
                (better, meeting) if sign * (size[better].sum() - target) > 0 else (missing, better)
            )

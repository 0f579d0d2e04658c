"""Sums, extremes and h-indexes for many authors or venues at once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairpromote.arrays import Ints


class Shelves:
    """Papers in order of their owner. Each measure takes a value for each paper, and gives one for each owner."""

    def __init__(self, owner: Ints) -> None:
        self._starts = np.flatnonzero(np.diff(owner, prepend=-1))
        self.owners = owner[self._starts]
        self.sizes = np.diff(self._starts, append=len(owner))

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values, self._starts, dtype=np.result_type(values, np.int64))

    def min(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.minimum.reduceat(values, self._starts)

    def max(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.maximum.reduceat(values, self._starts)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each owner's value, for each of their papers."""
        return np.repeat(values, self.sizes)

    def h_index(self, citations: Ints) -> Ints:
        """How many of an owner's papers, from the most cited down, have as many citations as their place."""
        ordered = np.sort(self._ceilings - citations)
        return self.sum(ordered <= self._ceilings_less_place)

    @cached_property
    def _ceilings(self) -> Ints:
        """Less any count of citations, one owner's is still above the last owner's, so one sort orders every shelf."""
        return self.spread(np.arange(1, len(self.sizes) + 1) << 34)

    @cached_property
    def _ceilings_less_place(self) -> Ints:
        return self._ceilings - (np.arange(1, self.sizes.sum() + 1) - self.spread(self._starts))


def sorted_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs, in order. Both parts are from 0 to 2³¹."""
    packed = np.sort(first.astype(np.int64) << 32 | second)
    packed = packed[np.diff(packed, prepend=-1) > 0]
    return packed >> 32, packed & 0xFFFFFFFF

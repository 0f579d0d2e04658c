"""The h-index of many authors or venues at once."""

import numpy as np

from fairpromote.arrays import Ints


class Shelves:
    """Papers by owner. An h-index is at most its owner's number of papers, so a tally does in place of a sort."""

    def __init__(self, owner: Ints, owners: int) -> None:
        self._owner = owner
        papers = np.bincount(owner, minlength=owners)
        # Each owner has a run of slots, for 0, 1, ... citations up to their number of papers.
        self._slots = papers + 1
        self._last = np.cumsum(self._slots) - 1
        self._first = self._last - papers
        self._level = np.arange(self._slots.sum()) - np.repeat(self._first, self._slots)
        self._lowest, self._highest = self._first[owner], self._last[owner]

    def h_index(self, citations: Ints) -> Ints:
        tally = np.bincount(np.minimum(self._lowest + citations, self._highest), minlength=len(self._level))
        running = np.cumsum(tally)
        at_least = np.repeat(running[self._last], self._slots) - running + tally
        return np.add.reduceat(at_least >= self._level, self._first, dtype=np.int64) - 1

    def count_above(self, citations: Ints, limit: Ints) -> Ints:
        return np.bincount(self._owner[citations > limit[self._owner]], minlength=len(limit))

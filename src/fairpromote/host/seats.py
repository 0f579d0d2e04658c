"""Filling a fixed number of seats, with a lottery for ties."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.tables.labels import Labels


@dataclass(frozen=True)
class Lottery(PerPerson):
    """A seeded draw. People are first lined up by `keys`, so the order of the rows has no say."""

    keys: dict[str, Any]
    seed: int

    def draw(self, rows: Ints) -> Ints:
        """The rows in the order drawn."""
        if self.keys:
            rows = rows[np.lexsort([values[rows] for values in reversed(self.keys.values())])]
        return np.random.default_rng(self.seed).permutation(rows)


@dataclass(frozen=True)
class Filled:
    selected: Bools
    cutoff: Floats
    """For each person, the lowest score with a claim on a seat in their pool."""
    tied: Bools
    """Who is in a tie for the last seats."""
    tied_seats: int


def pool_codes(pools: Labels | None, people: int) -> tuple[Ints, Ints]:
    """Each person's pool, and each pool's size. Without pools, everybody is in one."""
    return (pools.codes, pools.sizes) if pools else (np.zeros(people, dtype=np.intp), np.array([people]))


def fill_seats(score: Floats, pool: Ints, seats: Ints, lottery: Lottery, ties: str = "lottery") -> Filled:
    """Take the `seats[p]` highest scores of each pool p. A score of minus infinity is never taken."""
    able = score > -np.inf
    seats = np.minimum(seats, np.bincount(pool[able], minlength=len(seats)))
    if len(seats) == 1:
        position = len(score) - max(int(seats[0]), 1)
        last = np.partition(score, position)[[position]]
    else:
        ends = np.cumsum(np.bincount(pool, minlength=len(seats)))
        last = score[np.lexsort((score, pool))[np.clip(ends - seats, 0, len(score) - 1)]]
    cutoff = np.where(seats > 0, last, np.inf)[pool]
    selected, level = score >= cutoff, able & (score == cutoff)
    surplus = np.bincount(pool[selected], minlength=len(seats)) - seats
    tied = level & (surplus > 0)[pool]
    open_seats = np.bincount(pool[tied], minlength=len(seats)) - np.maximum(surplus, 0)
    if ties == "exclude":
        selected &= ~tied
    elif ties == "lottery" and tied.any():
        drawn = lottery.draw(np.flatnonzero(tied))
        drawn = drawn[np.argsort(pool[drawn], kind="stable")]
        place = np.arange(len(drawn)) - np.searchsorted(pool[drawn], pool[drawn])
        selected[drawn] = place < open_seats[pool[drawn]]
    return Filled(selected & able, cutoff, tied, int(open_seats.sum()))

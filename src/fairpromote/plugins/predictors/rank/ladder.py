"""What every rank model learns from, and what it answers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from fairpromote import Floats, Ints, Labels, People, PerPerson, key


@dataclass(frozen=True, kw_only=True)
class Ranked(PerPerson):
    """People of known rank."""

    features: pd.DataFrame
    level: Ints
    levels: int
    """How many the ladder has, whether or not anybody here holds them."""
    weights: Floats
    """Above zero, with a mean of about one."""
    person: Ints | None = None
    pools: Labels | None = None


@dataclass(frozen=True)
class Placing:
    chances: Floats
    """A row for each person and a column for each level."""
    rank: Ints

    @classmethod
    def likeliest(cls, chances: Floats, held: Ints, levels: int) -> "Placing":
        """From chances of the levels that were `held` in training. A tie goes to the lower level."""
        full = np.zeros((len(chances), levels))
        full[:, held] = chances
        return cls(full, full.argmax(axis=1))


class Placer(Protocol):
    def place(self, people: People) -> Placing: ...


def known_pools(people: People, known: dict[str, int]) -> Ints:
    """Each person's entry in `known`, or -1. By name, since candidates' pools are numbered afresh."""
    if people.pools is None:
        return np.full(len(people), -1)
    return people.pools.recode((known.get(key(name), -1) for name in people.pools.names), ()).codes

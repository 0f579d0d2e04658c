"""What an audit looks at, and the confusion counts that most metrics are made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.cohort.outcome import Outcome
from fairpromote.errors import InputError
from fairpromote.tables.labels import Labels

MAX_POOL_CELLS = 5_000_000
_FEW_CELLS = 4
Need = Literal["outcome", "score", "probability", "prediction", "baseline", "rank", "controls", "held_out"]
NEEDS: dict[Need, str] = {
    "outcome": "an `outcome`",
    "score": "a predictor that gives scores",
    "probability": "scores between 0 and 1",
    "prediction": "a numeric outcome and a predictor that forecasts it",
    "baseline": "`outcome.baseline`",
    "rank": "an ordinal outcome and a predictor that gives ranks",
    "controls": "`controls`",
    "held_out": "people whom the model was not trained on. If these are such, state `held_out: true`",
}
"""Each need, as an error names it."""


@dataclass(frozen=True)
class Counts:
    """A confusion table. Each entry may be a number or an array. With no outcome, everybody is negative."""

    tn: Any
    fn: Any
    fp: Any
    tp: Any

    @property
    def size(self) -> Any:
        return self.tn + self.fn + self.fp + self.tp

    @property
    def selected(self) -> Any:
        return self.tp + self.fp

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.tn + self.fp


@dataclass(frozen=True)
class Observed(PerPerson):
    """One system's decisions about the people judged, beside what really happened."""

    selected: Bools
    score: Floats | None = None
    outcome: Outcome | None = None
    prediction: Floats | None = None
    """The forecast of a numeric outcome."""
    rank: Ints | None = None
    """The predicted level of an ordinal outcome."""
    person: Ints | None = None
    """Given only where one person has several entries, which are then not independent."""
    chance_below: Floats | None = None
    """The model's chance that the real level is below `rank`."""

    def __len__(self) -> int:
        return len(self.selected)

    @cached_property
    def quadrant(self) -> Ints:
        """Each person's entry of `Counts`, by position."""
        doubled = self.selected.astype(np.int8) * np.int8(2)
        return doubled if self.outcome is None else doubled + self.outcome.positive

    def has(self, need: Need) -> bool:
        match need:
            case "probability":
                return self.score is not None and bool(self.score.min() >= 0 and self.score.max() <= 1)
            case "baseline":
                return self.outcome is not None and self.outcome.baseline is not None
            case "prediction":
                return self.prediction is not None and getattr(self.outcome, "value", None) is not None
            case "rank":
                return self.rank is not None and getattr(self.outcome, "level", None) is not None
        return getattr(self, need) is not None


@dataclass(frozen=True)
class Cells:
    """A division of the people observed, by group or by pool and group."""

    observed: Observed
    codes: Ints
    """Each person's cell, or -1 for none."""
    shape: tuple[int, int]

    @property
    def number(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def tally(self) -> Ints:
        """The four entries of `Counts` along the first axis."""
        if (
            self.number <= _FEW_CELLS
        ):  # then a pass over bytes for each count takes a third of bincount's time
            index = self.codes.astype(np.int8) * np.int8(4) + self.observed.quadrant
            counted = np.array([np.count_nonzero(index == at) for at in range(4 * self.number)])
        else:
            index = self.codes * 4
            index += self.observed.quadrant + np.int8(4)
            counted = np.bincount(index, minlength=4 * self.number + 4)[4:]
        return np.ascontiguousarray(counted.reshape(-1, 4).T).reshape(4, *self.shape)

    @cached_property
    def sizes(self) -> Ints:
        return self.tally.sum(axis=0)

    def total(self, values: Any) -> Any:
        return np.bincount(self.codes + 1, values, self.number + 1)[1:].reshape(self.shape)

    def members(self) -> list[Ints]:
        """The positions of each cell's people."""
        narrow = self.codes.astype(np.int16) if self.number < 2**15 else self.codes  # sorts in linear time
        order = np.argsort(narrow, kind="stable")
        return np.split(order[len(order) - self.sizes.sum() :], np.cumsum(self.sizes.ravel())[:-1])


def repeated(person: Ints | None) -> Ints | None:
    """The people's numbers, if anybody has several entries."""
    return person if person is not None and np.bincount(person).max(initial=0) > 1 else None


def cell_codes(groups: Labels, pools: Labels | None) -> tuple[Ints, tuple[int, int]]:
    """Each person's cell, and the shape of the cells: a row for each pool, or one for everybody."""
    rows, width = len(pools.names) if pools else 1, max(len(groups.names), 1)
    if rows * width > MAX_POOL_CELLS:
        raise InputError(f"{rows:,} pools and periods of {width:,} groups are over {MAX_POOL_CELLS:,} cells.")
    if pools is None:
        return groups.codes, (rows, width)
    codes = pools.codes * width + groups.codes
    codes[~groups.known] = -1
    return codes, (rows, width)

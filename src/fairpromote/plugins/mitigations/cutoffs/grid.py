"""The candidate cutoffs, and whom each would select.

A *cell* is the people who share every group, unknown ones included. A *lever* is one cutoff, which moves
some cells. A *tally* is an array of (outcome, choice, pool, cell): the negatives and positives selected.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote import CROSS, Bools, Floats, Ints, Labels, Round, cross

CANDIDATES = 8000
"""For all levers together. With no more distinct scores than this, every possible cutoff is tried."""
_TALLY_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Lever:
    name: str
    cells: Ints
    cutoffs: Floats
    """From the one that selects nobody down to the one that selects everybody."""
    tally: Ints
    complete: bool

    @cached_property
    def selected(self) -> Ints:
        """The negatives and the positives that each cutoff selects."""
        return self.tally.sum(axis=(2, 3))


@dataclass(frozen=True)
class Grid:
    levers: list[Lever]
    everybody: Ints
    unmoved: Ints
    """Those selected among the people whom no lever moves."""
    member: Ints
    """One person from each cell."""
    place: Ints
    """Each person's position in a flattened tally."""

    @property
    def people(self) -> int:
        return len(self.place)

    def tally(self, choices: Ints) -> Ints:
        """For each row of `choices`, which holds a cutoff's position for each lever."""
        tally = np.repeat(self.unmoved, len(choices), axis=1)
        for lever, chosen in zip(self.levers, choices.T, strict=True):
            tally[..., lever.cells] = lever.tally[:, chosen]
        return tally

    def tally_of(self, selected: Bools) -> Ints:
        return np.bincount(self.place[selected], minlength=self.everybody.size).reshape(self.everybody.shape)


def build_grid(people: Round, score: Floats, positive: Bools, common: bool) -> Grid:
    """One lever for everybody if `common`; otherwise one for each combination of known groups."""
    parts = [attribute.groups for name, attribute in people.attributes.items() if CROSS not in name]
    cell = cross([Labels(part.codes + 1, ("", *part.names)) for part in parts]).present()
    cells, pools = len(cell.names), len(people.pools.names) if people.pools else 1
    member = np.zeros(cells, dtype=np.intp)
    member[cell.codes] = np.arange(len(score))
    place = (positive * pools + (people.pools.codes if people.pools else 0)) * cells + cell.codes
    sizes = np.bincount(place, minlength=2 * pools * cells)
    narrow = place.astype(np.int16) if len(sizes) < 2**15 else place  # sorts in linear time
    runs = np.split(score[np.argsort(narrow, kind="stable")], np.cumsum(sizes)[:-1])
    for run in runs:
        run.sort()

    if common:
        moved = {"everybody": np.arange(cells)}
    else:
        codes = people.groups.codes[member]
        moved = {people.groups.names[code]: np.array([at]) for at, code in enumerate(codes) if code >= 0}
    count = max(len(moved), 1)
    most = max(min(CANDIDATES // count, _TALLY_ENTRIES // (pools * cells * count)), 30)
    busy = min(3 * max(positive.mean(), people.selected.mean()), 1)
    levers = []
    for name, own in moved.items():
        scores = [runs[row * cells + at] for row in range(2 * pools) for at in own]
        cutoffs, complete = _candidates(np.concatenate(scores), most, busy)
        above = np.array([len(run) - np.searchsorted(run, cutoffs) for run in scores])
        tally = above.reshape(2, pools, len(own), -1).transpose(0, 3, 1, 2)
        levers.append(Lever(name, own, cutoffs, tally, complete))
    shape = 2, 1, pools, cells
    unmoved = np.bincount(place[people.selected], minlength=len(sizes)).reshape(shape)
    return Grid(levers, sizes.reshape(shape), unmoved, member, place)


def _candidates(scores: Floats, most: int, busy: float) -> tuple[Floats, bool]:
    """Cutoffs midway between distinct scores. If thinned, half lie in the `busy` share at the top."""
    scores = np.sort(scores)
    scores = scores[np.searchsorted(scores, -np.inf, side="right") :]
    if not len(scores):
        return np.array([np.inf]), True
    falling = scores[np.append(scores[1:] > scores[:-1], True)][::-1]
    taken: Any = np.arange(1, len(falling))
    if not (complete := len(falling) <= most):
        spread = [np.linspace(1, max(part * (len(falling) - 1), 1), most // 2) for part in (1, busy)]
        spread[1] = (spread[1][1:] + spread[1][:-1]) / 2
        taken = np.unique(np.concatenate(spread).astype(np.intp))
    above, below = falling[taken - 1], falling[taken]
    between = np.maximum(above / 2 + below / 2, np.nextafter(below, np.inf))
    # Clear of both ends by more than rounding, since a cutoff may be stored as an offset.
    room = 1e-9 * max(abs(falling[0]), abs(falling[-1]), 1)
    return np.concatenate([[falling[0] + room], between, [falling[-1] - room]]), complete

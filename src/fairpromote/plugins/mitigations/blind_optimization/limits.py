"""The policy's comparisons of groups, as functions of each person's chance of being selected."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote import (
    CountMetric,
    Counts,
    Floats,
    Inequality,
    Parties,
    Round,
    Setting,
    Training,
    pool_codes,
    pool_weights,
)
from fairpromote.plugins.mitigations.blind_optimization.entrants import Entrants, entrants, entries_per_person

ROOM_USED = 0.85
"""The most of the way from a bound to equal rates that a margin takes, so that two sides leave a window."""
_STEP = 1e-4


@dataclass(frozen=True)
class _Tally:
    """One metric in the cells of one attribute: its groups, or each pool's groups."""

    metric: CountMetric
    cell: Any
    """Twice each person's cell, plus one if their outcome is positive. The unknown share a last cell."""
    shape: tuple[int, int]
    people: Floats

    @classmethod
    def of(cls, among: Entrants, training: Training) -> "_Tally":
        metric, groups = among.parties.requirement.metric, among.parties.attribute.groups
        assert isinstance(metric, CountMetric)
        pool, sizes = pool_codes(among.strata, len(among.weights))
        shape = len(sizes), among.parties.sizes.shape[1]
        cell = 2 * np.where(groups.known, pool * shape[1] + groups.codes, shape[0] * shape[1])
        cell[: len(training)] += training.outcome.positive if training.outcome else 0
        people: Any = np.bincount(cell, among.weights, 2 * shape[0] * shape[1] + 2)
        return cls(metric, cell[: len(training)], shape, people)

    def selected(self, chance: Floats) -> Any:
        return np.bincount(self.cell, chance, len(self.people))

    def counts(self, selected: Floats) -> Counts:
        rejected = self.people - selected
        return Counts(tn=rejected[:-2:2], fn=rejected[1:-2:2], fp=selected[:-2:2], tp=selected[1:-2:2])

    def values(self, selected: Floats) -> Floats:
        part, whole = self.metric.fraction(self.counts(selected))
        return part / np.maximum(whole, 1e-2)

    def gradient(self, selected: Floats, by_value: Floats) -> Floats:
        """From a gradient by each cell's value, that by each person's chance."""
        by_count, now = np.zeros(len(selected)), self.values(selected)
        for positive in (0, 1):
            moved = selected.copy()
            moved[positive::2] += _STEP
            by_count[positive:-2:2] = by_value * (self.values(moved) - now) / _STEP
        return by_count[self.cell]


@dataclass(frozen=True)
class _Comparisons:
    """One requirement's pairs of groups. `matrix @ values + constant` is their slack in standard errors."""

    tally: _Tally
    matrix: Any
    transposed: Any
    constant: Floats
    room: Floats
    """The slack that equal rates would leave; none for the mirror of a bound, which needs no margin."""


class Limits:
    """Slacks are in standard errors, so that a large group's gap counts for more than a small one's."""

    def __init__(
        self, setting: Setting, training: Training, stated: Round, chance: Floats, confidence: float | None
    ) -> None:
        """`chance` is each person's under the stated system."""
        self._parts = [_comparisons(each, training, chance) for each in entrants(setting, training, stated)]
        self._ends = np.cumsum([0, *(len(part.room) for part in self._parts)])
        self.room = np.concatenate([[], *(part.room for part in self._parts)])
        # Any one of the bounds can be the one that slips.
        sure = NormalDist().inv_cdf(1 - (1 - confidence) / max(len(self._parts), 1)) if confidence else 0
        self.margin = np.minimum(sure, ROOM_USED * self.room)
        self.lacks_room = bool(((self.room > 0) & (self.margin < sure)).any())
        """Whether some groups are so small that even equal rates would leave their bounds in doubt."""

    def slack(self, chance: Floats) -> Floats:
        return self._slack([part.tally.selected(chance) for part in self._parts])

    def _slack(self, selected: list[Floats]) -> Floats:
        each = zip(self._parts, selected, strict=True)
        return np.concatenate([[], *(p.matrix @ p.tally.values(own) + p.constant for p, own in each)])

    def penalty(self, chance: Floats, target: Floats) -> tuple[float, Floats]:
        """The summed squares by which slacks fall short of `target`, and its gradient by each chance."""
        selected = [part.tally.selected(chance) for part in self._parts]
        short, gradient = np.maximum(target - self._slack(selected), 0), np.zeros(len(chance))
        for at, part in enumerate(self._parts):
            if (own := short[self._ends[at] : self._ends[at + 1]]).any():
                gradient += part.tally.gradient(selected[at], part.transposed @ (-2 * own))
        return float(short @ short), gradient


def _comparisons(among: Entrants, training: Training, stated: Floats) -> _Comparisons:
    parties, tally = among.parties, _Tally.of(among, training)
    requirement, metric = parties.requirement, tally.metric
    selected = tally.selected(stated)
    counts, values = tally.counts(selected), tally.values(selected)
    with np.errstate(all="ignore"):
        trials = np.nan_to_num(
            metric.trials(counts) if metric.trials else metric.fraction(counts)[1], posinf=0
        )
    own, other = _shares(parties, np.reshape(trials, tally.shape) * 1.0)

    # Each side's effective number of people, and the rate that the two would share if they fared alike.
    sizes = [1 / (side.power(2) @ (1 / np.maximum(trials, 1e-9))) for side in (own, other)]
    rate = (sizes[0] * (own @ values) + sizes[1] * (other @ values) + 0.5) / (sizes[0] + sizes[1] + 1)
    variance = rate * (1 - rate) * entries_per_person(training)

    def rows(bound: Inequality) -> tuple[Any, Floats, Floats]:
        error = np.sqrt(variance * (bound.own**2 / sizes[0] + bound.other**2 / sizes[1]))
        matrix = (bound.own * own + bound.other * other).multiply(1 / error[:, None]).tocsr()
        constant = bound.constant / error - bound.standard_errors
        return matrix, constant, np.maximum((bound.own + bound.other) * rate / error + constant, 0)

    bounds = requirement.inequalities(parties.comparisons)
    parts = [rows(bound) for bound in bounds]
    if parties.reference is not None and len(bounds) == 1:
        # A repair opens no gap the other way beyond the mirror of its bound, unless one is open already.
        matrix, constant, room = rows(Inequality(bounds[0].other, bounds[0].own, bounds[0].constant))
        parts.append((matrix, constant - np.minimum(matrix @ values + constant, 0), 0 * room))
    matrices, constants, rooms = zip(*parts, strict=True)
    matrix = sparse.vstack(matrices, format="csr")
    return _Comparisons(tally, matrix, matrix.T, np.concatenate(constants), np.concatenate(rooms))


def _shares(parties: Parties, trials: Floats) -> tuple[Any, Any]:
    """For each pair that can be compared, each cell's share in the group's value, and in its rival's."""
    row, own, other = parties.pairs()
    if not parties.requirement.each_pool:
        weights = pool_weights(trials[:, own], trials[:, other]).T
        pair, row = np.nonzero(weights)
        share = weights[pair, row] / weights.sum(axis=1)[pair]
    else:
        pair = np.flatnonzero((trials[row, own] > 0) & (trials[row, other] > 0))
        row, share = row[pair], np.ones(len(pair))
    compared, place = np.unique(pair, return_inverse=True)
    first, second = (
        sparse.csr_array((share, (place, row * trials.shape[1] + side[pair])), (len(compared), trials.size))
        for side in (own, other)
    )
    return first, second

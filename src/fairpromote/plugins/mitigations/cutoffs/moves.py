"""Where a search for cutoffs starts, and the moves that it tries from there."""

import numpy as np

from fairpromote import Floats, Ints
from fairpromote.plugins.mitigations.cutoffs.tallies import Tallies


class Moves:
    """A move is a change of each lever's position. Arrays are levers by moves, or levers by choices."""

    def __init__(self, tallies: Tallies) -> None:
        self._tallies, self._random = tallies, np.random.default_rng(0)
        self._positions = tallies.positions[:, None]
        groups = np.vstack([tallies.levers_of(known.groups) for known in tallies.people.attributes.values()])
        self._sets = np.vstack([groups, np.ones_like(groups)]).T
        """Levers that move together: each group's, and as often as all of those, everybody's."""

    def lattice(self, points: Ints) -> Ints:
        """Every combination of so many evenly spread positions of each lever."""
        steps = np.indices(points.tolist()).reshape(len(points), -1)
        return np.rint(steps * (self._positions - 1) / np.maximum(points[:, None] - 1, 1)).astype(np.intp)

    def likely(self, count: int) -> Ints:
        """Choices that treat groups alike, the ways to them from the unmitigated one, and a coarse lattice."""
        tallies, was, everybody = self._tallies, self._tallies.as_it_is, self._tallies.everybody
        other_shares = np.linspace(0, 1, 0 if tallies.is_quota else min(max(count // 4, 8), 50)) ** 2
        usual_shares = {
            False: was.selected.sum() / everybody.selected.sum(),
            True: was.positives.sum() / max(everybody.positives.sum(), 1),
        }
        likely = []
        for of_positives, usual in usual_shares.items():
            alike = tallies.taking(np.append(usual, other_shares), of_positives)
            way = np.linspace(tallies.unmitigated, alike[:, 0], 9, axis=1)[:, 1:-1]
            likely += [alike, np.rint(way).astype(np.intp)]
        if (points := int(count ** (1 / len(tallies.positions)))) > 3:
            likely.append(self.lattice(np.minimum(tallies.positions, points)))
        return np.hstack(likely)

    def alone(self, count: float) -> Floats:
        """Of each lever in turn, up and down. Their lengths are of every order of size."""
        levers = len(self._positions)
        powers = self._random.random((levers, max(int(count / 2 / levers), 1)))
        lengths = np.floor((self._positions / 3 + 2) ** powers)
        return (np.hstack([lengths, -lengths])[:, :, None] * np.eye(levers)[:, None]).reshape(levers, -1)

    def together(self, count: float) -> Floats:
        """Half are of a group or of everybody; half are of two or three levers, each its own way."""
        random, levers, longest = self._random, len(self._positions), self._positions.max()
        count = max(int(count), 8) if levers > 1 else 0
        sets = self._sets[:, random.integers(self._sets.shape[1], size=count)] * random.choice([1, -1], count)
        some = (random.random((levers, count)) < 2.5 / levers) * random.normal(size=(levers, count))
        shares = (0.2 * longest + 2) ** random.random(count) / longest
        moves = np.where(np.arange(count) % 2, sets, some) * shares * self._positions
        return np.floor(moves + random.random(moves.shape))

    def combined(self, alone: Floats, gains: Floats) -> Floats:
        """Each lever's best move alone, made at once by the one lever that gains most, the two, and so on."""
        gains, lengths = gains.reshape(-1, len(alone)), alone.sum(axis=0).reshape(-1, len(alone))
        best = np.take_along_axis(lengths, gains.argmax(axis=0)[None], axis=0)[0]
        place = np.argsort(np.argsort(-gains.max(axis=0)))
        counts = np.unique(np.geomspace(1, max((gains.max(axis=0) > 0).sum(), 1), 6).round())
        return best[:, None] * (place[:, None] < counts)

    def made(self, choice: Ints, moves: Floats) -> Ints:
        return np.clip(choice[:, None] + np.rint(moves).astype(np.intp), 0, self._positions - 1)

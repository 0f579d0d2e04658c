"""Selection at the stated system's number of seats: exactly, and blurred so that it has a gradient."""

from dataclasses import dataclass

import numpy as np

from fairpromote import Bools, Floats, Ints, Lottery, Round, Setting, fill_seats, pool_codes


@dataclass(frozen=True)
class Taken:
    chance: Floats
    """Each person's chance of being selected, under the policy's rule for ties."""
    even: Floats
    """The same with tied seats shared out, so that there are always as many."""
    tied_share: float


class Seats:
    def __init__(self, setting: Setting, people: Round) -> None:
        selection, stated = setting.selection, people.selected
        assert selection is not None
        by_pool = selection.is_quota or selection.rule == "above_median"
        self._ties = selection.ties if selection.is_quota else "exclude" if by_pool else "nearest"
        self._pool: Ints = pool_codes(people.pools if by_pool else None, len(people))[0]
        self._barred = np.isneginf(people.score)
        self._seats, able = self._by_pool(stated).astype(np.int64), self._by_pool(~self._barred)
        self._contested = ~self._barred & ((self._seats > 0) & (self._seats < able))[self._pool]
        self._settled = np.where(stated, np.inf, -np.inf)[~self._contested]
        self._cutoff = np.zeros(len(able))

    @property
    def leave_a_choice(self) -> bool:
        return bool(self._contested.any())

    def _by_pool(self, values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(self._pool, values), float)

    def take(self, score: Floats) -> Taken:
        # Rounded, since a product of matrices can part equal people in the last digit.
        score = np.where(self._barred, -np.inf, np.round(score, 10))
        filled = fill_seats(score, self._pool, self._seats, Lottery({}, 0), "exclude")
        share = (self._seats - self._by_pool(filled.selected)) / np.maximum(self._by_pool(filled.tied), 1)
        even = filled.selected + filled.tied * share[self._pool]
        least = {"include": 0.0, "nearest": 0.5, "exclude": 1 - 1e-12}.get(self._ties)
        chance = even if least is None else (even > least) * 1.0
        return Taken(chance, even, filled.tied_seats / max(self._seats.sum(), 1))

    def dividing_line(self, score: Floats) -> float:
        """The one cutoff that comes nearest to filling the seats, midway between the two scores it parts."""
        values, counts = np.unique(np.round(score[~self._barred], 10), return_counts=True)
        if len(values) < 2:
            return float(values[0]) if len(values) else 0.0
        above = np.cumsum(counts[::-1])[-2::-1]
        at = int(np.abs(above - self._seats.sum()).argmin())
        return float(values[at : at + 2].mean())

    def blurred(self, score: Floats) -> Floats:
        """Chances that rise along a logistic curve of width 1, centred so that each pool's seats are filled."""
        score = score.copy()
        score[~self._contested] = self._settled
        longest = 6.0
        for _ in range(60):  # Newton's method, from the last answer, in ever shorter steps
            chance = 0.5 + 0.5 * np.tanh((score - self._spread(self._cutoff)) / 2)
            slope = chance * (1 - chance)
            surplus = self._total(chance) - self._seats
            step = np.clip(surplus / np.maximum(self._total(slope), 1e-6), -longest, longest)
            self._cutoff += step
            if np.abs(step).max() < 3e-3:
                break
            longest *= 0.88
        return chance - slope * self._spread(np.clip(step, -1, 1))

    def gradient(self, chance: Floats, by_chance: Floats) -> Floats:
        """From a gradient by blurred chances, that by scores. What one gains, the rest of the pool lose."""
        slope = chance * (1 - chance)
        usual = self._total(slope * by_chance) / np.maximum(self._total(slope), 1e-12)
        return slope * (by_chance - self._spread(usual))

    def _total(self, values: Floats) -> Floats:
        return self._by_pool(values) if len(self._seats) > 1 else values.sum(keepdims=True)

    def _spread(self, by_pool: Floats) -> Floats:
        return by_pool[self._pool] if len(by_pool) > 1 else by_pool

"""From scores to decisions, by the policy's selection rule."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.cohort.model import Cohort
from fairpromote.errors import DataError, listing, suggest
from fairpromote.host.mitigation import Round
from fairpromote.host.predictor import Training
from fairpromote.host.seats import Filled, Lottery, fill_seats, pool_codes
from fairpromote.names import NameIndex
from fairpromote.policy.systems import Selection
from fairpromote.tables.labels import Labels


@dataclass(frozen=True)
class Contest:
    """Some people, and the rule and the seats that they compete under."""

    people: Cohort | Training
    selection: Selection
    lottery: Lottery
    seats: Ints | None
    """For each pool, if the rule sets a number."""

    @classmethod
    def of(
        cls, people: Cohort | Training, selection: Selection, lottery: Lottery, part: float | None = None
    ) -> "Contest":
        """A `part` of the people, such as a holdout, gets that part of a stated number of seats."""
        seats = seats_for(selection, people.pools, len(people)) if selection.is_quota else None
        if part and seats is not None and selection.seats is not None:
            seats = _nearest_seats(seats, part)
        return cls(people, selection, lottery, seats)

    def among(self, others: Cohort | Training, lottery: Lottery) -> "Contest":
        """The contest that gives other people, whose pools have the same codes, the same chance of a seat."""
        if self.seats is None:
            return replace(self, people=others, lottery=lottery)
        here, there = (pool_codes(people.pools, len(people))[1] for people in (self.people, others))
        usual = self.seats[here > 0].sum() / here.sum()
        share = np.where(here > 0, self.seats / np.maximum(here, 1), usual)[: len(there)]
        seats = np.rint(np.minimum(share, 1) * there).astype(np.int64)
        return Contest(others, self.selection, lottery, seats)

    @property
    def pool(self) -> Ints:
        return pool_codes(self.people.pools, len(self.people))[0]

    def fill(self, score: Floats) -> Filled:
        """Youden's cutoff is here fitted on these people themselves, so it serves training and no verdict."""
        if self.seats is not None:
            return fill_seats(score, self.pool, self.seats, self.lottery, self.selection.ties)
        if self.selection.cutoff is not None:
            return at_cutoff(score, self.selection.cutoff)
        if self.selection.rule == "youden":
            assert self.people.outcome is not None
            return at_cutoff(score, youden_cutoff(score, self.people.outcome.positive))
        return _above_median(score, self.people.pools)

    def round(self, score: Floats, filled: Filled | None = None) -> Round:
        """These people as a mitigation sees them."""
        people, filled = self.people, filled or self.fill(score)
        return Round(
            score=score,
            selected=filled.selected,
            cutoff=filled.cutoff,
            attributes=people.attributes,
            pools=people.pools,
            lottery=self.lottery,
            outcome=people.outcome,
            person=people.person,
        )


def seats_for(selection: Selection, pools: Labels | None, people: int) -> Ints:
    """The seats of each pool."""
    sizes = pool_codes(pools, people)[1]
    if selection.share is not None:
        return _nearest_seats(sizes, selection.share)
    if not isinstance(selection.seats, dict):
        return np.full(len(sizes), selection.seats)
    names = pools.names if pools else ()
    index, seats = NameIndex(names), np.full(len(names), -1)
    for typed, number in selection.seats.items():
        if (code := index.find(typed)) is None:
            raise DataError(
                f"`selection.seats` names the pool {typed!r}, which nobody is in. {suggest(typed, names)}"
            )
        if seats[code] >= 0:
            raise DataError(f"`selection.seats` names the pool {names[code]!r} twice.")
        seats[code] = number
    if unlisted := [names[code] for code in np.flatnonzero(seats < 0)]:
        raise DataError(
            f"`selection.seats` has no number for {listing(unlisted)}. Add each, with 0 for none."
        )
    return seats


def _nearest_seats(sizes: Ints, share: float) -> Ints:
    """Half a seat rounds up. In floats, 0.35 of 90 would fall short of the half."""
    exact = Fraction(str(share))
    return np.array([int(size * exact + Fraction(1, 2)) for size in sizes.tolist()])


def at_cutoff(score: Floats, cutoff: Floats | float) -> Filled:
    nobody = np.zeros(len(score), dtype=bool)
    return Filled((score >= cutoff) & (score > -np.inf), np.broadcast_to(cutoff, score.shape), nobody, 0)


def _above_median(score: Floats, pools: Labels | None) -> Filled:
    """Strictly above the median of one's pool, which is to say above the lower of its middle scores."""
    pool, sizes = pool_codes(pools, len(score))
    ranked = score[np.lexsort((score, pool))] if pools else np.sort(score)
    starts = np.cumsum(sizes) - sizes
    middle = ranked[np.maximum(starts + (sizes - 1) // 2, 0)]
    return at_cutoff(score, np.nextafter(middle, np.inf)[pool])


def youden_cutoff(score: Floats, positive: Bools) -> float:
    """The cutoff with the greatest TPR + TNR, midway between the two scores that it parts."""
    hits, misses = np.sort(score[positive]), np.sort(score[~positive])
    if not len(hits) or not len(misses):
        raise DataError("Youden's cutoff needs both outcomes among the people that it is fitted on.")
    cutoffs = np.unique(score[score > -np.inf])
    if not len(cutoffs):
        return np.inf
    # TNR - FNR, in whole numbers so that equal cutoffs tie exactly.
    merit = np.searchsorted(misses, cutoffs) * len(hits) - np.searchsorted(hits, cutoffs) * len(misses)
    best = int(merit.argmax())
    if best == 0:
        return float(cutoffs[0])
    below, above = cutoffs[best - 1 : best + 1]
    return float(max((below + above) / 2, np.nextafter(below, np.inf)))

"""From scores to decisions, by the policy's selection rule."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.cohort.model import Cohort
from fairpromote.errors import DataError, listing, suggest
from fairpromote.host.mitigation import Fallen, Round
from fairpromote.host.predictor import People, Training
from fairpromote.host.seats import Filled, Lottery, fill_seats, pool_codes
from fairpromote.names import NameIndex
from fairpromote.policy.systems import Selection
from fairpromote.tables.labels import Labels, cross


@dataclass(frozen=True)
class Races:
    """Where people compete with each other: in one pool, in one period."""

    labels: Labels | None
    """None if everybody is in one race."""
    codes: Ints
    sizes: Ints
    pool: Ints
    """Each race's."""

    @classmethod
    def of(cls, people: Cohort | People) -> "Races":
        pool, sizes = pool_codes(people.pools, len(people))
        if people.period is None:
            return cls(people.pools, pool, sizes, np.arange(len(sizes)))
        labels = cross([part for part in (people.pools, people.period) if part])
        pool_of = np.zeros(len(labels.names), dtype=np.intp)
        pool_of[labels.codes] = pool
        return cls(labels, labels.codes, labels.sizes, pool_of)


@dataclass(frozen=True)
class Contest:
    """Some people, and the rule and the seats that they compete under."""

    people: Cohort | Training
    races: Races
    selection: Selection
    lottery: Lottery
    seats: Ints | None
    """For each race, if the rule sets a number."""
    fallen: Fallen | None = None

    @classmethod
    def of(
        cls, people: Cohort | Training, selection: Selection, lottery: Lottery, part: float | None = None
    ) -> "Contest":
        """A `part` of the people, such as a holdout, gets that part of a stated number of seats."""
        races, seats = Races.of(people), None
        if selection.share is not None:
            seats = _nearest_seats(races.sizes, selection.share)
        elif selection.seats is not None:
            seats = _stated_seats(selection.seats, people.pools)[races.pool]
            seats = _nearest_seats(seats, part) if part else seats
        return cls(people, races, selection, lottery, seats)

    def among(self, others: Cohort | Training, lottery: Lottery) -> "Contest":
        """The contest that gives other people, whose pools have the same codes, the same chance of a seat."""
        races, seats = Races.of(others), None
        if self.seats is not None:
            here = self.races
            offered, competing = (
                np.bincount(here.pool, counts, races.pool.max() + 1)
                for counts in (self.seats * (here.sizes > 0), here.sizes)
            )
            usual = offered.sum() / competing.sum()
            share = np.where(competing > 0, offered / np.maximum(competing, 1), usual)
            seats = np.rint(np.minimum(share, 1)[races.pool] * races.sizes).astype(np.int64)
        return replace(self, people=others, races=races, lottery=lottery, seats=seats)

    def as_stated(self) -> Selection:
        """The rule that a policy would state for these seats: each pool's mean over its periods."""
        assert self.seats is not None
        races, pools = self.races, self.people.pools
        count = len(pools.names) if pools else 1
        held = np.bincount(races.pool, races.sizes > 0, count)
        seats = np.rint(np.bincount(races.pool, self.seats, count) / np.maximum(held, 1)).astype(int).tolist()
        stated = dict(zip(pools.names, seats, strict=True)) if pools else seats[0]
        return self.selection.model_copy(update={"seats": stated})

    def fill(self, score: Floats) -> Filled:
        """Youden's cutoff is here fitted on these people themselves, so it serves training and no verdict."""
        if self.seats is not None:
            return fill_seats(score, self.races.codes, self.seats, self.lottery, self.selection.ties)
        if self.selection.cutoff is not None:
            return at_cutoff(score, self.selection.cutoff)
        if self.selection.rule == "youden":
            assert self.people.outcome is not None
            return at_cutoff(score, youden_cutoff(score, self.people.outcome.positive))
        return _above_median(score, self.races)

    def round(self, score: Floats, filled: Filled | None = None) -> Round:
        """These people as a mitigation sees them."""
        people, filled = self.people, filled or self.fill(score)
        return Round(
            score=score,
            selected=filled.selected,
            cutoff=filled.cutoff,
            attributes=people.attributes,
            pools=self.races.labels,
            lottery=self.lottery,
            outcome=people.outcome,
            person=people.person,
            stated_pools=people.pools,
            period=people.period,
            fallen=self.fallen and _in_races(self.fallen, self.races.labels),
        )


def _in_races(fallen: Fallen, races: Labels | None) -> Fallen:
    if races is None or fallen.pools is None:
        return replace(fallen, pools=None)
    codes = {name: code for code, name in enumerate(races.names)}
    return replace(
        fallen, pools=fallen.pools.recode((codes.get(n, -1) for n in fallen.pools.names), races.names)
    )


def _stated_seats(stated: int | dict[str, int], pools: Labels | None) -> Ints:
    """The seats of each pool."""
    if not isinstance(stated, dict):
        return np.full(len(pools.names) if pools else 1, stated)
    names = pools.names if pools else ()
    index, seats = NameIndex(names), np.full(len(names), -1)
    for typed, number in stated.items():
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


def _above_median(score: Floats, races: Races) -> Filled:
    """Strictly above the median of one's race, which is to say above the lower of its middle scores."""
    pool, sizes = races.codes, races.sizes
    ranked = score[np.lexsort((score, pool))] if races.labels else np.sort(score)
    starts = np.cumsum(sizes) - sizes
    middle = ranked[np.maximum(starts + (sizes - 1) // 2, 0)]
    # Where most cannot be selected, the median is minus infinity, and any real score is above it.
    lowest = score[score > -np.inf].min(initial=np.inf)
    return at_cutoff(score, np.maximum(np.nextafter(middle, np.inf), lowest)[pool])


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

"""From scores to decisions, by the policy's selection rule."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.errors import DataError, listing, suggest
from fairpromote.host.seats import Filled, Lottery, fill_seats
from fairpromote.policy.systems import Selection
from fairpromote.tables.labels import Labels, key


def pool_codes(pools: Labels | None, people: int) -> tuple[Ints, Ints]:
    """Each person's pool, and each pool's size. Without pools, everybody is in one."""
    return (pools.codes, pools.sizes) if pools else (np.zeros(people, dtype=np.intp), np.array([people]))


@dataclass(frozen=True)
class Quota:
    """The seats of each pool, and the number of people who compete for them."""

    seats: Ints
    sizes: Ints

    def among(self, pools: Labels | None, people: int) -> Ints:
        """The seats that would give other people, whose pools have the same codes, the same chance."""
        sizes = pool_codes(pools, people)[1]
        usual = min(self.seats[self.sizes > 0].sum() / self.sizes.sum(), 1)
        share = np.where(self.sizes > 0, self.seats / np.maximum(self.sizes, 1), usual)
        return np.rint(np.minimum(share[: len(sizes)], 1) * sizes).astype(np.int64)


def quota_for(
    selection: Selection | None, pools: Labels | None, people: int, part: float | None = None
) -> Quota | None:
    """A `part` of the people, such as a holdout, gets that part of a stated number of seats."""
    if selection is None or not selection.is_quota:
        return None
    seats = seats_for(selection, pools, people)
    if part and selection.seats is not None:
        seats = nearest_seats(seats, Fraction(str(part)))
    return Quota(seats, pool_codes(pools, people)[1])


def seats_for(selection: Selection, pools: Labels | None, people: int) -> Ints:
    """The seats of each pool."""
    sizes = pool_codes(pools, people)[1]
    if selection.share is not None:
        return nearest_seats(sizes, Fraction(str(selection.share)))
    if not isinstance(selection.seats, dict):
        return np.full(len(sizes), selection.seats)
    names = pools.names if pools else ()
    stated = {key(name).replace(" x ", " × "): seats for name, seats in selection.seats.items()}
    known = [key(name).replace(" x ", " × ") for name in names]
    for name in stated.keys() - known:
        raise DataError(
            f"`selection.seats` names the pool {name!r}, which nobody is in. {suggest(name, names)}"
        )
    if unlisted := [name for name, folded in zip(names, known, strict=True) if folded not in stated]:
        raise DataError(
            f"`selection.seats` has no number for {listing(unlisted)}. Add each, with 0 for none."
        )
    return np.array([stated[name] for name in known])


def nearest_seats(sizes: Ints, share: Fraction) -> Ints:
    """Half a seat rounds up, exactly."""
    return np.array(
        [
            (2 * size * share.numerator + share.denominator) // (2 * share.denominator)
            for size in sizes.tolist()
        ]
    )


def select(
    selection: Selection, score: Floats, pools: Labels | None, seats: Ints | None, lottery: Lottery
) -> Filled:
    """By any rule but Youden's, which has to be fitted first."""
    if seats is not None:
        return fill_seats(score, pool_codes(pools, len(score))[0], seats, lottery, selection.ties)
    if selection.cutoff is not None:
        return at_cutoff(score, selection.cutoff)
    return above_median(score, pools)


def at_cutoff(score: Floats, cutoff: Floats | float) -> Filled:
    nobody = np.zeros(len(score), dtype=bool)
    return Filled((score >= cutoff) & (score > -np.inf), np.broadcast_to(cutoff, score.shape), nobody, 0)


def above_median(score: Floats, pools: Labels | None) -> Filled:
    """Strictly above the median of one's pool, which is to say above the lower of its middle scores."""
    pool, sizes = pool_codes(pools, len(score))
    ranked = score[np.lexsort((score, pool))] if pools else np.sort(score)
    middle = ranked[np.maximum(np.cumsum(sizes) - sizes + (sizes - 1) // 2, 0)]
    return at_cutoff(score, np.nextafter(middle, np.inf)[pool])


def youden_cutoff(score: Floats, positive: Bools) -> float:
    """The cutoff with the greatest TPR + TNR, midway between the two scores that it parts."""
    hits, misses = np.sort(score[positive]), np.sort(score[~positive])
    if not len(hits) or not len(misses):
        raise DataError("Youden's cutoff needs both outcomes among the people that it is fitted on.")
    candidates = np.unique(score[score > -np.inf])
    merit = np.searchsorted(misses, candidates) * len(hits) - np.searchsorted(hits, candidates) * len(misses)
    if not len(merit):
        return np.inf
    best = int(merit.argmax())
    return float(
        max(
            candidates[max(best - 1, 0) : best + 1].mean(),
            np.nextafter(candidates[best - 1], np.inf) if best else -np.inf,
        )
    )

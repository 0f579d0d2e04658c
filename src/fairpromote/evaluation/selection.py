"""From scores to decisions, by the policy's selection rule."""

from fractions import Fraction

import numpy as np

from fairpromote.cohort.arrays import Bools, Floats, Ints
from fairpromote.cohort.labels import Labels, key
from fairpromote.errors import DataError, listing, suggest
from fairpromote.host.seats import Filled
from fairpromote.policy.systems import Selection


def pool_codes(pools: Labels | None, people: int) -> tuple[Ints, Ints]:
    """Each person's pool, and each pool's size. Without pools, everybody is in one."""
    return (pools.codes, pools.sizes) if pools else (np.zeros(people, dtype=np.intp), np.array([people]))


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

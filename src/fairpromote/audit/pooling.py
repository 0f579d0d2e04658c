"""Mantel-Haenszel standardisation: two groups' values over one shared mix of pools."""

from fractions import Fraction
from typing import Any

import numpy as np

from fairpromote.audit.estimates import Estimates
from fairpromote.cohort.arrays import Floats


def pool_weights(own: Any, other: Any) -> Any:
    """Each pool's weight in a comparison, from the two groups' denominators; 0 where either is absent."""
    return own * other / np.maximum(own + other, 1)


@np.errstate(all="ignore")
def standardise(by_pool: Estimates, people: Floats, whole: Estimates, rivals: list[int]) -> Estimates:
    """Entry [g, h] is group g's estimate over the mix of pools that it shares with group h.

    The ratio of [g, h] to [h, g] is the Mantel-Haenszel ratio. Only pairs with one of `rivals` are filled.
    """
    groups = people.shape[1]
    value, inverse = np.nan_to_num(by_pool.value), 1 / np.maximum(people, 1)
    rate = (value * people).sum(axis=1, keepdims=True) / np.maximum(people.sum(axis=1, keepdims=True), 1)
    noise = rate * (1 - rate) * np.ones_like(people) if by_pool.scale == "share" else np.ones_like(people)
    # Groups first, so that each sum below runs along contiguous memory.
    people, value, inverse, noise = (np.ascontiguousarray(a.T) for a in (people, value, inverse, noise))
    mean, effective = np.full((2, groups, groups), np.nan)
    for position, rival in enumerate(rivals):
        others = np.setdiff1d(np.arange(groups), rivals[: position + 1])
        weight = pool_weights(people[others], people[rival])
        total, squared = weight.sum(axis=1), weight**2
        typical_noise = weight @ noise[0] / total
        for side, cell in ((others, (others, rival)), ([rival], (rival, others))):
            mean[cell] = (weight * value[side]).sum(axis=1) / total
            shares = squared * inverse[side]
            # Kish's effective size, made smaller where the pools that count most are also the noisiest.
            effective[cell] = total**2 / np.fmax(shares.sum(axis=1), shares @ noise[0] / typical_noise)
    if by_pool.scale == "share":
        mean = np.clip(mean, 0, 1)
    if whole.design_effect is not None:
        effective /= whole.design_effect.reshape(-1, 1)
    np.fill_diagonal(mean, whole.value)
    np.fill_diagonal(effective, whole.effective)
    spread = None if whole.spread is None else np.broadcast_to(whole.spread.reshape(-1, 1), mean.shape)
    return Estimates(by_pool.scale, mean, effective, spread)


def exact_rates(by_pool: Estimates, group: int, reference: int) -> tuple[Fraction, Fraction]:
    """Two standardised rates without rounding, for a ratio that lies on its bound."""
    own = other = total = Fraction(0)
    counts = (
        array[:, side].tolist()
        for side in (group, reference)
        for array in (by_pool.numerator, by_pool.denominator)
    )
    for x1, n1, x2, n2 in zip(*counts, strict=True):
        if n1 and n2:
            own += Fraction(x1 * n2, n1 + n2)
            other += Fraction(x2 * n1, n1 + n2)
            total += Fraction(n1 * n2, n1 + n2)
    return own / total, other / total

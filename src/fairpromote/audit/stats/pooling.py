"""Mantel-Haenszel standardisation: two groups' values over one shared mix of pools."""

from fractions import Fraction
from typing import Any

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.strata import Strata


def pool_weights(own: Any, other: Any) -> Any:
    """Each pool's weight in a comparison, from the two groups' denominators; 0 where either is absent."""
    total = own + np.maximum(other, 1)  # where the other is absent the product is zero anyway
    return own * other / total


@np.errstate(all="ignore")
def standardise(
    by_stratum: Estimates, people: Floats, whole: Estimates, rivals: list[int], strata: Strata
) -> tuple[Estimates, Floats]:
    """Entry [row, g, h] is group g's estimate over the mix of strata that it shares with h; and their weight.

    The ratio of [g, h] to [h, g] is the Mantel-Haenszel ratio. Only pairs with one of `rivals` are filled.
    `people` is an array of groups by strata.
    """
    groups = len(people)
    # Rivals lead, so that each sum below runs along one slice of contiguous memory.
    order = np.array([*rivals, *(group for group in range(groups) if group not in rivals)])
    people, value = people[order], np.nan_to_num(by_stratum.value.T[order], copy=False)
    rate = np.vecdot(value.T, people.T) / np.maximum(people.sum(axis=0), 1)
    noise = rate * (1 - rate) if by_stratum.scale == "share" else np.ones_like(rate)
    inverse = 1 / np.maximum(people, 1)
    noisy_inverse = inverse * noise
    mean, effective, weights = np.full((3, groups, groups, strata.rows), np.nan)
    for at, rival in enumerate(rivals):
        later, others = slice(at + 1, None), order[at + 1 :]
        weight = pool_weights(people[later], people[at])
        total, squared = strata.total(weight), weight**2
        typical_noise = strata.total(weight, noise) / total
        for side, cell in ((later, (others, rival)), (at, (rival, others))):
            mean[cell], weights[cell] = strata.total(weight, value[side]) / total, total
            # Kish's effective size, made smaller where the pools that count most are also the noisiest.
            plain, noisy = strata.total(squared, inverse[side]), strata.total(squared, noisy_inverse[side])
            effective[cell] = total**2 / np.fmax(plain, noisy / typical_noise)
    mean, effective, weights = (array.transpose(2, 0, 1) for array in (mean, effective, weights))
    if by_stratum.scale == "share":
        mean = np.clip(mean, 0, 1)
    if whole.design_effect is not None:
        effective /= whole.design_effect[..., None]
    itself = np.arange(groups)
    mean[:, itself, itself], effective[:, itself, itself] = whole.value, whole.effective
    spread = None if whole.spread is None else np.broadcast_to(whole.spread[..., None], mean.shape)
    return Estimates(by_stratum.scale, mean, effective, spread), weights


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

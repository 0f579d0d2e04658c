"""Whether the ratio of two groups' values moves steadily over periods."""

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import normal_quantile
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.audit.stats.significance import two_sided

_STEEPEST = 20.0
"""The change in the log ratio from first to last period that stands for no limit."""


@np.errstate(all="ignore")
def trend(
    own: Estimates, other: Estimates, time: Floats, tail: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """From arrays of periods by groups: each group's factor per unit of time, its limits, and its p-value.

    The ratio is taken to be exp(a + b × time) in Mantel and Haenszel's estimating equation, which stays sound
    where a period has few people or no successes. The test is its score test, and the limits invert that.
    """
    weight = pool_weights(own.effective, other.effective)
    used = (weight > 0) & (own.value >= 0) & (other.value >= 0) & (own.value + other.value > 0)
    top, bottom = (np.where(used, weight * side.value, 0) for side in (own, other))
    span = np.ptp(time) or 1
    time = ((time - time.mean()) / span)[:, None]

    def score(slope: Floats) -> Floats:
        ratio = np.exp(slope * time)
        ratio *= top.sum(axis=0) / (ratio * bottom).sum(axis=0)
        centred = time - (time * ratio * bottom).sum(axis=0) / top.sum(axis=0)
        variance = np.where(used, weight**2 * _variance(own, other, ratio), 0)
        return (centred * top).sum(axis=0) / np.sqrt((centred**2 * variance).sum(axis=0))

    def slope_at(z: float, low: Floats, high: Floats) -> Floats:
        for _ in range(40):
            middle = (low + high) / 2
            steeper = score(middle) > z
            low, high = np.where(steeper, middle, low), np.where(steeper, high, middle)
        return low

    level = np.zeros(weight.shape[1])
    best, z = slope_at(0, level - _STEEPEST, level + _STEEPEST), float(-normal_quantile(tail))
    slopes = np.array([best, slope_at(z, level - _STEEPEST, best), slope_at(-z, best, level + _STEEPEST)])
    factors = np.exp(np.where(np.abs(slopes) > _STEEPEST - 1e-3, slopes * np.inf, slopes) / span)
    known = (used.sum(axis=0) > 1) & top.any(axis=0) & bottom.any(axis=0)
    return factors[0], factors[1], factors[2], np.where(known, two_sided(score(level)), np.nan)


def _variance(own: Estimates, other: Estimates, ratio: Floats) -> Floats:
    """Of own - ratio × other. For shares it is Greenland and Robins's, which needs no fitted rates."""
    if own.spread is not None:
        return own.spread**2 / own.effective + (ratio * other.spread) ** 2 / other.effective
    first, second = own.value, other.value
    return ratio * (first * (1 - second) / other.effective + second * (1 - first) / own.effective)

"""Tests of a gap between two groups, vectorised over any number of comparisons."""

import math
from bisect import bisect
from typing import Any, NamedTuple

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.stats.estimates import Estimates

_CHUNK = 2**14
_WIDE = 150
"""A standard deviation above which it is quicker to sum a table's two tails than its whole distribution."""
_erfc = np.vectorize(math.erfc, otypes=[float])


class PValues(NamedTuple):
    shown: Floats
    """Two-sided."""
    strict: Floats
    """Two-sided, and never below its level by the coarseness of counts."""
    mid_below: Floats
    """The one-sided mid-p for the first group's value being the lower."""

    @classmethod
    def of(cls, p: Floats) -> "PValues":
        """For a test on a continuous scale, where the three come to the same."""
        return cls(p, p, p / 2)

    @property
    def mid(self) -> Floats:
        return 2 * np.minimum(self.mid_below, np.maximum(1 - self.mid_below, 0))


def fisher(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> tuple[Floats, Floats]:
    """Fisher's exact two-sided p, and the one-sided mid-p for the first group doing worse."""
    p, mid_p = np.full((2, len(x1)), np.nan)
    rows = np.flatnonzero((n1 > 0) & (n2 > 0))
    x1, n1, n2, successes = x1[rows], n1[rows], n2[rows], (x1 + x2)[rows]
    total = n1 + n2
    mean = successes * n1 / total
    deviation = np.sqrt(mean * n2 * (total - successes) / total / np.maximum(total - 1, 1))
    # Tables further out than this add nothing that a float can hold.
    reach = np.minimum(1.3 * np.hypot(x1 - mean, 6 * deviation), 42 * deviation + 400) + 30
    first = np.maximum(np.maximum(successes - n2, 0), np.floor(mean - reach))
    widths = np.minimum(np.minimum(successes, n1), np.ceil(mean + reach)) - first + 1
    for at in np.flatnonzero(wide := deviation > _WIDE).tolist():
        p[rows[at]], mid_p[rows[at]] = _fisher_by_tails(*(int(part[at]) for part in (x1, n1, n2, successes)))
    order = np.argsort(np.where(wide, 0, -widths))[: np.count_nonzero(~wide)]
    while len(order):
        width = int(widths[order[0]])
        chunk, order = np.split(order, [max(_CHUNK // width, 1)])
        x, a, b, s, start = (values[chunk, None] for values in (x1, n1, n2, successes, first))
        k = start + np.arange(width)
        with np.errstate(divide="ignore", invalid="ignore"):
            rise = np.log(np.maximum(a - k + 1, 0) * np.maximum(s - k + 1, 0) / (k * (b - s + k)))
        rise[:, 0] = 0
        log_chance = np.cumsum(rise, axis=1)
        chance = np.exp(log_chance - log_chance.max(axis=1, keepdims=True))
        seen, whole = np.vecdot(chance, k == x), chance.sum(axis=1)
        p[rows[chunk]] = np.vecdot(chance, chance <= seen[:, None] * (1 + 1e-7)) / whole
        mid_p[rows[chunk]] = (np.vecdot(chance, k < x) + seen / 2) / whole
    return np.minimum(p, 1), mid_p


def _fisher_by_tails(x1: int, n1: int, n2: int, successes: int) -> tuple[float, float]:
    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    def log_chance(k: int) -> float:
        return log_choose(n1, k) + log_choose(n2, successes - k) - log_choose(n1 + n2, successes)

    def tail(counts: range) -> float:
        """The chance of these counts, which lead away from the mode, as far as they add anything."""
        if not counts:
            return 0.0
        negligible = log_chance(counts[0]) - 36
        k = counts[0] + counts.step * np.arange(
            1.0 * bisect(counts, False, key=lambda k: log_chance(k) < negligible)
        )
        upper = np.maximum(k[1:], k[:-1])
        rise = (n1 - upper + 1) * (successes - upper + 1) / (upper * (n2 - successes + upper))
        return math.exp(log_chance(counts[0])) * float(1 + np.cumprod(rise**counts.step).sum())

    mode, seen = (n1 + 1) * (successes + 1) // (n1 + n2 + 2), log_chance(x1)
    down, up = range(mode, max(successes - n2, 0) - 1, -1), range(mode + 1, min(successes, n1) + 1)
    near, far = (down[mode - x1 :], up) if x1 <= mode else (up[x1 - mode - 1 :], down)
    # The logarithms are large, so tables that tie may differ in their last digits.
    tie = seen + 1e-7 + 1e-15 * math.lgamma(n1 + n2)
    own, other = tail(near), tail(far[bisect(far, False, key=lambda k: log_chance(k) <= tie) :])
    beyond = own - math.exp(seen) / 2
    return 1.0 if log_chance(mode) <= tie else own + other, beyond if x1 <= mode else 1 - beyond


@np.errstate(all="ignore")
def z_score(own: Estimates, other: Estimates, pooled: bool) -> Floats:
    """The gap in standard deviations; `pooled` gives the two-standard-deviation test for rates."""
    if pooled:
        rate = (own.value * own.effective + other.value * other.effective) / (own.effective + other.effective)
        variance = rate * (1 - rate) * (1 / own.effective + 1 / other.effective)
    else:
        variance = own.variance + other.variance
    return (own.value - other.value) / np.sqrt(variance)


@np.errstate(all="ignore")
def deviance(rate: Any, people: Any, expected: Any) -> Floats:
    """Twice the log likelihood that these people's own rate gains over the expected one."""
    sides = (rate, expected), (1 - rate, 1 - expected)
    first, second = (np.where(seen > 0, seen * np.log(seen / usual), 0) for seen, usual in sides)
    return np.maximum(2 * people * (first + second), 0)


@np.errstate(all="ignore")
def likelihood_z(own: Estimates, other: Estimates) -> Floats:
    """The likelihood-ratio test of two shares. Unlike `z_score`, it makes little of one lucky person."""
    rate = (own.value * own.effective + other.value * other.effective) / (own.effective + other.effective)
    gain = deviance(own.value, own.effective, rate) + deviance(other.value, other.effective, rate)
    return np.sign(own.value - other.value) * np.sqrt(gain)


@np.errstate(all="ignore")
def cautious_p(own: Estimates, other: Estimates) -> Floats:
    """For a value that is not a rate: the larger p of Welch's test and of one that takes the groups to be alike.

    Welch's alone is fooled by a few people who happen to agree, and the other by a small group that varies more.
    """
    from scipy.special import stdtr

    n1, n2, gap = own.effective, other.effective, own.value - other.value
    if own.spread is None:
        alike = z_score(own, other, pooled=True)
    else:
        squares = sum(
            np.nan_to_num(side.spread**2) * np.maximum(side.effective - 1, 0) for side in (own, other)
        )
        variance = (squares + gap**2 * n1 * n2 / (n1 + n2)) / (n1 + n2 - 1)
        known = ~(np.isnan(own.spread) & np.isnan(other.spread)) | (n1 + n2 <= 4)
        alike = np.where(known, gap / np.sqrt(variance * (1 / n1 + 1 / n2)), np.nan)
    both = own.variance + other.variance
    freedom = both**2 / (own.variance**2 / (n1 - 1) + other.variance**2 / (n2 - 1))
    welch = 2 * stdtr(freedom, -np.abs(gap) / np.sqrt(both))
    return np.where(gap == 0, 1.0, np.where(np.isnan(alike), np.nan, np.fmax(two_sided(alike), welch)))


def two_sided(z: Floats) -> Floats:
    if np.size(z) <= 1000:  # spares a small audit the import of SciPy
        with np.errstate(invalid="ignore"):
            return _erfc(np.abs(z) / math.sqrt(2))
    from scipy.special import ndtr

    return 2 * ndtr(-np.abs(z))


def holm(p: Floats) -> Floats:
    """Holm's adjustment over the p-values that are defined."""
    adjusted = np.full(len(p), np.nan)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted

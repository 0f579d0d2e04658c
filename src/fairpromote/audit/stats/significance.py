"""Tests of a gap between two groups, vectorised over any number of comparisons."""

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.stats.estimates import Estimates

_CHUNK = 2**14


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
    order = np.argsort(-widths)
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


@np.errstate(all="ignore")
def z_score(own: Estimates, other: Estimates, pooled: bool) -> Floats:
    """The gap in standard deviations; `pooled` gives the two-standard-deviation test for rates."""
    if pooled:
        rate = (own.value * own.effective + other.value * other.effective) / (own.effective + other.effective)
        variance = rate * (1 - rate) * (1 / own.effective + 1 / other.effective)
    else:
        variance = _variance(own) + _variance(other)
    return (own.value - other.value) / np.sqrt(variance)


def _variance(of: Estimates) -> Floats:
    return (of.value * (1 - of.value) if of.spread is None else of.spread**2) / of.effective


def two_sided(z: Floats) -> Floats:
    from scipy.special import ndtr

    return 2 * ndtr(-np.abs(z))


def holm(p: Floats) -> Floats:
    """Holm's adjustment over the p-values that are defined."""
    adjusted = np.full(len(p), np.nan)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


@np.errstate(all="ignore")
def mantel_haenszel(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> tuple[Floats, Floats, Floats]:
    """Over the pools on the first axis: z (no continuity correction), the shortfall, and Breslow-Day's p."""
    from scipy.special import chdtrc

    total, successes = np.maximum(n1 + n2, 1.0), x1 + x2
    expected = successes * n1 / total
    variance = expected * n2 * (total - successes) / (total * np.maximum(total - 1, 1))
    shortfall = (expected - x1).sum(axis=0)

    odds = (x1 * (n2 - x2) / total).sum(axis=0) / (x2 * (n1 - x1) / total).sum(axis=0)
    linear, constant = n2 - successes + odds * (n1 + successes), odds * n1 * successes
    fitted = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - odds) * constant))
    rest = successes - fitted
    precision = 1 / fitted + 1 / (n1 - fitted) + 1 / rest + 1 / (n2 - rest)
    informative = variance > 0
    freedom = informative.sum(axis=0) - 1
    consistency = chdtrc(freedom, ((x1 - fitted) ** 2 * precision).sum(axis=0, where=informative))
    testable = (freedom > 0) & (odds > 0) & np.isfinite(odds)
    return -shortfall / np.sqrt(variance.sum(axis=0)), shortfall, np.where(testable, consistency, np.nan)

"""Confidence intervals for a value, a ratio and a difference. `tail` is the chance left on each side."""

from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.stats.estimates import Estimates

Limits = tuple[Floats, Floats]
# An audit of rates needs nothing else from SciPy, whose import would be a fifth of its time.
normal_quantile = np.vectorize(NormalDist().inv_cdf, otypes=[float])


@np.errstate(all="ignore")
def value_limits(estimates: Estimates, tail: Any) -> Limits:
    """Wilson's score interval for a share; otherwise Student's, on a scale that respects the range."""
    value, people = estimates.value, estimates.effective
    if estimates.scale == "share":
        pull = normal_quantile(tail) ** 2 / people
        half = np.sqrt(pull * value * (1 - value) + pull**2 / 4)
        low, high = (value + pull / 2 - half) / (1 + pull), (value + pull / 2 + half) / (1 + pull)
        return np.clip(low, 0, value), np.clip(high, value, 1)
    from scipy.special import stdtrit

    half = -stdtrit(people - 1, tail) * estimates.spread / np.sqrt(people)
    if estimates.scale == "positive":
        return value * np.exp(-half / value), value * np.exp(half / value)
    if estimates.scale == "r2":
        rest = 1 - value
        return 1 - rest * np.exp(half / rest), 1 - rest * np.exp(-half / rest)
    return value - half, value + half


@np.errstate(all="ignore")
def overall_limits(estimates: Estimates, tail: float) -> Limits:
    """As `value_limits`, with a continuity correction for a fraction of counts.

    Alone, one count's Wilson interval can cover as little as 92.8% at 30 people; two together even out.
    """
    if estimates.numerator is None:
        return value_limits(estimates, tail)
    lower, upper = (
        replace(estimates, value=np.clip(estimates.value + step / estimates.effective, 0, 1))
        for step in (-0.5, 0.5)
    )
    return value_limits(lower, tail)[0], value_limits(upper, tail)[1]


@np.errstate(all="ignore")
def ratio_of(own: Floats, other: Floats) -> Floats:
    """NaN where a ratio means nothing: 0/0, or either value negative."""
    return np.where((own < 0) | (other < 0), np.nan, own / np.abs(other))


@np.errstate(all="ignore")
def ratio_limits(own: Estimates, other: Estimates, tail: Any) -> Limits:
    """Miettinen and Nurminen's score interval for shares; otherwise one recovered from each value's limits."""
    if own.scale == "share":
        people = own.effective + other.effective
        critical = normal_quantile(tail) ** 2 * people / np.maximum(people - 1, people / 2)
        sides = own.value, own.effective, other.value, other.effective
        low = _lowest_share_ratio(*sides, critical)
        high = 1 / _lowest_share_ratio(*sides[2:], *sides[:2], critical)
    else:
        (own_low, own_high), (other_low, other_high) = value_limits(own, tail), value_limits(other, tail)
        low = _lowest_ratio(own.value, own_low, other.value, other_high)
        high = 1 / _lowest_ratio(other.value, other_low, own.value, own_high)
    undefined = np.isnan(ratio_of(own.value, other.value))
    return np.where(undefined, np.nan, low), np.where(undefined, np.nan, high)


def _lowest_share_ratio(p1: Floats, n1: Floats, p2: Floats, n2: Floats, critical: Floats) -> Floats:
    """The lowest ratio p1/p2 that the score test accepts.

    Under any ratio the fitted shares are (x1 - s)/(n1 - s) and (x2 + s)/(n2 + s) for some shift s, and
    the statistic is s²((1 - p1)/(x1 - s) + (1 - p2)/(x2 + s)). Setting it to the critical value leaves a
    cubic in 1/s with real roots, so Newton's method from above falls straight to the one wanted.
    """
    x1, x2, q1, q2 = p1 * n1, p2 * n2, 1 - p1, 1 - p2
    a, b, c, d = critical * x1 * x2, critical * (x1 - x2), -(critical + q1 * x2 + q2 * x1), q2 - q1
    # Two upper bounds on the root: one holds tight for small counts, the other for large.
    t = np.minimum(1 / x1 + 1 / critical, np.maximum(2 / x1, np.sqrt((2 / x1 + 1 / x2) / critical)))
    for _ in range(100):
        step = (((a * t + b) * t + c) * t + d) / ((3 * a * t + 2 * b) * t + c)
        t = t - step
        if not (np.abs(step) > 1e-12 * t).any():
            break
    shift = np.minimum(1 / t, x1)
    # Solved from the statistic, which stays exact when everybody in the first group is a success.
    odds_against = n1 * (critical / shift**2 - q2 / (x2 + shift))
    return np.where(x1 == 0, 0.0, (n2 + shift) / (x2 + shift) / (1 + np.maximum(odds_against, 0)))


def _lowest_ratio(top: Floats, top_low: Floats, bottom: Floats, bottom_high: Floats) -> Floats:
    """Fieller's lower limit, from the two limits that bear on it; 0 if the top could be 0."""
    clear = top**2 - (top - top_low) ** 2
    root = np.sqrt(np.maximum((top * bottom) ** 2 - clear * (bottom**2 - (bottom_high - bottom) ** 2), 0))
    return np.where(top_low <= 0, 0.0, clear / (top * bottom + root))


@np.errstate(all="ignore")
def recovered_limits(
    measure: Callable[[Any, Any], Any], own: Estimates, other: Estimates, tail: Any
) -> Limits:
    """Limits of a function that rises with `own` and falls with `other`, from each value's own limits.

    For a difference of shares this is Newcombe's score interval.
    """
    (own_low, own_high), (other_low, other_high) = value_limits(own, tail), value_limits(other, tail)
    gap = measure(own.value, other.value)
    below = np.hypot(gap - measure(own_low, other.value), gap - measure(own.value, other_high))
    return gap - below, gap + np.hypot(
        measure(own_high, other.value) - gap, measure(own.value, other_low) - gap
    )

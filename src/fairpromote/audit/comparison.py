"""Every group against its reference: the numbers of findings, as arrays of pools by groups."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.audit.metrics import Metric
from fairpromote.audit.stats import pooling, significance
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import Limits, difference_limits, ratio_limits, ratio_of
from fairpromote.policy.checks import CheckKind

_PAIRS_AT_ONCE = 2**17
_LimitsOf = Callable[[Estimates, Estimates, Any], Limits]
_Rivals = Callable[[slice], tuple[Estimates, Estimates]]


@dataclass(frozen=True)
class Terms:
    """What a comparison is asked for."""

    metric: Metric
    reference: int | None
    """None for the best-off group."""
    tail: float
    kind: CheckKind


@dataclass(frozen=True)
class Comparison:
    reference: Ints
    numbers: dict[str, Any]
    """By the name of the field of `Finding`; an interval is a pair of arrays."""
    exact: Callable[[int, int], tuple[Fraction, Fraction] | None]
    """For a pool and a group: its value and the reference's as fractions, if they are made of counts."""


def compare(terms: Terms, estimates: Estimates, sizes: Ints, eligible: Bools) -> Comparison:
    """Compare groups within each row: the whole cohort as one row, or each pool on its own."""
    eligible = eligible & ~np.isnan(estimates.value)
    if terms.reference is None:
        merit = np.where(
            eligible, -estimates.value if terms.metric.lower_is_better else estimates.value, -np.inf
        )
        best = np.where(merit == merit.max(axis=1, keepdims=True), sizes, -1).argmax(axis=1)
        reference = np.broadcast_to(best[:, None], sizes.shape)
    else:
        reference = np.full(sizes.shape, terms.reference)
    other = estimates.map(lambda array: np.take_along_axis(array, reference, axis=1))

    def rivals(rows: slice) -> tuple[Estimates, Estimates]:
        return estimates.map(lambda a: a[rows, :, None]), estimates.map(lambda a: a[rows, None, :])

    def exact(pool: int, group: int) -> tuple[Fraction, Fraction] | None:
        if estimates.numerator is None:
            return None
        own, theirs = (
            Fraction(int(e.numerator[pool, group]), int(e.denominator[pool, group]))
            for e in (estimates, other)
        )
        return own, theirs

    numbers = _counts(terms, estimates, sizes, reference) | _gaps(
        terms, estimates, other, reference, eligible, rivals
    )
    return Comparison(reference, numbers | _tests(terms.metric, estimates, other), exact)


def compare_across_pools(
    terms: Terms, whole: Estimates, by_pool: Estimates, pool_sizes: Ints, eligible: Bools
) -> Comparison:
    """Compare groups like for like, by Mantel-Haenszel weights. The result has one row."""
    people = (pool_sizes if by_pool.denominator is None else by_pool.denominator).astype(float)
    sizes, groups = pool_sizes.sum(axis=0, keepdims=True), np.arange(people.shape[1])
    eligible = eligible & ~np.isnan(whole.value)
    candidates = np.flatnonzero(eligible).tolist() if terms.reference is None else [terms.reference]
    paired = pooling.standardise(by_pool, people, whole, candidates)
    if terms.reference is None:
        reference = _hardest_rivals(terms, paired, eligible[0])
        rivalled = ((people > 0) & eligible).sum(axis=1, keepdims=True) > ((people > 0) & eligible)
    else:
        reference = np.full(len(groups), terms.reference)
        rivalled = people[:, [terms.reference]] > 0
    own = paired.map(lambda array: array[groups, reference][None])
    other = paired.map(lambda array: array[reference, groups][None])

    def rivals(_: slice) -> tuple[Estimates, Estimates]:
        return paired.map(lambda array: array[None]), paired.map(lambda array: array.T[None])

    def exact(_: int, group: int) -> tuple[Fraction, Fraction] | None:
        return None if by_pool.numerator is None else pooling.exact_rates(by_pool, group, reference[group])

    numbers = _counts(terms, whole, sizes, reference[None]) | _gaps(
        terms, own, other, reference[None], eligible, rivals
    )
    numbers["crude_ratio"] = ratio_of(numbers["value"], numbers["reference_value"])
    numbers["comparable_share"] = (people * rivalled).sum(axis=0)[None] / np.maximum(people.sum(axis=0), 1)
    if terms.metric.is_rate:
        hits = by_pool.numerator.astype(float)
        z, shortfall, consistency = significance.mantel_haenszel(
            hits, people, hits[:, reference], people[:, reference]
        )
        if whole.design_effect is not None:
            z /= np.sqrt(np.maximum(whole.design_effect[0], whole.design_effect[0, reference]))
        numbers |= {"z": z[None], "breslow_day_p": consistency[None]}
        if terms.metric.name == "selection_rate":
            numbers["shortfall"] = shortfall[None]
    else:
        numbers["z"] = significance.z_score(own, other, pooled=False)
    numbers["p_value"] = np.where(numbers["difference"] == 0, 1.0, significance.two_sided(numbers["z"]))
    return Comparison(reference[None], numbers, exact)


def _hardest_rivals(terms: Terms, paired: Estimates, eligible: Bools) -> Ints:
    """For each group, the one that it trails most in the pools they share; itself if it trails none."""
    sign, groups = -1 if terms.metric.lower_is_better else 1, np.arange(len(eligible))
    rivals = paired.map(np.transpose)
    trail = sign * (rivals.value - paired.value)
    if terms.kind == "ratio":
        severity = -sign * ratio_of(paired.value, rivals.value)
    elif terms.kind == "significance":
        severity = -sign * np.where(trail == 0, 0, significance.z_score(paired, rivals, terms.metric.is_rate))
    else:
        severity = trail
    others = eligible & (groups != groups[:, None])
    comparable = others & ~np.isnan(severity)
    # A group that can be compared with nobody gets a rival all the same, and so an undefined finding.
    hardest = np.lexsort((trail, np.nan_to_num(severity), comparable, others), axis=1)[:, -1]
    trails_none = comparable.any(axis=1) & ~(comparable & (trail > 0)).any(axis=1)
    return np.where(trails_none, groups, hardest)


def _counts(terms: Terms, estimates: Estimates, sizes: Ints, reference: Ints) -> dict[str, Any]:
    own = {"size": sizes, "value": estimates.value}
    if terms.metric.is_rate:
        own |= {"numerator": estimates.numerator, "denominator": estimates.denominator}
    return own | {f"reference_{name}": np.take_along_axis(own[name], reference, axis=1) for name in own}


def _gaps(
    terms: Terms, own: Estimates, other: Estimates, reference: Ints, eligible: Bools, rivals: _Rivals
) -> dict[str, Any]:
    numbers: dict[str, Any] = {
        "ratio": ratio_of(own.value, other.value),
        "interval": ratio_limits(own, other, terms.tail),
        "difference": own.value - other.value,
        "difference_interval": difference_limits(own, other, terms.tail),
    }
    if terms.reference is None:
        shared = terms, reference, eligible, rivals
        undefined = np.isnan(numbers["ratio"])
        limits = _simultaneous(ratio_limits, 1, *shared)
        numbers["simultaneous_interval"] = tuple(np.where(undefined, np.nan, limit) for limit in limits)
        if terms.kind == "difference":
            numbers["simultaneous_difference_interval"] = _simultaneous(difference_limits, 0, *shared)
    return numbers


def _simultaneous(
    limits_of: _LimitsOf, parity: float, terms: Terms, reference: Ints, eligible: Bools, rivals: _Rivals
) -> Limits:
    """Limits against the truly best group, whichever that is: Bonferroni's, over every pair of groups."""
    pools, groups = reference.shape
    low, high = np.empty((2, pools, groups))
    compared = eligible.sum(axis=1)[:, None, None]
    tail = terms.tail / np.maximum(compared * (compared - 1) / 2, 1)
    itself, step = np.eye(groups, dtype=bool), max(_PAIRS_AT_ONCE // groups**2, 1)
    for rows in (slice(start, start + step) for start in range(0, pools, step)):
        lows, highs = (np.where(itself, parity, limit) for limit in limits_of(*rivals(rows), tail[rows]))
        counted, chosen = eligible[rows, None, :] | itself, reference[rows, :, None]
        if terms.metric.lower_is_better:
            low[rows] = np.take_along_axis(lows, chosen, axis=2)[..., 0]
            high[rows] = np.fmax.reduce(np.where(counted, highs, np.nan), axis=2)
        else:
            low[rows] = np.fmin.reduce(np.where(counted, lows, np.nan), axis=2)
            high[rows] = np.take_along_axis(highs, chosen, axis=2)[..., 0]
    return low, high


@np.errstate(all="ignore")
def _tests(metric: Metric, own: Estimates, other: Estimates) -> dict[str, Any]:
    z = significance.z_score(own, other, pooled=metric.is_rate)
    if not metric.is_rate:
        return {"z": z, "p_value": np.where(own.value == other.value, 1.0, significance.two_sided(z))}
    # With repeated people, the exact test runs on the counts that the independent ones amount to.
    table = []
    for side in (own, other):
        people = np.ceil(side.effective - 1e-9).ravel()
        table += [np.round(side.value.ravel() * people), people]
    p, mid_p = (values.reshape(z.shape) for values in significance.fisher(*table))
    tests = {"z": z, "p_value": p, "mid_p": mid_p}
    if metric.name == "selection_rate":
        x1, n1, x2, n2 = own.numerator, own.denominator, other.numerator, other.denominator
        tests["shortfall"] = (n1 * x2 - n2 * x1) / (n1 + n2)
        tests["flip_flop"] = (x1 * n2 < x2 * n1) & ((x1 + 1) * n2 > (x2 - 1) * n1)
    return tests

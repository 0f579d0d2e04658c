"""Reasons why a comparison that is within bounds still cannot pass."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fairpromote.audit import notes
from fairpromote.audit.comparisons.plain import Comparison
from fairpromote.audit.comparisons.pooled import PairwiseComparison, PooledComparison
from fairpromote.audit.evidence import out_of_bounds
from fairpromote.audit.judging import Remark
from fairpromote.audit.requirements import Parties, too_small
from fairpromote.audit.stats import significance
from fairpromote.audit.stats.overlap import largest_circle
from fairpromote.audit.stats.stratified import Tables
from fairpromote.cohort.model import Cohort


def about_the_people(comparison: Comparison, parties: Parties) -> Iterator[Remark]:
    requirement, attribute, observed = parties.requirement, parties.attribute, comparison.tallies.observed
    everywhere, people = np.ones(comparison.sizes.shape, dtype=bool), len(observed)
    yield parties.alone & everywhere, notes.NoOtherGroup()
    selected = np.count_nonzero(observed.selected)
    # One step of several may well let everybody through. The bottom line still needs a choice.
    if not selected or (selected == people and not requirement.is_one_step):
        yield everywhere, notes.NoChoice(everybody=bool(selected))
    unknown = Fraction(people - int(comparison.sizes.sum()), max(people, 1))
    if unknown > Fraction(str(attribute.max_unknown)):
        yield everywhere, notes.TooManyUnknown(attribute.name, float(unknown), attribute.max_unknown)


def about_overlap(comparison: Comparison, parties: Parties) -> Iterator[Remark]:
    if isinstance(comparison, PooledComparison):
        shares = comparison.values["comparable_share"]
        yield comparison.lacks_overlap(), lambda at: notes.LittleOverlap(shares[at].item())
    if not isinstance(comparison, PairwiseComparison) or comparison.named is not None or comparison.by:
        return
    eligible = comparison.eligible
    if eligible.sum() > (2 if isinstance(comparison, PooledComparison) else 1):
        sizes, names = (comparison.sizes * eligible)[0], np.array(parties.attribute.groups.names)
        circle = largest_circle(comparison.links(), sizes)
        apart = eligible[0] & ~circle
        yield apart[None], notes.NeverCompared(tuple(names[circle].tolist()))
        # A few strays cast no doubt on the rest, so that a waiver for them is enough.
        if sizes[apart].sum() >= sizes.sum() / 4:
            yield circle[None], notes.NeverCompared(tuple(names[apart].tolist()))


def about_losses(parties: Parties, whole: Cohort, alpha: float) -> Iterator[Remark]:
    """People dropped, or filtered out by a blank, count against `max_unknown` where they fall on one group."""
    attribute, losses = parties.attribute, whole.account.lost(parties.attribute.name)
    if not losses:
        return
    groups, limit = whole.attributes[attribute.name].groups, attribute.max_unknown
    kept = dict(zip(groups.names, groups.sizes.tolist(), strict=True))
    all_lost, everybody = sum(losses.values()), sum(losses.values()) + sum(kept.values())
    waived = set() if parties.requirement.each_pool else {group for _, group in parties.waivers}
    for name, lost in losses.items():
        size, code = lost + kept.get(name, 0), attribute.groups.find(name)
        if not _falls_on_group(lost, size, all_lost - lost, everybody - size, limit, alpha / len(losses)):
            continue
        if (
            too_small(np.array(size), everybody, parties.requirement.exclude_below)
            and code != parties.reference
        ):
            continue
        where = np.ones_like(parties.excluded)
        # A group with no verdict of its own to lose casts its doubt on all the others.
        if code is not None and (parties.accountable[:, code].any() or code in waived):
            where &= np.arange(where.shape[1]) == code
        yield where, notes.GroupLost(name, lost / size, limit)


def _falls_on_group(lost: int, size: int, rest_lost: int, rest: int, limit: float, alpha: float) -> bool:
    """Where every group loses many, as when a blank means "not eligible", it takes a loss beyond the others'."""
    share, usual, most = Fraction(lost, size), Fraction(rest_lost, max(rest, 1)), Fraction(str(limit))
    if share <= most or usual <= most:
        return share > most
    p = significance.fisher(*np.array([[lost], [size], [rest_lost], [rest]], dtype=float))[0].item()
    return share - usual > most * (1 - usual) and p < alpha


def about_the_unknown(comparison: Comparison, parties: Parties, alpha: float) -> Iterator[Remark]:
    """People of unknown group who fare worse beyond chance, and whose groups could put a finding out of bounds."""
    metric, estimates = comparison.metric, comparison.estimates
    if not metric.is_rate or comparison.by or comparison.sizes.sum() == len(comparison.tallies.observed):
        return
    everybody = comparison.tallies.estimates(metric)
    hits, people = (
        int(getattr(everybody, part).item() - getattr(estimates, part).sum())
        for part in ("numerator", "denominator")
    )
    known_value = estimates.numerator.sum() / max(estimates.denominator.sum(), 1)
    if (
        not people
        or not comparison.sign * (known_value - hits / people) > 0
        or _p_of_unknown(comparison) >= alpha
    ):
        return
    # At worst, those who fared badly are all of the group, and those who fared well are all of its rival.
    good = people - hits if metric.lower_is_better else hits
    first, sizes = np.zeros(1, dtype=np.intp), estimates.denominator
    own, other = comparison.every_pair(first)
    worse = _joined(own.value, sizes[:, :, None], people - good, float(metric.lower_is_better))
    better = _joined(other.value, sizes[:, None, :], good, float(not metric.lower_is_better))
    overturned: Any = comparison.rivals(first)
    if comparison.kind.interval_field:
        overturned = overturned & out_of_bounds(
            comparison.requirement, comparison.kind.measure(worse, better)
        )
    else:
        z = significance.z_score(own.at(worse), other.at(better), pooled=True)
        overturned = overturned & (
            significance.two_sided(z) * parties.comparisons < comparison.requirement.bounds.low
        )
    yield (
        overturned.any(axis=2),
        notes.UnknownsFareWorse(parties.attribute.name, hits / people, float(known_value)),
    )


def _joined(rate: Any, size: Any, more: int, their_rate: float) -> Any:
    return (rate * size + more * their_rate) / np.maximum(size + more, 1)


def _p_of_unknown(comparison: Comparison) -> float:
    """For their faring worse than the known: within strata, unless those leave nothing to compare."""
    tallies, metric, name = comparison.tallies, comparison.metric, comparison.requirement.attribute
    strata = tallies.strata_within(None, metric)
    for rows in (strata.labels, None) if strata else (None,):
        everybody, known = tallies.estimates(metric, None, rows), tallies.estimates(metric, name, rows)
        hits, people = known.numerator.sum(axis=1) * 1.0, known.denominator.sum(axis=1) * 1.0
        unknown = everybody.numerator[:, 0] - hits, everybody.denominator[:, 0] - people
        tables = Tables.informative(*unknown, hits, people, np.zeros(len(hits), dtype=np.intp), 1)
        compared = tables.n1.sum() >= unknown[1].sum() / 4
        if tables.variance.item() and (compared or rows is None):
            effect = tallies.estimates(metric).design_effect
            z = tables.z(continuity=0.5) / np.sqrt(1 if effect is None else effect.item())
            return significance.two_sided(z).item() if comparison.sign * z < 0 else 1.0
    return 1.0

"""Reasons why a comparison that is within bounds still cannot pass."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from fairpromote.audit import notes
from fairpromote.audit.comparisons.adjusted import AdjustedComparison
from fairpromote.audit.comparisons.plain import Comparison
from fairpromote.audit.comparisons.pooled import PairwiseComparison, PooledComparison
from fairpromote.audit.evidence import strays
from fairpromote.audit.judging import Remark, marking
from fairpromote.audit.requirements import Parties, too_small
from fairpromote.audit.stats import significance
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.overlap import largest_circle
from fairpromote.audit.stats.stratified import Tables
from fairpromote.cohort.model import Cohort
from fairpromote.names import find_name
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels

_FIRST = np.zeros(1, dtype=np.intp)
_LEAST_VARIATION_LEFT = 0.1
"""The share of the variation in decisions that must lie within pools, for them to explain a gap away."""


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


def about_losses(comparison: Comparison, parties: Parties, whole: Cohort, policy: Policy) -> Iterator[Remark]:
    """People dropped, or filtered out by a blank, count against `max_unknown` where they fall on one group."""
    attribute, losses = parties.attribute, whole.account.lost(parties.attribute.name)
    if not losses:
        return
    groups, limit = whole.attributes[attribute.name].groups, attribute.max_unknown
    kept = dict(zip(groups.names, groups.sizes.tolist(), strict=True))
    all_lost, everybody = sum(losses.values()), sum(losses.values()) + sum(kept.values())
    waived = set() if parties.requirement.each_pool else {group for _, group in parties.waivers}
    limit_is_stated = any(
        "max_unknown" in policy.protected[part].model_fields_set for part in policy.attributes[attribute.name]
    )
    for name, lost in losses.items():
        size, code = lost + kept.get(name, 0), attribute.groups.find(name)
        if (
            too_small(np.array(size), everybody, parties.requirement.exclude_below)
            and code != parties.reference
        ):
            continue
        table = np.array([[lost], [size], [all_lost - lost], [everybody - size]], dtype=float)
        share, usual = Fraction(lost, size), Fraction(all_lost - lost, max(everybody - size, 1))
        lopsided = share > usual and significance.fisher(*table)[0] < (1 - policy.confidence) / len(losses)
        own, most = np.arange(len(parties.sizes.T)) == code, Fraction(str(limit))
        # Where every group loses many, as when a blank means "not eligible", it takes a loss beyond the others'.
        if share > most and (usual <= most or (lopsided and share - usual > most * (1 - usual))):
            # A group with no verdict of its own to lose casts its doubt on all the others.
            has_verdict = code in waived or (parties.accountable & own).any()
            yield (
                np.broadcast_to(own | (not has_verdict), parties.sizes.shape),
                notes.GroupLost(name, float(share), limit),
            )
        elif (
            lopsided
            and not limit_is_stated
            and comparison.metric.name == "selection_rate"
            and not comparison.by
        ):
            rate, other = comparison.every_pair(_FIRST)
            diluted = rate.at(rate.value * float((1 - share) / (1 - usual)))
            yield (
                own & _overturned(comparison, parties, diluted, other),
                notes.LossCouldOverturn(float(share)),
            )


def _overturned(comparison: Comparison, parties: Parties, own: Estimates, other: Estimates) -> Any:
    """The groups that would be out of bounds against some rival, were these the values of every pair."""
    return (comparison.rivals(_FIRST) & strays(comparison, parties, own, other)).any(axis=2)


def about_deciding_pools(comparison: Comparison, parties: Parties) -> Iterator[Remark]:
    """Pools that were filled in after the decision hide any gap, since within each there is nothing to compare."""
    tallies, metric = comparison.tallies, comparison.metric
    if not isinstance(comparison, PooledComparison) or comparison.by or not metric.is_rate:
        return
    if metric.strata:  # these are made from the model's own view, and may well settle it
        return

    def variation_within(rows: Labels | None) -> float:
        estimates = tallies.estimates(metric, parties.attribute.name, rows)
        hits, people = estimates.numerator.sum(axis=1) * 1.0, estimates.denominator.sum(axis=1) * 1.0
        return float((hits * (people - hits) / np.maximum(people - 1, 1)).sum())

    # A predictor's own strata are made from what came before, and may well settle much of it.
    if variation_within(comparison.strata.labels) < _LEAST_VARIATION_LEFT * variation_within(tallies.strata):
        crude = Comparison.every_pair(comparison, _FIRST)
        yield _overturned(comparison, parties, *crude), notes.PoolsGiveDecision()


def about_deciding_controls(comparison: Comparison, policy: Policy) -> Iterator[Remark]:
    if not isinstance(comparison, AdjustedComparison):
        return
    # Against every rival: where a control gives the decision exactly, no group trails any other.
    found: dict[tuple[int, int], dict[str, None]] = {}
    for row, group, rival in np.argwhere(~np.isnan(comparison.paired[0].value)).tolist():
        for name in comparison.pair(row, group, rival).deciding_controls if group != rival else ():
            if not find_name(name, policy.known_beforehand):
                found.setdefault((row, group), {})[name] = None
    yield marking(found, comparison.sizes.shape), lambda at: notes.ControlsGiveDecision(tuple(found[at]))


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
    (own, other), sizes = comparison.every_pair(_FIRST), estimates.denominator
    worse = _joined(own.value, sizes[:, :, None], people - good, float(metric.lower_is_better))
    better = _joined(other.value, sizes[:, None, :], good, float(not metric.lower_is_better))
    note = notes.UnknownsFareWorse(parties.attribute.name, hits / people, float(known_value))
    yield _overturned(comparison, parties, own.at(worse), other.at(better)), note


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

"""The systems side by side: what each costs, who gains and loses by it, and which to choose."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.observed import Observed
from fairpromote.cohort.model import UNKNOWN
from fairpromote.pipeline.comparing.cost import DEFAULT_MAX_COST, Cost
from fairpromote.pipeline.comparing.recommendation import Row, recommend
from fairpromote.pipeline.notes import Ties
from fairpromote.pipeline.results import SystemResult
from fairpromote.policy.model import Policy

_SAME_PEOPLE = 0.9
"""A system that judges a smaller share of the other's people than this has passed another test."""


def compare_systems(policy: Policy, systems: Sequence[SystemResult], skipped: dict[str, str]) -> Row:
    """Plain values. Costs and changes are against the baseline, or the gated system if there is none."""
    base = next((system for system in systems if system.role == "baseline"), systems[0])
    # A limit stated for one mitigation is the policy's view of what any may cost.
    max_cost = next((each.max_cost for each in systems if each.max_cost is not None), DEFAULT_MAX_COST)
    rows = [_row(each, base, max_cost if each.max_cost is None else each.max_cost) for each in systems]
    base_row = next(row for row, system in zip(rows, systems, strict=True) if system is base)
    placed = [row for row in rows if None not in (row["worst_ratio"], row["accuracy"])]
    for row in placed:
        row["on_frontier"] = not any(_beats(other, row) for other in placed)
    frontier = sorted((row for row in placed if row["on_frontier"]), key=lambda row: row["worst_ratio"])
    return {
        "systems": rows,
        "compared_with": base.label,
        "frontier": [{name: row[name] for name in ("label", "worst_ratio", "accuracy")} for row in frontier],
        "recommendation": recommend(rows, base_row, bool(policy.group_aware_basis)),
        "skipped": [{"mitigation": name, "reason": reason} for name, reason in skipped.items()],
    }


def _beats(one: Row, other: Row) -> bool:
    mine, theirs = ((min(row["worst_ratio"], 1), row["accuracy"]) for row in (one, other))
    return mine != theirs and mine[0] >= theirs[0] and mine[1] >= theirs[1]


def _row(system: SystemResult, base: SystemResult, max_cost: float) -> Row:
    own, theirs = _paired(system, base)
    now, was = system.audit.observed.take(own), base.audit.observed.take(theirs)
    # Predictors that derive their own outcomes may be answering different questions.
    same_outcome = now.outcome and was.outcome and np.array_equal(now.outcome.positive, was.outcome.positive)
    outcome = was.outcome if same_outcome and len(now) else None
    cost = Cost.of(now, replace(was, outcome=outcome), (_lottery_share(system), _lottery_share(base)))
    changed = int(np.count_nonzero(now.selected != was.selected))

    def interval(harm: Floats, person: Ints | None) -> list[float]:
        return [0.0, 0.0] if system is base else _paired_interval(harm, person, system.audit.tail)

    accuracy_cost = accuracy_interval = success_interval = None
    if outcome:
        harm = (was.selected == outcome.positive) * 1.0 - (now.selected == outcome.positive)
        accuracy_cost, accuracy_interval = float(harm.mean()), interval(harm, now.person)
    if outcome and cost.lost is not None and len(cost.lost):
        found = max(cost.lost.sum() + now.selected[outcome.positive].sum(), 1) / len(cost.lost)
        limits = interval(cost.lost, None if now.person is None else now.person[outcome.positive])
        success_interval = [float(min(limit / found, 1)) for limit in limits]

    ruled_out: str | None = None
    if system.verdict == "pass" and system is not base:
        asks_the_same = len(now) >= _SAME_PEOPLE * len(base.audit.observed) and (outcome or not was.outcome)
        is_repair = asks_the_same and not _moves_the_yardstick(base, now, was)
        ruled_out = cost.objection(max_cost) if is_repair else "yardstick"
    counts = system.audit.counts()
    return {
        "label": system.label,
        "role": system.role,
        "verdict": system.verdict,
        "group_aware": system.group_aware,
        "randomised": system.randomised,
        "worst_ratio": system.audit.on_estimates.worst_ratio,
        "selected": int(counts.selected[0]),
        "seats_differ": cost.seats_differ,
        "successes_found": int(counts.tp[0]) if now.outcome else None,
        "success_cost": cost.success_cost,
        "success_cost_interval": success_interval,
        "max_cost": max_cost,
        "lottery_share": _lottery_share(system),
        "ruled_out": ruled_out,
        "accuracy": system.audit.estimates("accuracy").value.item() if now.outcome else None,
        "accuracy_cost": accuracy_cost,
        "accuracy_cost_interval": accuracy_interval,
        "people_compared": len(now),
        "decisions_changed": changed,
        "selects_almost": cost.selects_almost,
        "changes": _changes(system, own, now.selected & ~was.selected, was.selected & ~now.selected),
        "on_frontier": False,
    }


def _lottery_share(system: SystemResult) -> float:
    """Of its seats. A randomised mitigation that does not state its own share is taken to draw for all."""
    drawn = sum(
        note.seats for note in system.notes if isinstance(note, Ties) and note.settled_by == "lottery"
    )
    share = drawn / max(int(system.audit.counts().selected[0]), 1)
    if system.randomised:
        return max(share, float(np.mean([part.get("lottery_share", 1) for part in system.details or [{}]])))
    return share


def _moves_the_yardstick(base: SystemResult, now: Observed, was: Observed) -> bool:
    """Whether a gap between groups went away although nobody is treated otherwise.

    A gap in ranks is between people's real ranks and a model's, so another model promotes none of them.
    """
    missed = [
        finding.requirement.metric
        for finding in base.audit.findings
        if finding.attribute and finding.gating and finding.verdict != "pass"
    ]
    return bool(missed) and (
        np.array_equal(now.selected, was.selected) or any("rank" in metric.needs for metric in missed)
    )


def _changes(system: SystemResult, own: Any, gained: Bools, lost: Bools) -> list[Row]:
    changes = []
    for name, attribute in system.audit.attributes.items():
        names, codes = (*attribute.groups.names, UNKNOWN), attribute.groups.codes[own]
        ups, downs = (
            np.bincount(codes[who] % len(names), minlength=len(names)).tolist() for who in (gained, lost)
        )
        changes += [
            {"attribute": name, "group": group, "gained": up, "lost": down}
            for code, (group, up, down) in enumerate(zip(names, ups, downs, strict=True))
            if code < len(names) - 1 or up or down
        ]
    return changes


def _paired(one: SystemResult, other: SystemResult) -> tuple[Any, Any]:
    """The positions in each of the people whom both judged."""
    if one.rows is None or other.rows is None or np.array_equal(one.rows, other.rows):
        return slice(None), slice(None)
    most = max(len(one.rows), len(other.rows))
    # People who share a counted row are told apart by their place along it.
    own, theirs = (
        rows * most + np.arange(len(rows)) - np.searchsorted(rows, rows) for rows in (one.rows, other.rows)
    )
    return np.intersect1d(own, theirs, assume_unique=True, return_indices=True)[1:]


def _paired_interval(harm: Floats, person: Ints | None, tail: float) -> list[float]:
    """Agresti and Min's interval for paired shares, widened where one person has several rows."""
    people = len(harm) + 2
    centre = harm.sum() / people
    variance = (np.square(harm).sum() + 1 - people * centre**2) / people**2
    if person is not None and (residual := harm - harm.mean()).any():
        variance *= max(np.square(np.bincount(person, residual)).sum() / np.square(residual).sum(), 1)
    half = -NormalDist().inv_cdf(tail) * math.sqrt(variance)
    return [float(max(min(centre - half, harm.mean()), -1)), float(min(max(centre + half, harm.mean()), 1))]

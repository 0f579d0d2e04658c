"""The systems side by side: what each costs, who gains and loses by it, and which to choose."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from fairpromote.arrays import Floats, Ints
from fairpromote.cohort.model import UNKNOWN
from fairpromote.pipeline.results import SystemResult
from fairpromote.policy.model import Policy

Row = dict[str, Any]


def compare_systems(policy: Policy, systems: Sequence[SystemResult], skipped: dict[str, str]) -> Row:
    """Plain values. Costs and changes are against the baseline, or the gated system if there is none."""
    base = next((system for system in systems if system.role == "baseline"), systems[0])
    rows = [_row(system, base) for system in systems]
    placed = [row for row in rows if None not in (row["worst_ratio"], row["accuracy"])]
    for row in placed:
        row["on_frontier"] = not any(_beats(other, row) for other in placed)
    frontier = sorted((row for row in placed if row["on_frontier"]), key=lambda row: row["worst_ratio"])
    return {
        "systems": rows,
        "compared_with": base.label,
        "frontier": [{name: row[name] for name in ("label", "worst_ratio", "accuracy")} for row in frontier],
        "recommendation": _recommend(rows, bool(policy.group_aware_basis)),
        "skipped": [{"mitigation": name, "reason": reason} for name, reason in skipped.items()],
    }


def _beats(one: Row, other: Row) -> bool:
    mine, theirs = ((min(row["worst_ratio"], 1), row["accuracy"]) for row in (one, other))
    return mine != theirs and mine[0] >= theirs[0] and mine[1] >= theirs[1]


def _row(system: SystemResult, base: SystemResult) -> Row:
    own, theirs = _paired(system, base)
    now, was = system.audit.observed, base.audit.observed
    selected, before = now.selected[own], was.selected[theirs]
    gained, lost = selected & ~before, before & ~selected
    cost = interval = None
    # Predictors that derive their own outcomes may be answering different questions.
    if now.outcome and was.outcome and len(selected):
        positive = now.outcome.positive[own]
        if np.array_equal(positive, was.outcome.positive[theirs]):
            harm = (before == positive) * 1.0 - (selected == positive)
            person = None if now.person is None else now.person[own]
            cost = float(harm.mean())
            interval = [0.0, 0.0] if system is base else _paired_interval(harm, person, system.audit.tail)
    changes = []
    for name, attribute in system.audit.attributes.items():
        names, codes = (*attribute.groups.names, UNKNOWN), attribute.groups.codes[own]
        counts = (
            np.bincount(codes[who] % len(names), minlength=len(names)).tolist() for who in (gained, lost)
        )
        changes += [
            {"attribute": name, "group": group, "gained": up, "lost": down}
            for code, (group, up, down) in enumerate(zip(names, *counts, strict=True))
            if code < len(names) - 1 or up or down
        ]
    return {
        "label": system.label,
        "role": system.role,
        "verdict": system.verdict,
        "group_aware": system.group_aware,
        "randomised": system.randomised,
        "worst_ratio": system.audit.on_estimates.worst_ratio,
        "accuracy": system.audit.estimates("accuracy").value.item() if now.outcome else None,
        "accuracy_cost": cost,
        "accuracy_cost_interval": interval,
        "people_compared": len(selected),
        "decisions_changed": int(gained.sum() + lost.sum()),
        "selects_almost": next(filter(None, (part.get("selects_almost") for part in system.details)), None),
        "changes": changes,
        "on_frontier": False,
    }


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
    variance = (np.count_nonzero(harm) + 1 - people * centre**2) / people**2
    if person is not None and (residual := harm - harm.mean()).any():
        variance *= max(np.square(np.bincount(person, residual)).sum() / np.square(residual).sum(), 1)
    half = -NormalDist().inv_cdf(tail) * math.sqrt(variance)
    return [float(max(min(centre - half, harm.mean()), -1)), float(min(max(centre + half, harm.mean()), 1))]


def _recommend(rows: list[Row], has_basis: bool) -> Row:
    passing = [row for row in rows if row["verdict"] == "pass"]
    allowed = [row for row in passing if has_basis or not row["group_aware"]]
    if not passing:
        return {"label": None, "reason": "No system compared meets the policy."}
    if not allowed:
        labels = ", ".join(row["label"] for row in passing)
        reason = f"Only group-aware systems meet the policy ({labels}), and it states no `group_aware_basis`."
        return {"label": None, "reason": reason}

    def merit(row: Row) -> tuple[Any, ...]:
        return -(row["accuracy"] or 0), row["group_aware"], row["randomised"], row["decisions_changed"]

    best, kind = min(allowed, key=merit), "systems" if has_basis else "group-blind systems"
    if len(allowed) == 1:
        reason = f"It is the only one of the {kind} that meets the policy."
    elif best["accuracy"] is None:
        reason = (
            f"Of the {kind} that meet the policy it changes the least; with no outcome, accuracy is unknown."
        )
    else:
        reason = f"It is the most accurate of the {kind} that meet the policy."
    if best["selects_almost"]:
        reason += f" It does so by selecting almost {best['selects_almost']}."
    if best["randomised"]:
        reason += " It is randomised: two equal candidates can get different answers."
    return {"label": best["label"], "reason": reason}

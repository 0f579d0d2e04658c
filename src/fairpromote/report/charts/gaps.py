"""Each group's ratio or difference, against the band that the policy allows."""

from functools import partial
from typing import Any

import numpy as np

from fairpromote.audit.findings import Finding
from fairpromote.policy.model import Policy
from fairpromote.report.blocks import Figure
from fairpromote.report.charts.drawing import COLOURS, INK, MAX_GROUPS, add_legend, label, legend_height
from fairpromote.report.words.findings import demand, judged, shown_interval, status, urgency
from fairpromote.report.words.numbers import capital, some

_LOOKS = {
    "pass": ("o", COLOURS[0]),
    "fail": ("X", COLOURS[1]),
    "warn": ("^", "#8a6a00"),
    "inconclusive": ("D", "#8a6a00"),
    "waived": ("s", "#667085"),
    "excluded": ("v", "#667085"),
}


def gap_figure(policy: Policy, findings: list[Finding]) -> list[Figure]:
    """Each group's ratio or difference, with its interval."""
    first = findings[0]
    drawable = [f for f in findings if f.judged_value is not None and np.isfinite(f.judged_value)]
    if first.requirement.kind.parity is None or not drawable:
        return []
    shown = drawable if len(drawable) <= MAX_GROUPS else sorted(drawable, key=urgency)[:MAX_GROUPS]
    title = f"{capital(first.requirement.kind.label)}, with its {policy.confidence * 100:g}% interval"
    title += f" (the worst {len(shown)} of {len(drawable):,})" if shown is not drawable else ""
    shown = sorted(shown, key=lambda finding: finding.judged_value or 0)
    points = some([f"{f.group} {judged(f, 2)} ({status(f)})" for f in shown])
    description = f"{demand(first)} {points}. The table below gives every number."
    entries = 1 + len({status(finding) for finding in shown})
    row = 0.36 if any(len(f.group or "") > 26 for f in shown) else 0.24
    height = 0.95 + row * len(shown) + legend_height(entries)
    return [Figure(title, description, partial(_draw_gaps, shown), height)]


def _draw_gaps(findings: list[Finding], axes: Any) -> None:
    first = findings[0]
    parity, low, high = first.requirement.kind.parity, first.bounds.min, first.bounds.max
    bounds = [bound for bound in (low, high) if bound is not None]
    values = np.array([finding.judged_value for finding in findings], dtype=float)
    intervals = [shown_interval(f) or (v, v) for f, v in zip(findings, values, strict=True)]
    # One tiny group's endless interval must not squeeze the rest, so intervals are cut at the edge.
    core = np.array([*values, *bounds, parity])
    reach = max(np.ptp(core), 0.2)
    ends = np.clip([*np.ravel(intervals), *core], core.min() - reach, core.max() + reach)
    left, right = ends.min() - 0.08 * reach, ends.max() + 0.08 * reach
    band = axes.axvspan(
        left if low is None else low, right if high is None else high, color="#e3eff8", linewidth=0
    )
    legend = {"what the policy allows": band}
    for bound in bounds:
        axes.axvline(bound, color=INK, linestyle="--", linewidth=1)
    axes.axvline(parity, color="#98a2b3", linewidth=0.8)
    for at, (finding, value, interval) in enumerate(zip(findings, values, intervals, strict=True)):
        marker, colour = _LOOKS[status(finding)]
        axes.plot(np.clip(interval, left, right), [at, at], color=colour, linewidth=1.6)
        (legend[status(finding)],) = axes.plot(value, at, marker, color=colour, markersize=8)
    axes.set(xlim=(left, right), ylim=(len(findings) - 0.4, -0.6))
    axes.set_yticks(range(len(findings)), [label(finding.group) for finding in findings])
    against = "the best-off group" if first.against == "best" else label(first.reference).replace("\n", " ")
    axes.set_xlabel(f"{first.requirement.kind.label} against {against}")
    add_legend(axes, list(legend.values()), list(legend))

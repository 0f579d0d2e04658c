"""Each group's ratio or difference, against the band that the policy allows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from fairpromote.audit.findings import Finding, Interval
from fairpromote.policy.model import Policy
from fairpromote.report.blocks import Figure
from fairpromote.report.charts.drawing import COLOURS, INK, MAX_GROUPS, add_legend, label, legend_height
from fairpromote.report.words.findings import (
    bounds_of,
    is_own_rival,
    judged,
    requirement,
    shown_interval,
    status,
    urgency,
)
from fairpromote.report.words.numbers import capital, some

STRETCHED_BELOW = 2
"""A long axis of ratios is even up to here, and logarithmic beyond."""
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
    drawable = [
        f
        for f in findings
        if f.judged_value is not None and np.isfinite(f.judged_value) and not is_own_rival(f)
    ]
    if first.requirement.kind.parity is None or not drawable:
        return []
    shown = drawable if len(drawable) <= MAX_GROUPS else sorted(drawable, key=urgency)[:MAX_GROUPS]
    name = "adjusted " * first.requirement.adjusted + first.requirement.kind.label
    title = f"{capital(name)}, with its {policy.confidence * 100:g}% interval"
    title += f" (the worst {len(shown)} of {len(drawable):,})" if shown is not drawable else ""
    shown = sorted(shown, key=lambda finding: finding.judged_value or 0)
    points = some([f"{f.group} {judged(f, 2)} ({status(f)})" for f in shown])
    description = f"The policy asks for {requirement(first)}. {points}. The table below gives every number."
    entries = 1 + len({status(finding) for finding in shown})
    row = 0.36 if any(len(f.group or "") > 26 for f in shown) else 0.24
    height = 1.1 + row * len(shown) + legend_height(entries)
    return [Figure(title, description, partial(_draw_gaps, shown), height)]


def draw_scale(
    axes: Any, findings: Sequence[Finding], intervals: Sequence[Interval | None], vertical: bool = False
) -> tuple[Any, Interval]:
    """An axis that holds every value and interval. Returns the policy's band on it, and its limits."""
    first = findings[0]
    kind, bounds = first.requirement.kind, bounds_of(first)
    held = np.array(
        [
            *(f.judged_value for f in findings),
            *(end for i in intervals for end in i or ()),
            *bounds,
            kind.parity,
        ],
        dtype=float,
    )
    low, high = held[np.isfinite(held)].min(), held[np.isfinite(held)].max()
    margin = 0.06 * max(min(high, STRETCHED_BELOW if kind.divides else high) - low, 0.2)
    low, high = low - margin, high + margin
    axis = axes.yaxis if vertical else axes.xaxis
    if (
        kind.divides and high > 2 * STRETCHED_BELOW
    ):  # one small group's long interval must not squeeze the rest
        (axes.set_yscale if vertical else axes.set_xscale)("symlog", linthresh=STRETCHED_BELOW, linscale=1.5)
        high *= 1.15
        ticks = [tick for tick in (0, 0.5, 1, 1.5, 2, 5, 20, 100, 1000) if tick <= high]
        axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    span, line = (axes.axhspan, axes.axhline) if vertical else (axes.axvspan, axes.axvline)
    band = span(max(first.bounds.low, low), min(first.bounds.high, high), color="#e3eff8", linewidth=0)
    for bound in bounds:
        line(bound, color=INK, linestyle="--", linewidth=1)
    line(kind.parity, color="#98a2b3", linewidth=0.8)
    (axes.set_ylim if vertical else axes.set_xlim)(low, high)
    return band, (low, high)


def _draw_gaps(findings: list[Finding], axes: Any) -> None:
    intervals = list(map(shown_interval, findings))
    band, (left, right) = draw_scale(axes, findings, intervals)
    legend = {"what the policy allows": band}
    for at, (finding, interval) in enumerate(zip(findings, intervals, strict=True)):
        marker, colour = _LOOKS[status(finding)]
        if interval:
            axes.plot(np.clip(interval, left, right), [at, at], color=colour, linewidth=1.6)
        if interval and np.isinf(interval[1]):
            axes.plot(right, at, ">", color=colour, clip_on=False)
        (legend[status(finding)],) = axes.plot(finding.judged_value, at, marker, color=colour, markersize=8)
    axes.set_ylim(len(findings) - 0.4, -0.6)
    axes.set_yticks(range(len(findings)), [label(finding.group) for finding in findings])
    rivals = {finding.reference for finding in findings}
    against = (
        label(rivals.pop()).replace("\n", " ") if len(rivals) == 1 else "the group that each trails most"
    )
    axes.set_xlabel(f"{findings[0].requirement.kind.label} against {against}")
    add_legend(axes, list(legend.values()), list(legend))

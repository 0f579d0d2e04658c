"""The pictures of a run: ratios against the policy's band, scores, ROC curves and the frontier."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fairpromote.audit.findings import Finding
from fairpromote.host import Chart, Series
from fairpromote.policy.model import Policy
from fairpromote.report import charts, finding_tables, wording
from fairpromote.report.blocks import Figure, Item
from fairpromote.report.charts import COLOURS, INK, label
from fairpromote.report.view import View
from fairpromote.report.wording import number, some

MAX_GROUPS = 45
MAX_CURVES = 7
_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_LOOKS = {
    "pass": ("o", COLOURS[0]),
    "fail": ("X", COLOURS[1]),
    "warn": ("^", "#8a6a00"),
    "inconclusive": ("D", "#8a6a00"),
    "waived": ("s", "#667085"),
    "excluded": ("v", "#667085"),
}


def gap_figure(policy: Policy, findings: list[Finding]) -> list[Item]:
    """Each group's ratio or difference, with its interval."""
    first = findings[0]
    drawable = [f for f in findings if f.judged_value is not None and np.isfinite(f.judged_value)]
    if first.kind == "significance" or not drawable:
        return []
    shown = drawable if len(drawable) <= MAX_GROUPS else sorted(drawable, key=wording.urgency)[:MAX_GROUPS]
    title = f"{first.kind.capitalize()}, with its {policy.confidence * 100:g}% interval"
    title += f" (the worst {len(shown)} of {len(drawable):,})" if shown is not drawable else ""
    shown = sorted(shown, key=lambda finding: finding.judged_value or 0)
    points = some([f"{f.group} {wording.judged(f, 2)} ({wording.status(f)})" for f in shown])
    description = f"{finding_tables.demand(first, policy)} {points}. The table below gives every number."
    entries = 1 + len({wording.status(finding) for finding in shown})
    row = 0.36 if any(len(f.group or "") > 26 for f in shown) else 0.24
    height = 0.95 + row * len(shown) + charts.legend_height(entries)
    return [Figure(title, description, partial(_draw_gaps, policy, shown), height)]


def _draw_gaps(policy: Policy, findings: list[Finding], axes: Any) -> None:
    first = findings[0]
    parity, bounds = (
        float(first.kind == "ratio"),
        [b for b in (first.bounds.min, first.bounds.max) if b is not None],
    )
    values = np.array([finding.judged_value for finding in findings], dtype=float)
    intervals = [
        finding_tables.shown_interval(f, policy) or (v, v) for f, v in zip(findings, values, strict=True)
    ]
    # One tiny group's endless interval must not squeeze the rest, so intervals are cut at the edge.
    core = np.array([*values, *bounds, parity])
    reach = max(np.ptp(core), 0.2)
    ends = np.clip([*np.ravel(intervals), *core], core.min() - reach, core.max() + reach)
    left, right = ends.min() - 0.08 * reach, ends.max() + 0.08 * reach
    low, high = first.bounds.min, first.bounds.max
    band = axes.axvspan(
        left if low is None else low, right if high is None else high, color="#e3eff8", linewidth=0
    )
    legend = {"what the policy allows": band}
    for bound in bounds:
        axes.axvline(bound, color=INK, linestyle="--", linewidth=1)
    axes.axvline(parity, color="#98a2b3", linewidth=0.8)
    for at, (finding, value, interval) in enumerate(zip(findings, values, intervals, strict=True)):
        marker, colour = _LOOKS[wording.status(finding)]
        axes.plot(np.clip(interval, left, right), [at, at], color=colour, linewidth=1.6)
        (legend[wording.status(finding)],) = axes.plot(value, at, marker, color=colour, markersize=8)
    axes.set(xlim=(left, right), ylim=(len(findings) - 0.4, -0.6))
    axes.set_yticks(range(len(findings)), [label(finding.group) for finding in findings])
    against = "the best-off group" if first.against == "best" else label(first.reference).replace("\n", " ")
    axes.set_xlabel(f"{first.kind} against {against}")
    charts.add_legend(axes, list(legend.values()), list(legend))


def score_figures(view: View) -> Iterator[Item]:
    selection = view.policy.selection
    cutoff = selection.cutoff if selection and not view.gated.mitigation else None
    for attribute in view.policy.protected:
        groups = view.gated.scores_by_group(attribute)
        largest = set(sorted(groups, key=lambda name: -len(groups[name][0]))[:MAX_GROUPS])
        spreads = {
            name: np.quantile(score[np.isfinite(score)], _QUANTILES)
            for name, (score, _) in groups.items()
            if name in largest and np.isfinite(score).any()
        }
        if spreads:
            title = f"Scores by {attribute}{_largest(len(largest), len(groups))}"
            medians = some([f"{name} {number(spread[2])}" for name, spread in spreads.items()], MAX_GROUPS)
            row = 0.36 if max(map(len, spreads)) > 26 else 0.26
            yield Figure(
                title,
                f"Median scores: {medians}.",
                partial(_draw_scores, spreads, cutoff),
                1.2 + row * len(spreads),
            )
        yield from _roc_chart(attribute, groups)


def _largest(shown: int, groups: int) -> str:
    return f" (the largest {shown} of {groups:,})" if shown < groups else ""


def _draw_scores(spreads: dict[str, Any], cutoff: float | None, axes: Any) -> None:
    boxes = [
        dict(zip(("whislo", "q1", "med", "q3", "whishi"), spread, strict=True)) for spread in spreads.values()
    ]
    look = {
        "boxprops": {"facecolor": "#cfe4f3", "edgecolor": COLOURS[0]},
        "medianprops": {"color": INK, "linewidth": 2},
    }
    axes.bxp(boxes, orientation="horizontal", showfliers=False, patch_artist=True, widths=0.55, **look)
    axes.set_yticks(range(1, len(boxes) + 1), [label(name) for name in spreads])
    axes.invert_yaxis()
    axes.grid(axis="x")
    if cutoff is not None:
        axes.axvline(cutoff, color=INK, linestyle="--", linewidth=1)
    axes.set_xlabel("score" if cutoff is None else "score (dashed: the cutoff)")


def roc_curve(score: Any, positive: Any) -> tuple[Any, Any]:
    """False and true positive rates at each distinct score, from the highest down."""
    order = np.argsort(-score, kind="stable")
    ends = np.flatnonzero(np.append(score[order][1:] != score[order][:-1], True))
    hits = np.append(0, np.cumsum(positive[order])[ends])
    misses = np.append(0, ends + 1) - hits
    return misses / misses[-1], hits / hits[-1]


def _roc_chart(attribute: str, groups: dict[str, Any]) -> Iterator[Item]:
    mixed = {
        name: pair
        for name, pair in groups.items()
        if pair[1] is not None and 0 < pair[1].sum() < len(pair[1])
    }
    series, areas = [], []
    for name in sorted(mixed, key=lambda name: -len(mixed[name][0]))[:MAX_CURVES]:
        x, y = roc_curve(*mixed[name])
        kept = np.unique(np.searchsorted(x + y, np.linspace(0, 2, 300)).clip(max=len(x) - 1))
        areas.append(f"{name} {np.trapezoid(y, x):.3f}")
        series.append(Series(name, x[kept].tolist(), y[kept].tolist()))
    if series:
        title = f"ROC curves by {attribute}{_largest(len(series), len(mixed))}"
        figure = charts.chart_figure(
            Chart(
                title,
                "line",
                "false positive rate",
                "true positive rate",
                series,
            )
        )
        yield Figure(title, f"The area under each curve: {', '.join(areas)}.", figure.draw, figure.height)


def frontier_figure(view: View) -> list[Item]:
    comparison = view.extras.get("comparison") or {}
    points = [s for s in comparison.get("systems") or () if None not in (s["worst_ratio"], s["accuracy"])]
    if len(points) < 2:
        return []
    described = [
        f"{p['label']}: ratio {number(p['worst_ratio'])}, accuracy {number(p['accuracy'])}" for p in points
    ]
    draw = partial(_draw_frontier, points, comparison["frontier"] or [])
    height = 3 + 0.33 * ((len(points) + 2) // 2)
    return [
        Figure("The trade-off between accuracy and the worst ratio", "; ".join(described) + ".", draw, height)
    ]


def _draw_frontier(points: list[dict[str, Any]], frontier: list[dict[str, Any]], axes: Any) -> None:
    handles, names = [], []
    for at, point in enumerate(points):
        colour = COLOURS[at % len(COLOURS)]
        look = {"marker": charts.MARKERS[at % len(charts.MARKERS)], "color": colour, "linestyle": ""}
        fill = "none" if point["group_aware"] else colour
        handles += axes.plot(
            point["worst_ratio"], point["accuracy"], markersize=8, markerfacecolor=fill, **look
        )
        names.append(point["label"])
    if len(frontier) > 1:
        line = sorted((point["worst_ratio"], point["accuracy"]) for point in frontier)
        handles += axes.plot(*zip(*line, strict=True), color="#98a2b3", zorder=1)
        names.append("frontier")
    axes.set(xlabel="worst ratio (hollow: group-aware)", ylabel="accuracy")
    axes.margins(0.12)
    axes.grid()
    axes.figure.legend(handles, [label(name) for name in names], loc="outside lower center", ncols=2)

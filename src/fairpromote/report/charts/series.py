"""A `Chart` of lines, steps, bars or points, as a plugin describes it."""

from functools import partial
from typing import Any

import numpy as np

from fairpromote.host.sections import Chart
from fairpromote.report.blocks import Figure
from fairpromote.report.charts.drawing import (
    HATCHES,
    MARKERS,
    MAX_LEGEND,
    add_legend,
    label,
    legend_height,
    line_style,
)
from fairpromote.report.words.numbers import cell


def chart_figure(chart: Chart) -> Figure:
    """A plugin's chart."""
    ranges = []
    for series in chart.series[:MAX_LEGEND]:
        if values := [float(y) for y in series.y if y is not None and np.isfinite(y)]:
            ranges.append(f"{series.label} runs from {cell(min(values))} to {cell(max(values))}.")
    description = " ".join([f"A {chart.kind} chart of {chart.y_label} against {chart.x_label}.", *ranges])
    height = 3.0
    if _lies_down(chart):
        height = 1 + len(_categories(chart)) * (0.18 + 0.1 * len(chart.series))
    height += legend_height(len(chart.series)) if len(chart.series) > 1 else 0
    cut = f" (the key names {MAX_LEGEND} of {len(chart.series)} series)" * (len(chart.series) > MAX_LEGEND)
    return Figure(chart.title + cut, description, partial(_draw_chart, chart), height)


def _categories(chart: Chart) -> list[Any]:
    return list(dict.fromkeys(x for series in chart.series for x in series.x))


def _is_named(chart: Chart) -> bool:
    return any(isinstance(x, str) for x in _categories(chart))


def _lies_down(chart: Chart) -> bool:
    """Bars with names are easier to read down the page."""
    return chart.kind == "bar" and _is_named(chart)


def _draw_chart(chart: Chart, axes: Any) -> None:
    categories, named, lying = _categories(chart), _is_named(chart), _lies_down(chart)
    place = {x: float(at if named else x) for at, x in enumerate(categories)}
    gaps = np.diff(np.unique(list(place.values())))
    width = 0.8 * (gaps.min() if len(gaps) else 1) / max(len(chart.series), 1)
    handles = []
    for at, series in enumerate(chart.series):
        x, y = np.array([place[value] for value in series.x]), np.array(series.y, dtype=float)
        style, marker = line_style(at), MARKERS[at % len(MARKERS)]
        if chart.kind == "bar":
            x = x + (at - (len(chart.series) - 1) / 2) * width
            look = {"color": style["color"], "hatch": HATCHES[at % len(HATCHES)], "edgecolor": "white"}
            handles.append((axes.barh if lying else axes.bar)(x, y, width, linewidth=0, **look))
        elif chart.kind == "scatter":
            look = {"color": style["color"], "marker": marker, "rasterized": len(x) > 2000}
            handles.append(axes.scatter(x, y, s=18 if len(x) > 3 else 70, alpha=0.75, **look))
        else:
            drawstyle = "steps-post" if chart.kind == "step" else "default"
            dots = marker if len(x) == 1 or (len(x) <= 30 and chart.kind == "line") else ""
            look = {"markersize": 10, "zorder": 3, "linestyle": ""} if len(x) == 1 else {"markersize": 4}
            handles += axes.plot(x, y, drawstyle=drawstyle, marker=dots, **style | look)
    along, across = (axes.yaxis, axes.xaxis) if lying else (axes.xaxis, axes.yaxis)
    if named:
        step = 1 if lying else len(categories) // 7 + 1
        names = [label(name, 26 if lying else 10) for name in categories[::step]]
        along.set_ticks(range(0, len(categories), step), names)
    along.set_inverted(lying)
    along.set_label_text(label(chart.x_label, 50))
    across.set_label_text(label(chart.y_label, 40))
    across.grid(visible=True)
    if len(chart.series) > 1:
        add_legend(axes, handles, [series.label for series in chart.series])

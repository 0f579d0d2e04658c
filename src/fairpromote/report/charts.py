"""Drawing with matplotlib. A series differs from the next in shape as well as in colour."""

import base64
import io
import textwrap
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure as Canvas

from fairpromote.errors import printable
from fairpromote.host import Chart
from fairpromote.report.blocks import Figure, cell

WIDTH = 5.4
MAX_LEGEND = 12
INK, FAINT = "#1c2430", "#d5dae1"
# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#1c2430", "#e69f00", "#56b4e9")
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^Dv<>P"
HATCHES = ("", "///", "...", "xxx", "\\\\\\")
_STYLE: Any = {
    "svg.fonttype": "none",  # the reader's fonts then cover every script
    "svg.hashsalt": "fairpromote",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#667085",
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
}


def image_source(figure: Figure) -> str:
    """The figure as an SVG data address. As an image, it can neither run nor fetch anything."""
    out = io.BytesIO()
    # Warnings here are about glyphs that matplotlib's own font lacks and about tight layouts.
    with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        canvas = Canvas(figsize=(WIDTH, figure.height), layout="constrained")
        figure.draw(canvas.add_subplot())
        canvas.savefig(out, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(out.getvalue()).decode()


def label(text: object, width: int = 26) -> str:
    """A name that fits beside an axis. The tables give it whole."""
    return textwrap.fill(printable(text), width, max_lines=2, placeholder="…")


def line_style(at: int) -> dict[str, Any]:
    return {"color": COLOURS[at % len(COLOURS)], "linestyle": DASHES[at % len(DASHES)]}


def add_legend(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    shown = [label(name) for name in names[:MAX_LEGEND]]
    axes.figure.legend(handles[:MAX_LEGEND], shown, loc="outside lower center", ncols=2)


def legend_height(entries: int) -> float:
    return 0.25 * ((min(entries, MAX_LEGEND) + 1) // 2)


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
            handles.append(axes.scatter(x, y, s=18, alpha=0.75, **look))
        else:
            drawstyle = "steps-post" if chart.kind == "step" else "default"
            dots = marker if len(x) <= 30 and chart.kind == "line" else ""
            handles += axes.plot(x, y, drawstyle=drawstyle, marker=dots, markersize=4, **style)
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

"""The systems compared: accuracy against the worst ratio."""

from functools import partial
from typing import Any

from fairpromote.report.blocks import Figure
from fairpromote.report.charts.drawing import COLOURS, MARKERS, label
from fairpromote.report.view import View
from fairpromote.report.words.numbers import number


def frontier_figure(view: View) -> list[Figure]:
    comparison = view.comparison or {}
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
        look = {"marker": MARKERS[at % len(MARKERS)], "color": colour, "linestyle": ""}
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

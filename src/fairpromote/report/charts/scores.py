"""Each group's scores, and its ROC curve."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fairpromote.host.sections import Chart, Series
from fairpromote.report.blocks import Figure
from fairpromote.report.charts.drawing import (
    COLOURS,
    INK,
    MAX_GROUPS,
    label,
)
from fairpromote.report.charts.series import chart_figure
from fairpromote.report.view import View
from fairpromote.report.words.numbers import number, some

MAX_CURVES = 7
_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


def score_figures(view: View) -> Iterator[Figure]:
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
            draw = partial(_draw_scores, spreads, cutoff)
            yield Figure(title, f"Median scores: {medians}.", draw, 1.2 + row * len(spreads))
        yield from _roc_chart(attribute, groups)


def _largest(shown: int, groups: int) -> str:
    return f" (the largest {shown} of {groups:,})" if shown < groups else ""


def _draw_scores(spreads: dict[str, Any], cutoff: float | None, axes: Any) -> None:
    low, first, median, third, high = np.array(list(spreads.values())).T
    rows = np.arange(len(spreads))
    axes.use_sticky_edges = False
    axes.hlines(rows, low, high, color=INK, linewidth=1)
    axes.barh(rows, third - first, 0.55, left=first, color="#cfe4f3", edgecolor=COLOURS[0], zorder=2)
    axes.vlines(median, rows - 0.275, rows + 0.275, color=INK, linewidth=2, zorder=3)
    axes.set_yticks(rows, [label(name) for name in spreads])
    axes.invert_yaxis()
    axes.grid(axis="x")
    if cutoff is not None:
        axes.axvline(cutoff, color=INK, linestyle="--", linewidth=1)
    axes.set_xlabel("score" if cutoff is None else "score (dashed: the cutoff)")


def _roc_chart(attribute: str, groups: dict[str, Any]) -> Iterator[Figure]:
    mixed = {
        name: (score, y) for name, (score, y) in groups.items() if y is not None and 0 < y.sum() < len(y)
    }
    series, areas = [], []
    for name in sorted(mixed, key=lambda name: -len(mixed[name][0]))[:MAX_CURVES]:
        from sklearn.metrics import auc, roc_curve

        score, positive = mixed[name]
        x, y, _ = roc_curve(positive, np.nan_to_num(score))
        kept = np.unique(np.searchsorted(x + y, np.linspace(0, 2, 300)).clip(max=len(x) - 1))
        areas.append(f"{name} {auc(x, y):.3f}")
        series.append(Series(name, x[kept].tolist(), y[kept].tolist()))
    if series:
        title = f"ROC curves by {attribute}{_largest(len(series), len(mixed))}"
        figure = chart_figure(Chart(title, "line", "false positive rate", "true positive rate", series))
        yield Figure(title, f"The area under each curve: {', '.join(areas)}.", figure.draw, figure.height)

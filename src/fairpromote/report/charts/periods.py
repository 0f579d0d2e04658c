"""Each group's ratio or difference over the periods."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from fairpromote.audit.findings import Finding
from fairpromote.report.blocks import Figure
from fairpromote.report.charts.drawing import MARKERS, add_legend, label, legend_height, line_style
from fairpromote.report.charts.gaps import draw_scale
from fairpromote.report.words.findings import judged, shown_interval
from fairpromote.report.words.numbers import capital


def trend_figure(lines: Mapping[Any, list[Finding]], periods: Sequence[str]) -> Iterator[Figure]:
    known = {
        group: [f for f in line if f.judged_value is not None and np.isfinite(f.judged_value)]
        for group, line in lines.items()
    }
    known = {group: line for group, line in known.items() if len(line) > 1}
    if not known or (kind := next(iter(known.values()))[0].requirement.kind).parity is None:
        return
    ends = [
        f"{group} goes from {judged(line[0])} in {line[0].period} to {judged(line[-1])} in {line[-1].period}."
        for group, line in known.items()
    ]
    title = f"{capital(kind.label)} by period{', with its interval' * (len(known) == 1)}"
    yield Figure(
        title, " ".join(ends), partial(_draw, known, list(periods)), 2.8 + legend_height(len(known) + 1)
    )


def _draw(lines: Mapping[Any, list[Finding]], periods: list[str], axes: Any) -> None:
    findings = [finding for line in lines.values() for finding in line]
    # With several groups, intervals would hide one another.
    intervals = [shown_interval(f) if len(lines) == 1 else None for f in findings]
    band, (low, high) = draw_scale(axes, findings, intervals, vertical=True)
    handles, place = [], {period: at for at, period in enumerate(periods)}
    for at, line in enumerate(lines.values()):
        x, y = [place[str(f.period)] for f in line], [f.judged_value for f in line]
        handles += axes.plot(x, y, marker=MARKERS[at], markersize=5, **line_style(at))
    for finding, interval in zip(findings, intervals, strict=True):
        if interval:
            axes.vlines(
                place[str(finding.period)],
                *np.clip(interval, low, high),
                color=line_style(0)["color"],
                alpha=0.4,
            )
    step = len(periods) // 7 + 1
    axes.set_xticks(range(0, len(periods), step), [label(period, 10) for period in periods[::step]])
    axes.set_ylabel(findings[0].requirement.kind.label)
    add_legend(
        axes,
        [*handles, band],
        [
            *(f"{group} against {line[0].reference}" for group, line in lines.items()),
            "what the policy allows",
        ],
    )

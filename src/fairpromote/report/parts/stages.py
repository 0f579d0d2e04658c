"""The funnel by group, and each stage's share of the shortfall."""

from collections.abc import Iterator
from typing import Any

from fairpromote.host.sections import Chart, Series
from fairpromote.names import CROSS
from fairpromote.policy.checks import DECISION
from fairpromote.report.blocks import Block, Part, Room, Table, fitted
from fairpromote.report.charts.drawing import MAX_LEGEND
from fairpromote.report.view import Passage, SystemView, View
from fairpromote.report.words.numbers import UNDEFINED, WITHHELD, Numeral, number, percent

_Funnel = dict[str, dict[str | None, Passage]]


def funnel_records(system: SystemView, view: View) -> list[dict[str, Any]]:
    return [
        {"attribute": attribute, "group": group, "stage": stage, **passage._asdict()}
        for attribute in view.policy.attributes
        for group, passages in system.funnel(attribute).items()
        for stage, passage in passages.items()
    ]


def funnel_parts(view: View, room: Room) -> Iterator[Part]:
    for attribute in (name for name in view.policy.attributes if CROSS not in name):
        if funnel := view.gated.funnel(attribute):
            key = "At each stage: how many passed, of those who reached it. Somebody who withdraws is not rejected."
            blocks = [key, *_chart(funnel), *_tables(funnel, room), *_shares(view, attribute, room)]
            yield Part(f"From stage to stage, by {attribute}", blocks)


def _heading(stage: str | None) -> str:
    return "bottom line" if stage is None else "final decision" if stage == DECISION else stage


def _tables(funnel: _Funnel, room: Room) -> Iterator[Block]:
    stages = list(next(iter(funnel.values())))
    rows = [[group, *map(_passed, passages.values())] for group, passages in funnel.items()]
    yield from fitted(Table("", ["group", *map(_heading, stages)], rows), room)
    if left := [stage for stage in stages if any(passages[stage].withdrew for passages in funnel.values())]:
        rows = [
            [group, *(_count(passages[stage].withdrew) for stage in left)]
            for group, passages in funnel.items()
        ]
        yield from fitted(
            Table(
                "Withdrawals, by the stage at which people withdrew", ["group", *map(_heading, left)], rows
            ),
            room,
        )


def _count(count: int | None) -> Numeral:
    return WITHHELD if count is None else number(count, 0)


def _passed(passage: Passage) -> Numeral:
    judged, passed, _ = passage
    if passed is None or judged is None:
        return WITHHELD if passed is None else Numeral(f"{passed:,} of *")
    return Numeral(f"{passed:,} of {judged:,} ({percent(passed / judged, 0)})") if judged else UNDEFINED


def _chart(funnel: _Funnel) -> Iterator[Chart]:
    """The stages' pass rates multiplied together, so that withdrawals count neither way."""
    series = []
    for group, passages in funnel.items():
        steps = {stage: passage for stage, passage in passages.items() if stage is not None}
        if all(step.judged is not None and step.passed is not None for step in steps.values()):
            left = [100.0]
            for step in steps.values():
                left.append(left[-1] * (step.passed or 0) / (step.judged or 1))
            series.append(Series(group, ["start", *map(_heading, steps)], left))
    if 1 < len(series) <= MAX_LEGEND:
        yield Chart(
            "The share of each group that is left after each stage", "line", "stage", "% left", series
        )


def _shares(view: View, attribute: str, room: Room) -> Iterator[Block]:
    shares: dict[str | None, dict[str | None, float]] = {}
    for f in view.gated.findings:
        if f.attribute == attribute and f.shortfall_share is not None and not f.requirement.adjusted:
            shares.setdefault(f.group, {}).setdefault(f.stage, f.shortfall_share)
    bottom = {
        f.group: f
        for f in reversed(view.gated.findings)
        if f.attribute == attribute and f.stage is None and f.shortfall
    }
    stages = list(dict.fromkeys(stage for by_stage in shares.values() for stage in by_stage))
    rows = [
        [
            group,
            bottom[group].reference,
            number(bottom[group].shortfall, 1),
            *(percent(by_stage.get(stage), 0) for stage in stages),
        ]
        for group, by_stage in shares.items()
        if group in bottom and (bottom[group].shortfall or 0) >= 0.5
    ]
    if rows:
        yield from fitted(
            Table(
                "Each stage's share of the shortfall",
                ["group", "against", "short", *map(_heading, stages)],
                rows,
            ),
            room,
        )
        if any(share < 0 for by_stage in shares.values() for share in by_stage.values()):
            yield "A stage with a negative share narrows the gap."

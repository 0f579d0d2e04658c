"""The systems of a run, side by side."""

from collections.abc import Callable, Iterator
from typing import Any

from fairpromote.host.sections import Chart, Series
from fairpromote.names import CROSS
from fairpromote.report.blocks import Block, Part, Remarks, Room, Status, Table, fitted
from fairpromote.report.view import SystemView, View
from fairpromote.report.words.notes import said_once
from fairpromote.report.words.numbers import WITHHELD, capital, number, some, span


def systems_part(view: View, room: Room) -> Iterator[Part]:
    comparison = view.comparison
    if not comparison:
        return
    entries, base = {entry["label"]: entry for entry in comparison["systems"]}, comparison["compared_with"]

    def figure(name: str) -> Callable[[SystemView], str]:
        return lambda s: (
            WITHHELD if s.mask and entries[s.label][name] is None else number(entries[s.label][name])
        )

    columns: dict[str, Callable[[SystemView], str]] = {
        "system": lambda s: s.label if s.role == "alternative" else f"{s.label} ({s.role})",
        "selected": lambda s: number(s.totals[0], 0) if s.totals else WITHHELD,
        "worst ratio": figure("worst_ratio"),
    }
    lines = ["Only the gated system sets the verdict."]
    if any(entry["accuracy"] is not None for entry in entries.values()):
        intervals = {label: e["accuracy_cost_interval"] for label, e in entries.items() if label != base}
        columns |= {"accuracy": figure("accuracy"), "cost": figure("accuracy_cost")}
        lines[0] += f" The cost is the accuracy lost against {base}."
        if room.pictures:
            columns["its interval"] = lambda s: span(intervals.get(s.label), 3)
        elif clear := [f"{label} ({span(i, 3)})" for label, i in intervals.items() if i and i[0] * i[1] > 0]:
            lines.append(f"Costs whose interval excludes zero: {', '.join(clear)}.")
    columns["verdict"] = lambda s: Status(s.verdict)
    table = Table("", list(columns), [[text(system) for text in columns.values()] for system in view.systems])
    remarks = Remarks([*lines, *_remarks(view, comparison)])
    more = [*_trade_off(comparison), *_changes(comparison, room)] if room.pictures else []
    yield Part("Systems compared", [table, remarks, *more])


def _remarks(view: View, comparison: dict[str, Any]) -> Iterator[str]:
    traits: dict[str, Callable[[SystemView], bool]] = {
        "Group-aware, which the law often forbids": lambda s: s.group_aware,
        "Randomised, so that equal candidates can get different answers": lambda s: s.randomised,
        "Selection rates met by construction": lambda s: s.by_construction and s is not view.gated,
        "Found no way to do what was asked": lambda s: not s.feasible,
    }
    for trait, has in traits.items():
        if labels := [system.label for system in view.systems if has(system)]:
            yield f"{trait}: {', '.join(labels)}."
    yield from said_once((system.label, note) for system in view.systems[1:] for note in system.notes)
    if len(view.systems) > 2 and (frontier := comparison.get("frontier")):
        yield f"No other system beats these on both ratio and accuracy: {some([p['label'] for p in frontier])}."
    yield from said_once(
        (entry["mitigation"], f"not run: {entry['reason']}") for entry in comparison["skipped"]
    )
    if advice := comparison.get("recommendation"):
        yield f"Recommended: {advice['label'] or 'none'}. {capital(advice['reason'])}"


def _trade_off(comparison: dict[str, Any]) -> Iterator[Chart]:
    points = [
        Series(s["label"] + " (group-aware)" * s["group_aware"], [s["worst_ratio"]], [s["accuracy"]])
        for s in comparison["systems"]
        if None not in (s["worst_ratio"], s["accuracy"])
    ]
    if len(points) > 1:
        yield Chart(
            "The trade-off between accuracy and the worst ratio", "scatter", "worst ratio", "accuracy", points
        )


def _changes(comparison: dict[str, Any], room: Room) -> Iterator[Block]:
    rows = [
        [entry["label"], *(change[name] for name in ("attribute", "group", "gained", "lost"))]
        for entry in comparison.get("systems") or ()
        for change in entry["changes"] or ()
        if (change["gained"] or change["lost"]) and CROSS not in change["attribute"]
    ]
    if rows:
        title = f"Who gains and who loses a place, against {comparison['compared_with']}"
        yield from fitted(Table(title, ("system", "attribute", "group", "gain", "lose"), rows), room)

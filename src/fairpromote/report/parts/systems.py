"""The systems of a run, side by side."""

from collections.abc import Callable, Iterator
from typing import Any

from fairpromote.host.sections import Chart, Series
from fairpromote.names import CROSS
from fairpromote.report.blocks import Block, Part, Remarks, Room, Status, Table, fitted
from fairpromote.report.view import SystemView, View
from fairpromote.report.words.notes import said_once
from fairpromote.report.words.numbers import WITHHELD, Numeral, number, percent, some
from fairpromote.report.words.systems import recommendation, ruled_out


def systems_part(view: View, room: Room) -> Iterator[Part]:
    comparison = view.comparison
    if not comparison:
        return
    entries, base = {entry["label"]: entry for entry in comparison["systems"]}, comparison["compared_with"]

    def figure(name: str, text: Callable[[Any], str]) -> Callable[[SystemView], str]:
        return lambda s: (
            WITHHELD if s.mask and entries[s.label][name] is None else text(entries[s.label][name])
        )

    columns: dict[str, Callable[[SystemView], str]] = {
        "system": lambda s: s.label if s.role == "alternative" else f"{s.label} ({s.role})",
        "selected": lambda s: number(s.totals[0], 0) if s.totals else WITHHELD,
        "worst ratio": figure("worst_ratio", number),
    }
    lines = ["Only the gated system sets the verdict."]
    if any(entry["accuracy"] is not None for entry in entries.values()):
        columns["successes"] = figure("successes_found", lambda count: number(count, 0))
        columns["cost"] = figure("success_cost", percent)
        lines[0] += (
            f" The cost is the share of successes given up, against {base} with the same number of seats."
        )
        if room.pictures:
            columns["its interval"] = figure("success_cost_interval", _percentages)
            columns["accuracy"] = figure("accuracy", percent)
    columns["verdict"] = lambda s: Status(s.verdict)
    table = Table("", list(columns), [[text(system) for text in columns.values()] for system in view.systems])
    remarks = Remarks([*lines, *_remarks(view, comparison)])
    more = [*_trade_off(comparison), *_changes(comparison, room)] if room.pictures else []
    yield Part("Systems compared", [recommendation(comparison), table, remarks, *more])


def _percentages(interval: Any) -> Numeral:
    return Numeral(" to ".join(map(percent, interval))) if interval and any(interval) else Numeral("")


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
    yield from (
        f"Not to be recommended: {row['label']} {ruled_out(row)}."
        for row in comparison["systems"]
        if row["ruled_out"]
    )


def _trade_off(comparison: dict[str, Any]) -> Iterator[Chart]:
    points = [
        Series(
            s["label"] + " (group-aware)" * s["group_aware"],
            [s["worst_ratio"]],
            [100 * (1 - s["success_cost"])],
        )
        for s in comparison["systems"]
        if None not in (s["worst_ratio"], s["success_cost"])
    ]
    if len(points) > 1:
        yield Chart(
            "The trade-off between successes found and the worst ratio",
            "scatter",
            "worst ratio",
            "% of successes kept",
            points,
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

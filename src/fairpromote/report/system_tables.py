"""The systems of a run, side by side."""

from collections.abc import Callable, Iterator
from typing import Any

from fairpromote.policy.model import CROSS
from fairpromote.report import wording
from fairpromote.report.blocks import Grid, Item, Part, Remarks, Status
from fairpromote.report.finding_tables import merged_notes
from fairpromote.report.view import SystemView, View
from fairpromote.report.wording import number, some


def systems_part(view: View, most_rows: int, changes: bool = False) -> Iterator[Part]:
    comparison = view.extras.get("comparison") or {}
    if len(view.systems) < 2 and not comparison.get("skipped"):
        return
    entries = {entry["label"]: entry for entry in comparison.get("systems") or ()}

    def of(system: SystemView, name: str) -> Any:
        return entries.get(system.label, {}).get(name)

    def cost(system: SystemView) -> str:
        if of(system, "accuracy_cost") is None or system.label == comparison["compared_with"]:
            return "–"
        interval = of(system, "accuracy_cost_interval")
        return number(of(system, "accuracy_cost")) + (f" ({wording.span(interval, 3)})" if interval else "")

    columns: dict[str, Callable[[SystemView], str]] = {
        "system": lambda s: s.label,
        "role": lambda s: s.role,
        "selected": lambda s: f"{s.totals[0]:,}" if s.totals else "*",
    }
    if any(of(system, "worst_ratio") is not None for system in view.systems):
        columns["worst ratio"] = lambda s: (
            "*" if s.mask and of(s, "worst_ratio") is None else number(of(s, "worst_ratio"))
        )
    if any(of(system, "accuracy") is not None for system in view.systems):
        columns |= {"accuracy": lambda s: number(of(s, "accuracy")), "accuracy cost": cost}
    columns["verdict"] = lambda s: Status(s.verdict)
    items: list[Item] = [
        Grid(list(columns), [[text(s) for text in columns.values()] for s in view.systems], left=2)
    ]
    lines = ["Only the gated system sets the verdict."]
    if "accuracy" in columns:
        lines[0] += (
            f" The cost is the accuracy lost against {comparison['compared_with']}, with its interval."
        )
    items.append(Remarks([*lines, *_remarks(view, comparison)]))
    if changes:
        items += _changes(comparison, most_rows)
    yield Part("Systems compared", items)


def _remarks(view: View, comparison: dict[str, Any]) -> Iterator[str]:
    traits: dict[str, Callable[[SystemView], bool]] = {
        "Group-aware, which the law often forbids": lambda s: s.group_aware,
        "Randomised, so that equal candidates can get different answers": lambda s: s.randomised,
        "Selection rates met by construction": lambda s: (
            s is not view.gated
            and any(f.met_by_construction for f in s.findings)
            and not any("by construction" in note for note in s.notes)
        ),
        "Found no way to do what was asked": lambda s: not s.feasible,
    }
    for trait, has in traits.items():
        if labels := [system.label for system in view.systems if has(system)]:
            yield f"{trait}: {', '.join(labels)}."
    yield from merged_notes((system.label, note) for system in view.systems[1:] for note in system.notes)
    if len(view.systems) > 2 and (frontier := comparison.get("frontier")):
        yield f"No other system beats these on both ratio and accuracy: {some([p['label'] for p in frontier])}."
    skipped = [
        (entry["mitigation"], f"not run: {entry['reason']}") for entry in comparison.get("skipped") or ()
    ]
    yield from merged_notes(skipped)
    if advice := comparison.get("recommendation"):
        yield f"Recommended: {advice['label'] or 'none'}. {wording.capital(advice['reason'])}"


def _changes(comparison: dict[str, Any], most_rows: int) -> Iterator[Item]:
    rows = [
        [
            entry["label"],
            change["attribute"],
            change["group"],
            f"{change['gained']:,}",
            f"{change['lost']:,}",
        ]
        for entry in comparison.get("systems") or ()
        for change in entry["changes"] or ()
        if (change["gained"] or change["lost"]) and CROSS not in change["attribute"]
    ]
    if rows:
        title = f"Who gains and who loses a place, against {comparison['compared_with']}"
        yield Grid(("system", "attribute", "group", "gain", "lose"), rows[:most_rows], title, left=3)
    if len(rows) > most_rows:
        yield f"{len(rows) - most_rows:,} more rows are in the JSON report."

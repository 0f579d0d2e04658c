"""The comparison of systems, without what it would tell of hidden cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fairpromote.cohort.model import UNKNOWN

if TYPE_CHECKING:
    from fairpromote.report.view import SystemView

_WITHOUT_COUNTS = (
    "label",
    "role",
    "verdict",
    "group_aware",
    "randomised",
    "on_frontier",
    "ruled_out",
    "changes",
)


def masked_comparison(comparison: dict[str, Any], systems: Sequence[SystemView]) -> dict[str, Any]:
    by_label = {system.label: system for system in systems}
    base = by_label[comparison["compared_with"]]
    rows = {row["label"]: _masked_row(row, by_label[row["label"]], base) for row in comparison["systems"]}
    return comparison | {
        "systems": list(rows.values()),
        "frontier": [
            point for point in comparison["frontier"] if rows[point["label"]]["worst_ratio"] is not None
        ],
        "skipped": [entry | {"reason": "withheld"} for entry in comparison["skipped"]],
    }


def _masked_row(row: dict[str, Any], system: SystemView, base: SystemView) -> dict[str, Any]:
    def is_shown(change: dict[str, Any]) -> bool:
        cell = change["attribute"], None if change["group"] == UNKNOWN else change["group"]
        return not (system.hides(*cell) or base.hides(*cell))

    row = row | {"changes": list(filter(is_shown, row["changes"]))}
    if system.hides():
        return dict.fromkeys(row) | {name: row[name] for name in _WITHOUT_COUNTS}
    shown = [value for f in system.judged_findings if f.ratio for value in (f.ratio, 1 / f.ratio)]
    worst = row["worst_ratio"]
    return row if worst and np.isclose(shown, worst, 1e-12, 0).any() else row | {"worst_ratio": None}

"""Which system to choose. The report puts `why` and `cautions` into words."""

from typing import Any

Row = dict[str, Any]


def recommend(rows: list[Row], base: Row, has_basis: bool) -> Row:
    passing = [row for row in rows if row["verdict"] == "pass"]
    usable = [row for row in passing if not row["ruled_out"]]
    blind = [row for row in usable if not row["group_aware"]]
    if not usable:
        return _advice(None, "all_ruled_out" if passing else "none_passes")
    if not (blind or has_basis):
        return _advice(None, "needs_basis")

    allowed = blind or usable
    if base in allowed:  # a change has to be better by more than chance
        allowed = [row for row in allowed if row is base or _is_clearly_better(row)]
    best = min(allowed, key=_drawbacks)
    if best is base:
        return _advice(best, "as_it_is")
    if not blind:
        return _advice(best, "group_aware_only")
    if len(blind) == 1:
        return _advice(best, "only_one")
    return _advice(best, "fewest_changes" if best["success_cost"] is None else "least_cost")


def _is_clearly_better(row: Row) -> bool:
    return row["success_cost_interval"] is not None and row["success_cost_interval"][1] < 0


def _drawbacks(row: Row) -> tuple[Any, ...]:
    """The weightiest first. Seats are seldom the chooser's to add, so a system that keeps them leads."""
    return row["seats_differ"], row["randomised"], row["success_cost"] or 0, row["decisions_changed"]


def _advice(row: Row | None, why: str) -> Row:
    cautions = [name for name in ("randomised", "seats_differ") if row and row[name]]
    return {"label": row["label"] if row else None, "why": why, "cautions": cautions}

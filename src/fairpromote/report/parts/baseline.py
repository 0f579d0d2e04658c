"""`--baseline`: what moved since an earlier report, and what the policy has loosened."""

from collections.abc import Iterator
from typing import Any

from fairpromote.audit.baseline import Move
from fairpromote.audit.loosening import Loosening
from fairpromote.host.sections import Section
from fairpromote.report.blocks import Table
from fairpromote.report.view import View

_COLUMNS = ("metric", "check", "attribute", "group", "pool", "was", "now", "verdict was", "verdict now")
_CHANGES = {
    "gone": "the check is gone",
    "bounds": "{was} became {now}",
    **dict.fromkeys(
        ("severity", "against", "decide_on", "per_pool", "adjusted", "within_chance"),
        "{setting} is now {now}",
    ),
    "max_drop": "max_drop was raised or removed",
    "exclude_below": "exclude_below leaves more groups out",
    "groups_merged": "groups are merged as {now}",
    "unknown": "more values count as unknown: {now}",
    "where": "the filter was {was}, and is now {now}",
    "reading": "this was {was}, and is now {now}",
    "stages": "the stage was {was}, and is now {now}",
    "waiver": "there is a new or longer waiver for {now}",
    "group_gone": "the group {was} is gone",
}


def baseline_record(view: View) -> dict[str, Any] | None:
    if (since := view.since_baseline) is None:
        return None
    loosened = list(map(_loosening, since.loosened))
    return {"file": since.file, "verdict": since.verdict, "moved": len(since.moved), "loosened": loosened}


def baseline_sections(view: View) -> Iterator[Section]:
    if (since := view.since_baseline) is None:
        return
    rows = [_row(move) for move in since.moved]
    staged = any(move.finding.stage for move in since.moved)
    columns = (*_COLUMNS, "beyond chance", *["stage"] * staged)
    text = f"The verdict in {since.file} was {since.verdict}."
    if view.gated.mask:  # whether a hidden group moved would tell of its numbers
        yield Section("Since the baseline", f"{text} The list of what moved is withheld.", by_group=False)
        return
    tables = [Table("", columns, [row[: len(columns)] for row in rows])] if rows else []
    yield Section("Since the baseline", f"{text} Findings that moved: {len(rows):,}.", tables)


def _row(move: Move) -> tuple[Any, ...]:
    f = move.finding
    moved = f.baseline_value, f.judged_value, move.was_verdict or "new", f.verdict, f.moved_beyond_chance
    return f.metric, f.kind, f.attribute, f.group, f.pool, *moved, f.stage


def baseline_notes(view: View) -> Iterator[str]:
    if view.skips_max_drop:
        yield "`max_drop` was not applied: it needs an earlier report, given with --baseline."
    for loosening in view.since_baseline.loosened if view.since_baseline else ():
        yield f"Loosened since the baseline: {_loosening(loosening)}"


def _loosening(change: Loosening) -> str:
    was, now = _stated(change.was), _stated(change.now)
    what = _CHANGES.get(change.setting, "{setting} was {was}, and is now {now}")
    scope = f"{change.metric} {change.kind or ''}".strip() if change.metric else ""
    scope = " by ".join(filter(None, (scope, change.attribute)))
    return f"{scope and scope + ': '}{what.format(setting=change.setting, was=was, now=now)}."


def _stated(value: Any) -> str:
    """A part of a policy, much as it would be typed."""
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{key}: {_stated(each)}" for key, each in value.items() if each is not None)
            + "}"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_stated, value))}]" if value else "not set"
    return "not set" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

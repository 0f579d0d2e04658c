"""`--baseline`: what moved since an earlier report, and what the policy has loosened."""

from collections.abc import Iterator
from typing import Any

from fairpromote.audit.loosening import Loosening
from fairpromote.host.sections import Section
from fairpromote.report.blocks import Table
from fairpromote.report.view import View

_COLUMNS = ("metric", "check", "attribute", "group", "pool", "was", "now", "verdict was", "verdict now")


def baseline_record(view: View) -> dict[str, Any] | None:
    if (since := view.since_baseline) is None:
        return None
    loosened = list(map(_loosening, since.loosened))
    return {"file": since.file, "verdict": since.verdict, "moved": len(since.moved), "loosened": loosened}


def baseline_sections(view: View) -> Iterator[Section]:
    if (since := view.since_baseline) is None:
        return
    shown = view.gated.mask.findings([move.finding for move in since.moved])
    rows = [
        (
            f.metric,
            f.kind,
            f.attribute,
            f.group,
            f.pool,
            f.baseline_value,
            f.judged_value,
            was or "new",
            f.verdict,
        )
        for f, was in zip(shown, (move.was_verdict for move in since.moved), strict=True)
    ]
    text = f"The verdict in {since.file} was {since.verdict}. Findings that moved: {len(rows):,}."
    yield Section("Since the baseline", text, [Table("", _COLUMNS, rows)] if rows else ())


def baseline_notes(view: View) -> Iterator[str]:
    if view.skips_max_drop:
        yield "`max_drop` was not applied: it needs an earlier report, given with --baseline."
    for loosening in view.since_baseline.loosened if view.since_baseline else ():
        yield f"Loosened since the baseline: {_loosening(loosening)}"


def _loosening(change: Loosening) -> str:
    what = {
        "gone": "the check is gone",
        "bounds": f"{change.was} became {change.now}",
        "max_drop": "max_drop was raised or removed",
        "exclude_below": "exclude_below leaves more groups out",
    }.get(change.setting, f"{change.setting} is now {str(change.now).lower()}")
    return f"{change.metric} {change.kind}{f' by {change.attribute}' if change.attribute else ''}: {what}."

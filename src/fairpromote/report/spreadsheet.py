"""The CSV report: a row for each finding of each system."""

import csv
import io
import math
from collections.abc import Iterator
from functools import cache
from typing import Any

from fairpromote.audit.findings import Finding
from fairpromote.files import spreadsheet_safe
from fairpromote.report.masking import suppression_of
from fairpromote.report.view import Batch

_NAMES = ("metric", "kind", "attribute", "group", "reference", "pool", "verdict", "severity")
_NUMBERS = (
    "size", "numerator", "denominator", "value", "reference_value", "ratio", "difference", "p_value", "p_holm",
    "shortfall", "crude_ratio", "comparable_share", "breslow_day_p", "baseline_value", "people_needed",
)  # fmt: skip
_INTERVALS = ("interval", "simultaneous_interval", "difference_interval")
_FLAGS = ("gating", "significant", "flip_flop", "met_by_construction")
COLUMNS = (
    "policy", "system", "role", "group_aware", *_NAMES, *_NUMBERS,
    *(f"{name}_{end}" for name in _INTERVALS for end in ("low", "high")),
    "min", "max", *_FLAGS, "waived", "suppressed", "notes",
)  # fmt: skip


def render_csv(batch: Batch) -> bytes:
    out, safe = io.StringIO(), cache(lambda text: text and spreadsheet_safe(text))
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    for view in batch.views:
        for system in view.systems:
            lead = safe(view.policy.name), safe(system.label), system.role, system.group_aware
            writer.writerows((*lead, *_cells(finding, safe)) for finding in system.all_findings)
    for policy in batch.unjudged:
        cells = {"policy": safe(policy.file), "verdict": "error", "notes": safe(policy.message)}
        writer.writerow(cells.get(column) for column in COLUMNS)
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads every name beyond ASCII


def _cells(finding: Finding, safe: Any) -> Iterator[Any]:
    values = vars(finding)
    yield from [safe(values[name]) for name in _NAMES]
    numbers = [values[name] for name in _NUMBERS]
    for name in _INTERVALS:
        numbers += values[name] or (None, None)
    yield from [None if number in (math.inf, -math.inf) else number for number in numbers]
    yield from (finding.bounds.min, finding.bounds.max, *[values[name] for name in _FLAGS])
    yield from (finding.waiver is not None, suppression_of(finding), safe(" ".join(finding.notes)))

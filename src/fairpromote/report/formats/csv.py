"""The CSV report: a row for each finding of each system."""

import codecs
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

import pyarrow as pa

from fairpromote.audit.findings import Finding
from fairpromote.report.batch import Batch
from fairpromote.report.privacy.mask import suppression_of
from fairpromote.report.words.notes import finding_note
from fairpromote.tables.writing import csv_header, csv_rows

_AT_ONCE = 5000
_NAMES = ("metric", "kind", "attribute", "group", "reference", "pool", "verdict", "severity")
_NUMBERS = (
    "size", "numerator", "denominator", "value", "reference_value", "ratio", "difference", "p_value", "p_holm",
    "shortfall", "crude_ratio", "comparable_share", "breslow_day_p", "baseline_value", "people_needed",
)  # fmt: skip
_INTERVALS = ("interval", "simultaneous_interval", "difference_interval")
_FLAGS = ("gating", "significant", "flip_flop", "met_by_construction")
_LATER = (
    "stage",
    "period",
    "beyond_chance",
    "shortfall_share",
    "consistency_p",
    "moved_beyond_chance",
    "measure",
)
_NESTED = {
    "adjusted": ("ratio", "p_value", "expected", "shortfall", "overlap", "e_value"),
    "trend": ("ratio_per_period", "p_value"),
}
COLUMNS = (
    "policy", "system", "role", "group_aware", *_NAMES, *_NUMBERS,
    *(f"{name}_{end}" for name in _INTERVALS for end in ("low", "high")),
    "min", "max", *_FLAGS, "waived", "suppressed", "notes",
    *_LATER, *(f"{part}_{name}" for part, names in _NESTED.items() for name in (*names, "low", "high")),
)  # fmt: skip


def render(batch: Batch) -> Iterator[bytes]:
    # Without the mark, Excel misreads every name beyond ASCII.
    yield codecs.BOM_UTF8 + csv_header(COLUMNS)
    for view in batch.views:
        for system in view.systems:
            lead: dict[str, Any] = {"policy": view.policy.name, "system": system.label, "role": system.role}
            lead["group_aware"] = system.group_aware
            findings = system.all_findings()
            while piece := list(islice(findings, _AT_ONCE)):
                yield _rows({name: [value] * len(piece) for name, value in lead.items()} | _columns(piece))
    for policy in batch.unjudged:
        cells = {"policy": policy.file, "verdict": "error", "notes": policy.message}
        yield _rows({column: [cells.get(column)] for column in COLUMNS})


def _columns(findings: Sequence[Finding]) -> dict[str, list[Any]]:
    columns = {name: list(map(attrgetter(name), findings)) for name in (*_NAMES, *_NUMBERS, *_FLAGS, *_LATER)}
    for name in _INTERVALS:
        intervals = list(map(attrgetter(name), findings))
        for at, end in enumerate(("low", "high")):
            columns[f"{name}_{end}"] = [interval and interval[at] for interval in intervals]
    for part, names in _NESTED.items():
        values = list(map(attrgetter(part), findings))
        columns |= {f"{part}_{name}": [value and getattr(value, name) for value in values] for name in names}
        for at, end in enumerate(("low", "high")):
            columns[f"{part}_{end}"] = [value and value.interval and value.interval[at] for value in values]
    return columns | {
        "min": [finding.bounds.min for finding in findings],
        "max": [finding.bounds.max for finding in findings],
        "waived": [finding.waiver is not None for finding in findings],
        "suppressed": list(map(suppression_of, findings)),
        "notes": [" ".join(map(finding_note, finding.notes)) or None for finding in findings],
    }


def _rows(columns: dict[str, list[Any]]) -> bytes:
    return csv_rows(pa.table({name: columns[name] for name in COLUMNS}))

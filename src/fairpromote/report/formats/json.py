"""The JSON report."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from fairpromote.audit.findings import Finding
from fairpromote.report.batch import Batch
from fairpromote.report.parts.baseline import baseline_record
from fairpromote.report.parts.local_law_144 import disclosure_tables
from fairpromote.report.parts.outline import sections
from fairpromote.report.parts.summary import opening, run_notes
from fairpromote.report.parts.waivers import waiver_records
from fairpromote.report.view import AuditView, SystemView, View
from fairpromote.report.words.notes import finding_note

SCHEMA_VERSION = 1
MAX_INDENTED_FINDINGS = 20_000
_AT_ONCE = 500
_FIELDS = [field.name for field in fields(Finding) if field.name != "requirement"]
_values = attrgetter(*_FIELDS)
_OUTCOME_FIELDS = (
    "attribute", "group", "reference", "size", "numerator", "denominator", "value", "reference_value", "ratio",
    "interval", "p_value", "suppressed",
)  # fmt: skip


def to_document(view: View) -> dict[str, Any]:
    """The report as plain values. Numbers are unrounded, and undefined or infinite ones are None."""
    return to_plain(_document(view))


def to_plain(value: Any) -> Any:
    """Only what JSON can hold."""
    return from_json(_encoded(value))


def render(batch: Batch) -> Iterator[bytes]:
    documents = [_document(view) for view in batch.views]
    whole = {
        "schema_version": SCHEMA_VERSION,
        "verdict": batch.verdict,
        "reports": documents,
        "errors": [{"file": policy.file, "message": policy.message} for policy in batch.unjudged],
    }
    if len(documents) == 1 and not batch.unjudged:
        whole = documents[0]
    small = (
        sum(system.most_findings for view in batch.views for system in view.systems) <= MAX_INDENTED_FINDINGS
    )
    yield from [_encoded(whole, indent=2)] if small else _in_pieces(whole)
    yield b"\n"


def _in_pieces(value: Any) -> Iterator[bytes]:
    """Compact JSON, of which only a little is in memory at once, which halves the peak at 20,000 pools."""
    if isinstance(value, Iterator):
        pieces = iter(lambda: list(islice(value, _AT_ONCE)), [])
        yield from _joined(b"[]", ([_encoded(piece)[1:-1]] for piece in pieces))
    elif isinstance(value, list):
        yield from _joined(b"[]", map(_in_pieces, value))
    elif isinstance(value, dict) and value.keys() & {"reports", "systems", "findings"}:
        yield from _joined(b"{}", (chain([_encoded(name), b":"], _in_pieces(v)) for name, v in value.items()))
    else:
        yield _encoded(value)


def _joined(brackets: bytes, members: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    yield brackets[:1]
    for at, member in enumerate(members):
        yield from chain([b","] if at else [], member)
    yield brackets[1:]


def _encoded(value: Any, indent: int | None = None) -> bytes:
    return to_json(value, indent=indent, inf_nan_mode="null", fallback=_unusual)


def _unusual(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return dict(value) if hasattr(value, "keys") else str(value)


def _document(view: View) -> dict[str, Any]:
    account, policy = view.account, view.policy
    optional = {
        "baseline": baseline_record(view),
        "waivers": waiver_records(view),
        "comparison": view.comparison,
    }
    return {
        "schema_version": SCHEMA_VERSION,
        "verdict": view.verdict,
        "name": policy.name,
        "summary": " ".join(opening(view).summary),
        "rows": {
            "read": account.read,
            "used": account.used,
            "filtered": account.filtered,
            "dropped": account.dropped,
        },
        "dropped_by_group": account.dropped_by_group,
        "decide_on": policy.decide_on,
        "confidence": policy.confidence,
        "suppress_below": policy.suppress_below,
        "group_aware_basis": policy.group_aware_basis,
        "checks": [check.model_dump() for check in view.requirements.effective_checks()],
        "systems": [_system(system) for system in view.systems],
        "outcome": _outcome(view.outcome) if view.outcome else None,
        "disclosure": {"law": policy.disclosure, "tables": disclosure_tables(view)}
        if policy.disclosure
        else None,
        **{name: value for name, value in optional.items() if value},
        "sections": sections(view),
        "notes": run_notes(view),
        "provenance": view.provenance.facts,
    }


def finding_records(findings: Iterable[Finding]) -> Iterator[dict[str, Any]]:
    for finding in findings:
        record = dict(zip(_FIELDS, _values(finding), strict=True))
        record["bounds"] = vars(finding.bounds)
        record["waiver"] = finding.waiver and vars(finding.waiver)
        record["notes"] = [finding_note(note) for note in finding.notes]
        record["suppressed"] = getattr(finding, "suppressed", None)
        yield record


def _system(system: SystemView) -> dict[str, Any]:
    return {
        "label": system.label,
        "role": system.role,
        "predictor": system.predictor,
        "mitigation": system.mitigation,
        "group_aware": system.group_aware,
        "randomised": system.randomised,
        "verdict": system.verdict,
        "feasible": system.feasible,
        "tied_seats": system.tied_seats,
        "overall": system.overall,
        "overall_intervals": system.overall_intervals,
        "groups": system.groups,
        "findings": finding_records(system.all_findings()),
        "details": system.details,
        "notes": system.notes,
    }


def _outcome(outcome: AuditView) -> dict[str, Any]:
    positives, size = outcome.totals or (None, None)
    records = finding_records(finding for finding in outcome.findings if finding.group)
    return {
        "size": size,
        "positives": positives,
        "rate": positives / size if size and positives is not None else None,
        "findings": [{name: record[name] for name in _OUTCOME_FIELDS} for record in records],
    }

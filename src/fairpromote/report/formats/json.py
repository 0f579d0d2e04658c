"""The JSON report."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from fairpromote.audit.findings import Finding
from fairpromote.report.batch import Batch
from fairpromote.report.parts.local_law_144 import disclosure_tables
from fairpromote.report.parts.summary import opening
from fairpromote.report.view import AuditView, SystemView, View

SCHEMA_VERSION = 1
MAX_INDENTED_FINDINGS = 20_000
_AT_ONCE = 500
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
    findings = sum(len(system["findings"].found) for document in documents for system in document["systems"])
    yield from [_encoded(whole, indent=2)] if findings <= MAX_INDENTED_FINDINGS else _in_pieces(whole)
    yield b"\n"


class _Findings:
    """Stands in a document for findings that are turned into records only as they are written."""

    def __init__(self, found: list[Finding]) -> None:
        self.found = found


def _in_pieces(value: Any) -> Iterator[bytes]:
    """Compact JSON, of which only a little is in memory at once."""
    if isinstance(value, _Findings):
        pieces = (value.found[at : at + _AT_ONCE] for at in range(0, len(value.found), _AT_ONCE))
        yield from _joined(b"[]", ([_encoded(finding_records(piece))[1:-1]] for piece in pieces))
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
    if isinstance(value, _Findings):
        return finding_records(value.found)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return dict(value) if hasattr(value, "keys") else str(value)


def _document(view: View) -> dict[str, Any]:
    account, policy = view.account, view.policy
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
        "checks": [policy.effective(check).model_dump() for check in policy.checks],
        "systems": [_system(system) for system in view.systems],
        "outcome": _outcome(view.outcome) if view.outcome else None,
        "disclosure": {"law": policy.disclosure, "tables": disclosure_tables(view)}
        if policy.disclosure
        else None,
        **view.extras,
        "sections": view.sections,
        "notes": view.notes,
        "provenance": view.provenance.facts,
    }


def finding_records(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [
        {
            **vars(f),
            "bounds": vars(f.bounds),
            "waiver": f.waiver and vars(f.waiver),
            "suppressed": getattr(f, "suppressed", None),
        }
        for f in findings
    ]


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
        "findings": _Findings(system.all_findings),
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

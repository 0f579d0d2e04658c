"""The JSON report."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import islice
from operator import attrgetter
from typing import Any
from uuid import uuid4

import numpy as np
from pydantic_core import from_json, to_json

from fairpromote.audit.findings import Finding
from fairpromote.audit.loosening import terms_of
from fairpromote.report.batch import Batch
from fairpromote.report.first_page.about import outcome_meaning, run_notes
from fairpromote.report.first_page.opening import summary
from fairpromote.report.parts.baseline import baseline_record
from fairpromote.report.parts.local_law_144 import disclosure_record
from fairpromote.report.parts.outline import sections
from fairpromote.report.parts.stages import funnel_records
from fairpromote.report.parts.waivers import waiver_records
from fairpromote.report.view import SystemView, View
from fairpromote.report.words.notes import finding_note
from fairpromote.report.words.systems import reason

SCHEMA_VERSION = 1
_AT_ONCE = 500
_FIELDS = [field.name for field in fields(Finding) if field.name != "requirement"]
_values = attrgetter(*_FIELDS)
_SYSTEM_FIELDS = (
    "label", "role", "predictor", "mitigation", "group_aware", "randomised", "verdict", "feasible", "tied_seats",
    "chance", "overall", "overall_intervals", "groups", "details", "notes", "proposal",
)  # fmt: skip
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
    """Findings are written as they are made, a line each, which halves the memory at 20,000 pools."""
    documents, gap = [_document(view) for view in batch.views], uuid4().hex
    systems = [system for document in documents for system in document["systems"]]
    findings = [system["findings"] for system in systems]
    for system in systems:
        system["findings"] = [gap]
    errors = [{"file": policy.file, "message": policy.message} for policy in batch.unjudged]
    several = {
        "schema_version": SCHEMA_VERSION,
        "verdict": batch.verdict,
        "reports": documents,
        "errors": errors,
    }
    *heads, tail = _encoded(several if len(batch) > 1 else documents[0], indent=2).split(_encoded(gap))
    for head, records in zip(heads, findings, strict=True):
        separator = b",\n" + head.rpartition(b"\n")[2]
        while lines := [_encoded(record) for record in islice(records, _AT_ONCE)]:
            yield head + separator.join(lines)
            head = separator
    yield tail + b"\n"


def _encoded(value: Any, indent: int | None = None) -> bytes:
    return to_json(value, indent=indent, inf_nan_mode="null", fallback=_unusual)


def _unusual(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return dict(value) if hasattr(value, "keys") else str(value)


def _document(view: View) -> dict[str, Any]:
    account, policy, facts = view.account, view.policy, view.provenance.facts
    optional = {
        "baseline": baseline_record(view),
        "waivers": waiver_records(view),
        "comparison": view.comparison and _comparison(view.comparison),
    }
    return {
        "schema_version": SCHEMA_VERSION,
        "verdict": view.verdict,
        "name": policy.name,
        "summary": summary(view),
        "rows": {name: getattr(account, name) for name in ("read", "used", "people", "filtered", "dropped")},
        "dropped_by_group": account.dropped_by_group,
        "decide_on": policy.decide_on,
        "within_chance": policy.within_chance,
        "confidence": policy.confidence,
        "suppress_below": policy.suppress_below,
        "group_aware_basis": policy.group_aware_basis,
        "checks": [check.model_dump() for check in view.requirements.effective_checks()],
        "terms": terms_of(view.requirements),
        "systems": [_system(system, view) for system in view.systems],
        "outcome": _outcome(view),
        "disclosure": disclosure_record(view),
        **{name: value for name, value in optional.items() if value},
        "sections": sections(view),
        "notes": run_notes(view),
        "provenance": facts | {"data": facts["data"] | {"sheet": view.provenance.sheet.worksheet}},
    }


def finding_records(findings: Iterable[Finding]) -> Iterator[dict[str, Any]]:
    for finding in findings:
        record = dict(zip(_FIELDS, _values(finding), strict=True))
        record["bounds"] = vars(finding.bounds)
        record["waiver"] = finding.waiver and vars(finding.waiver)
        record["notes"] = [finding_note(note) for note in finding.notes]
        record["suppressed"] = getattr(finding, "suppressed", None)
        yield record


def _system(system: SystemView, view: View) -> dict[str, Any]:
    record = {name: getattr(system, name) for name in _SYSTEM_FIELDS}
    return record | {
        "funnel": funnel_records(system, view),
        "findings": finding_records(system.all_findings()),
    }


def _comparison(comparison: dict[str, Any]) -> dict[str, Any]:
    return comparison | {"recommendation": comparison["recommendation"] | {"reason": reason(comparison)}}


def _outcome(view: View) -> dict[str, Any] | None:
    if view.outcome_findings is None:
        return None
    positives, size = view.outcome_totals or (None, None)
    records = finding_records(view.outcome_findings)
    return {
        "meaning": outcome_meaning(view),
        "size": size,
        "positives": positives,
        "rate": positives / size if size and positives is not None else None,
        "findings": [{name: record[name] for name in _OUTCOME_FIELDS} for record in records],
    }

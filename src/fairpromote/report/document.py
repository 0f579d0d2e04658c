"""The JSON report."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from typing import Any

import numpy as np
from pydantic import BaseModel

from fairpromote.audit import summaries
from fairpromote.audit.auditor import Audit
from fairpromote.evaluation.results import Results, SystemResult

SCHEMA_VERSION = 1
_OUTCOME_FIELDS = (
    "attribute", "group", "reference", "size", "numerator", "denominator", "value", "reference_value", "ratio",
    "interval", "p_value",
)  # fmt: skip


def to_document(results: Results) -> dict[str, Any]:
    """The results as plain values. Numbers are unrounded, and undefined or infinite ones are None."""
    account, policy = results.account, results.policy
    return plain(
        {
            "schema_version": SCHEMA_VERSION,
            "verdict": results.verdict,
            "name": policy.name,
            "rows": {
                "read": account.read,
                "used": account.used,
                "filtered": account.filtered,
                "dropped": account.dropped,
            },
            "dropped_by_group": account.dropped_by_group,
            "decide_on": policy.decide_on,
            "confidence": policy.confidence,
            "group_aware_basis": policy.group_aware_basis,
            "checks": [policy.effective(check) for check in policy.checks],
            "systems": [_system(system) for system in results.systems],
            "outcome": _outcome(results.outcome) if results.outcome else None,
            **results.extras,
            "sections": [asdict(section) for section in results.sections],
            "notes": results.notes,
            "provenance": results.provenance.facts,
        }
    )


def render_json(results: Results) -> str:
    return json.dumps(to_document(results), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _system(system: SystemResult) -> dict[str, Any]:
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
        "overall": summaries.overall_values(system.audit),
        "overall_intervals": summaries.overall_intervals(system.audit),
        "groups": summaries.group_values(system.audit),
        "findings": [vars(finding) for finding in system.findings],
        "details": system.details,
        "notes": system.notes,
    }


def _outcome(audit: Audit) -> dict[str, Any]:
    counts = audit.counts()
    return {
        "size": counts.size[0],
        "positives": counts.selected[0],
        "rate": counts.selected[0] / counts.size[0],
        "findings": [{name: getattr(f, name) for name in _OUTCOME_FIELDS} for f in audit.findings if f.group],
    }


def plain(value: Any) -> Any:
    """Only what JSON can hold."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, BaseModel):
        return plain(vars(value))
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    return value.isoformat() if isinstance(value, date) else str(value)

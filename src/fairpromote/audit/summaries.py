"""Metrics that no check asked for: for everybody together, and for each group."""

from typing import Any

import numpy as np

from fairpromote.audit.auditor import Audit
from fairpromote.audit.metrics import CountMetric
from fairpromote.audit.stats.intervals import overall_limits


def defined(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def overall_values(audit: Audit) -> dict[str, Any]:
    """The size, the number selected, and every metric that applies."""
    values = {name: defined(audit.estimates(name).value.item()) for name in _applicable(audit)}
    return {"size": len(audit.observed), "selected": int(audit.counts().selected[0]), **values}


def overall_intervals(audit: Audit) -> dict[str, tuple[float, float] | None]:
    limits = {name: overall_limits(audit.estimates(name), audit.tail) for name in _applicable(audit)}
    return {
        name: (low.item(), high.item()) if np.isfinite(low + high) else None
        for name, (low, high) in limits.items()
    }


def group_values(audit: Audit) -> list[dict[str, Any]]:
    """A row for each group, with its counts and metrics; and one with `group` None for the unknown."""
    everybody, rows = audit.counts(), []
    checked = {check.metric for check in audit.policy.checks}
    # On a large cohort the metrics that sort scores cost more than the audit, so they wait to be asked for.
    names = [
        name
        for name in _applicable(audit)
        if name in checked or isinstance(audit.metrics[name], CountMetric) or len(audit.observed) <= 200_000
    ]
    entries = ("size", "selected", *(("positives", "tp", "fp", "fn", "tn") if audit.observed.outcome else ()))
    for attribute, known in audit.attributes.items():
        counts = {entry: getattr(audit.counts(attribute), entry) for entry in entries}
        for code, group in enumerate(known.groups.names):
            values = {name: defined(audit.estimates(name, attribute).value[0, code]) for name in names}
            tallies = {entry: int(counts[entry][code]) for entry in entries}
            rows.append({"attribute": attribute, "group": group, **tallies, **values})
        unknown = {entry: int(getattr(everybody, entry)[0] - counts[entry].sum()) for entry in entries}
        if unknown["size"]:
            rate = unknown["selected"] / unknown["size"]
            rows.append({"attribute": attribute, "group": None, **unknown, "selection_rate": rate})
    return rows


def _applicable(audit: Audit) -> list[str]:
    return [name for name, metric in audit.metrics.items() if metric.applies_to(audit.observed)]

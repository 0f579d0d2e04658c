"""`--baseline`: what moved since an earlier JSON report, and which bounds were loosened."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from fairpromote.audit.findings import JUDGED_FIELD, Finding
from fairpromote.audit.judging import within
from fairpromote.errors import InputError
from fairpromote.files import read_utf8, sha256_of
from fairpromote.host import Section, SectionTable
from fairpromote.pipeline.results import Results
from fairpromote.policy.checks import Bounds, Check, CheckKind
from fairpromote.tables.labels import key


class _Stored(BaseModel):
    model_config = ConfigDict(extra="ignore", defer_build=True)


class _StoredFinding(_Stored):
    metric: str
    kind: CheckKind
    against: str | None = None
    attribute: str | None = None
    group: str | None = None
    pool: str | None = None
    value: float | None = None
    ratio: float | None = None
    difference: float | None = None
    p_holm: float | None = None
    verdict: str


class _StoredSystem(_Stored):
    role: str
    findings: list[_StoredFinding]


class _StoredReport(_Stored):
    schema_version: Literal[1]
    verdict: str
    checks: list[Check]
    systems: list[_StoredSystem]


def read_baseline(path: Path) -> _StoredReport:
    try:
        return _StoredReport.model_validate_json(read_utf8(path))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
        raise InputError(
            f"{path}: not one policy's JSON report ({cause}). Write one with --report."
        ) from None


def compare_with_baseline(results: Results, path: Path) -> None:
    stored, policy, gated = read_baseline(path), results.policy, results.gated
    results.provenance.files[path] = sha256_of(path)
    earlier: dict[tuple[Any, ...], list[_StoredFinding]] = {}
    for old in (f for system in stored.systems if system.role == "gated" for f in system.findings):
        earlier.setdefault(_identity(old), []).append(old)
    moved: list[Any] = []
    for finding in (*gated.audit.findings, *gated.audit.gating_pool_findings):
        matches = earlier.get(_identity(finding), [])
        before = max(matches, key=lambda old: old.against == finding.against, default=None)
        finding.baseline_value = getattr(before, JUDGED_FIELD[finding.kind]) if before else None
        _apply_max_drop(
            finding, policy.checks[finding.check], gated.audit.metrics[finding.metric].lower_is_better
        )
        was, now = finding.baseline_value, finding.judged_value
        same = was == now or (was is not None and now is not None and math.isclose(was, now, abs_tol=1e-9))
        if before is None or not same or before.verdict != finding.verdict:
            names = finding.metric, finding.kind, finding.attribute, finding.group, finding.pool
            moved.append((*names, was, now, before.verdict if before else "new", finding.verdict))
    loosened = list(
        dict.fromkeys(_loosened(stored.checks, [policy.effective(check) for check in policy.checks]))
    )
    results.notes += [f"Loosened since the baseline: {change}" for change in loosened]
    results.extras["baseline"] = {
        "file": path.name,
        "verdict": stored.verdict,
        "moved": len(moved),
        "loosened": loosened,
    }
    columns = ("metric", "check", "attribute", "group", "pool", "was", "now", "verdict was", "verdict now")
    text = f"The verdict in {path.name} was {stored.verdict}. Findings that moved: {len(moved):,}."
    results.sections.insert(
        0, Section("Since the baseline", text, [SectionTable("", columns, moved)] if moved else ())
    )


def _identity(finding: Finding | _StoredFinding) -> tuple[Any, ...]:
    names = finding.attribute, finding.group, finding.pool
    return finding.metric, finding.kind, *(name and key(name) for name in names)


def _apply_max_drop(finding: Finding, check: Check, lower_is_better: bool) -> None:
    was, now = finding.baseline_value, finding.judged_value
    if (
        check.max_drop is None
        or finding.kind == "significance"
        or finding.verdict == "excluded"
        or now is None
    ):
        return
    if was is None:
        finding.notes += ("The baseline has no value for this, so `max_drop` cannot be judged.",)
        finding.verdict = "inconclusive" if finding.verdict == "pass" else finding.verdict
        return
    low, high = finding.bounds.min, finding.bounds.max
    if low is not None and high is not None and finding.kind != "overall":
        parity = float(finding.kind == "ratio")
        drop = abs(now - parity) - abs(was - parity)
    else:
        drop = now - was if low is None or (high is not None and lower_is_better) else was - now
    if not within(drop, Bounds(max=check.max_drop)):
        finding.verdict = "fail"
        finding.notes += (
            f"It is worse than the baseline's {was:.3f} by more than `max_drop` ({check.max_drop:g}).",
        )


def _loosened(before: list[Check], now: list[Check]) -> Iterator[str]:
    for old in before:
        for kind in old.kinds:
            for attribute in [None] if kind == "overall" else old.attributes or []:
                name = f"{old.metric} {kind}" + (f" by {attribute}" if attribute else "")
                heirs = [
                    new
                    for new in now
                    if new.metric == old.metric
                    and kind in new.kinds
                    and attribute in (None, *(new.attributes or ()))
                ]
                changes = min(
                    (list(_concessions(old, new, kind)) for new in heirs),
                    key=len,
                    default=["the check is gone"],
                )
                yield from (f"{name}: {change}." for change in changes)


def _concessions(old: Check, new: Check, kind: CheckKind) -> Iterator[str]:
    was, now = old.bounds(kind), new.bounds(kind)
    lowered = was.min is not None and (now.min is None or now.min < was.min)
    if lowered or (was.max is not None and (now.max is None or now.max > was.max)):
        yield f"{was} became {now}"
    for setting, strict in (
        ("severity", "error"),
        ("against", "best"),
        ("decide_on", "interval"),
        ("per_pool", True),
    ):
        if getattr(old, setting) == strict != getattr(new, setting):
            yield f"{setting} is now {str(getattr(new, setting)).lower()}"
    if old.max_drop is not None and (new.max_drop is None or new.max_drop > old.max_drop):
        yield "max_drop was raised or removed"
    for limit in ("share", "count"):
        if (getattr(new.exclude_below, limit, 0) or 0) > (getattr(old.exclude_below, limit, 0) or 0):
            yield "exclude_below leaves more groups out"

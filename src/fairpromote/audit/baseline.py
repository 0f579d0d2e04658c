"""An earlier JSON report: what has moved since, and whether by more than `max_drop`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from fairpromote.audit import notes
from fairpromote.audit.findings import Finding
from fairpromote.audit.judging import within
from fairpromote.audit.loosening import Loosening, loosenings
from fairpromote.audit.requirements import Requirements
from fairpromote.errors import InputError
from fairpromote.names import key
from fairpromote.policy.checks import Bounds, Check


class _Stored(BaseModel):
    model_config = ConfigDict(extra="ignore", defer_build=True)


class _StoredFinding(_Stored):
    metric: str
    kind: str
    against: str | None = None
    attribute: str | None = None
    group: str | None = None
    pool: str | None = None
    value: float | None = None
    ratio: float | None = None
    difference: float | None = None
    p_holm: float | None = None
    measure: float | None = None
    verdict: str


class _StoredSystem(_Stored):
    role: str
    findings: list[_StoredFinding]


class _StoredReport(_Stored):
    schema_version: Literal[1]
    verdict: str
    checks: list[Check]
    systems: list[_StoredSystem]


@dataclass(frozen=True)
class Move:
    """A finding whose number or verdict has changed. The earlier number is its `baseline_value`."""

    finding: Finding
    was_verdict: str | None
    """None if it is new."""


@dataclass(frozen=True)
class SinceBaseline:
    file: str
    verdict: str
    moved: list[Move]
    loosened: list[Loosening]


@dataclass(frozen=True)
class Baseline:
    file: str
    _report: _StoredReport

    @classmethod
    def parse(cls, text: str, file: str) -> "Baseline":
        try:
            return cls(file, _StoredReport.model_validate_json(text))
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
            raise InputError(
                f"{file}: not one policy's JSON report ({cause}). Write one with --report."
            ) from None

    @cached_property
    def _findings(self) -> dict[tuple[Any, ...], list[_StoredFinding]]:
        found: dict[tuple[Any, ...], list[_StoredFinding]] = {}
        for system in self._report.systems:
            for finding in system.findings if system.role == "gated" else ():
                found.setdefault(_identity(finding), []).append(finding)
        return found

    def _earlier(self, finding: Finding) -> _StoredFinding | None:
        matches = self._findings.get(_identity(finding), [])
        return max(matches, key=lambda old: old.against == finding.against, default=None)

    def applied_to(self, finding: Finding) -> Finding:
        """With its earlier value, and judged by `max_drop`."""
        requirement, now = finding.requirement, finding.judged_value
        was = getattr(self._earlier(finding), requirement.kind.field, None)
        finding = replace(finding, baseline_value=was)
        if requirement.max_drop is None or finding.verdict == "excluded" or now is None:
            return finding
        drop = requirement.kind.drop(now if was is None else was, now, requirement.bounds, requirement.metric)
        if drop is not None and was is None:
            verdict = "inconclusive" if finding.verdict == "pass" else finding.verdict
            return replace(finding, verdict=verdict, notes=(*finding.notes, notes.NoBaselineValue()))
        if drop is None or was is None or within(drop, Bounds(max=requirement.max_drop)):
            return finding
        note = notes.WorseThanBaseline(was, requirement.max_drop)
        return replace(finding, verdict="fail", notes=(*finding.notes, note))

    def since(self, requirements: Requirements, findings: Iterable[Finding]) -> SinceBaseline:
        moved = []
        for finding in findings:
            before, was, now = self._earlier(finding), finding.baseline_value, finding.judged_value
            same = was == now or (
                was is not None and now is not None and math.isclose(was, now, abs_tol=1e-9)
            )
            if before is None or not same or before.verdict != finding.verdict:
                moved.append(Move(finding, before.verdict if before else None))
        return SinceBaseline(
            self.file, self._report.verdict, moved, loosenings(self._report.checks, requirements)
        )


def _identity(finding: Finding | _StoredFinding) -> tuple[Any, ...]:
    names = finding.attribute, finding.group, finding.pool
    return finding.metric, finding.kind, *(name and key(name) for name in names)

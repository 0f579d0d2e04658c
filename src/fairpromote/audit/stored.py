"""The parts of a JSON report that a later run reads as its baseline. Every release's reports must fit."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from fairpromote.errors import InputError
from fairpromote.policy.checks import Check

WITHHELD = "(withheld)"
"""What a report under `suppress_below` may hold in place of a small group's name."""
_Interval = tuple[float | None, float | None] | None


class _Stored(BaseModel):
    model_config = ConfigDict(extra="ignore", defer_build=True)


class _StoredAdjusted(_Stored):
    ratio: float | None = None
    interval: _Interval = None


class StoredFinding(_Stored):
    metric: str
    kind: str
    check: int | None = None
    against: str | None = None
    attribute: str | None = None
    group: str | None = None
    reference: str | None = None
    pool: str | None = None
    stage: str | None = None
    period: str | None = None
    size: int | None = None
    reference_size: int | None = None
    value: float | None = None
    ratio: float | None = None
    difference: float | None = None
    p_holm: float | None = None
    measure: float | None = None
    adjusted: _StoredAdjusted | None = None
    interval: _Interval = None
    difference_interval: _Interval = None
    measure_interval: _Interval = None
    simultaneous_interval: _Interval = None
    simultaneous_difference_interval: _Interval = None
    simultaneous_measure_interval: _Interval = None
    verdict: str


class _StoredSystem(_Stored):
    role: str
    findings: list[StoredFinding]


class StoredReport(_Stored):
    schema_version: Literal[1]
    verdict: str
    confidence: float | None = None
    checks: list[Check]
    terms: dict[str, Any] | None = None
    waivers: list[dict[str, Any]] = []
    systems: list[_StoredSystem]

    @classmethod
    def parse(cls, text: str, file: str) -> "StoredReport":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
            raise InputError(
                f"{file}: not one policy's JSON report ({cause}). Write one with --report."
            ) from None

    @property
    def gated(self) -> _StoredSystem:
        return next((s for s in self.systems if s.role == "gated"), _StoredSystem(role="gated", findings=[]))

    def is_adjusted(self, finding: StoredFinding) -> bool:
        return any(check.adjusted for at, check in enumerate(self.checks) if at == finding.check)

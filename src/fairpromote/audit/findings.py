"""A finding: one check on one group."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from fairpromote.policy.checks import Bounds, CheckKind, Waiver

Verdict = Literal["pass", "fail", "inconclusive"]
Interval = tuple[float, float]
JUDGED_FIELD = {"ratio": "ratio", "difference": "difference", "significance": "p_holm", "overall": "value"}


@dataclass(kw_only=True)
class Finding:
    """An undefined number is None. A ratio against a zero, and an unbounded limit, are infinite."""

    metric: str
    attribute: str | None = None
    group: str | None = None
    reference: str | None = None
    pool: str | None = None
    size: int = 0
    numerator: int | None = None
    denominator: int | None = None
    value: float | None = None
    reference_size: int | None = None
    reference_numerator: int | None = None
    reference_denominator: int | None = None
    reference_value: float | None = None
    ratio: float | None = None
    interval: Interval | None = None
    """For the ratio; in an `overall` finding, for the value."""
    simultaneous_interval: Interval | None = None
    difference: float | None = None
    difference_interval: Interval | None = None
    simultaneous_difference_interval: Interval | None = None
    p_value: float | None = None
    p_holm: float | None = None
    mid_p: float | None = None
    z: float | None = None
    shortfall: float | None = None
    flip_flop: bool | None = None
    crude_ratio: float | None = None
    """With pools: the ratio that ignores them."""
    comparable_share: float | None = None
    breslow_day_p: float | None = None
    check: int
    """The position of the check in the policy's `checks`."""
    kind: CheckKind
    bounds: Bounds
    against: Literal["reference", "best"] | None = None
    severity: Literal["error", "warn"] = "error"
    verdict: Verdict | Literal["excluded"] = "inconclusive"
    gating: bool = True
    """Whether the verdict counts towards the system's."""
    significant: bool | None = None
    people_needed: int | None = None
    met_by_construction: bool = False
    waiver: Waiver | None = None
    """The waiver that keeps this finding from gating."""
    baseline_value: float | None = None
    """With --baseline: the `judged_value` of the same finding in the earlier report."""
    notes: tuple[str, ...] = ()

    @property
    def judged_value(self) -> float | None:
        """The number that `bounds` applies to."""
        return getattr(self, JUDGED_FIELD[self.kind])

    @property
    def judged_interval(self) -> Interval | None:
        """The interval that `decide_on: interval` reads."""
        if self.kind == "difference":
            return self.simultaneous_difference_interval or self.difference_interval
        return None if self.kind == "significance" else self.simultaneous_interval or self.interval

    @property
    def is_the_best(self) -> bool:
        """Whether this is the best-off group, set against itself."""
        return self.group is not None and self.group == self.reference


def worst(verdicts: Iterable[str]) -> Verdict:
    found = set(verdicts)
    return "fail" if "fail" in found else "inconclusive" if "inconclusive" in found else "pass"


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    return worst(finding.verdict for finding in findings if finding.gating)

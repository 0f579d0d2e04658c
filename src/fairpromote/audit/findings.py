"""A finding: one check on one group."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from fairpromote.audit.controls import Adjusted
from fairpromote.audit.notes import Note
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.within import within
from fairpromote.policy.checks import Bounds, Waiver

Verdict = Literal["pass", "fail", "inconclusive"]
Interval = tuple[float, float]
VERDICTS: tuple[Verdict, ...] = ("pass", "inconclusive", "fail")
"""Best first."""


@dataclass(frozen=True)
class Trend:
    """The factor by which a group's ratio to its reference changes from one period to the next."""

    ratio_per_period: float
    interval: Interval
    p_value: float


@dataclass(frozen=True, kw_only=True)
class Finding:
    """An undefined number is None. A ratio against a zero, and an unbounded limit, are infinite."""

    metric: str
    attribute: str | None = None
    group: str | None = None
    reference: str | None = None
    pool: str | None = None
    stage: str | None = None
    """A stage's name, or "decision" for the system's own step. None for the bottom line, or with no stages."""
    period: str | None = None
    """None for all periods together."""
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
    measure: float | None = None
    """The judged number of a kind of check that a plugin adds."""
    measure_interval: Interval | None = None
    simultaneous_measure_interval: Interval | None = None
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
    consistency_p: float | None = None
    """Whether the gap is the same in every pool, by a test that holds in small pools too."""
    adjusted: Adjusted | None = None
    """With `controls`: the comparison among people who are alike in them."""
    trend: Trend | None = None
    shortfall_share: float | None = None
    """This stage's share of the group's shortfall on the bottom line. Negative where it narrows the gap."""
    check: int
    """The position of the check in the policy's `checks`."""
    kind: str
    """The name of `requirement.kind`."""
    bounds: Bounds
    against: Literal["reference", "best"] | None = None
    severity: Literal["error", "warn"] = "error"
    verdict: Verdict | Literal["excluded"] = "inconclusive"
    gating: bool = True
    """Whether the verdict counts towards the system's."""
    beyond_chance: bool | None = None
    """Whether it is out of bounds by more than chance, allowing for all that the policy compares."""
    significant: bool | None = None
    people_needed: int | None = None
    met_by_construction: bool = False
    waiver: Waiver | None = None
    """The waiver that keeps this finding from gating."""
    baseline_value: float | None = None
    """With --baseline: the `judged_value` of the same finding in the earlier report."""
    moved_beyond_chance: bool | None = None
    """Whether the move from `baseline_value` is more than two separate rounds would differ by chance."""
    notes: tuple[Note, ...] = ()
    requirement: Requirement

    @property
    def judged_value(self) -> float | None:
        """The number that `bounds` applies to."""
        return self.requirement.value_in(self)

    @property
    def judged_interval(self) -> Interval | None:
        """The interval that `decide_on: interval` reads."""
        return next(reversed(list(self.requirement.intervals_in(self))), None)

    @property
    def is_out_of_bounds(self) -> bool:
        value = self.judged_value
        return value is not None and self.verdict != "excluded" and not within(value, self.bounds)

    @property
    def is_the_best(self) -> bool:
        """Whether this is the best-off group, set against itself."""
        return self.group is not None and self.group == self.reference


def finding_of(requirement: Requirement, **fields: Any) -> Finding:
    return Finding(
        requirement=requirement,
        metric=requirement.metric.name,
        attribute=requirement.attribute,
        stage=requirement.stage,
        check=requirement.check,
        kind=requirement.kind.name,
        bounds=requirement.bounds,
        against=requirement.against,
        severity=requirement.severity,
        gating=requirement.gates,
        **fields,
    )


def filled_in(blank: Finding, fields: dict[str, Any]) -> Finding:
    """As `dataclasses.replace`, at a tenth of its cost, which tells where there are thousands of pools."""
    finding = object.__new__(Finding)
    vars(finding).update(vars(blank), **fields)
    return finding


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    found = {finding.verdict for finding in findings if finding.gating}
    return "fail" if "fail" in found else "inconclusive" if "inconclusive" in found else "pass"

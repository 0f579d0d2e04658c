"""An earlier JSON report: what has moved since, and whether by more than `max_drop` or than chance."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fairpromote.audit import notes
from fairpromote.audit.findings import Finding, Interval
from fairpromote.audit.loosening import Loosening, loosenings
from fairpromote.audit.requirements import Requirements
from fairpromote.audit.stored import StoredFinding, StoredReport
from fairpromote.audit.within import within
from fairpromote.cohort.groups import Attribute
from fairpromote.names import key
from fairpromote.policy.checks import Bounds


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
    _report: StoredReport

    @classmethod
    def parse(cls, text: str, file: str) -> "Baseline":
        return cls(file, StoredReport.parse(text, file))

    @cached_property
    def _findings(self) -> dict[tuple[Any, ...], list[StoredFinding]]:
        found: dict[tuple[Any, ...], list[StoredFinding]] = {}
        for finding in self._report.gated.findings:
            found.setdefault(_identity(finding), []).append(finding)
        return found

    def _earlier(self, finding: Finding) -> StoredFinding | None:
        def likeness(old: StoredFinding) -> tuple[bool, ...]:
            adjusted = self._report.is_adjusted(old) == finding.requirement.adjusted
            return adjusted, old.against == finding.against, old.check == finding.check

        return max(self._findings.get(_identity(finding), []), key=likeness, default=None)

    def applied_to(self, finding: Finding) -> Finding:
        """With its earlier value, and judged by `max_drop`."""
        requirement, now, earlier = finding.requirement, finding.judged_value, self._earlier(finding)
        was = requirement.value_in(earlier)
        finding = replace(
            finding, baseline_value=was, moved_beyond_chance=_moved_beyond_chance(earlier, finding)
        )
        if requirement.max_drop is None or finding.verdict == "excluded" or now is None:
            return finding
        drop = requirement.kind.drop(now if was is None else was, now, requirement.bounds, requirement.metric)
        if drop is None or (was is not None and within(drop, Bounds(max=requirement.max_drop))):
            return finding
        # `within_chance: warn` softens the bounds alone.
        said = [replace(n, warns=False) if isinstance(n, notes.WithinChance) else n for n in finding.notes]
        finding = replace(finding, gating=requirement.gates, severity=requirement.severity)
        if was is None:
            verdict = "inconclusive" if finding.verdict == "pass" else finding.verdict
            return replace(finding, verdict=verdict, notes=(*said, notes.NoBaselineValue()))
        return replace(
            finding, verdict="fail", notes=(*said, notes.WorseThanBaseline(was, requirement.max_drop))
        )

    def since(
        self, requirements: Requirements, findings: Iterable[Finding], attributes: Mapping[str, Attribute]
    ) -> SinceBaseline:
        moved = []
        for finding in findings:
            before, was, now = self._earlier(finding), finding.baseline_value, finding.judged_value
            now = None if now is not None and math.isinf(now) else now  # as JSON holds it
            same = was == now or (
                was is not None and now is not None and math.isclose(was, now, abs_tol=1e-9)
            )
            if before is None or not (
                before.verdict == "withheld" or (same and before.verdict == finding.verdict)
            ):
                moved.append(Move(finding, before.verdict if before else None))
        return SinceBaseline(
            self.file, self._report.verdict, moved, loosenings(self._report, requirements, attributes)
        )


def _identity(finding: Finding | StoredFinding) -> tuple[Any, ...]:
    names = finding.attribute, finding.group, finding.pool, finding.stage, finding.period
    return finding.metric, finding.kind, *(name and key(name) for name in names)


def _moved_beyond_chance(earlier: StoredFinding | None, finding: Finding) -> bool | None:
    """Whether an interval for the change, recovered from the two findings' own, leaves out no change."""
    requirement = finding.requirement
    was, now = requirement.value_in(earlier), finding.judged_value
    then, today = (next(requirement.intervals_in(record), None) for record in (earlier, finding))
    if was is None or now is None or then is None or today is None:
        return None
    (low, low_reach), (high, high_reach) = sorted([(was, _bounded(then)), (now, _bounded(today))])
    ends = low, low_reach[1], high_reach[0], high
    if requirement.kind.divides and min(ends) > 0:
        ends = math.log(low), math.log(low_reach[1]), math.log(high_reach[0]), math.log(high)
    return ends[3] - ends[0] > math.hypot(ends[1] - ends[0], ends[3] - ends[2])


def _bounded(interval: tuple[float | None, float | None]) -> Interval:
    """JSON holds an infinite limit as null."""
    low, high = interval
    return -math.inf if low is None else low, math.inf if high is None else high

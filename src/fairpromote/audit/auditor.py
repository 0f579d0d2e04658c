"""One system's decisions, held against the requirements of a policy."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from fairpromote.audit.assessment import Assessment, GroupAssessment
from fairpromote.audit.baseline import Baseline, SinceBaseline
from fairpromote.audit.findings import Finding, Verdict, finding_of, verdict_of
from fairpromote.audit.funnel import Funnel
from fairpromote.audit.metrics import Metric
from fairpromote.audit.notes import MetricLacks
from fairpromote.audit.observed import NEEDS, Cells, Counts, Need, Observed
from fairpromote.audit.on_estimates import OnEstimates
from fairpromote.audit.requirements import Requirement, Requirements
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.tallies import Tallies
from fairpromote.audit.waivers import WaiverUse, waiver_uses, with_waivers
from fairpromote.cohort.groups import Attribute
from fairpromote.cohort.model import Cohort
from fairpromote.errors import InputError
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Audit:
    """What does not bear on the verdict is worked out only when it is read."""

    requirements: Requirements
    observed: Observed
    attributes: Mapping[str, Attribute]
    pools: Labels | None = None
    by_construction: bool = False
    """Whether a mitigation set these very people's selection rates."""
    baseline: Baseline | None = None
    _: KW_ONLY
    period: Labels | None = None
    strata: Labels | None = None
    """A predictor's own classes of like people. They are pooled over as pools are, and never listed."""
    controls: "pd.DataFrame | None" = None
    funnel: Funnel | None = None
    """With stages: everybody who entered. `observed` holds only those who reached the decision."""
    whole: Cohort | None = None
    """Everybody kept, before any were held out, with the account of those lost."""

    @property
    def policy(self) -> Policy:
        return self.requirements.policy

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return self.requirements.metrics

    @property
    def tail(self) -> float:
        return (1 - self.policy.confidence) / 2

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self._judged)

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings for the cohort as a whole, with pools combined."""
        return list(self._findings(each_pool=False))

    @cached_property
    def gating_pool_findings(self) -> list[Finding]:
        """Each pool's, for the checks that ask for them."""
        return list(self._findings(each_pool=True))

    def other_pool_findings(self) -> Iterator[Finding]:
        """Each pool's, for the other checks. There may be very many, so they are not kept."""
        for requirement in self.requirements.shown_by_pool:
            if not self._lack(requirement):
                yield from self._assess(requirement).findings()

    @cached_property
    def on_estimates(self) -> OnEstimates:
        lacking = any(each.gates and self._lack(each) for each in self.requirements)
        return OnEstimates(list(self._assessments.values()), lacking)

    @cached_property
    def waivers(self) -> list[WaiverUse]:
        return waiver_uses(self.requirements, self._judged)

    @cached_property
    def since_baseline(self) -> SinceBaseline | None:
        return self.baseline.since(self.requirements, self._judged) if self.baseline else None

    @property
    def skips_max_drop(self) -> bool:
        """Whether the policy has a `max_drop`, and there is no baseline to apply it to."""
        return self.baseline is None and any(each.max_drop is not None for each in self.requirements)

    def require_metrics(self) -> None:
        """Refuse a check whose metric this system cannot give. Otherwise such a check is inconclusive."""
        for requirement in self.requirements:
            if need := self._lack(requirement):
                raise InputError(
                    f"checks[{requirement.check}]: {requirement.metric.name} needs {NEEDS[need]}."
                )

    def cells(self, attribute: str | None = None, by_pool: bool = False) -> Cells:
        return self._tallies.cells(attribute, by_pool)

    def estimates(self, metric: str, attribute: str | None = None, by_pool: bool = False) -> Estimates:
        return self._tallies.estimates(self.metrics[metric], attribute, by_pool)

    def counts(self, attribute: str | None = None) -> Counts:
        return self._tallies.counts(attribute)

    @cached_property
    def _tallies(self) -> Tallies:
        return Tallies(self.observed, self.attributes, self.pools)

    @property
    def _judged(self) -> list[Finding]:
        return [*self.findings, *self.gating_pool_findings]

    def _lack(self, requirement: Requirement) -> Need | None:
        return next((need for need in requirement.metric.needs if not self.observed.has(need)), None)

    def _assess(self, requirement: Requirement) -> Assessment:
        kind = GroupAssessment if requirement.attribute else Assessment
        return kind(requirement, self._tallies, self.tail, self.by_construction)

    @cached_property
    def _assessments(self) -> dict[int, Assessment]:
        """By the requirement's position."""
        return {at: self._assess(each) for at, each in enumerate(self.requirements) if not self._lack(each)}

    def _findings(self, each_pool: bool) -> Iterator[Finding]:
        lacking = set()
        for at, requirement in enumerate(self.requirements):
            if requirement.each_pool != each_pool:
                continue
            if not (need := self._lack(requirement)):
                yield from self._settled(self._assessments[at])
            elif not each_pool and (requirement.check, requirement.kind) not in lacking:
                lacking.add((requirement.check, requirement.kind))
                note = MetricLacks(requirement.metric.name, need)
                yield finding_of(replace(requirement, attribute=None, against=None), notes=(note,))

    def _settled(self, assessment: Assessment) -> Iterable[Finding]:
        """Waivers come last, since one also covers a drop from the baseline."""
        findings: Iterable[Finding] = assessment.findings()
        if self.baseline:
            findings = map(self.baseline.applied_to, findings)
        return (
            with_waivers(findings, assessment.parties)
            if isinstance(assessment, GroupAssessment)
            else findings
        )

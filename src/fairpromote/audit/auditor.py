"""One system's decisions, held against the requirements of a policy."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from fairpromote.arrays import Ints
from fairpromote.audit.assessment import Assessment, GroupAssessment
from fairpromote.audit.baseline import Baseline, SinceBaseline
from fairpromote.audit.chance import Chance
from fairpromote.audit.evidence import Threshold
from fairpromote.audit.findings import Finding, Verdict, finding_of, verdict_of
from fairpromote.audit.funnel import Funnel, shortfall_shares
from fairpromote.audit.listing import findings_of, leading_findings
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
from fairpromote.policy.checks import DECISION, Bounds, Check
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
    controls: pd.DataFrame | None = None
    funnel: Funnel | None = None
    """With stages: everybody who entered. `observed` holds only those who reached the decision."""
    whole: Cohort | None = None
    """Everybody kept, before any were held out, with the account of those lost."""
    outcome_is_held_out: bool = True
    """If not, the model may have learnt these very outcomes, and no check that reads them can pass."""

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
        """Those with pools and periods combined, for each stage and the bottom line."""
        return list(self._findings(each_pool=False))

    @cached_property
    def gating_pool_findings(self) -> list[Finding]:
        """Each pool's, for the checks that ask for them."""
        return list(self._findings(each_pool=True))

    def other_pool_findings(self) -> Iterator[Finding]:
        """Each pool's, for the other checks. There may be very many, so they are not kept."""
        for each in self._shown_by_pool:
            yield from findings_of(each.by_pool_in_full())

    def leading_pool_findings(self, most: int) -> list[Finding]:
        """For each of the other checks, what is out of bounds in the `most` pools that stand out most."""
        return [f for each in self._shown_by_pool for f in leading_findings(each.by_pool, most)]

    @cached_property
    def period_findings(self) -> list[Finding]:
        """Each period's, against the rival of the combined finding. They never gate."""
        return [f for each in self._combined if self.period for f in findings_of(each.by_period)]

    @cached_property
    def on_estimates(self) -> OnEstimates:
        lacking = any(each.gates and self._lack(each) for each in self.requirements)
        return OnEstimates(list(self._assessments.values()), lacking)

    @cached_property
    def chance(self) -> Chance:
        return Chance.of(list(self._assessments.values()), self.funnel, self.policy.seed)

    @cached_property
    def waivers(self) -> list[WaiverUse]:
        used = [finding.waiver for finding in self._judged if finding.waiver]
        return waiver_uses(
            self.requirements, used + [w for each in self._combined for w in each.pool_waivers_used]
        )

    @cached_property
    def since_baseline(self) -> SinceBaseline | None:
        return (
            self.baseline.since(
                self.requirements,
                self._judged,
                self.funnel.people.attributes if self.funnel else self.attributes,
            )
            if self.baseline
            else None
        )

    @property
    def skips_max_drop(self) -> bool:
        """Whether the policy has a `max_drop`, and there is no baseline to apply it to."""
        return self.baseline is None and any(each.max_drop is not None for each in self.requirements)

    def require_metrics(self) -> None:
        """Refuse a check whose metric this system cannot give. Otherwise such a check is inconclusive."""
        for requirement in self.requirements:
            if (need := self._lack(requirement)) and need != "held_out":
                raise InputError(
                    f"checks[{requirement.check}]: {requirement.metric.name} needs {NEEDS[need]}."
                )

    def of_outcome(self) -> Audit | None:
        """What really happened to these people, compared as if it were a system's selection. It has no verdict."""
        if self.observed.outcome is None:
            return None
        against = next(check.against for check in self.policy.checks if check.compares_groups)
        rates = Check(metric="selection_rate", ratio=Bounds(min=0), against=against)
        policy = self.policy.model_copy(
            update={"checks": [rates], "per_pool": False, "waivers": [], "stages": []}
        )
        observed = Observed(self.observed.outcome.positive, person=self.observed.person)
        requirements = Requirements(policy, self.metrics)
        return Audit(
            requirements, observed, self.attributes, self.pools, period=self.period, strata=self.strata
        )

    @cached_property
    def steps(self) -> dict[str | None, Tallies]:
        """The people of each stage, of the decision and of the bottom line (None), which is all there may be."""
        if self.funnel is None:
            return {None: self._tallies}
        stages: dict[str | None, Tallies] = {
            name: self.funnel.tallies(name) for name in self.funnel.stages.names
        }
        return stages | {DECISION: self._tallies, None: self.funnel.tallies(None)}

    def withdrawals(self, attribute: str) -> dict[str, Ints]:
        return self.funnel.withdrawals(attribute) if self.funnel else {}

    def cells(self, attribute: str | None = None, by_pool: bool = False) -> Cells:
        return self._tallies.cells(attribute, self.pools if by_pool else None)

    def estimates(self, metric: str, attribute: str | None = None) -> Estimates:
        return self._tallies.estimates(self.metrics[metric], attribute)

    def counts(self, attribute: str | None = None) -> Counts:
        return self._tallies.counts(attribute)

    @cached_property
    def _tallies(self) -> Tallies:
        return Tallies(self.observed, self.attributes, self.pools, self.period, self.strata, self.controls)

    @property
    def _judged(self) -> list[Finding]:
        return [*self.findings, *self.gating_pool_findings]

    def _lack(self, requirement: Requirement) -> Need | None:
        if requirement.adjusted and self.controls is None:
            return "controls"
        needs = requirement.metric.needs
        seen: Need | None = "held_out" if "outcome" in needs and not self.outcome_is_held_out else None
        return next((need for need in needs if not self.observed.has(need)), seen)

    @cached_property
    def _asked(self) -> list[Requirement]:
        """Without a funnel, as in a search among those who reached the decision, that step alone is judged."""
        return self.requirements.at_every_step if self.funnel else list(self.requirements)

    @cached_property
    def _assessments(self) -> dict[int, Assessment]:
        """By the position in `_asked`."""
        families = len({each.family for each in self._asked if each.gates})
        threshold = Threshold(2 * self.tail, max(families, 1))
        return {
            at: (GroupAssessment if each.attribute else Assessment)(
                each,
                self.steps.get(each.stage, self._tallies),
                threshold,
                by_construction=self.by_construction and each.stage == self.requirements.own_step,
                policy=self.policy,
                whole=self.whole,
            )
            for at, each in enumerate(self._asked)
            if not self._lack(each)
        }

    @cached_property
    def _combined(self) -> list[GroupAssessment]:
        compared = (each for each in self._assessments.values() if isinstance(each, GroupAssessment))
        return [each for each in compared if not each.requirement.each_pool]

    @property
    def _shown_by_pool(self) -> list[GroupAssessment]:
        gated = {each.check for each in self._asked if each.each_pool}
        return [each for each in self._combined if self.pools and each.requirement.check not in gated]

    def _findings(self, each_pool: bool) -> Iterator[Finding]:
        lacking = set()
        for at, requirement in enumerate(self._asked):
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
        findings: Iterable[Finding] = findings_of(assessment)
        if self.baseline:
            findings = map(self.baseline.applied_to, findings)
        if not isinstance(assessment, GroupAssessment):
            return findings
        if self.funnel and assessment.requirement.spans_stages and not assessment.by:
            findings = self._in_funnel(findings, assessment, self.funnel)
        return with_waivers(findings, assessment.parties)

    def _in_funnel(
        self, findings: Iterable[Finding], step: GroupAssessment, funnel: Funnel
    ) -> Iterator[Finding]:
        if step.requirement.stage is not None:
            shares = self._shortfall_shares(step)
            return (replace(f, shortfall_share=shares.get(f.group)) for f in findings)
        said = funnel.withdrawing(step.parties.attribute.name, 2 * self.tail)
        return (replace(f, notes=(*f.notes, said[f.group])) if f.group in said else f for f in findings)

    def _shortfall_shares(self, step: GroupAssessment) -> dict[str | None, float]:
        def whole_of(requirement: Requirement) -> tuple[object, ...]:
            return requirement.check, requirement.kind, requirement.attribute

        *steps, bottom_line = (
            a for a in self._combined if whole_of(a.requirement) == whole_of(step.requirement)
        )
        shares = shortfall_shares(steps, bottom_line)[[each is step for each in steps].index(True)]
        named = zip(step.parties.attribute.groups.names, shares.tolist(), strict=False)
        return {name: share for name, share in named if not math.isnan(share)}

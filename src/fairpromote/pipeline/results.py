"""What a run found. Renderers read this and nothing else."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairpromote.arrays import Ints
from fairpromote.audit.auditor import Audit
from fairpromote.audit.findings import Verdict
from fairpromote.cohort.model import Account
from fairpromote.host.mitigation import Proposal
from fairpromote.host.sections import Section
from fairpromote.pipeline.notes import RunNote, SystemNote
from fairpromote.pipeline.planning.plan import Role
from fairpromote.pipeline.provenance import Provenance
from fairpromote.pipeline.score import Scorer
from fairpromote.policy.document import Place
from fairpromote.policy.model import Policy
from fairpromote.tables.table import Table


@dataclass(kw_only=True)
class SystemResult:
    label: str
    role: Role
    predictor: str
    mitigation: str | None
    group_aware: bool
    randomised: bool = False
    audit: Audit
    table: Table
    """The rows of the people judged. Never rendered."""
    feasible: bool = True
    tied_seats: int = 0
    """The seats that the rule for ties decided."""
    notes: list[SystemNote] = field(default_factory=list)
    details: list[dict[str, Any]] = field(default_factory=list)
    """What the mitigation fitted, for each fold."""
    max_cost: float | None = None
    """The share of successes found that the mitigation may give up."""
    proposal: Proposal | None = None
    """The one system that the mitigation would have the user adopt."""

    @cached_property
    def rows(self) -> Ints:
        """The row of the table behind each person judged, to pair systems by."""
        return self.table.rows

    @property
    def verdict(self) -> Verdict:
        if not self.feasible:
            return "fail"
        nothing_to_adopt = self.proposal is not None and not self.proposal.meets_policy
        return "inconclusive" if nothing_to_adopt and self.audit.verdict == "pass" else self.audit.verdict


@dataclass(kw_only=True)
class Results:
    policy: Policy
    check_places: list[Place]
    """The file and line of each check."""
    account: Account
    systems: list[SystemResult]
    """The gated one first."""
    outcome: Audit | None
    """What people really decided, audited as if it were a system's selection. It has no verdict."""
    outcome_name: str | None = None
    """A phrase for the outcome, where the predictor derives it."""
    provenance: Provenance
    scorer: Scorer | None = None
    """The gated system's people, models and held-out scores, to list cases from. Never rendered."""
    notes: list[RunNote] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)
    """Plain values that the JSON report holds at its top level, such as the comparison of systems."""

    @property
    def gated(self) -> SystemResult:
        return self.systems[0]

    @property
    def verdict(self) -> Verdict:
        return self.gated.verdict

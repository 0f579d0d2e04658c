"""The one view of a run that every format reads. `suppress_below` is applied here, so none can forget it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fairpromote.audit import summaries
from fairpromote.audit.auditor import Audit
from fairpromote.audit.chance import Chance
from fairpromote.audit.findings import Finding
from fairpromote.audit.requirements import too_small
from fairpromote.pipeline.notes import MitigationSaid
from fairpromote.pipeline.results import Results, SystemResult
from fairpromote.policy.checks import DECISION
from fairpromote.policy.data import ExcludeBelow
from fairpromote.report.privacy.comparison import masked_comparison
from fairpromote.report.privacy.mask import (
    Cell,
    Mask,
    coarse_chance,
    is_one_from_the_best,
    masked_drops,
    stand_in,
)
from fairpromote.report.words.findings import Voice
from fairpromote.report.words.notes import run_note
from fairpromote.report.words.numbers import all_of

LEADING_POOLS = 5
_WITHHELD_NOTES = "Its notes are withheld, since they may describe small groups."


class Passage(NamedTuple):
    """A group at one stage. The numbers of a hidden cell are None."""

    judged: int | None
    passed: int | None
    withdrew: int | None


class SystemView:
    """What is costly is worked out only when it is read."""

    def __init__(self, result: SystemResult, mask: Mask) -> None:
        mask = mask.beside(result.audit.findings)
        self._audit, self.mask = result.audit, mask
        self.label, self.role, self.verdict = result.label, result.role, result.verdict
        self.predictor, self.mitigation = result.predictor, result.mitigation
        self.group_aware, self.randomised = result.group_aware, result.randomised
        self.feasible, self.tied_seats = result.feasible, result.tied_seats
        self.by_construction = result.audit.by_construction
        self.pool_names = result.audit.pools.names if result.audit.pools else ()
        self.findings = mask.findings(result.audit.findings)
        self.gating_pool_findings = mask.findings(result.audit.gating_pool_findings)
        if mask:
            self.findings += stand_in(
                [*result.audit.findings, *result.audit.gating_pool_findings], self.judged_findings
            )
        self.own_stage = DECISION if result.audit.funnel else None
        self.details, self.proposal = result.details, result.proposal
        self.notes = list(map(run_note, result.notes))
        if mask:  # what a plugin wrote is free text, which may say anything of any group
            self.details = []
            self.notes = [
                _WITHHELD_NOTES if isinstance(n, MitigationSaid) else run_note(n) for n in result.notes
            ]
            self.notes = list(dict.fromkeys(self.notes))
            if proposal := result.proposal:
                sections = [section for section in proposal.sections if not section.by_group]
                self.proposal = replace(proposal, notes=[_WITHHELD_NOTES], sections=sections)

    def hides(self, attribute: str | None = None, group: str | None = None) -> bool:
        """Among those whom the system decides about."""
        return self.mask.hides(Cell(attribute, group, self.own_stage))

    @property
    def judged_findings(self) -> list[Finding]:
        return [*self.findings, *self.gating_pool_findings]

    @cached_property
    def period_findings(self) -> list[Finding]:
        return [] if self.mask.periods else self.mask.findings(self._audit.period_findings)

    @cached_property
    def leading_pool_findings(self) -> list[Finding]:
        """For each check, the pools that are out of bounds with the largest shortfalls."""
        if len(self.mask.pools) == len(self.pool_names) or self.mask.everything:
            return []
        found = self._audit.leading_pool_findings(LEADING_POOLS)
        return self.mask.findings(f for f in found if f.pool not in self.mask.pools)

    def other_pool_findings(self) -> Iterator[Finding]:
        """Made as they are read, since there may be millions. A hidden pool's are left out."""
        if len(self.mask.pools) == len(self.pool_names) or self.mask.everything:
            return iter(())
        found = self._audit.other_pool_findings()
        if self.mask.least is None:
            return found
        return (self.mask.finding(f) for f in found if f.pool not in self.mask.pools)

    def all_findings(self) -> Iterator[Finding]:
        return chain(self.judged_findings, self.period_findings, self.other_pool_findings())

    @cached_property
    def chance(self) -> Chance:
        return coarse_chance(self._audit.chance) if self.mask else self._audit.chance

    @cached_property
    def totals(self) -> tuple[int, int] | None:
        """The people selected, and the people judged."""
        counts = self._audit.counts()
        return None if self.hides() else (int(counts.selected[0]), int(counts.size[0]))

    def unknown(self, attribute: str) -> tuple[int, int] | None:
        """The people of unknown group: selected, and in all."""
        if self.totals is None or self.hides(attribute, None):
            return None
        known = self._audit.counts(attribute)
        return self.totals[0] - int(known.selected.sum()), self.totals[1] - int(known.size.sum())

    @cached_property
    def overall(self) -> dict[str, Any]:
        values = summaries.overall_values(self._audit)
        return dict.fromkeys(values) if self.hides() else values

    @cached_property
    def overall_intervals(self) -> dict[str, Any]:
        return {} if self.hides() else summaries.overall_intervals(self._audit)

    @cached_property
    def groups(self) -> list[dict[str, Any]]:
        return [self._group(row) for row in summaries.group_values(self._audit)]

    def _group(self, row: dict[str, Any]) -> dict[str, Any]:
        cell = Cell(row["attribute"], row["group"], self.own_stage)
        if not self.mask.hides(cell):
            return row
        kept = ["attribute", "group", *["selected"] * (cell in self.mask.evident)]
        return dict.fromkeys(row) | {name: row[name] for name in kept} | {"suppressed": "group"}

    def funnel(self, attribute: str) -> dict[str, dict[str | None, Passage]]:
        """By group, and then by stage, the decision and the bottom line (None). Empty without stages."""
        funnel: dict[str, dict[str | None, Passage]] = {}
        if self.own_stage is None:
            return funnel
        withdrawals = self._audit.withdrawals(attribute)
        for stage, tallies in self._audit.steps.items():
            counts = tallies.counts(attribute)
            for code, group in enumerate(tallies.attributes[attribute].groups.names):
                withdrew = int(withdrawals[stage][code]) if stage in withdrawals else 0
                passage = Passage(int(counts.size[code]), int(counts.selected[code]), withdrew)
                if self.mask.hides(cell := Cell(attribute, group, stage)):
                    passage = Passage(None, passage.passed if cell in self.mask.evident else None, None)
                funnel.setdefault(group, {})[stage] = passage
        return funnel

    def impact_ratios(
        self, attribute: str, rule: ExcludeBelow | None, excludable: float
    ) -> list[dict[str, Any]]:
        """Each group's selection rate over the highest, ignoring pools. `rule` excludes only below `excludable`."""
        counts, people = self._audit.counts(attribute), len(self._audit.observed)
        names = self._audit.attributes[attribute].groups.names
        rates = counts.selected / np.maximum(counts.size, 1)
        excluded = too_small(counts.size, people, rule) & (counts.size / people < excludable)
        shown = np.array([not self.hides(attribute, name) for name in names], dtype=bool)
        highest = rates[~excluded].max(initial=0)
        usable = highest > 0 and (rates[: len(names)] == highest)[shown].any()
        for at in np.flatnonzero(~shown & ~excluded[: len(names)]).tolist():
            usable &= not is_one_from_the_best(counts.selected[at], counts.size[at], highest)
        rows = []
        for at, name in enumerate(names):
            row = {
                "size": int(counts.size[at]),
                "selected": int(counts.selected[at]),
                "rate": float(rates[at]),
                "impact_ratio": float(rates[at] / highest) if usable and not excluded[at] else None,
                "excluded": bool(excluded[at]),
            }
            if row["size"]:
                rows.append({"group": name, **(row if shown[at] else dict.fromkeys(row))})
        return rows

    def scores_by_group(self, attribute: str) -> dict[str, tuple[Any, Any]]:
        """Each shown group's scores, with their outcomes if there are any."""
        score, outcome = self._audit.observed.score, self._audit.observed.outcome
        if score is None:
            return {}
        names = self._audit.attributes[attribute].groups.names
        return {
            name: (score[people], outcome.positive[people] if outcome else None)
            for name, people in zip(names, self._audit.cells(attribute).members(), strict=False)
            if not self.hides(attribute, name)
        }


class View:
    def __init__(self, results: Results) -> None:
        policy, audit = results.policy, results.gated.audit
        self.policy, self.verdict, self.provenance = policy, results.verdict, results.provenance
        self.file, self.check_places = str(results.provenance.policy_path or "policy"), results.check_places
        self.account, self.notes = results.account, list(map(run_note, results.notes))
        self.sections, self.comparison = results.sections, results.extras.get("comparison")
        self.requirements, self.waivers = audit.requirements, audit.waivers
        self.since_baseline, self.skips_max_drop = audit.since_baseline, audit.skips_max_drop
        self.outcome_name = results.outcome_name
        self.outcome_threshold = audit.observed.outcome.threshold if audit.observed.outcome else None
        self.voice = Voice(
            simulated=policy.selection is not None or results.gated.mitigation is not None,
            repeats=audit.observed.person is not None,
            within="within pools" if policy.pools and audit.strata is None else "like for like",
            controls=all_of(policy.controls or ()),
        )
        self._outcome, masks = results.outcome, _masks(results)
        self.systems = [SystemView(*pair) for pair in zip(results.systems, masks, strict=True)]
        self.gated = self.systems[0]
        if least := policy.suppress_below:
            drops = {why: masked_drops(by, least) for why, by in self.account.dropped_by_group.items()}
            self.account = replace(self.account, dropped_by_group=drops, losses={})
        if any(masks):
            self._withhold()

    @cached_property
    def outcome_findings(self) -> list[Finding] | None:
        """What really happened to each group, among those whom the system decides about."""
        if self._outcome is None:
            return None
        stage, mask = self.gated.own_stage, self.gated.mask
        findings = [replace(f, stage=stage) for f in self._outcome.findings if f.group]
        return mask.beside(findings).findings(findings)

    @property
    def outcome_totals(self) -> tuple[int, int] | None:
        if self._outcome is None or self.gated.hides():
            return None
        return int(self._outcome.counts().selected[0]), len(self._outcome.observed)

    def _withhold(self) -> None:
        self.notes.append(
            f"Cells of fewer than {self.policy.suppress_below:,} people are withheld (*), and so are numbers "
            "that would give them away. The verdict counts everybody."
        )
        if self.gated.mask.periods:
            self.notes.append("There are too many periods to protect one by one, so none is shown.")
        if withheld := [section.title for section in self.sections if section.by_group]:
            self.notes.append(f"Sections withheld for that reason: {'; '.join(withheld)}.")
        self.sections = [section for section in self.sections if not section.by_group]
        self.comparison = self.comparison and masked_comparison(self.comparison, self.systems)


def _masks(results: Results) -> list[Mask]:
    least, gated = results.policy.suppress_below, results.gated
    if least is None:
        return [Mask()] * len(results.systems)
    from fairpromote.report.privacy.small_cells import find_mask

    rows: Any = gated.rows
    same = [system.rows is rows or np.array_equal(system.rows, rows) for system in results.systems]
    audits: list[Audit] = [system.audit for system, alike in zip(results.systems, same, strict=True) if alike]
    mask = find_mask(audits, least)
    # A system that judges other people would give away, by subtraction, the few in which the two differ.
    return [mask if alike else Mask(least, everything=True) for alike in same]

"""The one view of a run that every renderer reads. `suppress_below` is applied here, so none can forget it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from fairpromote.audit import summaries
from fairpromote.audit.auditor import Audit
from fairpromote.audit.findings import Finding
from fairpromote.audit.requirements import too_small
from fairpromote.cohort.model import UNKNOWN
from fairpromote.pipeline.results import Results, SystemResult
from fairpromote.policy.data import ExcludeBelow
from fairpromote.report.privacy.mask import Mask, masked_drops
from fairpromote.report.words.notes import run_note

_LABELS_AND_CHANGES = ("label", "role", "verdict", "group_aware", "randomised", "on_frontier", "changes")


class AuditView:
    """What is costly is worked out only when it is read."""

    def __init__(self, audit: Audit, mask: Mask) -> None:
        self._audit, self.mask = audit, mask
        self.pool_names = audit.pools.names if audit.pools else ()
        self.findings = mask.findings(audit.findings)
        self.gating_pool_findings = mask.findings(audit.gating_pool_findings)

    def other_pool_findings(self) -> Iterator[Finding]:
        """Made as they are read, since there may be millions. A hidden pool's are left out."""
        if not self.mask.everything and len(self.mask.pools) < len(self.pool_names):
            found = self._audit.other_pool_findings()
            yield from (self.mask.finding(f) for f in found if f.pool not in self.mask.pools)

    @property
    def judged_findings(self) -> list[Finding]:
        return [*self.findings, *self.gating_pool_findings]

    def all_findings(self) -> Iterator[Finding]:
        return chain(self.judged_findings, self.other_pool_findings())

    @cached_property
    def totals(self) -> tuple[int, int] | None:
        """The people selected, and the people judged."""
        counts = self._audit.counts()
        return None if self.mask.totals else (int(counts.selected[0]), int(counts.size[0]))

    def unknown(self, attribute: str) -> tuple[int, int] | None:
        """The people of unknown group: selected, and in all."""
        if self.totals is None or self.mask.hides(attribute, None):
            return None
        known = self._audit.counts(attribute)
        return self.totals[0] - int(known.selected.sum()), self.totals[1] - int(known.size.sum())

    @cached_property
    def overall(self) -> dict[str, Any]:
        values = summaries.overall_values(self._audit)
        return dict.fromkeys(values) if self.mask.totals else values

    @cached_property
    def overall_intervals(self) -> dict[str, Any]:
        return {} if self.mask.totals else summaries.overall_intervals(self._audit)

    @cached_property
    def groups(self) -> list[dict[str, Any]]:
        return [
            dict.fromkeys(row) | {"attribute": row["attribute"], "group": row["group"], "suppressed": "group"}
            if self.mask.hides(row["attribute"], row["group"])
            else row
            for row in summaries.group_values(self._audit)
        ]

    def impact_ratios(
        self, attribute: str, rule: ExcludeBelow | None, excludable: float
    ) -> list[dict[str, Any]]:
        """Each group's selection rate over the highest, ignoring pools. `rule` excludes only below `excludable`."""
        counts, people = self._audit.counts(attribute), len(self._audit.observed)
        names = self._audit.attributes[attribute].groups.names
        rates = counts.selected / np.maximum(counts.size, 1)
        excluded = too_small(counts.size, people, rule) & (counts.size / people < excludable)
        shown = np.array([not self.mask.hides(attribute, name) for name in names], dtype=bool)
        highest = rates[~excluded].max(initial=0)
        usable = highest > 0 and (rates[: len(names)] == highest)[shown].any()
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
        names, members = (
            self._audit.attributes[attribute].groups.names,
            self._audit.cells(attribute).members(),
        )
        return {
            name: (score[people], outcome.positive[people] if outcome else None)
            for name, people in zip(names, members, strict=False)
            if not self.mask.hides(attribute, name)
        }


class SystemView(AuditView):
    def __init__(self, result: SystemResult, mask: Mask) -> None:
        super().__init__(result.audit, mask)
        self.label, self.role, self.verdict = result.label, result.role, result.verdict
        self.predictor, self.mitigation = result.predictor, result.mitigation
        self.group_aware, self.randomised = result.group_aware, result.randomised
        self.feasible, self.tied_seats = result.feasible, result.tied_seats
        # What a plugin wrote is free text, which may say anything of any group.
        self.details = [] if mask else result.details
        self.notes = list(map(run_note, result.notes))
        self.by_construction = result.audit.by_construction
        if mask and result.notes:
            ties = [f"The rule for ties decided {self.tied_seats:,} seats."] if self.tied_seats else []
            self.notes = [*ties, "Its notes are withheld, since they may describe small groups."]


class View:
    def __init__(self, results: Results) -> None:
        self.policy, self.verdict, self.provenance = results.policy, results.verdict, results.provenance
        self.file = str(results.provenance.policy_path or "policy")
        self.voice = None
        self.check_places = results.check_places
        self.account, self.notes = results.account, list(map(run_note, results.notes))
        self.sections, self.comparison = results.sections, results.extras.get("comparison")
        audit = results.gated.audit
        self.requirements, self.waivers = audit.requirements, audit.waivers
        self.since_baseline, self.skips_max_drop = audit.since_baseline, audit.skips_max_drop
        least = self.policy.suppress_below
        masks = _masks(results, least) if least else [Mask()] * len(results.systems)
        self.systems = [SystemView(*pair) for pair in zip(results.systems, masks, strict=True)]
        self.gated = self.systems[0]
        self.outcome = AuditView(results.outcome, masks[0]) if results.outcome else None
        if least:
            drops = {why: masked_drops(by, least) for why, by in self.account.dropped_by_group.items()}
            self.account = replace(self.account, dropped_by_group=drops)
        if any(masks):
            self._withhold()

    def _withhold(self) -> None:
        self.notes.append(
            f"Cells of fewer than {self.policy.suppress_below:,} people are withheld (*), and so are numbers "
            "that would give them away. The verdict counts everybody."
        )
        if withheld := [section.title for section in self.sections if section.by_group]:
            self.notes.append(f"Sections withheld for that reason: {'; '.join(withheld)}.")
        self.sections = [section for section in self.sections if not section.by_group]
        self.comparison = self.comparison and self._masked_comparison(self.comparison)

    def _masked_comparison(self, comparison: dict[str, Any]) -> dict[str, Any]:
        views = {system.label: system for system in self.systems}
        reference = views.get(comparison["compared_with"], self.gated)
        systems = {}
        for entry in comparison["systems"]:
            view, masked = views[entry["label"]], dict(entry)
            ratios = [f.ratio for f in view.judged_findings if f.ratio]
            worst = entry["worst_ratio"]
            if worst is None or not np.isclose([*ratios, *(1 / r for r in ratios)], worst, 1e-12, 0).any():
                masked["worst_ratio"] = None
            masked["changes"] = [
                change
                for change in entry["changes"] or ()
                if not any(
                    side.mask.hides(change["attribute"], _known(change["group"]))
                    for side in (view, reference)
                )
            ]
            if view.mask.totals:
                masked = dict.fromkeys(masked) | {name: masked[name] for name in _LABELS_AND_CHANGES}
            systems[entry["label"]] = masked

        return comparison | {
            "systems": list(systems.values()),
            "frontier": [p for p in comparison["frontier"] if systems[p["label"]]["worst_ratio"] is not None],
            "skipped": [entry | {"reason": "withheld"} for entry in comparison["skipped"]],
        }


def _known(group: str) -> str | None:
    return None if group == UNKNOWN else group


def _masks(results: Results, least: int) -> list[Mask]:
    from fairpromote.report.privacy.small_cells import find_mask

    rows: Any = results.gated.rows
    same = [system.rows is rows or np.array_equal(system.rows, rows) for system in results.systems]  # type: ignore[arg-type]
    audits = [system.audit for system, alike in zip(results.systems, same, strict=True) if alike]
    selections = [audit.observed.selected for audit in (*audits, results.outcome) if audit]
    mask = find_mask(results.gated.audit, selections, least)
    # A system that judges other people would give away, by subtraction, the few in which the two differ.
    return [mask if alike else Mask(everything=True, totals=True) for alike in same]

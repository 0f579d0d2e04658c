"""Taking out of a report every number that belongs to a hidden cell, or that would give one away."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal

from fairpromote.audit.findings import Finding
from fairpromote.audit.judging import within
from fairpromote.audit.notes import Note
from fairpromote.cohort.model import UNKNOWN
from fairpromote.names import CROSS

WITHHELD = "(withheld)"
# A finding keeps only what is listed, so that a field added to it later is hidden until it is thought about.
_NAMES = (
    "metric", "attribute", "group", "reference", "pool", "check", "kind", "bounds", "against", "severity",
    "verdict", "gating", "met_by_construction", "waiver", "requirement",
)  # fmt: skip
_OWN = ("size", "numerator", "denominator", "value")
_CRUDE = (*_OWN, *(f"reference_{name}" for name in _OWN), "crude_ratio", "significant")
_BLANK = {field.name: None for field in fields(Finding)}


class _Hidden(float):
    """Stands in a note for a number that is withheld."""

    def __format__(self, spec: str) -> str:
        return "*"


HIDDEN = _Hidden(math.nan)


@dataclass(frozen=True, kw_only=True)
class MaskedFinding(Finding):
    suppressed: Literal["group", "reference", "rounded", "adjustments"]
    """Why numbers are missing: its own cell is hidden, or its reference's, or some pools, or other groups."""


def suppression_of(finding: Finding) -> str | None:
    return getattr(finding, "suppressed", None)


@dataclass(frozen=True)
class Mask:
    cells: frozenset[tuple[str | None, str | None]] = frozenset()
    """Attribute and group. The group None is the people of unknown group."""
    pools: frozenset[str] = frozenset()
    everything: bool = False
    """Whether every group is hidden."""
    totals: bool = False
    """Whether the numbers for everybody together are hidden too."""

    def __bool__(self) -> bool:
        return bool(self.cells or self.pools or self.everything)

    @cached_property
    def _attributes(self) -> set[str | None]:
        return {attribute for attribute, _ in self.cells}

    def hides(self, attribute: str | None, group: str | None) -> bool:
        return self.everything or (attribute, group) in self.cells

    def hides_pool(self, pool: str | None) -> bool:
        return self.everything or pool in self.pools

    def findings(self, findings: list[Finding]) -> list[Finding]:
        return [self.finding(finding) for finding in findings] if self else findings

    def finding(self, finding: Finding) -> Finding:
        if not self:
            return finding
        attribute, in_pool = finding.attribute, finding.pool is not None
        if attribute is None:
            return _only(finding, (), "group") if self.totals else finding
        if self.hides_pool(finding.pool):
            return _only(finding, (), "group")
        if finding.group is None:
            return _only(finding, (), "group", notes=finding.notes)
        if not in_pool and self.hides(attribute, finding.group):
            return _only(finding, (), "group")
        if not in_pool and self.hides(attribute, finding.reference):
            return _only(finding, _OWN, "reference")
        if not in_pool and self.pools and finding.comparable_share is not None:
            return _rounded(finding)
        if self.pools if in_pool else attribute in self._attributes:
            return _without_adjustments(finding)
        return finding


def _only(finding: Finding, kept: tuple[str, ...], why: Any, **others: Any) -> MaskedFinding:
    values = {name: getattr(finding, name) for name in (*_NAMES, *kept)}
    stated: dict[str, Any] = {**_BLANK, **values, "notes": (), **others}
    return MaskedFinding(**stated, suppressed=why)


def _masked_notes(finding: Finding) -> tuple[Note, ...]:
    return tuple(map(without_numbers, finding.notes))


def without_numbers(note: Note) -> Note:
    numbers = [
        name
        for name, value in vars(note).items()
        if isinstance(value, float | int) and not isinstance(value, bool)
    ]
    return replace(note, **dict.fromkeys(numbers, HIDDEN))


def _own_holm(finding: Finding) -> float | None:
    """Holm's adjustment can hand a group a multiple of a hidden group's p-value."""
    if finding.requirement.kind.field != "p_holm":
        return None
    if not finding.p_holm or not finding.p_value or finding.p_holm == 1:
        return finding.p_holm
    multiple = finding.p_holm / finding.p_value
    return finding.p_holm if abs(multiple - round(multiple)) < 1e-9 else None


def _without_adjustments(finding: Finding) -> MaskedFinding:
    """Without what is worked out over all the groups at once."""
    kept = (
        *_CRUDE, "ratio", "interval", "difference", "difference_interval", "p_value", "mid_p", "z", "shortfall",
        "measure", "measure_interval", "flip_flop", "comparable_share", "breslow_day_p",
        *(() if finding.requirement.kind.field == "p_holm" else ("baseline_value",)),
        *(() if finding.against == "best" else ("people_needed",)),
    )  # fmt: skip
    return _only(finding, kept, "adjustments", p_holm=_own_holm(finding), notes=_masked_notes(finding))


def _rounded(finding: Finding) -> MaskedFinding:
    """A figure combined over pools, to the last digit, fits only one set of counts in the hidden pools."""
    kind, rounded = finding.requirement.kind, dict[str, Any]()
    field, interval_field = (
        (kind.field, kind.interval_field) if kind.interval_field else ("ratio", "interval")
    )
    if (value := getattr(finding, field)) is not None:
        rounded[field] = shown = round(value, 2)
        if field == kind.field and within(shown, finding.bounds) != within(value, finding.bounds):
            rounded[field] = round(shown + (0.01 if value > shown else -0.01), 2)
    if interval := getattr(finding, interval_field):
        rounded[interval_field] = round(interval[0], 1), round(interval[1], 1)
    if finding.baseline_value is not None:
        rounded["baseline_value"] = round(finding.baseline_value, 2)
    return _only(finding, _CRUDE, "rounded", **rounded, notes=_masked_notes(finding))


def masked_drops(by_attribute: dict[str, dict[str, int]], least: int) -> dict[str, dict[str, int]]:
    """The people dropped for one reason. Small cells are merged, since even their names would tell."""
    masked = {}
    for attribute, groups in by_attribute.items():
        if CROSS in attribute:
            continue
        shown, merged = dict(groups), list[int]()
        for group in sorted(groups, key=lambda name: (groups[name] >= least, name != UNKNOWN, groups[name])):
            if groups[group] < least or (merged and (len(merged) < 2 or sum(merged) < least)):
                merged.append(shown.pop(group))
        if shown:
            masked[attribute] = shown | ({WITHHELD: sum(merged)} if merged else {})
    return masked

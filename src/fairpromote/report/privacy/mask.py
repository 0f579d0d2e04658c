"""Taking out of a report every number that belongs to a hidden cell, or that would give one away."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from fairpromote.audit.chance import Chance
from fairpromote.audit.findings import Finding, verdict_of
from fairpromote.audit.notes import GroupLost, LossCouldOverturn, Note
from fairpromote.audit.stored import WITHHELD
from fairpromote.audit.within import within
from fairpromote.cohort.model import UNKNOWN
from fairpromote.names import CROSS

UNNAMED = WITHHELD
NO_VERDICT: Any = "withheld"
# A finding keeps only what is listed, so that a field added to it later is hidden until it is thought about.
_NAMES = (
    "metric", "attribute", "group", "reference", "pool", "stage", "period", "check", "kind", "bounds", "against",
    "severity", "verdict", "gating", "beyond_chance", "met_by_construction", "waiver", "requirement",
)  # fmt: skip
_OWN = ("size", "numerator", "denominator", "value")
_CRUDE = (*_OWN, *(f"reference_{name}" for name in _OWN), "crude_ratio", "significant")
_OF_THE_PAIR = (
    *_CRUDE, "ratio", "interval", "difference", "difference_interval", "measure", "measure_interval", "p_value",
    "mid_p", "z", "shortfall", "flip_flop", "comparable_share", "breslow_day_p", "consistency_p",
    "moved_beyond_chance",
)  # fmt: skip
_OF_THE_POLICY = ("max_unknown", "max_drop")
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


class Cell(NamedTuple):
    attribute: str | None = None
    """None for everybody."""
    group: str | None = None
    """None for the people of unknown group."""
    stage: str | None = None
    period: str | None = None


@dataclass(frozen=True)
class Mask:
    """True if it hides anything."""

    least: int | None = None
    cells: frozenset[Cell] = frozenset()
    unjudged: frozenset[Cell] = frozenset()
    """Those hidden cells whose verdicts are withheld too."""
    evident: frozenset[Cell] = frozenset()
    """The hidden cells whose count of selections the bottom line gives anyway."""
    pools: frozenset[str] = frozenset()
    periods: bool = False
    """Whether every single period is hidden."""
    everything: bool = False
    unranked: frozenset[tuple[Any, ...]] = frozenset()
    """The comparisons, by `_scope`, whose best-off group is not named."""

    def __bool__(self) -> bool:
        return bool(self.cells or self.pools or self.periods or self.everything)

    def hides(self, cell: Cell) -> bool:
        return self.everything or cell in self.cells or (self.periods and cell.period is not None)

    @cached_property
    def _partly_hidden(self) -> set[tuple[Any, ...]]:
        """Attributes, and their groups, that are hidden at some stage or period."""
        return {cell[:length] for cell in self.cells for length in (1, 2)}

    @cached_property
    def _hidden_in_a_period(self) -> set[Cell]:
        return {cell._replace(period=None) for cell in self.cells if cell.period is not None}

    def beside(self, findings: Iterable[Finding]) -> "Mask":
        """Where one success would make a tiny group the best-off, naming another would say that it has none."""
        telling = (
            _scope(f)
            for f in (findings if self.unjudged else ())
            if f.against == "best" and f.verdict != "excluded"
            if Cell(f.attribute, f.group, f.stage) in self.unjudged
            if f.is_the_best or is_one_from_the_best(f.numerator, f.denominator, f.reference_value)
        )
        return replace(self, unranked=frozenset(telling))

    def findings(self, findings: Iterable[Finding]) -> list[Finding]:
        return list(findings if self.least is None else map(self.finding, findings))

    def finding(self, finding: Finding) -> Finding:
        if self.least is None:
            return finding
        if any(
            isinstance(note, GroupLost | LossCouldOverturn) for note in finding.notes
        ):  # its share would tell how many were dropped
            finding = replace(finding, notes=_masked_notes(finding))
        if not self:
            return finding
        own = Cell(finding.attribute, finding.group, finding.stage, finding.period)
        rival, in_pool = own._replace(group=finding.reference), finding.pool is not None
        if finding.attribute is None:
            return _only(finding, (), "group") if self.hides(own) else finding
        if finding.group is None:
            return _only(finding, (), "group", notes=_masked_notes(finding))
        is_tiny = not self.unjudged.isdisjoint((rival, rival._replace(period=None)))
        is_unranked = not in_pool and _scope(finding) in self.unranked
        if finding.against == "best" and (is_tiny or is_unranked or finding.pool in self.pools):
            finding = replace(finding, reference=UNNAMED)
        if is_unranked and finding.verdict in ("pass", "inconclusive"):  # that would tell the two cases apart
            finding = replace(finding, **_no_verdict(finding))
        if self.everything or finding.pool in self.pools or (not in_pool and self.hides(own)):
            return self._hidden(finding, own)
        if not in_pool and (self.hides(rival) or finding.reference == UNNAMED):
            return _only(finding, _OWN, "reference")
        return self._shown(finding, own, rival)

    def _hidden(self, finding: Finding, own: Cell) -> Finding:
        tiny = own in self.unjudged or finding.size < 2 * (self.least or 0) or finding.period is not None
        stated: dict[str, Any] = {}
        if tiny:
            stated = _no_verdict(finding)
            stated |= {"reference": UNNAMED} if finding.against == "best" else {}
        counted = finding.metric == "selection_rate" and finding.pool is None
        return _only(finding, ["numerator"] * (counted and own in self.evident), "group", **stated)

    def _shown(self, finding: Finding, own: Cell, rival: Cell) -> Finding:
        """Both groups are shown, but not all that is worked out from other cells."""
        coarse = {"adjusted": _coarse_adjusted(finding.adjusted), "trend": _coarse_trend(finding.trend)}
        coarse["notes"] = _masked_notes(finding)
        some_periods = self.periods or not self._hidden_in_a_period.isdisjoint((own, rival))
        pooled = finding.pool is None and finding.comparable_share is not None
        if pooled and (self.pools or (some_periods and finding.period is None)):
            return _only(finding, _CRUDE, "rounded", **_rounded(finding), **coarse)
        if not (self.pools or self.periods or own[:1] in self._partly_hidden):
            return finding
        is_test = finding.requirement.kind.field == "p_holm"
        kept = (
            *_OF_THE_PAIR,
            *(() if is_test or finding.adjusted else ("baseline_value",)),
            *(() if finding.against == "best" else ("people_needed",)),
            *(("shortfall_share",) if self._partly_hidden.isdisjoint((own[:2], rival[:2])) else ()),
        )
        return _only(finding, kept, "adjustments", p_holm=_own_holm(finding) if is_test else None, **coarse)


def is_one_from_the_best(hits: int | None, people: int | None, best: float | None) -> bool:
    return hits == 0 and bool(people) and (people or 0) * (best or 0) < 1


def _scope(finding: Finding) -> tuple[Any, ...]:
    return finding.metric, finding.attribute, finding.stage, finding.against


def _no_verdict(finding: Finding) -> dict[str, Any]:
    unjudged = {"verdict": NO_VERDICT, "gating": False, "severity": finding.requirement.severity}
    return unjudged | {"beyond_chance": None, "waiver": None}


def stand_in(findings: Sequence[Finding], shown: Sequence[Finding]) -> list[Finding]:
    """Where a verdict that is withheld decides the system's, a finding without a name, so that it still shows."""
    verdict = verdict_of(findings)
    if verdict == verdict_of(shown):
        return []
    first = next(finding for finding in findings if finding.gating and finding.verdict == verdict)
    unnamed = {"group": UNNAMED, "reference": first.reference if first.against == "reference" else UNNAMED}
    return [_only(first, (), "group", **unnamed, pool=None, beyond_chance=None)]


def _only(finding: Finding, kept: Iterable[str], why: Any, **others: Any) -> MaskedFinding:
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
    return replace(note, **{name: HIDDEN for name in numbers if name not in _OF_THE_POLICY})


def _own_holm(finding: Finding) -> float | None:
    """Holm's adjustment can hand a group a multiple of a hidden group's p-value."""
    if not finding.p_holm or not finding.p_value or finding.p_holm == 1:
        return finding.p_holm
    multiple = finding.p_holm / finding.p_value
    return finding.p_holm if abs(multiple - round(multiple)) < 1e-9 else None


def coarsely(value: Any, digits: int) -> Any:
    """A figure combined over hidden cells, to the last digit, fits only one set of counts in them."""
    if isinstance(value, tuple):
        return tuple(coarsely(limit, digits) for limit in value)
    return value and round(value, digits)


def _rounded(finding: Finding) -> dict[str, Any]:
    kind = finding.requirement.kind
    field, interval = (kind.field, kind.interval_field) if kind.interval_field else ("ratio", "interval")
    value = getattr(finding, field)
    shown = coarsely(value, 2)
    if (
        field == kind.field
        and value is not None
        and within(shown, finding.bounds) != within(value, finding.bounds)
    ):
        shown = round(shown + (0.01 if value > shown else -0.01), 2)
    return {
        field: shown,
        interval: coarsely(getattr(finding, interval), 1),
        "baseline_value": coarsely(finding.baseline_value, 2),
    }


def _coarse_adjusted(adjusted: Any) -> Any:
    """Without its counts: those who have no counterpart may be a small cell."""
    if adjusted is None:
        return None
    digits = {"ratio": 2, "interval": 1, "shortfall": 0, "overlap": 1, "e_value": 1}
    parts = tuple(
        replace(
            part,
            people=coarsely(part.people, 0),
            share=coarsely(part.share, 1),
            value=None,
            reference_value=None,
        )
        for part in adjusted.parts
    )
    rounded = {name: coarsely(getattr(adjusted, name), places) for name, places in digits.items()}
    return replace(
        adjusted, **rounded, p_value=None, compared=None, selected=None, expected=None, parts=parts
    )


def _coarse_trend(trend: Any) -> Any:
    return trend and replace(trend, **{name: coarsely(value, 2) for name, value in vars(trend).items()})


def coarse_chance(chance: Chance) -> Chance:
    """A reader could try sizes for the hidden groups until these matched, so they are given in steps."""
    ratio = chance.detectable_ratio and round(round(chance.detectable_ratio * 20) / 20, 2)
    easiest = chance.easiest and replace(chance.easiest, ratio=ratio)
    return Chance(min(math.floor(chance.out_of_bounds * 4), 3) / 4, ratio, easiest, None)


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
            masked[attribute] = shown | ({UNNAMED: sum(merged)} if merged else {})
    return masked

"""The few findings that matter most, ranked by the strength of the evidence and by people short."""

from collections.abc import Hashable
from dataclasses import dataclass

from fairpromote.audit import notes
from fairpromote.audit.findings import Finding
from fairpromote.report.view import View
from fairpromote.report.words.findings import STATUSES, is_own_rival, room, shortfall_of, status

MOST = 3
_MISSED = ("fail", "inconclusive")
BESIDE_A_PASS = (notes.GapTheOtherWay, notes.PeriodsOutOfBounds, notes.WithdrawsMoreOften)
_BEYOND_CHANCE = (notes.GapTheOtherWay, notes.LatestPeriodOutOfBounds, notes.PoolsOutOfBounds)
# These say the same of every group of an attribute, so they make one concern.
_OF_AN_ATTRIBUTE = (
    notes.NoChoice,
    notes.TooManyUnknown,
    notes.LittleOverlap,
    notes.NeverCompared,
    notes.PoolsGiveDecision,
    notes.GroupLost,
    notes.TooFewGroups,
    notes.NoOtherGroup,
)


@dataclass(frozen=True)
class Concern:
    """One group's findings on one metric, over every kind of check, stage and pool. The weightiest comes first."""

    findings: list[Finding]

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def could_be_chance(self) -> bool:
        return has_note(self.lead, notes.WithinChance, notes.NoTestOfChance) and not self.lead.beyond_chance


def concerns(view: View) -> list[Concern]:
    """All of them, the weightiest first. One that sets the verdict is always among the first few."""
    gated, together = view.gated, dict[Hashable, list[Finding]]()
    in_pools = [f for f in gated.leading_pool_findings if f.beyond_chance and not f.gating]
    for finding in sorted(filter(_is_of_concern, [*gated.judged_findings, *in_pools]), key=weight):
        together.setdefault(_topic(finding), []).append(finding)
    found = [Concern(findings) for findings in together.values()]
    deciding = _deciding(found, view.verdict)
    if deciding and deciding not in found[:MOST]:
        found.insert(MOST - 1, found.pop(found.index(deciding)))
    return found


def leading(found: list[Concern], verdict: str) -> list[Concern]:
    """Beside a gap that is beyond chance, those within chance only distract, unless one sets the verdict."""
    if not any(concern.lead.beyond_chance for concern in found):
        return found[:MOST]
    deciding = _deciding(found, verdict)
    return [concern for concern in found if concern is deciding or not concern.could_be_chance][:MOST]


def _deciding(found: list[Concern], verdict: str) -> Concern | None:
    return next((c for c in found if any(f.gating and f.verdict == verdict for f in c.findings)), None)


def nearest_to_bound(view: View) -> Finding | None:
    passed = [f for f in view.gated.judged_findings if f.verdict == "pass" and not is_own_rival(f)]
    return min(
        passed, key=lambda f: (f.attribute is None, not f.requirement.kind.divides, room(f)), default=None
    )


def has_note(finding: Finding, *kinds: type) -> bool:
    return any(isinstance(note, kinds) for note in finding.notes)


def lacks_rival(finding: Finding) -> bool:
    """Whether the reference's value is zero or undefined, which leaves every group without a comparison."""
    causes = {note.cause for note in finding.notes if isinstance(note, notes.Undefined)}
    return not causes.isdisjoint(("zero_reference", "reference_value"))


def is_out_of_bounds(finding: Finding) -> bool:
    """Withheld numbers leave only the verdict to go by."""
    if finding.judged_value is None:
        return finding.verdict == "fail" or has_note(finding, notes.WithinChance)
    return finding.is_out_of_bounds


def people_short(finding: Finding) -> float:
    """How many people it would take to close the gap, for any rate. Zero if that is not known."""
    if (shortfall := shortfall_of(finding)) is not None:
        return abs(shortfall)
    own, other = finding.denominator, finding.reference_denominator
    if not own or not other or finding.value is None or finding.reference_value is None:
        return 0
    return abs(finding.value - finding.reference_value) * own * other / (own + other)


def weight(finding: Finding) -> tuple[object, ...]:
    is_sure = bool(finding.beyond_chance) or has_note(finding, *_BEYOND_CHANCE)
    return (
        not (finding.beyond_chance and finding.gating),
        finding.verdict == "pass",
        not is_sure,
        not (finding.beyond_chance or finding.gating),
        not finding.beyond_chance,
        STATUSES.index(status(finding)),
        is_own_rival(finding),
        finding.requirement.adjusted,  # its shortfall is reckoned another way, and the plain one is easier to read
        # A stage that holds nearly all of a gap must not outrank the bottom line by a rounding.
        -people_short(finding) * (1.25 if finding.pool is None and finding.stage is None else 1),
        not finding.requirement.kind.divides,
        room(finding),
    )


def _is_of_concern(finding: Finding) -> bool:
    absent = finding.pool is not None and finding.size == 0 and not finding.gating
    return (finding.verdict in _MISSED and not absent) or has_note(finding, *BESIDE_A_PASS)


def _topic(finding: Finding) -> Hashable:
    if not is_out_of_bounds(finding) and has_note(finding, *_OF_AN_ATTRIBUTE):
        return None if has_note(finding, notes.NoChoice) else finding.attribute
    return finding.metric, finding.attribute, None if lacks_rival(finding) else finding.group

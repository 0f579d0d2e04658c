"""What to do about the verdict. No advice here reads a person's group."""

from collections.abc import Iterator, Sequence

from fairpromote.audit import notes
from fairpromote.audit.findings import Finding
from fairpromote.report.first_page.concerns import Concern, has_note, is_out_of_bounds, lacks_rival
from fairpromote.report.privacy.mask import UNNAMED
from fairpromote.report.view import View
from fairpromote.report.words.findings import on_interval, stage_name
from fairpromote.report.words.systems import recommendation

MOST_STEPS = 4
_FOR_A_NOTE: dict[type, str] = {
    notes.TooManyUnknown: "Fill in the missing groups in the data, and run this again.",
    notes.UnknownsFareWorse: "Find out who the people of unknown group are: they fare worse than the rest.",
    notes.GroupLost: "Fill in the blank cells that took most of a group out of the comparison, and run this again.",
    notes.LossCouldOverturn: "Fill in the blank cells of those who were left out, or accept the loss with `max_unknown`.",
    notes.PoolsGiveDecision: "Check that the pool and period were not filled in after the decision, as a new grade is.",
    notes.ControlsGiveDecision: "Remove a control that was recorded after the decision, or list it in `known_beforehand`.",
    notes.LatestPeriodOutOfBounds: "Review the latest period's decisions first.",
    notes.WithdrawsMoreOften: "Ask those who withdrew why they did.",
    notes.NoChoice: "Check the decision column or the cutoff: as it stands, everybody gets the same answer.",
    notes.TooFewGroups: "Check the protected column and the filters: fewer than two groups are left.",
    notes.LittleOverlap: "Use broader `pools`, so that the groups meet in them.",
    notes.NeverCompared: "Use broader `pools`, so that the groups meet in them.",
    notes.LittleOverlapInControls: "Use fewer or coarser `controls`, so that people have counterparts.",
    notes.PoolsOutOfBounds: "Decide whether each pool must meet the policy by itself (`per_pool`), or waive one.",
    notes.GapTheOtherWay: "Decide whether a gap the other way is acceptable. If not, give the check a `max`.",
    notes.WorseThanBaseline: "Find what changed since the baseline.",
    notes.NoBaselineValue: "Save a new baseline that has these findings.",
    notes.MetricLacks: "Give the system what the check needs, or remove the check.",
}


def next_steps(view: View, found: Sequence[Concern]) -> list[str]:
    return list(dict.fromkeys(_steps(view, found)))[:MOST_STEPS]


def _steps(view: View, found: Sequence[Concern]) -> Iterator[str]:
    findings = [finding for concern in found for finding in concern.findings]
    gaps = [f for f in findings if is_out_of_bounds(f) and f.attribute and not f.waiver]
    real = [f for f in gaps if f.beyond_chance or f.verdict == "fail"]
    if view.comparison and (view.verdict != "pass" or view.gated.proposal):
        yield recommendation(view.comparison)
    if view.gated.proposal and view.verdict == "pass":
        yield 'It passes only if it is used: see "The system to adopt", below.'
    if real:
        yield from _where_to_look(real[0], view)
    for concern in found:
        yield from (_FOR_A_NOTE[type(n)] for n in _notes(concern) if type(n) in _FOR_A_NOTE)
    if real:
        yield from _for_a_real_gap(view)
    elif any(has_note(f, notes.WithinChance, notes.NoTestOfChance) for f in findings):
        yield _more_people(view)
        holding = [f for f in findings if f.gating and f.verdict != "pass"]
        if holding and all(has_note(f, notes.WithinChance) and f.verdict != "fail" for f in holding):
            yield "Until then, `within_chance: warn` lets a gap that is within chance pass with a warning."
    elif any(on_interval(f) and has_note(f, notes.IntervalCrossesBound, notes.NoInterval) for f in findings):
        yield _more_people(view)
    if any(f.attribute is None and f.verdict == "fail" for f in findings):
        yield "Improve the scores or the selection rule: the system misses a bound that holds for everybody."
    if any(f.group == UNNAMED for f in findings):
        yield "To see which small group it is, run this privately without `suppress_below`."
    undefined = [f for f in findings if f.gating and has_note(f, notes.Undefined)]
    if undefined and view.gated.totals and view.gated.totals[0] == 0:
        yield _FOR_A_NOTE[notes.NoChoice]
    elif any(map(lacks_rival, undefined)):
        yield "Name another group as the `reference`, or bound the `difference`, which needs no division."
    elif undefined:
        yield "Merge the groups that cannot be judged with others, or list them unjudged with `exclude_below`."
    if expiries := [f.waiver.expires for f in findings if f.waiver]:
        yield f"Close the waived gap by {min(expiries)}, when it starts to count."
    if view.verdict == "pass" and any(has_note(f, notes.IntervalCrossesBound) for f in view.gated.findings):
        yield "Check again with the next round: this one is too small, or too near a bound, to rule a real gap out."
    if view.verdict == "pass":
        yield "Keep the JSON report, so that the next round can be compared with it (`--baseline`)."


def _notes(concern: Concern) -> list[notes.Note]:
    """Those of its weightiest finding, and of any that holds the verdict back."""
    return [
        note
        for f in concern.findings
        if f is concern.lead or (f.gating and f.verdict != "pass")
        for note in f.notes
    ]


def _where_to_look(gap: Finding, view: View) -> Iterator[str]:
    group = (gap.metric, gap.attribute, gap.group)
    steps = [
        f for f in view.gated.findings if (f.metric, f.attribute, f.group) == group and f.shortfall_share
    ]
    stage = gap.stage or (max(steps, key=lambda f: f.shortfall_share or 0).stage if steps else None)
    if stage and gap.metric == "selection_rate":
        yield f"Review {stage_name(stage)} first: what it asks of people, and whether the job needs that."
    if gap.pool and gap.pool != UNNAMED:
        yield f"Review the decisions in {gap.pool} first."


def _for_a_real_gap(view: View) -> Iterator[str]:
    if view.policy.controls:
        yield "Have somebody review the people who were passed over though their record is strong (`--cases FILE`)."
    elif not view.voice.simulated:
        yield (
            "Compare people with the same record: name what may rightly differ, such as rating or years in level, "
            "under `controls`. `--cases FILE` then lists the people to review."
        )
    if view.voice.simulated:
        yield "See which inputs to the score make the gap (`--explain`)."
        if not view.comparison:
            yield "Look for a scoring that meets the policy without reading anybody's group (`--all-mitigations`)."
    if view.verdict == "fail":
        yield "If the gap must stand for now, record a waiver with its reason, owner and end date (`waivers`)."


def _more_people(view: View) -> str:
    if view.policy.period:
        return "Add more rounds to the table as they come. There are too few people yet to tell a gap from chance."
    return "Add earlier rounds to the table and name their column as `period`. Together they may be enough to tell."

"""Typed notes in words. Under `suppress_below` a note's numbers may be `HIDDEN`, which formats as a star."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from fairpromote.audit import notes as of_findings
from fairpromote.audit.observed import NEEDS
from fairpromote.errors import listing
from fairpromote.pipeline import notes as of_runs
from fairpromote.report.words.numbers import all_of, some

MOST_PEOPLE_NEEDED = 20_000
"""Beyond this, the number is no advice: the estimate is simply too near its bound."""
_UNDEFINED = {
    "nobody": "Nobody from this group is here to be judged.",
    "own_value": "The {} is undefined here: nobody counts towards it, or all outcomes are alike.",
    "reference_value": "The {} is undefined for the reference group, or nobody is in it.",
    "no_shared_pool": "This group shares no pool with the reference.",
    "no_test": "There is too little here for a test.",
    "negative": "A ratio of negative values has no meaning.",
    "zero_reference": "The reference's {} is zero, so there is no ratio.",
}
_WITHOUT = {
    "stages": "everybody counts as having passed that stage",
    "controls": "the `controls` were not applied",
    "period": "they count as one round",
}
_TIES = {
    "lottery": "a seeded lottery decided",
    "include": "all were selected",
    "exclude": "none was selected",
}


@lru_cache(maxsize=4096)  # thousands of pools share a few notes
def finding_note(note: of_findings.Note) -> str:
    match note:
        case of_findings.MetricLacks(metric, need):
            return f"{metric} needs {NEEDS[need]}."
        case of_findings.Undefined(metric, cause):
            return _UNDEFINED[cause].format(metric.replace("_", " "))
        case of_findings.TooFewGroups():
            return "There are fewer than two groups to compare."
        case of_findings.NoOtherGroup():
            return "There is no other group to compare with."
        case of_findings.NoChoice(everybody):
            return f"{'Everybody' if everybody else 'Nobody'} is selected, so there is no choice to audit."
        case of_findings.TooManyUnknown(attribute, share, limit):
            return f"{attribute} is unknown for {share:.0%} of people, above `max_unknown` ({limit:.0%})."
        case of_findings.LittleOverlap(share):
            return f"Only {share:.0%} of this group is in pools that allow a comparison."
        case of_findings.NeverCompared(groups):
            return f"This group shares no pool with {all_of(groups)}, so they were never compared."
        case of_findings.LittleOverlapInControls(share):
            return f"Only {share:.0%} of this group have counterparts with a like record, too few to compare."
        case of_findings.GroupLost(group, share, limit):
            return f"{share:.0%} of the group {group} were lost to blanks, above `max_unknown` ({limit:.0%})."
        case of_findings.UnknownsFareWorse(attribute, value, known):
            return (
                f"People of unknown {attribute} fare worse than the rest ({value:.1%} against {known:.1%}), by more "
                "than chance. If they belong to this group, it is out of bounds."
            )
        case of_findings.PoolsOutOfBounds(pools):
            return f"It is out of bounds, by more than chance, in {all_of(pools)}."
        case of_findings.LossCouldOverturn(share):
            return f"This group lost {share:.0%} to blanks, more than others. Counted as rejected, they would overturn it."
        case of_findings.PoolsGiveDecision():
            return "Within nearly every pool or period, all are selected or none. The gap lies between them, unjudged."
        case of_findings.ControlsGiveDecision(controls):
            return f"The decision all but follows from {all_of(controls)}, so this check could not fail."
        case of_findings.LatestPeriodOutOfBounds(period):
            return f"In the latest period, {period}, it is out of bounds by more than chance."
        case of_findings.PeriodsOutOfBounds(periods):
            return f"It was out of bounds, by more than chance, in {all_of(periods)}. That does not count in the verdict."
        case of_findings.WithdrawsMoreOften(share, others):
            return f"This group withdraws more than the rest ({share:.1%} against {others:.1%}), which no ratio shows."
        case of_findings.WithinChance(p, needed, _):
            test = (
                f": under this policy a fail needs p below {needed:.2g}"
                if p is not None and needed > 0
                else ""
            )
            return f"It is out of bounds, but chance alone could do that{test}."
        case of_findings.NoTestOfChance():
            return "It is out of bounds, with too little here to tell whether chance could do that."
        case of_findings.BeyondChanceAgainst(rival, value, _):
            return f"The gap that is beyond chance is the one to {rival} ({value:.2f})."
        case of_findings.GapTheOtherWay():
            return "The gap runs the other way, by more than chance. The check sets no bound on that side."
        case of_findings.SignificantGap():
            return "The gap is within bounds, but statistically significant."
        case of_findings.NoInterval():
            return "There is too little here to give an interval."
        case of_findings.IntervalCrossesBound(passes, needed):
            said = f"The estimate {'passes' if passes else 'fails'}, but its interval crosses the bound"
            if needed and needed <= MOST_PEOPLE_NEEDED:
                return f"{said}: at these rates it would take about {needed:,} people to know."
            return f"{said}."
        case of_findings.PoolsReverseAnswer(crude, passes):
            fate = "pass" if passes else "fail"
            return f"Pools reverse the answer: ignoring them, the ratio is {crude:.2f} and would {fate}."
        case of_findings.PoolsReverseDirection(crude):
            return f"Pools reverse the gap's direction: ignoring them, the ratio is {crude:.2f}."
        case of_findings.PoolsDisagree():
            return "The gap differs between pools by more than chance."
        case of_findings.Waived(waiver):
            return f"Waived until {waiver.expires} by {waiver.owner}: {waiver.reason}"
        case of_findings.NoBaselineValue():
            return "The baseline has no value for this, so `max_drop` cannot be judged."
        case of_findings.WorseThanBaseline(was, max_drop):
            return f"It is worse than the baseline's {was:.3f} by more than `max_drop` ({max_drop:g})."
    raise NotImplementedError(f"no words for {note!r}")


def run_note(note: of_runs.SystemNote | of_runs.RunNote) -> str:
    match note:
        case of_runs.MitigationSaid(text, folds, of):
            return text if folds == of else f"In {folds} of {of} folds: {text}"
        case of_runs.Ties(tied, seats, settled_by):
            return f"{tied:,} people tied for the last {seats:,} seats: {_TIES[settled_by]}."
        case of_runs.CutoffOutsideScores(cutoff, lowest, highest):
            return f"Scores run from {lowest:g} to {highest:g}, and the cutoff is {cutoff:g}."
        case of_runs.GivesGroupAway(feature, attribute):
            return f"{feature!r} by itself gives a person's {attribute}, so the system counts as group-aware."
        case of_runs.ColumnsAbsent(section, columns):
            return f"The candidates have no column {listing(columns)}, so {_WITHOUT[section]}."
        case of_runs.FeaturesLeftOut(features, costs):
            changes = "".join(
                f" Its held-out {name} goes from {was:.3f} to {now:.3f}." for name, was, now in costs
            )
            return f"The candidates have no column {listing(features)}, so the model does without.{changes}"
        case of_runs.ReaderSaid(text):
            return text
        case of_runs.GroupsAbsent(columns):
            return f"The candidates have no column {listing(columns)}, so that could not be audited."
        case of_runs.FilterNotApplied(column):
            return f"The candidates have no column {column!r}, so `data.where` was not applied to it."
        case of_runs.UnseenCategories(column, categories):
            return f"In {column!r}, the model has never seen {listing(categories)}."
        case of_runs.SeatsUnfilled(unfilled, seats):
            return f"{unfilled:,} of {seats:,} seats were not filled."
        case of_runs.Forced():
            return "Forced: the system was not evaluated against its policy."
    raise NotImplementedError(f"no words for {note!r}")


def said_once(sentences: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Pairs of a name and a sentence, as each distinct sentence with everybody whom it is about."""
    about: dict[str, list[str]] = {}
    for name, sentence in sentences:
        about.setdefault(sentence, []).append(name)
    return (f"{some(names)}: {sentence}" for sentence, names in about.items())

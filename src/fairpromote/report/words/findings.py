"""A finding in words."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fairpromote.audit.findings import Finding, Interval
from fairpromote.audit.notes import WithinChance
from fairpromote.names import CROSS
from fairpromote.policy.checks import DECISION
from fairpromote.report.privacy.mask import NO_VERDICT, UNNAMED, suppression_of
from fairpromote.report.words.notes import finding_note
from fairpromote.report.words.numbers import UNDEFINED, WITHHELD, Numeral, capital, number, percent

_METRICS = {
    "tpr": "true positive rate", "fpr": "false positive rate", "tnr": "true negative rate",
    "fnr": "false negative rate", "ppv": "positive predictive value", "npv": "negative predictive value",
    "f1": "F1 score", "auc": "AUC", "brier": "Brier score", "r2": "R²", "pa_r2": "past-adjusted R²",
    "rmse": "root mean squared error", "mae": "mean absolute error", "under_ranked_rate": "under-ranked rate",
}  # fmt: skip
OUTCOMES = {
    "pass": "meets the policy",
    "fail": "does not meet the policy",
    "inconclusive": "cannot be shown to meet the policy",
}
STATUSES = ("fail", "inconclusive", "warn", "waived", NO_VERDICT, "excluded", "pass")
"""Worst first."""


@dataclass(frozen=True)
class Voice:
    """How one run is spoken of."""

    simulated: bool
    """Whether the decisions were worked out from scores, and not recorded."""
    repeats: bool
    """Whether a person may have several rows, so that counts are not of people."""
    within: str
    """What a combined comparison holds equal."""
    controls: str

    def selected(self, finding: Finding, count: int = 2) -> str:
        if finding.stage not in (None, DECISION):
            return "passed"
        return "would be selected" if self.simulated else "was selected" if count == 1 else "were selected"


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " "))


def stage_name(stage: str | None) -> str:
    return (
        "the bottom line"
        if stage is None
        else "the final decision"
        if stage == DECISION
        else f'the stage "{stage}"'
    )


def at_stage(stage: str | None) -> str:
    return f"{'on' if stage is None else 'at'} {stage_name(stage)}"


def subject(finding: Finding) -> str:
    """Such as "adjusted selection rate by sex at the final decision"."""
    name = "adjusted " * finding.requirement.adjusted + metric_name(finding.metric)
    name += f" by {finding.attribute}" if finding.attribute else ""
    return name + (f" at {stage_name(finding.stage)}" if finding.stage and finding.attribute else "")


def name_of(finding: Finding) -> str:
    return " / ".join(name for name in (finding.pool, finding.group or "(all)") if name is not None)


def named_cases(findings: Iterable[Finding]) -> Iterator[tuple[str, Finding]]:
    """Each finding under a name of its own that is stable from run to run, so that a CI service can follow it."""
    seen: Counter[str] = Counter()
    for f in findings:
        who = "everybody" if f.attribute is None else f"{f.attribute}: {f.group or 'all groups'}"
        who += "" if f.pool is None else f" in {f.pool}"
        who += "" if f.stage is None else f" at {f.stage}"
        name = f"{'adjusted ' * f.requirement.adjusted}{f.metric} {f.kind} [{who}]"
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})", f


def candidates(attribute: str | None, group: str | None) -> str:
    """A group's name stands alone if it is a word; "B", "<40" and "true" need their attribute."""
    if group == UNNAMED:
        return f"a small group by {attribute}"
    attributes, groups = (attribute or "").split(CROSS), (group or "").split(CROSS)
    if all(map(_is_word, groups)):
        return f"{group} candidates"
    if len(attributes) != len(groups):
        return f"candidates with {attribute} {group}"
    return "candidates with " + " and ".join(map(" ".join, zip(attributes, groups, strict=True)))


def _is_word(name: str) -> bool:
    if name.lower() in ("man", "men", "true", "false"):
        return name.lower().startswith("m")
    return len(name) > 3 and name.replace(" ", "").replace("-", "").isalpha()


def amount(finding: Finding, value: float | None) -> Numeral:
    """A value of the finding's metric."""
    if value is None and suppression_of(finding):
        return WITHHELD
    return percent(value) if finding.requirement.metric.is_rate else number(value)


def judged(finding: Finding, digits: int = 2) -> Numeral:
    """The judged number, with as many digits as keep it on its own side of every bound."""
    value, kind = finding.judged_value, finding.requirement.kind
    if value is None:
        return WITHHELD if suppression_of(finding) else UNDEFINED
    if kind.interval_field is None and value < min(0.001, finding.bounds.min or 1):
        return Numeral(f"<{min(0.001, finding.bounds.min or 1):g}")
    digits = digits if kind.divides or suppression_of(finding) == "rounded" else 3
    bounds = [bound for bound in bounds_of(finding) if abs(value - bound) > 1e-12]
    while digits < 12 and any((round(value, digits) - bound) * (value - bound) <= 0 for bound in bounds):
        digits += 1
    return number(value, digits)


def bounds_of(finding: Finding) -> list[float]:
    return [bound for bound in (finding.bounds.min, finding.bounds.max) if bound is not None]


def on_interval(finding: Finding) -> bool:
    return finding.requirement.decide_on == "interval" and finding.requirement.kind.interval_field is not None


def shown_interval(finding: Finding) -> Interval | None:
    if finding.requirement.adjusted or (on_interval(finding) and not finding.is_the_best):
        return finding.judged_interval
    return getattr(finding, finding.requirement.kind.interval_field or "interval")


def p_of(finding: Finding) -> float | None:
    """Of the comparison that the check judges."""
    if finding.requirement.adjusted:
        return finding.adjusted.p_value if finding.adjusted else None
    return finding.p_value


def shortfall_of(finding: Finding) -> float | None:
    if finding.requirement.adjusted:
        return finding.adjusted.shortfall if finding.adjusted else None
    return finding.shortfall


def is_own_rival(finding: Finding) -> bool:
    return finding.is_the_best and finding.group != UNNAMED


def status(finding: Finding) -> str:
    if finding.waiver:
        return "waived"
    softened = any(isinstance(note, WithinChance) and note.warns for note in finding.notes)
    return (
        "warn" if softened or (finding.severity == "warn" and finding.verdict == "fail") else finding.verdict
    )


def requirement(finding: Finding) -> str:
    """What the policy asks for."""
    return finding.requirement.kind.demand(finding.bounds)


def sentence(finding: Finding, voice: Voice) -> str:
    """A finding in plain words."""
    metric, asks = metric_name(finding.metric), f"The policy asks for {requirement(finding)}."
    if finding.attribute is None:
        value = _or_why(finding, judged(finding))
        share = f" ({percent(finding.value)})" if finding.numerator is not None and finding.value else ""
        return f"The {metric} over everybody is {value}{share}. {asks}"
    places = [finding.pool and f"in pool {finding.pool}", finding.stage and f"at {stage_name(finding.stage)}"]
    where = "".join(f"{place}, " for place in places if place)
    if finding.group is None:
        return capital(f"{where}the {metric} cannot be compared by {finding.attribute}.")
    own = _standing(finding, finding.group, finding.numerator, finding.denominator, finding.value, voice)
    if suppression_of(finding) == "group":
        return capital(
            f"{where}the {metric} of {candidates(finding.attribute, finding.group)} is withheld. {asks}"
        )
    if finding.is_the_best:
        best = (
            "the best of any group"
            if finding.crude_ratio is None
            else f"and they trail no group {voice.within}"
        )
        return capital(f"{where}{own}, {best}. {asks}")
    others = candidates(finding.attribute, finding.reference)
    if finding.reference_value is not None:
        theirs = amount(finding, finding.reference_value)
        if finding.metric == "selection_rate":
            theirs = Numeral(
                f"{finding.reference_numerator:,} of {finding.reference_denominator:,} ({theirs})"
            )
        own += f", against {theirs} for {others}"
    return capital(f"{where}{own}. {_gap(finding, others, voice)} {asks}")


def _standing(
    finding: Finding, group: str, count: int | None, of: int | None, value: float | None, voice: Voice
) -> str:
    people = candidates(finding.attribute, group)
    if finding.metric != "selection_rate" or count is None or value is None:
        return f"the {metric_name(finding.metric)} of {people} is {_or_why(finding, amount(finding, value))}"
    if voice.repeats:
        return f"{people} {voice.selected(finding)} in {count:,} of their {of:,} records ({percent(value)})"
    return f"{count:,} of {of:,} {people} ({percent(value)}) {voice.selected(finding, count)}"


def _gap(finding: Finding, others: str, voice: Voice) -> str:
    kind, value, shown = finding.requirement.kind, finding.judged_value, judged(finding)
    if value is None:
        return f"The comparison with {others} is {_or_why(finding, UNDEFINED)}."
    lead = "That is"
    if finding.requirement.adjusted:
        lead = f"Among people with the same {voice.controls}, that is"
    elif finding.crude_ratio is not None:
        lead = f"Compared {voice.within}, that is"
    if kind.interval_field is None:
        return f"The {kind.label} of that gap is {shown}."
    theirs = "the rate" if finding.requirement.metric.is_rate else f"the {metric_name(finding.metric)}"
    words = {"theirs": theirs, "others": others, "their_value": amount(finding, finding.reference_value)}
    gap = kind.gap(value).format(judged=shown, size=shown.lstrip("-"), **words)
    crude = finding.crude_ratio
    differs = kind.divides and crude is not None and abs(crude - value) >= 0.05
    return f"{lead} {gap}{f' (all together, {number(crude, 2)})' if differs else ''}."


def _or_why(finding: Finding, shown: str) -> str:
    if shown not in (UNDEFINED, WITHHELD):
        return shown
    return "withheld" if suppression_of(finding) else "undefined"


def explained(finding: Finding, voice: Voice) -> str:
    """The sentence, with the reasons for its verdict."""
    return " ".join([sentence(finding, voice), *map(finding_note, finding.notes)])


def room(finding: Finding) -> float:
    """How far inside its bounds a finding is; negative outside them."""
    value, low, high = finding.judged_value, finding.bounds.min, finding.bounds.max
    if value is None:
        return math.inf
    rooms = [(value - low, low)] if low is not None else []
    rooms += [(high - value, high)] if high is not None else []
    return min(gap / (abs(bound) or 1) for gap, bound in rooms)


def urgency(finding: Finding) -> tuple[int, bool, bool, float]:
    """Sorts the rows of a table that is too long to show whole."""
    return STATUSES.index(status(finding)), finding.judged_value is None, finding.is_the_best, room(finding)


def tally(findings: Iterable[Finding]) -> str:
    found = Counter(map(status, findings))
    return ", ".join(f"{found[word]:,} {word}" for word in STATUSES if found[word])

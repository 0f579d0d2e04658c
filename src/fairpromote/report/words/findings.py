"""A finding in words."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from fairpromote.audit.findings import Finding, Interval
from fairpromote.names import CROSS
from fairpromote.report.privacy.mask import suppression_of
from fairpromote.report.words.notes import finding_note
from fairpromote.report.words.numbers import UNDEFINED, WITHHELD, Numeral, capital, number

_METRICS = {
    "tpr": "true positive rate", "fpr": "false positive rate", "tnr": "true negative rate",
    "fnr": "false negative rate", "ppv": "positive predictive value", "npv": "negative predictive value",
    "f1": "F1 score", "auc": "AUC", "brier": "Brier score", "r2": "R²", "pa_r2": "past-adjusted R²",
    "rmse": "root mean squared error", "mae": "mean absolute error", "under_ranked_rate": "under-ranked rate",
}  # fmt: skip


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " "))


def subject(finding: Finding) -> str:
    return metric_name(finding.metric) + (f" by {finding.attribute}" if finding.attribute else "")


def judged(finding: Finding, digits: int = 3) -> Numeral:
    """The judged number, with as many digits as keep it on its own side of every bound."""
    value = finding.judged_value
    if value is None:
        return WITHHELD if suppression_of(finding) else UNDEFINED
    if finding.requirement.kind.interval_field is None and value < min(0.001, finding.bounds.min or 1):
        return Numeral(f"<{min(0.001, finding.bounds.min or 1):g}")
    digits = 2 if suppression_of(finding) == "rounded" else digits
    bounds = [b for b in (finding.bounds.min, finding.bounds.max) if b is not None and abs(value - b) > 1e-12]
    while digits < 12 and any((round(value, digits) - bound) * (value - bound) <= 0 for bound in bounds):
        digits += 1
    return number(value, digits)


def status(finding: Finding) -> str:
    if finding.waiver:
        return "waived"
    return "warn" if finding.severity == "warn" and finding.verdict == "fail" else finding.verdict


def requirement(finding: Finding) -> str:
    """What the policy asks for."""
    return finding.requirement.kind.demand(finding.bounds)


def _people(attribute: str | None, group: str | None) -> str:
    """A group's name stands alone if it is a word; "B", "<40" and "true" need their attribute."""
    parts = (group or "").lower().split(CROSS)
    is_word = all(len(p) > 3 and p.replace(" ", "").isalpha() and p not in ("true", "false") for p in parts)
    if is_word:
        return f"{group} candidates"
    pairs = (attribute or "").split(CROSS), (group or "").split(CROSS)
    if len(pairs[0]) != len(pairs[1]):
        return f"candidates with {attribute} {group}"
    return "candidates with " + " and ".join(f"{name} {value}" for name, value in zip(*pairs, strict=True))


def sentence(finding: Finding) -> str:
    """A finding in plain words."""
    metric, asks = metric_name(finding.metric), f"the policy asks for {requirement(finding)}."
    where = "" if finding.pool is None else f"In pool {finding.pool}, "
    if finding.attribute is None:
        return f"The {metric} over everybody is {_or_why(finding, judged(finding))}; {asks}"
    if finding.group is None:
        return capital(f"{where}the {metric} cannot be compared by {finding.attribute}.")
    people, others = (_people(finding.attribute, name) for name in (finding.group, finding.reference))
    if suppression_of(finding) == "group":
        return capital(f"{where}the {metric} of {people} is withheld; {asks}")
    if finding.metric == "selection_rate" and finding.numerator is not None:
        verb = "was" if finding.numerator == 1 else "were"
        own, theirs = f"{finding.numerator:,} of {finding.denominator:,} {people} {verb} selected", "the rate"
    else:
        own, theirs = f"the {metric} of {people} is {_or_why(finding, number(finding.value))}", "that"
    value = finding.judged_value
    if value is None:
        gap = f" and the comparison with {others} is {_or_why(finding, '–')}"
    elif finding.is_the_best:
        gap = " the best of any group"
    else:
        kind = finding.requirement.kind
        shown, their_value = judged(finding, 2 if kind.divides else 3), number(finding.reference_value)
        words = {"theirs": theirs, "others": others, "their_value": their_value}
        gap = " " + kind.gap(value).format(judged=shown, size=shown.lstrip("-"), **words)
    pooled = " in the same pools" if finding.crude_ratio is not None and not finding.is_the_best else ""
    return capital(f"{where}{own},{gap}{pooled}; {asks}")


def _or_why(finding: Finding, shown: str) -> str:
    if shown not in ("–", "*"):
        return shown
    return "withheld" if suppression_of(finding) else "undefined"


def explained(finding: Finding, voice: object = None) -> str:
    """The sentence, with the reasons for a verdict that the number alone does not explain."""
    value = finding.judged_value
    evident = finding.verdict == "pass" or (
        finding.verdict == "fail" and value is not None and _room(finding) < 0 and not finding.waiver
    )
    return " ".join([sentence(finding), *(() if evident else map(finding_note, finding.notes))])


def _room(finding: Finding) -> float:
    """How far inside its bounds a finding is; negative outside them."""
    value, low, high = finding.judged_value, finding.bounds.min, finding.bounds.max
    if value is None:
        return math.inf
    rooms = [(value - low, low)] if low is not None else []
    rooms += [(high - value, high)] if high is not None else []
    return min(room / (abs(bound) or 1) for room, bound in rooms)


def urgency(finding: Finding) -> tuple[bool, int, bool, bool, bool, float]:
    """Sorts the finding that a reader most needs to see first."""
    rank = {"fail": 0, "inconclusive": 1, "pass": 2, "excluded": 3}[finding.verdict]
    settled = rank > 1 or not finding.gating
    minor = not finding.requirement.kind.divides
    return settled, rank, finding.judged_value is None, finding.is_the_best, minor, _room(finding)


def tally(findings: Iterable[Finding]) -> str:
    found = Counter(map(status, findings))
    order = ("fail", "inconclusive", "warn", "waived", "excluded", "pass")
    return ", ".join(f"{found[word]:,} {word}" for word in order if found[word])


def named_cases(findings: Iterable[Finding]) -> Iterator[tuple[str, Finding]]:
    """Each finding under a name of its own that is stable from run to run, so that a CI service can follow it."""
    seen: Counter[str] = Counter()
    for f in findings:
        who = "everybody" if f.attribute is None else f"{f.attribute}: {f.group or 'all groups'}"
        who += "" if f.pool is None else f" in {f.pool}"
        who += "" if f.stage is None else f" at {f.stage}"
        name = f"{'adjusted ' * is_adjusted(f)}{f.metric} {f.kind} [{who}]"
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})", f


def is_adjusted(finding: Finding) -> bool:
    return getattr(finding.requirement, "adjusted", False)  # MOVED


def demand(first: Finding) -> str:
    """What a check asks, and of what."""
    asked = requirement(first)
    against = {"best": ", against the best-off group", "reference": f", against {first.reference}"}
    parts = [f"The policy asks for {asked}{against.get(first.against or '', '') if first.group else ''}."]
    if on_interval(first):
        parts.append("The whole interval must meet it.")
    if first.severity == "warn":
        parts.append("This check only warns.")
    return " ".join(parts)


def on_interval(finding: Finding) -> bool:
    return finding.requirement.decide_on == "interval" and finding.requirement.kind.interval_field is not None


def shown_interval(finding: Finding) -> Interval | None:
    if on_interval(finding) and not finding.is_the_best:
        return finding.judged_interval
    return getattr(finding, finding.requirement.kind.interval_field or "interval")


def name_of(finding: Finding) -> str:
    return " / ".join(name for name in (finding.pool, finding.group or "(all)") if name is not None)

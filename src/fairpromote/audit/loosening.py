"""The changes since a baseline that could let more through: of the policy, and groups that are gone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from fairpromote.audit.requirements import Requirements, bounds_of
from fairpromote.audit.stored import WITHHELD, StoredReport
from fairpromote.cohort.groups import Attribute
from fairpromote.names import find_name, key
from fairpromote.policy.checks import Bounds, Check

Setting = Literal[
    "gone", "bounds", "severity", "against", "decide_on", "per_pool", "max_drop", "exclude_below", "adjusted",
    "reference", "groups_merged", "unknown", "max_unknown", "bins", "column", "where", "within_chance",
    "confidence", "pools", "controls", "stages", "period", "waiver", "outcome", "reading", "group_gone",
    "known_beforehand", "allowed_proxies", "group_aware_basis", "validation", "as_of", "several",
]  # fmt: skip
_Change = tuple[Setting, Any, Any]
_GONE: list[_Change] = [("gone", None, None)]
_LOOSER_DECISIONS = {("interval", "estimate"), ("interval", "evidence"), ("estimate", "evidence")}
_READING = ("id", "count", "duplicates", "blank", "totals", "sheet")
_PREDICTOR_READING = (
    "missing",
    "positive",
    "negative",
    "decision",
    "ignore",
    "step",
    "order",
    "held_out",
    "lower_is_better",
    "selected_count",
)


@dataclass(frozen=True)
class Loosening:
    setting: Setting
    metric: str | None = None
    kind: str | None = None
    attribute: str | None = None
    """Or the column of a filter, or the key of `data`, `outcome` or `predictor` that changed."""
    was: Any = None
    now: Any = None


def terms_of(requirements: Requirements) -> dict[str, Any]:
    """What a report keeps of its policy, beside the checks, for a later run to compare with."""
    policy = requirements.policy
    whole = {
        "protected",
        "pools",
        "stages",
        "controls",
        "period",
        "period_length",
        "within_chance",
        "outcome",
        "known_beforehand",
        "allowed_proxies",
        "group_aware_basis",
        "validation",
    }
    data, predictor = policy.data.model_dump(mode="json"), policy.predictor.model_dump(mode="json")
    return policy.model_dump(mode="json", include=whole) | {
        "where": data["where"],
        "reading": {name: data.get(name) for name in _READING}
        | {name: predictor.get(name) for name in _PREDICTOR_READING},
        "watches_pools": any(each.watches_pools for each in requirements),
        "gates_pools": any(each.each_pool for each in requirements),
    }


def loosenings(
    stored: StoredReport, requirements: Requirements, attributes: Mapping[str, Attribute]
) -> list[Loosening]:
    found = [
        *_of_checks(stored.checks, requirements),
        *_of_groups(stored, attributes),
        *_of_waivers(stored, requirements),
    ]
    if stored.confidence not in (None, confidence := requirements.policy.confidence):
        # A higher confidence fails less, and under `decide_on: interval` a lower one passes more.
        on_interval = any(each.decide_on == "interval" for each in requirements)
        if on_interval or confidence > (stored.confidence or 0):
            found.append(Loosening("confidence", was=stored.confidence, now=confidence))
    now = terms_of(requirements)
    found += _of_terms(stored.terms, now) if stored.terms else _of_findings(stored, now, attributes)
    return list({repr(each): each for each in found}.values())


def _of_checks(before: list[Check], requirements: Requirements) -> Iterator[Loosening]:
    now = requirements.effective_checks()
    for old in before:
        stated = {kind.name: bounds for kind, bounds in bounds_of(old, requirements.kinds)}
        for name in old.kinds:
            compares = name not in requirements.kinds or requirements.kinds[name].compares_groups
            for attribute in (old.attributes or []) if compares else [None]:
                heirs = [
                    list(_concessions(old, new, stated[name], bounds))
                    for new in now
                    for kind, bounds in bounds_of(new, requirements.kinds)
                    if (new.metric, kind.name) == (old.metric, name) and name in stated
                    if attribute is None or find_name(attribute, new.attributes or (), any_order=True)
                ]
                for setting, *ends in min(heirs, key=len, default=_GONE):
                    yield Loosening(setting, old.metric, name, attribute, *ends)


def _concessions(old: Check, new: Check, was: Bounds, now: Bounds) -> Iterator[_Change]:
    if now.low < was.low or now.high > was.high:
        yield "bounds", was, now
    strictest: dict[Setting, Any] = {"severity": "error", "against": "best", "per_pool": True}
    for setting, strict in strictest.items():
        if getattr(old, setting) == strict != getattr(new, setting):
            yield setting, strict, getattr(new, setting)
    if (old.decide_on, new.decide_on) in _LOOSER_DECISIONS:
        yield "decide_on", old.decide_on, new.decide_on
    if old.adjusted != new.adjusted:
        yield "adjusted", old.adjusted, new.adjusted
    if old.max_drop is not None and (new.max_drop is None or new.max_drop > old.max_drop):
        yield "max_drop", old.max_drop, new.max_drop
    rules = [check.exclude_below and check.exclude_below.model_dump() for check in (old, new)]
    if _excludes_more(*rules):
        yield "exclude_below", rules[0], rules[1]


def _excludes_more(was: Any, now: Any) -> bool:
    return any(((now or {}).get(limit) or 0) > ((was or {}).get(limit) or 0) for limit in ("share", "count"))


def _of_groups(stored: StoredReport, attributes: Mapping[str, Attribute]) -> Iterator[Loosening]:
    """The groups that had people, and now have none."""
    had_people = (
        (finding.attribute, group)
        for finding in stored.gated.findings
        for group, size in ((finding.group, finding.size), (finding.reference, finding.reference_size))
        if group and group != WITHHELD and size != 0
    )
    for name, group in dict.fromkeys(had_people):
        if name and name in attributes:
            groups = attributes[name].groups
            if (code := groups.find(group)) is None or not groups.sizes[code]:
                yield Loosening("group_gone", attribute=name, was=group)


def _of_waivers(stored: StoredReport, requirements: Requirements) -> Iterator[Loosening]:
    def scope(waiver: Mapping[str, Any]) -> list[str]:
        return [key(waiver.get(name)) for name in ("metric", "attribute", "group", "kind", "pool", "stage")]

    for waiver in requirements.policy.waivers:
        ends = [str(old.get("expires")) for old in stored.waivers if scope(old) == scope(vars(waiver))]
        if waiver.expires >= requirements.today and str(waiver.expires) > max(ends, default=""):
            now = f"{waiver.group} until {waiver.expires}"
            yield Loosening(
                "waiver", waiver.metric, waiver.kind, waiver.attribute, max(ends, default=None), now
            )


def _of_terms(was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Loosening]:
    """A change in who is judged, or in who counts as alike, can cut either way, so each is named."""
    for name, old in was.get("protected", {}).items():
        if (heir := find_name(name, now["protected"])) is not None:
            changes = _of_attribute(name, old, now["protected"][heir])
            yield from (Loosening(setting, None, None, name, *ends) for setting, *ends in changes)
    by_key: tuple[Setting, ...] = ("where", "reading", "outcome")
    for setting in by_key:
        old, new = was.get(setting) or {}, now[setting] or {}
        for name in dict.fromkeys([*old, *new]) if old or setting != "outcome" else ():
            if old.get(name) != new.get(name):
                yield Loosening(setting, attribute=name, was=old.get(name), now=new.get(name))
    whole: tuple[Setting, ...] = ("pools", "controls", "period")
    yield from (
        Loosening(name, was=was.get(name), now=now[name]) for name in whole if was.get(name) != now[name]
    )
    if was.get("period") and was.get("period_length") != now["period_length"]:
        yield Loosening("period", was=was.get("period_length"), now=now["period_length"])
    if not now["validation"]["folds"] and was.get("validation") != now["validation"]:  # folds judge everybody
        yield Loosening("validation", was=was.get("validation"), now=now["validation"])
    stages = {stage["name"]: stage for stage in now["stages"]}
    for stage in was.get("stages", ()):
        if stage != stages.get(stage["name"]):
            yield Loosening("stages", attribute=stage["name"], was=stage, now=stages.get(stage["name"]))
    if was.get("watches_pools") and now["pools"] and not now["watches_pools"] and not now["gates_pools"]:
        yield Loosening("per_pool", now=False)
    exempting: tuple[Setting, ...] = ("known_beforehand", "allowed_proxies")
    for setting in exempting:
        if set(map(key, now[setting])) - set(map(key, was.get(setting, ()))):
            yield Loosening(setting, was=was.get(setting) or None, now=now[setting])
    if now["group_aware_basis"] and not was.get("group_aware_basis"):
        yield Loosening("group_aware_basis", now=now["group_aware_basis"])
    if now["within_chance"] == "warn" != was.get("within_chance"):
        yield Loosening("within_chance", was="inconclusive", now="warn")


def _of_attribute(name: str, was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[_Change]:
    if now["reference"] is not None and key(now["reference"]) != key(was.get("reference")):
        yield "reference", was.get("reference"), now["reference"]
    if set(map(key, now["unknown"] or ())) - set(map(key, was.get("unknown") or ())):
        yield "unknown", was.get("unknown"), now["unknown"]
    if now["max_unknown"] > was.get("max_unknown", 1):
        yield "max_unknown", was["max_unknown"], now["max_unknown"]
    if now["groups"] != was.get("groups") and any(
        len({*map(key, values)}) > 1 for values in (now["groups"] or {}).values()
    ):
        yield "groups_merged", was.get("groups"), now["groups"]
    regrouping: tuple[Setting, ...] = ("bins", "as_of", "several")
    yield from ((each, was.get(each), now[each]) for each in regrouping if now[each] != was.get(each))
    columns = [rule.get("born") or rule.get("column") or name for rule in (was, now)]
    if key(columns[0]) != key(columns[1]):
        yield "column", columns[0], columns[1]
    if _excludes_more(was.get("exclude_below"), now["exclude_below"]):
        yield "exclude_below", was.get("exclude_below"), now["exclude_below"]


def _of_findings(
    stored: StoredReport, now: Mapping[str, Any], attributes: Mapping[str, Attribute]
) -> Iterator[Loosening]:
    """Of a report that kept no terms, what its findings show of them."""
    for finding in stored.gated.findings:
        attribute = attributes.get(finding.attribute or "")
        stated_best = any(c.against == "best" for at, c in enumerate(stored.checks) if at == finding.check)
        if (
            attribute
            and attribute.reference is not None
            and finding.reference not in (None, WITHHELD)
            and not stated_best
        ):
            was, reference = (
                finding.reference if finding.against == "reference" else None,
                attribute.groups.names[attribute.reference],
            )
            if key(was) != key(reference):
                yield Loosening("reference", attribute=attribute.name, was=was, now=reference)
    if bool(now["pools"]) != any(finding.pool for finding in stored.gated.findings):
        yield Loosening("pools", now=now["pools"])
    if now["within_chance"] == "warn":
        yield Loosening("within_chance", was="inconclusive", now="warn")

"""The changes of policy since a baseline that could let more through."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from fairpromote.audit.requirements import Requirements, bounds_of
from fairpromote.policy.checks import Bounds, Check

Setting = Literal[
    "gone", "bounds", "severity", "against", "decide_on", "per_pool", "max_drop", "exclude_below"
]
_Change = tuple[Setting, Any, Any]
_GONE: list[_Change] = [("gone", None, None)]
_STRICTEST: dict[Setting, Any] = {
    "severity": "error",
    "against": "best",
    "decide_on": "interval",
    "per_pool": True,
}


@dataclass(frozen=True)
class Loosening:
    setting: Setting
    metric: str
    kind: str
    attribute: str | None
    was: Any = None
    now: Any = None


def loosenings(before: list[Check], requirements: Requirements) -> list[Loosening]:
    found, now = [], requirements.effective_checks()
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
                    if attribute in (None, *(new.attributes or ()))
                ]
                changes = min(heirs, key=len, default=_GONE)
                found += [Loosening(what, old.metric, name, attribute, *ends) for what, *ends in changes]
    return list(dict.fromkeys(found))


def _concessions(old: Check, new: Check, was: Bounds, now: Bounds) -> Iterator[_Change]:
    if now.low < was.low or now.high > was.high:
        yield "bounds", was, now
    for setting, strict in _STRICTEST.items():
        if getattr(old, setting) == strict != getattr(new, setting):
            yield setting, strict, getattr(new, setting)
    if old.max_drop is not None and (new.max_drop is None or new.max_drop > old.max_drop):
        yield "max_drop", old.max_drop, new.max_drop
    for limit in ("share", "count"):
        if (getattr(new.exclude_below, limit, 0) or 0) > (getattr(old.exclude_below, limit, 0) or 0):
            yield "exclude_below", old.exclude_below, new.exclude_below

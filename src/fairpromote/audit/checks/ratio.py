"""`ratio`: a group's value over its rival's."""

from typing import Any

from fairpromote.audit.checks.kind import (
    CheckKind,
    Inequality,
    never_decides,
    rounded_down,
    rounded_up,
    sides,
)
from fairpromote.audit.metrics import Metric
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import Limits, ratio_limits, ratio_of
from fairpromote.policy.checks import Bounds


class RatioCheck(CheckKind):
    name = "ratio"
    parity = 1.0
    divides = True
    field = "ratio"
    interval_field = "interval"
    simultaneous_field = "simultaneous_interval"

    def measure(self, own: Any, other: Any) -> Any:
        return ratio_of(own, other)

    def exact(self, own: Any, other: Any) -> Any:
        return own / other

    def limits(self, own: Estimates, other: Estimates, tail: Any) -> Limits:
        return ratio_limits(own, other, tail)

    def idle(self, bounds: Bounds, metric: Metric, against_best: str | None) -> str | None:
        if fault := never_decides(bounds, least=0):
            return f"{fault}: a ratio is never negative."
        if metric.lower_is_better:
            side, fix, binds = "1 or more", "`max` above 1", bounds.max is not None
        else:
            side, fix, binds = "1 or less", "`min` below 1", bounds.low > 0
        if against_best is None or (binds and bounds.low <= 1 <= bounds.high):
            return None
        return (
            f"{against_best!r} is compared with its best-off group, so its {metric.name} ratios are all "
            f"{side}, and this bound is on the wrong side. Give a {fix}, or name a `reference`."
        )

    def inequalities(self, bounds: Bounds, comparisons: int) -> list[Inequality]:
        return [Inequality(sign, -sign * bound) for sign, bound in sides(bounds)]

    def loosened(self, bounds: Bounds, by: float) -> Bounds:
        return Bounds(
            min=None if bounds.min is None else rounded_down(bounds.min * (1 - by)),
            max=None if bounds.max is None else rounded_up(bounds.max / (1 - by)),
        )

    def gap(self, value: float) -> str:
        return "{judged} times {theirs} of {others}"

"""`overall`: the value for everybody together."""

from typing import Any

from fairpromote.audit.checks.kind import CheckKind, Inequality, never_decides, sides, span
from fairpromote.audit.metrics import Metric
from fairpromote.policy.checks import Bounds

_RANGES = {"share": Bounds(min=0, max=1), "positive": Bounds(min=0), "r2": Bounds(max=1)}


class OverallCheck(CheckKind):
    name = "overall"
    compares_groups = False
    field = "value"
    interval_field = "interval"
    simultaneous_field = None

    def exact(self, own: Any, other: Any) -> Any:
        return own

    def idle(self, bounds: Bounds, metric: Metric, against_best: str | None) -> str | None:
        possible = _RANGES.get(metric.scale)
        fault = possible and never_decides(bounds, possible.low, possible.high)
        return f"{fault}: {metric.name} is {possible}." if fault else None

    def inequalities(self, bounds: Bounds, comparisons: int) -> list[Inequality]:
        return [Inequality(sign, 0, -sign * bound) for sign, bound in sides(bounds)]

    def demand(self, bounds: Bounds) -> str:
        return span(bounds)

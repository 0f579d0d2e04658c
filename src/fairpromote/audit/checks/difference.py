"""`difference`: a group's value less its rival's."""

from typing import Any

from fairpromote.audit.checks.kind import CheckKind, Inequality, rounded_up, sides, two_places
from fairpromote.audit.metrics import Metric
from fairpromote.policy.checks import Bounds, Difference


class DifferenceCheck(CheckKind):
    name = "difference"
    Options = Difference
    parity = 0.0
    field = "difference"
    interval_field = "difference_interval"
    simultaneous_field = "simultaneous_difference_interval"

    def bounds(self, options: Difference) -> Bounds:
        return Bounds(min=-options.max, max=options.max)

    def measure(self, own: Any, other: Any) -> Any:
        return own - other

    exact = measure

    def idle(self, bounds: Bounds, metric: Metric, against_best: str | None) -> str | None:
        if metric.scale == "share" and bounds.high >= 1:
            return f"this can never fail: {metric.name} runs from 0 to 1, so 5 points is 0.05."
        return None

    def inequalities(self, bounds: Bounds, comparisons: int) -> list[Inequality]:
        return [Inequality(sign, -sign, -sign * bound) for sign, bound in sides(bounds)]

    def loosened(self, bounds: Bounds, by: float) -> Bounds:
        return self.bounds(Difference(max=rounded_up(bounds.high + by * (1 - bounds.high))))

    def demand(self, bounds: Bounds) -> str:
        return f"a difference of at most {two_places(bounds.high)}"

    def brief(self, bounds: Bounds) -> str:
        return f"difference within {bounds.high:g}"

    def gap(self, value: float) -> str:
        return f"{{size}} {'below' if value < 0 else 'above'} {{theirs}} of {{others}}"

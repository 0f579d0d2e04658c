"""The bounds that a policy puts on count metrics, one at a time, and how to loosen them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from fairpromote.audit.metrics import CountMetric, Metric
from fairpromote.host import Plugin
from fairpromote.policy.checks import Bounds, Check, CheckKind
from fairpromote.policy.model import Policy


@dataclass(frozen=True)
class Bound:
    position: int
    check: Check
    kind: CheckKind
    metric: CountMetric
    limits: Bounds

    @property
    def binds(self) -> bool:
        return self.check.severity == "error"

    def __str__(self) -> str:
        wording = {
            "ratio": f"ratio {self.limits}",
            "difference": f"difference within {self.limits.max or 0:g}",
            "significance": f"no significant gap at {self.limits.min or 0:g}",
            "overall": f"overall {self.limits}",
        }[self.kind]
        scope = f" by {', '.join(self.check.attributes)}" if self.check.attributes else ""
        return f"{self.metric.name} {wording}{scope}"

    def loosened(self, by: float) -> "Bound":
        """Moved the fraction `by` of the way to a bound that anything meets, and rounded outward."""
        low, high = self.limits.min, self.limits.max
        if self.kind == "significance":
            return replace(self, limits=Bounds(min=float(f"{(low or 0) * (1 - by) ** 20:.2g}")))
        if high is not None:
            wider = high / (1 - by) if self.kind == "ratio" else high + by * (1 - high)
            high = math.ceil(wider * 1000 - 1e-9) / 1000
        if low is not None:
            low = (
                -(high or 0) if self.kind == "difference" else math.floor(low * (1 - by) * 1000 + 1e-9) / 1000
            )
        return replace(self, limits=Bounds(min=low, max=high))


def count_bounds(policy: Policy, metrics: Mapping[str, Metric]) -> list[Bound]:
    """Those that a cutoff can move. A check on AUC or on a forecast is not among them."""
    return [
        Bound(position, check, kind, metric, check.bounds(kind))
        for position, check in enumerate(policy.checks)
        if check and isinstance(metric := metrics.get(check.metric), CountMetric)
        for kind in check.kinds
    ]


def lacking_bounds(method: Plugin) -> Iterator[str]:
    if all(bound.kind == "overall" for bound in count_bounds(method.setting.policy, method.setting.metrics)):
        yield f"{method.name} needs a check that compares groups on a count metric, such as selection_rate or tpr."

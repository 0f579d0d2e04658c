"""What the libraries' methods share: each takes one constraint, drawn from the policy, and fills no quota."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit.metrics import CountMetric
from fairpromote.audit.observed import Counts
from fairpromote.host import Mitigation
from fairpromote.plugins.mitigations.cutoffs.bounds import Bound, count_bounds

_COMPLEMENTS = {"fnr": "tpr", "tnr": "fpr"}


@dataclass(frozen=True)
class Tolerance:
    """How far two groups may differ."""

    metric: str
    """selection_rate, tpr, fpr or accuracy; or odds, for both tpr and fpr."""
    bounds: list[Bound]
    others: list[Bound]
    """The policy's other comparisons, which the method does not aim at."""

    def difference(self, rates: dict[str, float]) -> float:
        """The tightest bound as a difference. A ratio is taken at these overall rates."""
        return min(
            bound.limits.max or 0.0
            if bound.kind == "difference"
            else 2 * rates[bound.metric.name] * (1 - _ratio(bound)) / (1 + _ratio(bound))
            for bound in self.bounds
        )

    @property
    def ratio(self) -> float | None:
        """The tightest bound as a ratio up to 1, if all are ratios on the constrained rates themselves."""
        plain = all(
            b.kind == "ratio" and b.metric.name not in (*_COMPLEMENTS, "accuracy") for b in self.bounds
        )
        return max(map(_ratio, self.bounds)) if plain else None

    def notes(self, method: str) -> list[str]:
        if not self.others:
            return []
        return [f"{method} takes one constraint, so it did not aim at: {'; '.join(map(str, self.others))}."]


def _ratio(bound: Bound) -> float:
    low, high = bound.limits.min, bound.limits.max
    return min(max(low or 0.01, 1 / high if high else 0), 1)


def tolerance_of(method: Mitigation, supported: Collection[str]) -> Tolerance | None:
    """From the first check that the method can take, those that can fail coming first."""
    compared = [b for b in count_bounds(method.setting.policy, method.setting.metrics) if b.kind != "overall"]
    by_metric: dict[str, list[Bound]] = {}
    for bound in sorted(compared, key=lambda bound: not bound.binds):
        name = _COMPLEMENTS.get(bound.metric.name, bound.metric.name)
        if bound.kind != "significance" and name in supported:
            by_metric.setdefault(name, []).append(bound)
    if not by_metric:
        return None
    metric, bounds = next(iter(by_metric.items()))
    if "odds" in supported and metric in ("tpr", "fpr") and {"tpr", "fpr"} <= by_metric.keys():
        metric, bounds = "odds", by_metric["tpr"] + by_metric["fpr"]
    return Tolerance(metric, bounds, [bound for bound in compared if bound not in bounds])


def lacking_tolerance(method: Mitigation, supported: Collection[str]) -> Iterator[str]:
    if tolerance_of(method, supported) is None:
        metrics = ", ".join(name for name in supported if name != "odds")
        yield f"{method.name} needs a `ratio` or `difference` check on one of: {metrics}."


def refusing_quota(method: Mitigation) -> Iterator[str]:
    if method.setting.selection and method.setting.selection.is_quota:
        yield (
            f"{method.name} decides for itself how many to select, so it cannot fill seats or a share. "
            "Select by `cutoff` or `rule`, or use threshold_optimization."
        )


def overall_rates(method: Mitigation, selected: Bools, positive: Bools) -> dict[str, float]:
    """Each count metric for everybody together."""
    counts = Counts(*np.bincount(2 * selected + positive, minlength=4))
    fractions = {
        name: m.fraction(counts) for name, m in method.setting.metrics.items() if isinstance(m, CountMetric)
    }
    return {name: float(top / max(bottom, 1)) for name, (top, bottom) in fractions.items()}

"""What the libraries' methods share: each takes one constraint, drawn from the policy, and fills no quota."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from fairpromote import Bools, CountMetric, Counts, Inequality, Mitigation, Requirement

_COMPLEMENTS = {"fnr": "tpr", "tnr": "fpr"}


@dataclass(frozen=True)
class Tolerance:
    """How far two groups may differ."""

    metric: str
    """selection_rate, tpr, fpr or accuracy; or odds, for both tpr and fpr."""
    aims: list[Requirement]
    others: list[Requirement]
    """The policy's other comparisons, which the method does not aim at."""

    def difference(self, selected: Bools, positive: Bools) -> float:
        """The tightest bound as a difference. A ratio is taken at the overall rate of these decisions."""
        counts, gaps = Counts(*np.bincount(2 * selected + positive, minlength=4)), []
        for aim in self.aims:
            assert isinstance(aim.metric, CountMetric)
            top, bottom = aim.metric.fraction(counts)
            gaps += [side.widest_gap(float(top / max(bottom, 1))) for side in _fixed_bounds(aim)]
        return min(gaps)

    @property
    def ratio(self) -> float | None:
        """The tightest bound as a ratio up to 1, if all are ratios on the constrained rates themselves."""
        ratios = [side.ratio for aim in self.aims for side in _fixed_bounds(aim)]
        if None in ratios or any(aim.metric.name in (*_COMPLEMENTS, "accuracy") for aim in self.aims):
            return None
        return max([0.01, *filter(None, ratios)])

    def notes(self, method: str) -> list[str]:
        if not self.others:
            return []
        return [f"{method} takes one constraint, so it did not aim at: {'; '.join(map(str, self.others))}."]


def _fixed_bounds(requirement: Requirement) -> list[Inequality]:
    """A bound that is counted in standard errors is none that a library takes."""
    return [side for side in requirement.inequalities() if not side.standard_errors]


def tolerance_of(method: Mitigation, supported: Collection[str]) -> Tolerance | None:
    """From the first check that the method can take, those that can fail coming first."""
    compared = [
        requirement
        for requirement in method.setting.requirements
        if requirement.attribute and isinstance(requirement.metric, CountMetric) and not requirement.each_pool
    ]
    by_metric: dict[str, list[Requirement]] = {}
    for requirement in sorted(compared, key=lambda requirement: not requirement.gates):
        name = _COMPLEMENTS.get(requirement.metric.name, requirement.metric.name)
        if name in supported and _fixed_bounds(requirement) and not requirement.adjusted:
            by_metric.setdefault(name, []).append(requirement)
    if not by_metric:
        return None
    metric, aims = next(iter(by_metric.items()))
    if "odds" in supported and metric in ("tpr", "fpr") and {"tpr", "fpr"} <= by_metric.keys():
        metric, aims = "odds", by_metric["tpr"] + by_metric["fpr"]
    return Tolerance(metric, aims, [requirement for requirement in compared if requirement not in aims])


def lacking_tolerance(method: Mitigation, supported: Collection[str]) -> Iterator[str]:
    if tolerance_of(method, supported) is None:
        metrics = ", ".join(name for name in supported if name != "odds")
        yield f"{method.name} needs a `ratio` or `difference` check on one of: {metrics}."


def refusing_quota(method: Mitigation) -> Iterator[str]:
    if method.setting.selection and method.setting.selection.is_quota:
        yield (
            f"{method.name} decides for itself how many to select, so it cannot fill seats or a share. "
            "Select by `cutoff` or `rule`, or choose a method that fills seats."
        )

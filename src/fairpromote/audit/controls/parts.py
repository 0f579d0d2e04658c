"""How much of a gap each control accounts for, and whether the control itself differs by group."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from fairpromote.arrays import Floats, Ints
from fairpromote.audit.controls.design import Control, Design
from fairpromote.audit.controls.logistic import Fit, Rows

_NOTABLE = 0.1
"""In standard deviations. In a large table, far smaller differences are beyond chance."""


@dataclass(frozen=True)
class ControlPart:
    name: str
    people: float
    """How many of the selections that the group lacks, at the rival's rate, this control accounts for."""
    share: float | None
    """The same as a share of them all; None where the gap is under one person."""
    differs: bool
    """Whether the control itself differs between the two groups beyond chance, and so may carry a bias."""
    level: str | None
    """The category whose share differs most, with "" for a gap; None where means are compared."""
    value: float | None
    reference_value: float | None
    """Each group's mean, or its share in that category."""


@dataclass(frozen=True)
class Weighted:
    members: Ints
    rows: Rows
    weight: Floats
    person: Ints | None

    @cached_property
    def size(self) -> float:
        """How many independent people the weights amount to. A person's rows count as one."""
        each = self.weight if self.person is None else np.bincount(self.person, self.weight)
        return float(each.sum() ** 2 / np.square(each).sum())

    def moments(self, control: Control) -> tuple[Floats, Floats]:
        """The means and variances of a control's measures: being a gap, then each category or the number."""
        shares = np.bincount(control.column[self.members], self.weight, control.width) / self.weight.sum()
        variances = shares * (1 - shares)
        if control.values is None:
            return shares, variances
        values = control.values[self.members]
        weight, values = np.where(np.isnan(values), 0, self.weight), np.nan_to_num(values)
        mean = weight @ values / weight.sum()
        return np.r_[shares[0], mean], np.r_[variances[0], weight @ np.square(values - mean) / weight.sum()]


@np.errstate(all="ignore")
def control_parts(
    design: Design, fit: Fit, own: Weighted, other: Weighted, expected: float, tail: float
) -> tuple[ControlPart, ...]:
    """The parts sum to the gap less the adjusted shortfall, whatever the order of the controls."""
    unadjusted = other.weight @ other.rows.selected
    gap, explained = unadjusted - own.weight @ own.rows.selected, unadjusted - expected
    lead = other.rows.matrix.T @ other.weight - own.rows.matrix.T @ own.weight
    stated = list(design.blocks())[: design.stated]
    log_odds = np.array([lead[block] @ fit.coefficients[block] for _, block in stated])
    # Log odds become people at the curve's mean slope. What that misses is shared out by size.
    chances = ((fit.chances(side.rows), side.weight) for side in (own, other))
    people = log_odds * np.mean([np.average(chance * (1 - chance), weights=w) for chance, w in chances])
    people += (explained - people.sum()) * np.nan_to_num(np.abs(people) / np.abs(people).sum())
    return tuple(
        ControlPart(
            control.name,
            part,
            float(part / gap) if abs(gap) >= 1 else None,
            *_difference(control, own, other, tail / len(people)),
        )
        for (control, _), part in zip(stated, people.tolist(), strict=True)
    )


def _difference(
    control: Control, own: Weighted, other: Weighted, tail: float
) -> tuple[bool, str | None, float | None, float | None]:
    (mean, variance), (their_mean, their_variance) = own.moments(control), other.moments(control)
    pooled = (variance * own.size + their_variance * other.size) / (own.size + other.size)
    gap = np.abs(mean - their_mean)
    # The variance of both together, as under the hypothesis that they do not differ.
    pooled += gap**2 * own.size * other.size / (own.size + other.size) ** 2
    distance = np.nan_to_num(gap / np.sqrt(pooled))
    critical = -NormalDist().inv_cdf(tail / max(int(np.count_nonzero(pooled > 0)), 1))
    differs = distance > max(critical * np.sqrt(1 / own.size + 1 / other.size), _NOTABLE)
    shown = int(distance.argmax())
    if control.values is not None and (differs[1] or not differs[0]):
        shown = 1
    level = "" if shown == 0 else control.levels[shown - 1] if control.levels else None
    value, their_value = (float(v) if np.isfinite(v) else None for v in (mean[shown], their_mean[shown]))
    return bool(differs.any()), level, value, their_value

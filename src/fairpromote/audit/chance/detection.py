"""The mildest gap that a round of this size would catch four times in five."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairpromote.audit.assessment import GroupAssessment
from fairpromote.audit.stats import significance
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import normal_quantile
from fairpromote.audit.stats.pooling import pool_weights

POWER = 0.8
_RATIOS = np.arange(999, -1, -1) / 1000


@dataclass(frozen=True)
class Detectable:
    metric: str
    attribute: str
    group: str
    rival: str
    ratio: float | None
    """The group's true value over the rival's. None if no gap at all would be caught that often."""
    stage: str | None = None

    @property
    def mildness(self) -> float:
        return -1 if self.ratio is None else self.ratio if self.ratio <= 1 else 1 / self.ratio


def detectable_gaps(assessments: Sequence[GroupAssessment]) -> tuple[Detectable | None, Detectable | None]:
    """For the groups and stage where a gap is easiest to see, and hardest. By selection rate, if that is checked."""
    combined = [each for each in assessments if not each.by]
    combined = [each for each in combined if each.requirement.metric.name == "selection_rate"] or combined
    by_pair: dict[object, Detectable] = {}
    for gap in sorted((gap for each in combined for gap in _extremes(each)), key=lambda gap: gap.mildness):
        by_pair[gap.attribute, frozenset((gap.group, gap.rival)), gap.stage] = gap
    ordered = sorted(by_pair.values(), key=lambda gap: gap.mildness)
    return (ordered[-1], ordered[0]) if ordered else (None, None)


def _extremes(each: GroupAssessment) -> Iterator[Detectable]:
    comparison, first = each.comparison, np.zeros(1, dtype=np.intp)
    own, other = comparison.every_pair(first, for_chance=True)
    weight = pool_weights(np.nan_to_num(own.effective), np.nan_to_num(other.effective))
    weight = (weight * each.judged[:, :, None] * comparison.rivals(first))[0]
    measured = np.flatnonzero(weight.any(axis=1))
    if not len(measured):
        return
    # Of two groups that are each other's best rival, the smaller is the one to fall behind.
    ranked = measured[np.lexsort((-comparison.sizes[0, measured], weight.max(axis=1)[measured].round(6)))]
    names, requirement = each.parties.attribute.groups.names, each.requirement
    for group in dict.fromkeys([ranked[0], ranked[-1]]):
        rival = weight[group].argmax()
        ratio = _mildest(each, *comparison.sides_of((first, first + group, first + rival)))
        yield Detectable(
            requirement.metric.name,
            requirement.attribute or "",
            names[group],
            names[rival],
            ratio,
            requirement.stage,
        )


@np.errstate(all="ignore")
def _mildest(each: GroupAssessment, own: Estimates, other: Estimates) -> float | None:
    """The two groups' value together is held as it is, and the gap widened until an unlucky round still fails."""
    requirement, threshold = each.requirement, each.judgement.threshold
    lower_is_better, bounds = requirement.metric.lower_is_better, requirement.bounds
    rises = bounds.min is None or (
        lower_is_better and (bounds.max is not None or each.comparison.named is None)
    )
    ratios = 1 / _RATIOS[:-1] if rises else _RATIOS
    total = own.value * own.effective + other.value * other.effective
    other = other.at(total / (ratios * own.effective + other.effective))
    own = own.at(ratios * other.value)
    possible = (
        other.value > 0
        if own.spread is not None
        else (other.value > 0) & (np.maximum(own.value, other.value) <= 1)
    )

    pull = (-1 if rises else 1) * normal_quantile(POWER) / np.sqrt(own.variance + other.variance)
    own, other = own.at(own.value + pull * own.variance), other.at(other.value - pull * other.variance)
    caught = possible & ((own.value > other.value) == rises) & each.strays(own, other)
    if requirement.decide_on == "evidence":
        if own.spread is None:
            half = (-0.5 if rises else 0.5) * (0.75 if threshold.is_strict else 0.1)
            own, other = (
                own.at(own.value + half / own.effective),
                other.at(other.value - half / other.effective),
            )
        z = (
            significance.likelihood_z(own, other)
            if own.spread is None
            else significance.z_score(own, other, False)
        )
        caught &= (z if rises else -z) > -normal_quantile(threshold.needed / 2)
    elif requirement.decide_on == "interval" and requirement.kind.interval_field:
        pairs = 1 if each.comparison.named is not None else threshold.pairs
        low, high = requirement.kind.limits(own, other, each.tail / pairs)
        caught &= (high < bounds.low) | (low > bounds.high)
    return round(float(ratios[caught.argmax()]), 3) if caught.any() else None

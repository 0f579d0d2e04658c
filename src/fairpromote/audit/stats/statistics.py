"""The metrics that are neither fractions nor means: AUC, average precision and R²."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairpromote.arrays import Floats


@dataclass(frozen=True)
class Measured:
    """A statistic's value, and what its interval is made from."""

    value: float
    influence: Floats | None = None
    """How far each person moves the value. The sum of squares is its variance."""
    trials: float | None = None
    """For a share: the number of coin flips that would vary as much, if the influence cannot tell."""


UNDEFINED = Measured(np.nan)
_PRIOR_PEOPLE = 30


def auc(people: Any) -> Measured:
    """The area under the ROC curve, with ties counting half, and DeLong's variance."""
    positive, score = people.outcome.positive, people.score
    ranked = np.sort(score[positive]), np.sort(score[~positive])
    fewer = min(map(len, ranked))
    if not fewer:
        return UNDEFINED
    # Sorted queries are many times faster, and who is who matters only for clustering.
    queries = ranked if people.person is None else (score[positive], score[~positive])
    wins, losses = _share_below(ranked[1], queries[0]), 1 - _share_below(ranked[0], queries[1])
    value = float(wins.mean())
    if fewer < 2:
        return Measured(value, trials=fewer)
    influence = np.empty(len(score))
    for side, placements in ((positive, wins), (~positive, losses)):
        influence[side] = (placements - value) / np.sqrt(len(placements) * (len(placements) - 1.0))
    # A few well-parted scores show hardly any variance, though the next few might. Where DeLong's is below
    # that of Hanley and McNeil's model it is pulled towards it, by a weight that fades as people are added.
    seen, pairs = np.square(influence).sum(), len(wins) * len(losses)
    shape = 1 + (len(score) / 2 - 1) * ((1 - value) / (2 - value) + value / (1 + value))
    if 0 < seen < (modelled := value * (1 - value) * shape / pairs):
        influence *= np.sqrt((fewer + _PRIOR_PEOPLE * modelled / seen) / (fewer + _PRIOR_PEOPLE))
    return Measured(value, influence, fewer)


def _share_below(ranked: Floats, scores: Floats) -> Floats:
    return (
        (np.searchsorted(ranked, scores, "left") + np.searchsorted(ranked, scores, "right")) / 2 / len(ranked)
    )


def average_precision(people: Any) -> Measured:
    """The mean precision at each positive's score. Its interval is binomial in the positives."""
    everybody, positives = np.sort(people.score), np.sort(people.score[people.outcome.positive])
    if not len(positives):
        return UNDEFINED
    hits = len(positives) - np.searchsorted(positives, positives)
    return Measured(
        float((hits / (len(everybody) - np.searchsorted(everybody, positives))).mean()), None, len(hits)
    )


def r2(error: Floats, target: Floats) -> Measured:
    """One minus the squared error over the target's variation, with a jackknife variance."""
    people = len(target)
    if np.ptp(target) == 0:
        return UNDEFINED
    missed, varied = error**2, (target - target.mean()) ** 2
    value = float(1 - missed.sum() / varied.sum())
    varied_without = varied.sum() - varied * people / (people - 1)
    if varied_without.min() <= 1e-12 * varied.sum():
        return Measured(value)
    without = 1 - (missed.sum() - missed) / varied_without
    return Measured(value, (without.mean() - without) * np.sqrt(1 - 1 / people))

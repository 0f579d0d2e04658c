"""What a fitted model does, found by scoring people whose records have been changed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logit

from fairpromote import Floats, Model, People, Scores

PEOPLE_PROBED = 1000


def scores_of(model: Model, people: People) -> Scores:
    scores = model.predict(people)
    return scores if isinstance(scores, Scores) else Scores(scores)


def is_chance(score: Floats) -> bool:
    return bool(score.min() >= 0 and score.max() <= 1)


def is_linear(matrix: Floats, score: Floats) -> bool:
    """Whether the score, or its log odds, is a weighted sum of the columns."""
    some = slice(None, None, max(len(score) // 3000, 1))
    matrix, score = matrix[some], score[some]
    for sums in (score, logit(score)) if is_chance(score) else (score,):
        rows = np.abs(sums) < (np.inf if sums is score else 15)  # beyond that, a chance has lost its digits
        if rows.sum() > len(score) / 2:
            columns = np.column_stack([matrix[rows], np.ones(rows.sum())])
            left = sums[rows] - columns @ np.linalg.lstsq(columns, sums[rows], rcond=None)[0]
            if np.abs(left).max() <= 1e-6 * sums[rows].std():
                return True
    return False


@dataclass(frozen=True)
class Effect:
    size: float
    """The mean change in a score when the feature is swapped for another person's."""
    direction: float
    """1 if raising the number mostly raises the score, -1 if it lowers it, and otherwise 0."""


def effects(model: Model, people: People, features: Iterable[str], seed: int) -> dict[str, Effect]:
    random = np.random.default_rng(seed)
    rows, others = (random.permutation(len(people))[:PEOPLE_PROBED] for _ in range(2))
    some, donors = people.take(rows), people.take(others)
    usual: Any = scores_of(model, some).score
    found = {}
    for name in features:
        part = "features" if name in people.features else "added"
        own, swapped = getattr(some, part), getattr(donors, part)[name]
        changed: Any = {part: own.assign(**{name: swapped})}
        change = scores_of(model, replace(some, **changed)).score - usual
        is_number = swapped.dtype.kind in "biuf"
        raised = np.sign(swapped.astype(float) - own[name].astype(float)).fillna(0) if is_number else 0
        found[name] = Effect(float(np.abs(change).mean()), float(np.sign(np.sum(change * raised))))
    return found

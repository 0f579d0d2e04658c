"""Settings chosen by cross-validation among the people that a model is fitted on."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from fairpromote import Floats, Training, stratified_folds
from fairpromote.plugins.predictors.impact.options import Grid

FOLDS = 5
Losses = Callable[[dict[str, Any], Training, Training], Floats]
"""Fits with some settings on the first people, and gives the loss on each of the second."""


def best_settings(grid: Grid, losses: Losses, training: Training, seed: int) -> dict[str, Any]:
    assert training.outcome is not None
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    if len(candidates) == 1:
        return candidates[0]
    totals = np.zeros(len(candidates))
    positive = training.outcome.positive
    for learn, judge in stratified_folds(positive.astype(np.int64), training.person, FOLDS, seed):
        if len(np.unique(positive[learn])) < 2:  # the only positive is held out
            continue
        parts = training.take(learn), training.take(judge)
        weights = np.ones(len(judge)) if training.weights is None else training.weights[judge]
        totals += [weights @ losses(settings, *parts) for settings in candidates]
    return candidates[int(np.argmin(totals))]

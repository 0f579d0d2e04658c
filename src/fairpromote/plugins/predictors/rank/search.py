"""One method on some features, and the search for the best pair among the people to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.errors import DataError
from fairpromote.host import People, stratified_folds
from fairpromote.plugins.predictors.rank.inputs import Inputs
from fairpromote.plugins.predictors.rank.ladder import Placing, Ranked
from fairpromote.plugins.predictors.rank.methods import Problem
from fairpromote.plugins.predictors.rank.options import Method, Rounding

INNER_FOLDS = 5


class OneMethod:
    def __init__(self, ranked: Ranked, method: Method, rounding: Rounding, seed: int) -> None:
        self._inputs = Inputs(ranked.features)
        x = self._inputs(ranked.features)
        problem = Problem(x, self._inputs.is_amount, ranked.level, ranked.levels, ranked.weights)
        self._fitted = problem.fit(method, rounding, seed)

    def place(self, people: People) -> Placing:
        return self._fitted.place(self._inputs(people.features))


@dataclass(frozen=True)
class Trial:
    method: Method
    features: tuple[str, ...]
    accuracy: float
    deviation: float


def try_all(
    ranked: Ranked,
    methods: Sequence[Method],
    folds: Sequence[tuple[Ints, Ints]],
    rounding: Rounding,
    seed: int,
) -> list[Trial]:
    """Every method on every subset of the features, smallest first, scored on the folds' held-out people."""
    inputs, names = Inputs(ranked.features), list(ranked.features)
    x, level, weights = inputs(ranked.features), ranked.level, ranked.weights
    judged = sum(weights[test].sum() for _, test in folds)
    trials = []
    for size in range(1, len(names) + 1):
        for subset in combinations(range(len(names)), size):
            columns = np.isin(inputs.owner, subset)
            part, totals = x[:, columns], np.zeros((len(methods), 2))
            for train, test in folds:
                problem = Problem(
                    part[train], inputs.is_amount[columns], level[train], ranked.levels, weights[train]
                )
                held_out = part[test]
                ranks = np.array([problem.fit(method, rounding, seed).rank(held_out) for method in methods])
                misses = np.abs(ranks - level[test])
                totals += np.column_stack([(misses == 0) @ weights[test], misses @ weights[test]])
            features = tuple(names[at] for at in subset)
            trials += [
                Trial(method, features, *scores)
                for method, scores in zip(methods, (totals / judged).round(12).tolist(), strict=True)
            ]
    return trials


class Search:
    """Picks by accuracy on inner folds, then deviation, then fewest features; and refits on everybody given."""

    def __init__(self, ranked: Ranked, methods: Sequence[Method], rounding: Rounding, seed: int) -> None:
        folds = stratified_folds(ranked.level, ranked.person, INNER_FOLDS, seed)
        if len(folds) < 2:
            raise DataError("`model: search` needs at least two people to learn from, to hold one out.")
        self.trials = try_all(ranked, list(dict.fromkeys(methods)), folds, rounding, seed)
        self.best = min(self.trials, key=lambda trial: (-trial.accuracy, trial.deviation))
        chosen = replace(ranked, features=ranked.features[list(self.best.features)])
        self._model = OneMethod(chosen, self.best.method, rounding, seed)

    def place(self, people: People) -> Placing:
        return self._model.place(people)

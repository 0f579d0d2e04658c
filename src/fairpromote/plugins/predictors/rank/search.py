"""One method on some features, and the search for the best pair among the people to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from fairpromote import Bools, DataError, Encoder, Ints, People, stratified_folds
from fairpromote.plugins.predictors.rank.ladder import Placing, Ranked
from fairpromote.plugins.predictors.rank.methods import Problem
from fairpromote.plugins.predictors.rank.options import Method, Rounding

INNER_FOLDS = 5


class OneMethod:
    def __init__(self, ranked: Ranked, method: Method, rounding: Rounding, seed: int) -> None:
        self._encoder = Encoder(ranked.features, scale=False)
        x = self._encoder.transform(ranked.features)
        problem = Problem(x, self._encoder.is_amount, ranked.level, ranked.levels, ranked.weights)
        self._fitted = problem.fit(method, rounding, seed)

    def place(self, people: People) -> Placing:
        return self._fitted.place(self._encoder.transform(people.features))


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
    encoder, names = Encoder(ranked.features, scale=False), list(ranked.features)
    x, level, weights = encoder.transform(ranked.features), ranked.level, ranked.weights
    judged = np.concatenate([test for _, test in folds])

    def held_out_ranks(method: Method, columns: Bools, train: Ints, test: Ints) -> Ints:
        part, is_amount = x[:, columns], encoder.is_amount[columns]
        problem = Problem(part[train], is_amount, level[train], ranked.levels, weights[train])
        return problem.fit(method, rounding, seed).place(part[test]).rank

    subsets = [subset for size in range(len(names)) for subset in combinations(range(len(names)), size + 1)]
    trials = []
    for subset, method in product(subsets, methods):
        columns = np.isin(encoder.owners, subset)
        ranks = np.concatenate([held_out_ranks(method, columns, *fold) for fold in folds])
        misses = np.abs(ranks - level[judged])
        # Rounded, so that equal scores tie whatever order they were summed in.
        scores = np.average([misses == 0, misses], axis=1, weights=weights[judged]).round(12)
        trials.append(Trial(method, tuple(names[at] for at in subset), *scores.tolist()))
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

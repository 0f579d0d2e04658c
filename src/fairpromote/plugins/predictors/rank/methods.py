"""The seven regressions, the softmax classifier and the MLP, behind one interface."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.plugins.predictors.estimators import make_estimator
from fairpromote.plugins.predictors.rank.inputs import Scaling
from fairpromote.plugins.predictors.rank.ladder import Placing
from fairpromote.plugins.predictors.rank.options import Method, Rounding
from fairpromote.plugins.predictors.rank.regressions import SOLVERS, LeastSquares, Line
from fairpromote.plugins.predictors.rank.softmax import Softmax


@dataclass(frozen=True)
class Quadratic:
    """The columns, then the squares and products of the amounts."""

    scaling: Scaling
    is_amount: Bools

    def __call__(self, x: Floats) -> Floats:
        x, amounts = self.scaling(x), np.flatnonzero(self.is_amount)
        return np.hstack([x, *(x[:, [first]] * x[:, amounts[at:]] for at, first in enumerate(amounts))])


@dataclass(frozen=True)
class Regressor:
    """The chances are those of the same rounding, were normal noise of the fit's `error` added."""

    expand: Callable[[Floats], Floats]
    line: Line
    error: float
    cuts: Floats
    """The output at which each level but the lowest begins."""

    def rank(self, x: Floats) -> Ints:
        return np.searchsorted(self.cuts, self.line(self.expand(x)) + 1e-9, side="right")

    def place(self, x: Floats) -> Placing:
        below = ndtr((self.cuts - self.line(self.expand(x))[:, None] - 1e-9) / max(self.error, 1e-12))
        return Placing(np.diff(below, prepend=0, append=1), self.rank(x))


@dataclass(frozen=True)
class Classifier:
    scaling: Scaling
    chances: Callable[[Floats], Floats]
    held: Ints
    levels: int

    def rank(self, x: Floats) -> Ints:
        return self.place(x).rank

    def place(self, x: Floats) -> Placing:
        return Placing.likeliest(self.chances(self.scaling(x)), self.held, self.levels)


@dataclass(frozen=True)
class Problem:
    """A matrix and its ranks. Whatever several methods need is worked out once."""

    x: Floats
    is_amount: Bools
    level: Ints
    levels: int
    weights: Floats

    @cached_property
    def _scaling(self) -> Scaling:
        return Scaling.of(self.x)

    @cached_property
    def _least_squares(self) -> LeastSquares:
        return LeastSquares(self.x, self.level * 1.0, self.weights)

    def fit(self, method: Method, rounding: Rounding, seed: int) -> Regressor | Classifier:
        if method in ("logistic", "softmax", "mlp"):
            return self._classifier(method, seed)
        expand: Callable[[Floats], Floats] = np.asarray
        if method == "polynomial":
            expand = Quadratic(self._scaling, self.is_amount)
            line = LeastSquares(x := expand(self.x), self.level * 1.0, self.weights).linear()
        else:
            x, line = self.x, SOLVERS[method](self._least_squares)
        error = np.sqrt(self.weights @ (line(x) - self.level) ** 2 / self.weights.sum())
        return Regressor(expand, line, error, np.arange(1, self.levels) - (0.5 if rounding == "round" else 0))

    def _classifier(self, method: Method, seed: int) -> Classifier:
        held, label = np.unique(self.level, return_inverse=True)
        x, spread = self._scaling(self.x), self._scaling.spread
        if method == "mlp" and len(held) > 1:
            chances = _fit_mlp(x, label, self.weights, seed).predict_proba
        else:
            # `logistic` is penalised in the features' own units, and `softmax` in standard deviations.
            penalty = spread**-2.0 if method == "logistic" else np.ones_like(spread)
            chances = Softmax(x, label, self.weights, penalty).chances
        return Classifier(self._scaling, chances, held, self.levels)


def _fit_mlp(x: Floats, label: Ints, weights: Floats, seed: int) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_estimator("mlp", False, len(x), seed, {}).fit(x, label, sample_weight=weights)

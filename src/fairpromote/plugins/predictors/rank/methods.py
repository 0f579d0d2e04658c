"""The seven regressions, the softmax classifier and the MLP, from scikit-learn, behind one interface."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import LinAlgWarning
from scipy.special import ndtr
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from fairpromote import Bools, Floats, Ints, fit_estimator, logistic_regression, make_estimator
from fairpromote.plugins.predictors.rank.ladder import Placing
from fairpromote.plugins.predictors.rank.options import Method, Rounding

_LINES = {
    "linear": linear_model.LinearRegression,
    "ridge_cv": linear_model.RidgeCV,
    "lasso": linear_model.Lasso,
    "elastic_net": linear_model.ElasticNet,
    "bayesian_ridge": linear_model.BayesianRidge,
}
_CLASSIFIERS = ("logistic", "softmax", "mlp")
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Regressor:
    """The chances are those of the same rounding, were normal noise of the fit's `error` added."""

    estimator: Any
    error: float
    cuts: Floats
    """The output at which each level but the lowest begins."""

    def place(self, x: Floats) -> Placing:
        output = self.estimator.predict(x) + _ROUNDING_ERROR
        below = ndtr((self.cuts - output[:, None]) / max(self.error, 1e-12))
        return Placing(np.diff(below, prepend=0, append=1), np.searchsorted(self.cuts, output, side="right"))


@dataclass(frozen=True)
class Classifier:
    estimator: Any
    levels: int

    def place(self, x: Floats) -> Placing:
        return Placing.likeliest(self.estimator.predict_proba(x), self.estimator.classes_, self.levels)


@dataclass(frozen=True)
class Problem:
    """A matrix and its ranks."""

    x: Floats
    is_amount: Bools
    level: Ints
    levels: int
    weights: Floats

    def fit(self, method: Method, rounding: Rounding, seed: int) -> Regressor | Classifier:
        estimator = self._estimator(method, seed)
        weights = (
            None if (self.weights == 1).all() else self.weights
        )  # before scikit-learn 1.7 the MLP takes none
        # Raw counts can make Newton's steps singular, and scikit-learn then goes on with another solver.
        with warnings.catch_warnings(action="ignore", category=LinAlgWarning):
            fit_estimator(estimator, self.x, self.level, weights, encode=False)
        if method in _CLASSIFIERS:
            return Classifier(estimator, self.levels)
        error = np.sqrt(np.average((estimator.predict(self.x) - self.level) ** 2, weights=self.weights))
        return Regressor(estimator, error, np.arange(1, self.levels) - (0.5 if rounding == "round" else 0))

    def _estimator(self, method: Method, seed: int) -> Any:
        if method in _LINES:
            return _LINES[method]()
        if method == "polynomial":
            squares = make_column_transformer((PolynomialFeatures(), self.is_amount), remainder="passthrough")
            return make_pipeline(StandardScaler(), squares, linear_model.LinearRegression())
        if np.ptp(self.level) == 0:
            return DummyClassifier()
        if method == "mlp":
            return make_pipeline(StandardScaler(), make_estimator("mlp", False, len(self.x), seed, {}))
        logistic = logistic_regression(solver="newton-cholesky")
        return logistic if method == "logistic" else make_pipeline(StandardScaler(), logistic)

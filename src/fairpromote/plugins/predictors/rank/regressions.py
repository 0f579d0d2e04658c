"""Least-squares regressions of the rank's number, with scikit-learn's default settings.

They are solved here from one shared decomposition, since a search fits thousands of them and
scikit-learn's checks on each call cost far more than the arithmetic.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairpromote.arrays import Floats

RIDGE_PENALTIES = np.array([0.1, 1.0, 10.0])
_HYPERPRIOR = 1e-6


@dataclass(frozen=True)
class Line:
    coefficients: Floats
    intercept: float

    def __call__(self, x: Floats) -> Floats:
        return x @ self.coefficients + self.intercept


class LeastSquares:
    """One weighted, centred problem. Each method returns the line of one regression."""

    def __init__(self, x: Floats, y: Floats, weights: Floats) -> None:
        self._total = weights.sum()
        self._share = weights / self._total
        self._x_mean, self._y_mean = self._share @ x, self._share @ y
        root = np.sqrt(weights)
        self._x = np.where(np.ptp(x, axis=0) > 0, x - self._x_mean, 0) * root[:, None]
        self._y = (y - self._y_mean) * root

    @cached_property
    def _decomposed(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The singular value decomposition without its null part, and y along the left vectors."""
        left, sizes, right = np.linalg.svd(self._x, full_matrices=False)
        real = sizes > sizes[0] * max(self._x.shape) * np.finfo(float).eps
        return left[:, real], sizes[real], right[real], self._y @ left[:, real]

    def _line(self, coefficients: Floats) -> Line:
        return Line(coefficients, float(self._y_mean - self._x_mean @ coefficients))

    def _ridge(self, penalty: float) -> Line:
        _, sizes, right, along = self._decomposed
        return self._line((along * sizes / (sizes**2 + penalty)) @ right)

    def linear(self) -> Line:
        return self._ridge(0)

    def ridge_cv(self) -> Line:
        """The penalty with the least leave-one-out error."""
        left, sizes, _, along = self._decomposed
        kept = sizes[:, None] ** 2 / (sizes[:, None] ** 2 + RIDGE_PENALTIES)
        leverage = left**2 @ kept + self._share[:, None]
        errors = (self._y[:, None] - left @ (kept * along[:, None])) / np.maximum(1 - leverage, 1e-12)
        return self._ridge(RIDGE_PENALTIES[(errors**2).sum(axis=0).argmin()])

    def bayesian_ridge(self) -> Line:
        """The penalty that maximises the evidence."""
        _, sizes, right, along = self._decomposed
        squares, total = sizes**2, self._y @ self._y
        unexplained = max(total - along @ along, 0)
        penalty, previous = total / self._total + np.finfo(float).eps, np.inf
        for _ in range(300):
            kept = squares / (squares + penalty)
            rotated, determined, missed = kept * along / sizes, kept.sum(), (1 - kept) * along
            prior = (determined + 2 * _HYPERPRIOR) / (rotated @ rotated + 2 * _HYPERPRIOR)
            noise = (unexplained + missed @ missed + 2 * _HYPERPRIOR) / (
                max(self._total - determined, 0) + 2 * _HYPERPRIOR
            )
            penalty, coefficients = prior * noise, rotated @ right
            if np.abs(coefficients - previous).sum() < 1e-3:
                break
            previous = coefficients
        return self._ridge(penalty)

    def lasso(self) -> Line:
        return self._sparse(1.0)

    def elastic_net(self) -> Line:
        return self._sparse(0.5)

    def _sparse(self, l1_ratio: float) -> Line:
        from sklearn import config_context
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import enet_path

        with (
            config_context(skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            _, path, _ = enet_path(
                self._x,
                self._y,
                l1_ratio=l1_ratio,
                alphas=np.array([self._total / len(self._y)]),  # a penalty of 1 on the weighted mean loss
                precompute=self._x.T @ self._x,
                Xy=self._y @ self._x,
                check_input=False,
            )
        return self._line(path[:, 0])


SOLVERS: dict[str, Callable[[LeastSquares], Line]] = {
    "linear": LeastSquares.linear,
    "ridge_cv": LeastSquares.ridge_cv,
    "lasso": LeastSquares.lasso,
    "elastic_net": LeastSquares.elastic_net,
    "bayesian_ridge": LeastSquares.bayesian_ridge,
}

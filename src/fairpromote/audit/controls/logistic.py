"""Logistic regression under a weak prior, with an intercept for each of any number of strata."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints

_MAX_STEPS = 50
_SPREAD_STEPS = 8
_LONGEST_STEP = 4.0


def expit(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


@dataclass(frozen=True)
class Rows:
    """Some people, as a regression sees them."""

    matrix: Any
    """Sparse, or dense where it is small."""
    stratum: Ints
    selected: Bools

    def __len__(self) -> int:
        return len(self.stratum)

    def take(self, rows: Ints) -> "Rows":
        return Rows(self.matrix[rows], self.stratum[rows], self.selected[rows])

    def followed_by(self, others: "Rows") -> "Rows":
        from scipy import sparse

        stack = sparse.vstack if sparse.issparse(self.matrix) else np.vstack
        parts = ((rows.matrix, rows.stratum, rows.selected) for rows in (self, others))
        matrices, strata, selected = zip(*parts, strict=True)
        return Rows(stack(matrices), np.concatenate(strata), np.concatenate(selected))

    def times(self, coefficients: Floats) -> Floats:
        """`coefficients` holds the matrix's, and then one for each stratum."""
        width = self.matrix.shape[1]
        return self.matrix @ coefficients[:width] + coefficients[width:][self.stratum]

    def totals(self, weights: Floats, strata: int) -> Floats:
        """The weighted sum of each column, and of each stratum."""
        return np.r_[self.matrix.T @ weights, np.bincount(self.stratum, weights, strata)]

    def by_stratum(self, weights: Floats, strata: int) -> Any:
        """The weighted sum of each column in each stratum: dense, unless it is nearly all zeros."""
        from scipy import sparse

        if strata == 1:
            return (self.matrix.T @ weights)[None]
        members = sparse.csc_array((weights, self.stratum, np.arange(len(self) + 1)), (strata, len(self)))
        totals = members @ self.matrix
        return (
            totals.toarray()
            if sparse.issparse(totals) and np.prod(totals.shape) <= 10 * totals.nnz
            else totals
        )


@dataclass(frozen=True)
class Prior:
    precision: Floats
    strata: int
    spread: float = 1.0
    """The variance of the strata's intercepts."""

    def times(self, coefficients: Floats) -> Floats:
        width = len(self.precision)
        return np.r_[self.precision @ coefficients[:width], coefficients[width:] / self.spread]


class Curvature:
    """The Hessian. The strata's block is diagonal and is eliminated first, so that many strata cost little."""

    def __init__(self, rows: Rows, variance: Floats, prior: Prior) -> None:
        self.information = np.bincount(rows.stratum, variance, prior.strata)
        self._diagonal = self.information + 1 / prior.spread
        self._cross = rows.by_stratum(variance, prior.strata)
        within = _gram(rows.matrix, variance) - _gram(self._cross, 1 / self._diagonal)
        self._reduced = within + prior.precision

    def solve(self, gradient: Floats) -> Floats:
        own, of_strata = np.split(gradient, [len(self._reduced)])
        step = np.linalg.solve(self._reduced, own - self._cross.T @ (of_strata / self._diagonal))
        return np.r_[step, (of_strata - self._cross @ step) / self._diagonal]


def _gram(matrix: Any, weights: Floats) -> Floats:
    if isinstance(matrix, np.ndarray):
        return (matrix.T * weights) @ matrix
    weighted = matrix.tocsr(copy=True)
    weighted.data *= np.repeat(weights, np.diff(weighted.indptr))
    return (matrix.T @ weighted).toarray()


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    prior: Prior
    curvature: Curvature

    def chances(self, rows: Rows) -> Floats:
        return expit(rows.times(self.coefficients))


def fit_logistic(rows: Rows, target: Bools, precision: Floats, strata: int) -> Fit:
    """Newton's method. How much the strata differ is estimated on the way, so that small ones are not overfitted."""
    prior, coefficients = Prior(precision, strata), np.zeros(len(precision) + strata)
    coefficients[0] = np.log((np.count_nonzero(target) + 0.5) / (np.count_nonzero(~target) + 0.5))
    for done in range(_MAX_STEPS):
        chance = expit(rows.times(coefficients))
        curvature = Curvature(rows, chance * (1 - chance), prior)
        step = curvature.solve(rows.totals(target - chance, strata) - prior.times(coefficients))
        longest = np.abs(rows.times(step)).max()
        coefficients = coefficients + step / max(longest / _LONGEST_STEP, 1)
        if longest < 0.1:  # the next step would be under its square
            break
        if done < _SPREAD_STEPS:
            # MacKay's update, as if one more stratum had been seen with a variance of 1.
            determined = curvature.information / (curvature.information + 1 / prior.spread)
            spread = (np.square(coefficients[len(precision) :]).sum() + 1) / (determined.sum() + 1)
            prior = Prior(precision, strata, spread)
    return Fit(coefficients, prior, curvature)

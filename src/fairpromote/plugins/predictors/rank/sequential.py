"""A sequential (continuation-ratio) logit whose priors are estimated from the data.

Whoever reaches a step of the ladder climbs it with chance sigmoid(x · b), where b is the sum of
coefficients that all steps share, the step's own, and the pool's own. Each block of coefficients has
a normal prior around zero, whose variance maximises the Laplace approximation of the marginal
likelihood (MacKay's update). A block that the data do not call for shrinks away, so a thin rank or a
small pool falls back on what is shared.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from fairpromote import Floats, Ints

FLAT = 0
"""The block of the intercepts, which is next to unpenalised."""
_FLAT_VARIANCE = 1e4
_MAX_ROUNDS = 100


@dataclass(frozen=True)
class Layout:
    """How a vector of parameters adds up to each step's coefficients."""

    block: Ints
    """The prior that each parameter falls under."""
    of_step: list[Floats]
    """For each step, a matrix of ones and zeros from the parameters to the leading columns of x."""

    @classmethod
    def of(cls, shared: dict[int, int], own: dict[int, int], steps: int) -> "Layout":
        """`shared` and `own` give the block of each column that has a common or a per-step parameter."""
        of_step = np.zeros((steps, max([*shared, *own], default=-1) + 1, len(shared) + steps * len(own)))
        of_step[:, list(shared), np.arange(len(shared))] = 1
        for step in range(steps):
            of_step[step, list(own), len(shared) + step * len(own) + np.arange(len(own))] = 1
        return cls(np.array([*shared.values(), *steps * list(own.values())], dtype=np.int64), list(of_step))


@dataclass(frozen=True)
class SequentialLogit:
    layout: Layout
    pool_layout: Layout
    common: Floats
    by_pool: Floats
    """A row of parameters for each pool."""
    variances: Floats

    def log_odds(self, step: int, x: Floats, pool: Ints) -> Floats:
        """A pool of -1 was not seen in training, and gets the common standard."""
        own = self.by_pool @ self.pool_layout.of_step[step].T
        own = np.vstack([own, np.zeros(own.shape[1])])[pool]
        common = self.layout.of_step[step] @ self.common
        return x @ common + np.einsum("ij,ij->i", x[:, : own.shape[1]], own)

    def chances(self, x: Floats, pool: Ints) -> Floats:
        """Each person's chance of stopping at each rung."""
        odds = np.column_stack([self.log_odds(step, x, pool) for step in range(len(self.layout.of_step))])
        ones = np.ones((len(x), 1))
        return np.hstack([ones, np.cumprod(expit(odds), axis=1)]) * np.hstack([expit(-odds), ones])


@dataclass(frozen=True)
class Climbs:
    """The people to learn from. `rung` counts from 0 and skips none; `pool` likewise."""

    x: Floats
    rung: Ints
    pool: Ints
    weights: Floats

    def at_steps(self) -> Iterator[tuple[int, Floats, Ints, Floats, Floats]]:
        """Each step, with the x, pool, weight and success of those who reached it."""
        for step in range(self.rung.max()):
            rows = np.flatnonzero(self.rung >= step) if step else slice(None)
            yield step, self.x[rows], self.pool[rows], self.weights[rows], 1.0 * (self.rung[rows] > step)


def fit_sequential(
    climbs: Climbs, layout: Layout, pool_layout: Layout, guesses: Floats, learn_priors: bool = True
) -> SequentialLogit:
    """`guesses` holds each block's likely variance, which counts for one coefficient's worth of evidence."""
    variances = guesses.astype(float)
    variances[FLAT] = _FLAT_VARIANCE
    common, by_pool = np.zeros(len(layout.block)), np.zeros((climbs.pool.max() + 1, len(pool_layout.block)))
    blocks = np.concatenate([layout.block, np.tile(pool_layout.block, len(by_pool))])
    change, pace = np.zeros(len(guesses)), np.ones(len(guesses))
    for _ in range(_MAX_ROUNDS):
        model = SequentialLogit(layout, pool_layout, common, by_pool, variances)
        move, pool_move, uncertainty, decrement = _newton(model, climbs)
        before = _loss(model, climbs)
        for length in 0.5 ** np.arange(30):
            common, by_pool = model.common - length * move, model.by_pool - length * pool_move
            moved = SequentialLogit(layout, pool_layout, common, by_pool, variances)
            if _loss(moved, climbs) <= before + 1e-9:
                break
        if learn_priors:
            squares = np.bincount(blocks, np.append(common, by_pool) ** 2, len(guesses))
            determined = np.bincount(blocks, 1 - uncertainty / variances[blocks], len(guesses))
            previous, change = change, np.log((squares + guesses) / (determined + 1) / variances)
            change[FLAT] = 0
            # Over thousands of pools the plain update creeps, so a run of changes one way gathers pace.
            pace = np.where(change * previous > 0, np.minimum(pace * 1.5, 30), 1)
            variances = variances * np.exp(np.clip(pace * change, -1, 1))
        if decrement < 1e-3 and np.abs(change).max() < 0.01:
            break
    return moved


def _loss(model: SequentialLogit, climbs: Climbs) -> float:
    loss = (model.common**2 / model.variances[model.layout.block]).sum() / 2
    loss += (model.by_pool**2 / model.variances[model.pool_layout.block]).sum() / 2
    for step, x, pool, weights, climbed in climbs.at_steps():
        loss += weights @ np.logaddexp(0, (1 - 2 * climbed) * model.log_odds(step, x, pool))
    return float(loss)


def _newton(model: SequentialLogit, climbs: Climbs) -> tuple[Floats, Floats, Floats, float]:
    """Newton's move for the common and the pools' parameters, their posterior variances, and the decrement.

    Pools meet only through the common parameters, so each is eliminated alone and the cost is linear in them.
    """
    precision = 1 / model.variances[model.layout.block]
    pool_precision = 1 / model.variances[model.pool_layout.block]
    pools, each = model.by_pool.shape
    slope, pool_slope = precision * model.common, pool_precision * model.by_pool
    curvature, within = np.diag(precision), np.tile(np.diag(pool_precision), (pools, 1, 1))
    between = np.zeros((pools, each, len(precision)))
    for step, x, pool, weights, climbed in climbs.at_steps():
        to_common, to_pool = model.layout.of_step[step], model.pool_layout.of_step[step]
        chance = expit(model.log_odds(step, x, pool))
        error, weighted = weights * (chance - climbed), x * (weights * chance * (1 - chance))[:, None]
        slope += (error @ x) @ to_common
        curvature += to_common.T @ (x.T @ weighted) @ to_common
        if width := len(to_pool):
            totals = [
                sparse.csc_array((column, pool, np.arange(len(x) + 1)), shape=(pools, len(x)))
                for column in x[:, :width].T
            ]
            products = np.stack([total @ weighted for total in totals], axis=1)
            pool_slope += np.column_stack([total @ error for total in totals]) @ to_pool
            within += to_pool.T @ products[:, :, :width] @ to_pool
            between += to_pool.T @ products @ to_common
    inverse = np.linalg.inv(within)
    follows = inverse @ between
    covariance = np.linalg.inv(curvature - np.tensordot(between, follows, axes=([0, 1], [0, 1])))
    move = covariance @ (slope - np.tensordot(pool_slope, follows, axes=2))
    pool_move = np.einsum("pij,pj->pi", inverse, pool_slope) - follows @ move
    pool_uncertainty = np.einsum("pii->pi", inverse) + np.einsum("pij,pij->pi", follows @ covariance, follows)
    decrement = float(slope @ move + (pool_slope * pool_move).sum())
    return move, pool_move, np.append(np.diag(covariance), pool_uncertainty), decrement

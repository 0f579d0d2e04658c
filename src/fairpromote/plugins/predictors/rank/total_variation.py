"""The convex problem inside NLTV clustering, by preconditioned Chambolle-Pock steps."""

import numpy as np
from scipy import sparse

from fairpromote.cohort.arrays import Floats, Ints

_STEPS_BETWEEN_CHECKS = 10


def project_on_simplex(u: Floats) -> Floats:
    """The nearest rows that are not negative and add up to one."""
    u = u - u.max(axis=1, keepdims=True)  # so that the one is not lost beside huge entries
    excess = np.cumsum(np.sort(u, axis=1)[:, ::-1], axis=1) - 1
    return np.maximum(u - (excess / np.arange(1, u.shape[1] + 1)).max(axis=1, keepdims=True), 0)


class TotalVariation:
    """Minimises <u, cost> + the sum over points i and clusters k of |strength[i] × (u[near[i], k] - u[i, k])|.

    Each row of u lies on the simplex. Each call of `minimise` starts from where the last one ended.
    """

    def __init__(self, near: Ints, strength: Floats, start: Floats) -> None:
        points, links = near.shape
        ends = np.column_stack([near.ravel(), np.repeat(np.arange(points), links)]).ravel()
        values = np.outer(strength, [1, -1]).ravel()
        self._gradient = sparse.csr_array((values, ends, 2 * np.arange(near.size + 1)), (near.size, points))
        # Strengths span orders of magnitude, so each point gets its own step (Pock and Chambolle, 2011).
        self._primal_step = 1 / np.bincount(ends, np.abs(values), points)[:, None]
        self._dual_ascent = sparse.diags_array(np.repeat(0.5 / strength.max(axis=1), links)) @ self._gradient
        self._dual = np.zeros((points, links, start.shape[1]))
        self.memberships = start
        self.gap = np.inf
        """How far the objective can be above its minimum, as a share of the objective."""

    def _lengths(self, along_links: Floats) -> Floats:
        shaped = along_links.reshape(self._dual.shape)
        return np.sqrt(np.einsum("ijk,ijk->ik", shaped, shaped))

    def objective(self, u: Floats, cost: Floats) -> float:
        return float(self._lengths(self._gradient @ u).sum() + np.vdot(u, cost))

    def minimise(self, cost: Floats, tolerance: float, max_steps: int) -> Floats:
        cost = cost - cost.min(axis=1, keepdims=True)  # the same minimiser, with no constant to hide the gap
        u = ahead = self.memberships
        dual = self._dual.reshape(-1, u.shape[1])
        for step in range(1, max_steps + 1):
            dual += self._dual_ascent @ ahead
            self._dual /= np.maximum(self._lengths(dual), 1)[:, None]
            pull = self._gradient.T @ dual + cost
            before, u = u, project_on_simplex(u - self._primal_step * pull)
            ahead = 2 * u - before
            if step % _STEPS_BETWEEN_CHECKS == 0 or step == max_steps:
                objective = self.objective(u, cost)
                self.gap = (objective - pull.min(axis=1).sum()) / objective if objective > 0 else 0.0
                if self.gap <= tolerance:
                    break
        self.memberships = u
        return u

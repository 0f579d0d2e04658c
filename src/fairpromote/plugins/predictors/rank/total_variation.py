"""The convex problem inside NLTV clustering, by preconditioned Chambolle-Pock steps."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fairpromote import Floats, Ints

_FIRST_RUN = 10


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
        self._ends = np.column_stack([near.ravel(), np.repeat(np.arange(points), links)]).ravel()
        self._strength, self._gradient = strength, self._gradient_of(strength)
        linked = sparse.csr_array(
            (strength.ravel(), near.ravel(), links * np.arange(points + 1)), (points, points)
        )
        self._component = connected_components(linked, directed=False)[1]
        self._dual = np.zeros((points, links, start.shape[1]))
        self.memberships = start
        self.gap = np.inf
        """How far the objective can be above its minimum, as a share of the objective."""

    def _gradient_of(self, strength: Floats) -> sparse.csr_array:
        values, starts = np.outer(strength, [1, -1]).ravel(), 2 * np.arange(strength.size + 1)
        return sparse.csr_array((values, self._ends, starts), (strength.size, len(strength)))

    def _lengths(self, along_links: Floats) -> Floats:
        shaped = along_links.reshape(self._dual.shape)
        return np.sqrt(np.einsum("ijk,ijk->ik", shaped, shaped))

    def objective(self, u: Floats, cost: Floats) -> float:
        return float(self._lengths(self._gradient @ u).sum() + np.vdot(u, cost))

    def minimise(self, cost: Floats, tolerance: float, max_steps: int) -> Floats:
        """The best memberships found, once the dual proves them within `tolerance` or the steps run out."""
        cost = cost - cost.min(axis=1, keepdims=True)  # the same minimiser, with no constant to hide the gap
        whole = np.eye(cost.shape[1])
        totals = np.column_stack([np.bincount(self._component, column) for column in cost.T])
        # Where links outweigh all costs the minimum cuts none, and steps alone would take an age to find that.
        best = whole[totals.argmin(axis=1)[self._component]]
        least, bound = self.objective(best, cost), 0.0
        # Cutting a link that is stronger than this could never pay. Capping such links keeps the steps
        # long, and only lowers the minimum, so the dual's bound still holds.
        runs = self._runs(np.minimum(self._strength, 2 * least), cost, max_steps) if least > 0 else ()
        for u, reached in runs:
            bound = max(bound, reached)
            for candidate in (u, whole[u.argmax(axis=1)]):
                if (objective := self.objective(candidate, cost)) < least:
                    best, least = candidate, objective
            if least - bound <= tolerance * least:
                break
        self.memberships, self.gap = best, max(1 - bound / least, 0.0) if least > 0 else 0.0
        return best

    def _runs(self, strength: Floats, cost: Floats, max_steps: int) -> Iterator[tuple[Floats, float]]:
        """Memberships with a lower bound on the minimum, from ever longer runs of steps.

        Each run starts from the average of the one before, which damps the iteration's swings.
        """
        gradient = self._gradient_of(strength)
        # Strengths span orders of magnitude, so each point gets its own step (Pock and Chambolle, 2011).
        step = 1 / np.bincount(self._ends, np.abs(gradient.data))[:, None]
        ascent = sparse.diags_array(np.repeat(0.5 / strength.max(axis=1), strength.shape[1])) @ gradient
        u, dual, done = self.memberships, self._dual.reshape(-1, cost.shape[1]), 0
        while done < max_steps:
            steps = min(max(_FIRST_RUN, done // 2), max_steps - done)
            ahead, u_total, dual_total = u, np.zeros_like(u), np.zeros_like(dual)
            for _ in range(steps):
                dual += ascent @ ahead
                self._dual /= np.maximum(self._lengths(dual), 1)[:, None]
                before, u = u, project_on_simplex(u - step * (gradient.T @ dual + cost))
                ahead = 2 * u - before
                u_total += u
                dual_total += dual
            yield u, float((gradient.T @ dual + cost).min(axis=1).sum())
            u, dual[:], done = u_total / steps, dual_total / steps, done + steps
            yield u, float((gradient.T @ dual + cost).min(axis=1).sum())

"""Nonlocal total variation clustering, as a scikit-learn estimator."""

import warnings
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from fairpromote import Floats, InputError, Ints, suggest
from fairpromote.plugins.predictors.rank.neighbours import Distance, NeighbourIndex
from fairpromote.plugins.predictors.rank.total_variation import TotalVariation

PRESETS = {
    "cosine": {"euclidean": 1e-10, "cosine": 1.0, "fidelity": 1.0},
    "mixed": {"euclidean": 1.0, "cosine": 100.0, "fidelity": 1e4},
}
MAX_COMPLETE_GRAPH = 500
CLOSEST = 1e-3
"""No link counts as shorter than this share of the usual distance to a neighbour."""


class NLTV(ClusterMixin, BaseEstimator):
    """Clusters that keep close people together and each person near a centroid.

    Minimises |grad_w u|_1 + fidelity × <u, f> over memberships u on the simplex, where w = d^-2 on the
    links to each person's `n_neighbors` nearest (or "all") and f is the squared distance d to each
    centroid; then moves each centroid to its members' mean, until nobody changes cluster.
    `euclidean`, `cosine` and `fidelity` override the `preset`. Identical rows become one weighted point,
    which is the limit of their infinite link.

    Fitted: `labels_`, `memberships_`, `cluster_centers_`, `cluster_sizes_`, `n_iter_`, `converged_`, and
    `duality_gap_` of the last inner problem. Clusters that end up empty are dropped.
    """

    def __init__(
        self,
        n_clusters: int = 4,
        *,
        preset: str = "mixed",
        euclidean: float | None = None,
        cosine: float | None = None,
        fidelity: float | None = None,
        n_neighbors: int | Literal["all"] = 10,
        max_iter: int = 50,
        max_inner_iter: int = 1000,
        tol: float = 1e-3,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.preset = preset
        self.euclidean = euclidean
        self.cosine = cosine
        self.fidelity = fidelity
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.max_inner_iter = max_inner_iter
        self.tol = tol
        self.random_state = random_state

    def _settings(self) -> tuple[Distance, float]:
        if self.preset not in PRESETS:
            raise InputError(f"There is no preset {self.preset!r}. {suggest(self.preset, PRESETS)}")
        for name in ("n_clusters", "max_iter", "max_inner_iter"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        if self.n_neighbors != "all":
            check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        euclidean, cosine, fidelity = map(self._stated_or_preset, PRESETS[self.preset])
        if not euclidean + cosine > 0:
            raise InputError("`euclidean` and `cosine` cannot both be zero.")
        return Distance(euclidean, cosine), fidelity

    def _stated_or_preset(self, name: str) -> float:
        stated = getattr(self, name)
        return PRESETS[self.preset][name] if stated is None else check_scalar(stated, name, Real, min_val=0)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._distance, self._fidelity = self._settings()
        x = validate_data(self, X, dtype=np.float64)
        weights = _checked_weights(sample_weight, len(x))
        counted = weights > 0
        points, point_of = np.unique(x[counted], axis=0, return_inverse=True)
        self._mass = np.bincount(point_of, weights[counted])
        if self.n_neighbors == "all" and len(points) > MAX_COMPLETE_GRAPH:
            raise InputError(
                f"Linking everybody to everybody is for up to {MAX_COMPLETE_GRAPH} different people, and there "
                f"are {len(points):,}. Give a number of neighbours, such as 10."
            )
        self._links = min(len(points) if self.n_neighbors == "all" else self.n_neighbors, len(points))
        self._index = NeighbourIndex(points, self._distance, self._links)
        memberships = self._alternate(points)

        used, self._point_labels = np.unique(memberships.argmax(axis=1), return_inverse=True)
        self.cluster_centers_ = self._centroids(points, self._point_labels, np.zeros((len(used), x.shape[1])))
        self.cluster_sizes_ = np.bincount(self._point_labels, self._mass)
        self.labels_ = np.empty(len(x), dtype=np.int64)
        self.labels_[counted] = self._point_labels[point_of]
        self.labels_[~counted] = self._assign(x[~counted])
        self.memberships_ = np.eye(len(used))[self.labels_]
        kept = memberships[:, used]
        self.memberships_[counted] = (kept / kept.sum(axis=1, keepdims=True))[point_of]
        if len(used) < self.n_clusters:
            message = f"Only {len(used)} of {self.n_clusters} clusters are left. A higher fidelity keeps more apart."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        elif not self.converged_:
            warnings.warn(
                "NLTV did not settle. Raise max_iter and max_inner_iter.", ConvergenceWarning, stacklevel=2
            )
        return self

    def _alternate(self, points: Floats) -> Floats:
        """Memberships of the distinct points."""
        self.n_iter_, self.converged_, self.duality_gap_ = 1, True, 0.0
        embedded = self._distance.embed(points, self._distance.typical(points, len(points) // 2))
        clusters = min(self.n_clusters, len(np.unique(embedded, axis=0)))
        if clusters == 1:
            return np.ones((len(points), 1))
        start = KMeans(clusters, n_init=10, random_state=self.random_state)
        labels = start.fit_predict(embedded, sample_weight=self._mass)
        solver = TotalVariation(*self._graph(points), np.eye(clusters)[labels])
        centroids: Floats = np.zeros((clusters, points.shape[1]))
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            centroids = self._centroids(points, labels, centroids)
            cost = self._mass[:, None] * self._cost(points, centroids)
            before, labels = labels, solver.minimise(cost, self.tol, self.max_inner_iter).argmax(axis=1)
            if settled := np.array_equal(before, labels):
                break
        self.duality_gap_, self.converged_ = solver.gap, settled and solver.gap <= self.tol
        return solver.memberships

    def _graph(self, points: Floats) -> tuple[Ints, Floats]:
        near, distances = self._index.nearest(points, min(self._links + 1, len(points)))
        others = np.argsort(near == np.arange(len(points))[:, None], axis=1, kind="stable")[:, :-1]
        near, distances = np.take_along_axis(near, others, 1), np.take_along_axis(distances, others, 1)
        return near, np.sqrt(self._link_weights(near, distances)) * self._mass[:, None]

    def _link_weights(self, near: Ints, distances: Floats) -> Floats:
        return self._mass[near] / np.maximum(distances, CLOSEST * self._index.reach) ** 2

    def _cost(self, x: Floats, centroids: Floats) -> Floats:
        return self._fidelity * np.column_stack([self._distance(x, centroid) ** 2 for centroid in centroids])

    def _centroids(self, points: Floats, labels: Ints, previous: Floats) -> Floats:
        """An empty cluster keeps its place, and may win members back."""
        shares = (labels == np.arange(len(previous))[:, None]) * self._mass
        sizes = shares.sum(axis=1, keepdims=True)
        return np.divide(shares @ points, sizes, out=previous.copy(), where=sizes > 0)

    def predict(self, X: Any) -> Ints:
        """The cluster in which each new person's own terms of the objective are least."""
        check_is_fitted(self)
        return self._assign(validate_data(self, X, dtype=np.float64, reset=False))

    def _assign(self, x: Floats) -> Ints:
        near, distances = self._index.nearest(x, self._links)
        weights, theirs = self._link_weights(near, distances), self._point_labels[near]
        cost = self._cost(x, self.cluster_centers_)
        for cluster in range(len(self.cluster_centers_)):
            inside, outside = (
                (weights * among).sum(axis=1) for among in (theirs == cluster, theirs != cluster)
            )
            # Joining cuts the links to all other clusters, and spares the cut from this one.
            cost[:, cluster] += np.sqrt(outside) - np.sqrt(inside)
        return np.where(distances[:, 0] == 0, theirs[:, 0], cost.argmin(axis=1))


def _checked_weights(given: Any, rows: int) -> Floats:
    if given is None:
        return np.ones(rows)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, ensure_non_negative=True)
    if weights.shape != (rows,) or not weights.any():
        raise InputError("`sample_weight` needs a weight for each row, and they cannot all be zero.")
    return weights

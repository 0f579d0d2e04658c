"""A weighted sum of Euclidean and cosine distance, and nearest neighbours under it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from fairpromote import Floats, Ints

MAX_CANDIDATES = 2000
_CELLS_AT_ONCE = 2_000_000


def _directions(x: Floats) -> Floats:
    lengths = np.linalg.norm(x, axis=-1, keepdims=True)
    return x / np.where(lengths > 0, lengths, 1)


def _squared_length(x: Floats) -> Floats:
    return np.einsum("...i,...i->...", x, x)


@dataclass(frozen=True)
class Distance:
    euclidean: float
    cosine: float

    def __call__(self, x: Floats, y: Floats) -> Floats:
        """Along the last axis. The origin has no direction, and is half a unit of cosine from all else."""
        # 1 - cos is half the squared chord, and in that form it keeps its digits for small angles.
        turn = _squared_length(_directions(x) - _directions(y)) / 2
        return self.euclidean * np.sqrt(_squared_length(x - y)) + self.cosine * turn

    def embed(self, x: Floats, reach: float) -> Floats:
        """Coordinates in which points at a distance of q × reach are no more than max(q, √q) apart."""
        return np.hstack([x * (self.euclidean / reach), _directions(x) * np.sqrt(self.cosine / (2 * reach))])

    def typical(self, points: Floats, neighbour: int) -> float:
        """The usual distance to one's nth neighbour."""
        sample = points[:: max(len(points) // 25, 1)]
        found = np.array([np.partition(self(point, points), neighbour)[neighbour] for point in sample])
        return float(np.median(found[found > 0])) if found.any() else 1.0


class NeighbourIndex:
    """The distance is no metric, so a tree over an embedding proposes candidates until none can be missing."""

    def __init__(self, points: Floats, distance: Distance, count: int) -> None:
        self._points, self._distance = points, distance
        self.reach = distance.typical(points, min(count, len(points) - 1))
        self._tree = KDTree(distance.embed(points, self.reach))

    def nearest(self, x: Floats, count: int) -> tuple[Ints, Floats]:
        """The positions of each row's nearest points, nearest first, and their distances."""
        found, distances = np.empty((len(x), count), dtype=np.int64), np.empty((len(x), count))
        unsure, candidates = np.arange(len(x)), 2 * count
        while len(unsure):
            candidates = min(candidates, len(self._points))
            batch = max(_CELLS_AT_ONCE // (candidates * x.shape[1]), 1)
            remaining = []
            for rows in np.split(unsure, np.arange(batch, len(unsure), batch)):
                apart, near = self._tree.query(self._distance.embed(x[rows], self.reach), candidates)
                apart, near = apart.reshape(len(rows), -1), near.reshape(len(rows), -1)
                true = self._distance(x[rows, None], self._points[near])
                best = np.argsort(true, axis=1, kind="stable")[:, :count]
                found[rows], distances[rows] = (np.take_along_axis(part, best, 1) for part in (near, true))
                furthest = distances[rows, -1] / self.reach
                remaining.append(rows[apart[:, -1] < np.maximum(furthest, np.sqrt(furthest))])
            if candidates >= min(len(self._points), MAX_CANDIDATES):
                break
            unsure, candidates = np.concatenate(remaining), 3 * candidates
        return found, distances

"""PageRank on an undirected graph, from one triangle of its sparse matrix."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from fairpromote.arrays import Floats

DAMPING = 0.85
_TOLERANCE = 1e-9


def pagerank(triangle: sparse.csr_array) -> Floats:
    """Ranks with a mean of 1, so that they keep their scale as a community grows. Each edge is given once.

    With degrees D, the ranks are in proportion to D^½ y, where (I - damping D^-½ A D^-½) y = D^-½ 1. That
    matrix is symmetric, so conjugate gradients need a fraction of the steps of the usual power iteration.
    """
    size, mirror = triangle.shape[0], triangle.T
    ones = np.ones(size)
    degree = triangle @ ones + mirror @ ones
    scale = 1 / np.sqrt(np.where(degree > 0, degree, 1))

    def apply(y: Floats) -> Floats:
        spread = scale * y
        return y - DAMPING * scale * (triangle @ spread + mirror @ spread)

    # On a regular graph everybody's rank is the same, which is close enough to start from.
    start = np.where(degree > 0, 1 / (1 - DAMPING), 1) * scale
    solution, _ = cg(LinearOperator((size, size), apply, dtype=float), scale, start, rtol=_TOLERANCE)
    ranks = solution / scale
    return ranks / ranks.mean()

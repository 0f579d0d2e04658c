"""The scholarly circle as the GCN reads it.

A circle of three hops can hold most of the graph, so each is sampled: the work for a person and year is then
the same in any graph. The first layer's sums over neighbours are exact, and need no training.
"""

import numpy as np
from scipy import sparse

from fairpromote import Floats, Ints
from fairpromote.plugins.predictors.fellow.graph import HOPS, Graph, yearly_graphs
from fairpromote.plugins.predictors.fellow.trajectories import Timeline

POOLED_HOPS = np.array([0, 1, 1, 1, 2, 2, 3, 3])
"""The nodes that are pooled are the ends of random walks of these lengths."""
NEIGHBOURS = 4
"""How many neighbours of each stand for all of them in the second layer."""
MARKS = ("non-Fellow", "Fellow", "candidate")


def sample_circles(timeline: Timeline, author: Ints, year: Ints, seed: int) -> Floats:
    circles = np.zeros((len(author), len(POOLED_HOPS), NEIGHBOURS, len(MARKS)), dtype=np.float16)
    for graph, then in zip(yearly_graphs(timeline), timeline.years, strict=True):
        if len(rows := np.flatnonzero(year == then)):
            circles[rows] = circles_of(graph, author[rows], np.random.default_rng([seed, then]))
    return circles


def circles_of(graph: Graph, candidates: Ints, random: np.random.Generator) -> Floats:
    """By candidate, pooled node and neighbour: that neighbour's row of ÂX, scaled so that means estimate Â."""
    looped = Graph(
        (graph.weights + sparse.eye_array(len(graph.fellow))).tocsr().sorted_indices(), graph.fellow
    )
    root = np.sqrt(looped.strength)
    normalised = (sparse.diags_array(1 / root) @ looped.weights @ sparse.diags_array(1 / root)).tocsr()
    marks = np.eye(len(MARKS))[graph.fellow.astype(int)]

    pooled = np.repeat(candidates[:, None], len(POOLED_HOPS), axis=1)
    for hop in range(HOPS):
        pooled = np.where(hop < POOLED_HOPS, graph.step(pooled, random), pooled)
    neighbours = looped.step(np.repeat(pooled[..., None], NEIGHBOURS, axis=2), random)

    own = np.repeat(candidates, neighbours[0].size)
    to_candidate = normalised.sorted_indices()[own, neighbours.ravel()].reshape(*neighbours.shape, 1)
    remarked = (np.eye(len(MARKS))[-1] - marks[candidates])[:, None, None]
    sums = (normalised @ marks)[neighbours] + to_candidate * remarked
    return sums * (root[pooled][..., None] / root[neighbours])[..., None]

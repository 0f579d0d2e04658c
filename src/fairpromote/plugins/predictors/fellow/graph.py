"""The co-author graph as it stood each year, and how near each author was to the sitting Fellows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote import Bools, Floats, Ints
from fairpromote.plugins.predictors.fellow.trajectories import RECENT_YEARS, Columns, Timeline, within_last

HOPS = 3
_FELLOWS_AT_ONCE = 512


@dataclass(frozen=True)
class Graph:
    weights: Any
    """A symmetric sparse matrix of joint papers so far."""
    fellow: Bools

    @cached_property
    def coauthors(self) -> Ints:
        return np.diff(self.weights.indptr)

    @cached_property
    def strength(self) -> Floats:
        return self.weights.sum(axis=1)

    @cached_property
    def _running_weight(self) -> Floats:
        return np.concatenate([[0], np.cumsum(self.weights.data)])

    def step(self, nodes: Ints, random: np.random.Generator) -> Ints:
        """A co-author of each node, drawn in proportion to joint papers. Whoever has none stays put."""
        if not self.weights.nnz:
            return nodes
        start, end = self.weights.indptr[nodes], self.weights.indptr[nodes + 1]
        drawn = self._running_weight[start] + random.random(nodes.shape) * self.strength[nodes]
        edge = np.minimum(np.searchsorted(self._running_weight, drawn, side="right"), end) - 1
        return np.where(end > start, self.weights.indices[edge], nodes)

    def fellows_within(self) -> Floats:
        """For 1 to `HOPS` hops, how many Fellows other than oneself are within reach."""
        counts = np.zeros((HOPS, len(self.fellow)))
        linked = np.flatnonzero(self.coauthors)
        fellows = linked[self.fellow[linked]]
        for start in range(0, len(fellows), _FELLOWS_AT_ONCE):
            # One bit a Fellow, so that a hop spreads 64 of them in one operation.
            some = fellows[start : start + _FELLOWS_AT_ONCE]
            word, bit = np.divmod(np.arange(len(some), dtype=np.uint64), np.uint64(64))
            reached = np.zeros((len(self.fellow), int(word[-1]) + 1), dtype=np.uint64)
            reached[some, word] = np.uint64(1) << bit
            for hop in range(HOPS):
                reached[linked] |= np.bitwise_or.reduceat(
                    reached[self.weights.indices], self.weights.indptr[linked]
                )
                counts[hop] += np.bitwise_count(reached).sum(axis=1)
                counts[hop, some] -= 1
        return counts

    def papers_towards_fellows(self, within: Floats) -> Floats:
        """For 1 to `HOPS` hops, joint papers with the co-authors through whom a Fellow is that near."""
        papers = [self.weights @ self.fellow]
        for nearer in within[:-1]:
            # A Fellow is among their own co-authors' Fellows, so for them it takes two.
            other, another = (self.weights @ (self.fellow | (nearer >= least)) for least in (1, 2))
            papers.append(np.where(self.fellow, another, other))
        return np.array(papers)


def yearly_graphs(timeline: Timeline) -> Iterator[Graph]:
    pairs, size = timeline.records.pairs, len(timeline.authors)
    assert pairs is not None
    one, other = (timeline.authors.get_indexer(pairs[side]) for side in ("author", "coauthor"))
    dated, papers = pairs["year"].to_numpy(), pairs["papers"].to_numpy(float)
    for year in timeline.years:
        known = dated <= year
        half = sparse.csr_array((papers[known], (one[known], other[known])), shape=(size, size))
        yield Graph((half + half.T).tocsr().sorted_indices(), timeline.elected <= year)


def circle_columns(timeline: Timeline) -> Columns:
    """What the fast and classical models know of the circle. Nothing here tells of one's own election."""
    total = np.cumsum(timeline.papers, axis=1)
    by_year: dict[str, list[Any]] = {}
    for at, graph in enumerate(yearly_graphs(timeline)):
        within, strength = graph.fellows_within(), np.maximum(graph.strength, 1e-9)
        papers = graph.papers_towards_fellows(within)
        lately = graph.fellow & (timeline.elected > timeline.years[at] - RECENT_YEARS)
        columns = {
            "coauthors": graph.coauthors,
            "joint_papers": graph.strength,
            **{f"fellows_within_{hop + 1}": within[hop] for hop in range(HOPS)},
            **{f"papers_towards_fellows_{hop + 1}": papers[hop] for hop in range(HOPS)},
            "share_with_fellows": papers[0] / strength,
            "papers_with_new_fellows": graph.weights @ lately,
            "papers_of_coauthors": graph.weights @ total[:, at] / strength,
        }
        for name, values in columns.items():
            by_year.setdefault(name, []).append(values.astype(np.float32))
    for name, yearly in by_year.items():
        grid = np.stack(yearly, axis=1)
        yield name, grid
        if name == "coauthors":
            yield "new_coauthors_last_5_years", within_last(RECENT_YEARS, grid)

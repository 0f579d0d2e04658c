"""Each author's place in the co-author graph as it stood in the as-of year."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.bibliometrics.features.pagerank import pagerank


def network_features(teams: Ints, is_recent: Bools, batches: Sequence[range], with_ranks: bool) -> pa.Table:
    """`teams` holds each authorship as paper × 2³² + author, in order. `is_recent` is by paper."""
    paper, author = (teams >> 32).astype(np.int32), teams.astype(np.int32)
    size, rows = batches[-1].stop, []
    recent_coauthors = np.zeros(size, np.int64)
    for batch in batches:
        low, high, papers, recent = _edges(paper, author, is_recent, batch)
        np.add.at(recent_coauthors, np.concatenate([low[recent], high[recent]]), 1)
        row_starts = np.searchsorted(low, np.arange(batch.start, batch.stop + 1)).astype(np.int32)
        rows.append(
            sparse.csr_array((papers.astype(float), high.astype(np.int32), row_starts), (len(batch), size))
        )
    columns: dict[str, Ints | Floats] = {"author": np.arange(size), "recent_coauthors": recent_coauthors}
    if with_ranks:
        weighted = sparse.vstack(rows, format="csr")
        rows.clear()
        plain = sparse.csr_array((np.ones(weighted.nnz), weighted.indices, weighted.indptr), weighted.shape)
        columns |= {"pagerank": pagerank(plain), "weighted_pagerank": pagerank(weighted)}
    return pa.table(columns)


def _edges(paper: Ints, author: Ints, is_recent: Bools, batch: range) -> tuple[Ints, Ints, Ints, Bools]:
    """The pairs whose lower author is in the batch, in order, with their joint papers and whether one is recent."""
    first = np.flatnonzero((author >= batch.start) & (author < batch.stop))
    found, second = [np.zeros(0, np.int64)], first
    # Pair each authorship with the next on its paper, then with the one after, until every paper has run out.
    while len(first):
        second = second + 1
        goes_on = (second < len(paper)) & (paper.take(second, mode="clip") == paper[first])
        first, second = first[goes_on], second[goes_on]
        pairs = author[first].astype(np.int64) << 32 | author[second]
        found.append(pairs * 2 + is_recent[paper[first]])
    marked = np.sort(np.concatenate(found))
    pairs = marked // 2
    last = np.flatnonzero(np.diff(pairs, append=-1))  # a pair's recent papers sort last
    return pairs[last] >> 32, pairs[last] & 0xFFFFFFFF, np.diff(last, prepend=-1), marked[last] % 2 == 1

"""Each author's place in the co-author graph as it stood in the as-of year."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from fairpromote.bibliometrics.database import fetch_arrays, one
from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.bibliometrics.features.pagerank import pagerank

PAIRS = "teams one JOIN teams other ON one.paper = other.paper AND one.author < other.author"


def network_features(corpus: Corpus, recent_from: int, with_ranks: bool) -> pa.Table:
    (size,) = one(corpus.database, "SELECT count(*) FROM authors")
    weighted, recent_coauthors = _graph(corpus, size, recent_from)
    columns = {"author": np.arange(size, dtype=np.int32), "recent_coauthors": recent_coauthors}
    if with_ranks:
        plain = sparse.csr_array((np.ones(weighted.nnz), weighted.indices, weighted.indptr), weighted.shape)
        columns |= {"pagerank": pagerank(plain), "weighted_pagerank": pagerank(weighted)}
    return pa.table(columns)


def _graph(corpus: Corpus, size: int, recent_from: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Joint papers for each pair of authors, and each author's number of recent co-authors."""
    query = f"""
        SELECT one.author AS low, other.author AS high, count(*)::INTEGER AS papers,
            max(one.year) >= {recent_from:d} AS recent
        FROM {PAIRS} GROUP BY ALL
    """
    edges = fetch_arrays(corpus.database, query)
    low, high, papers, recent = (edges.pop(name) for name in ("low", "high", "papers", "recent"))
    coauthors = np.bincount(low[recent], minlength=size) + np.bincount(high[recent], minlength=size)
    # The conversion sorts each row, so the sums in PageRank do not depend on the order of the edges.
    return sparse.csr_array((papers, (low, high)), (size, size)).astype(float), coauthors

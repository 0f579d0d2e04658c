"""Each paper's year, venue and citations over each span, as arrays by the paper's number."""

from dataclasses import dataclass

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.bibliometrics.database import fetch_arrays, one, stream_rows
from fairpromote.bibliometrics.features.corpus.model import Corpus

RECENT_YEARS = 2
NEVER = 9999
"""The year of a paper that has none."""
_SPANS = RECENT_YEARS + 2


@dataclass(frozen=True)
class PaperCounts:
    """A paper is never cited before its own year, so a later paper has no citations yet."""

    as_of: int
    year: Ints
    venue: Ints
    """0 for none."""
    cited: Ints
    """A row for each paper: its citations up to two years ago, up to last year, up to now, and up to the horizon."""
    key_cited: Ints | None

    def take(self, papers: Ints) -> "PaperCounts":
        key_cited = None if self.key_cited is None else self.key_cited.take(papers, axis=0)
        return PaperCounts(
            self.as_of, self.year[papers], self.venue[papers], self.cited.take(papers, axis=0), key_cited
        )

    @property
    def by_before(self) -> Ints:
        return self.cited[:, 0]

    @property
    def by_now(self) -> Ints:
        return self.cited[:, RECENT_YEARS]

    @property
    def by_end(self) -> Ints:
        return self.cited[:, -1]


def count_papers(corpus: Corpus, horizon: int) -> PaperCounts:
    database = corpus.database
    (size,) = one(database, "SELECT max(paper) + 1 FROM papers")
    listed = fetch_arrays(
        database, "SELECT paper, year, coalesce(venue, 0) AS venue FROM papers WHERE year IS NOT NULL"
    )
    year, venue = np.full(size, NEVER, np.int16), np.zeros(size, np.int32)
    year[listed["paper"]], venue[listed["paper"]] = listed["year"], listed["venue"]

    def running_totals(column: str) -> Ints:
        before, counts = corpus.as_of - RECENT_YEARS, np.zeros((size, _SPANS), np.int32)
        query = f"""
            SELECT paper::BIGINT * {_SPANS} + least(greatest(year - {before:d}, 0), {_SPANS - 1}), {column}::INTEGER
            FROM citations WHERE year <= {corpus.as_of + horizon:d}
        """
        for rows in stream_rows(database, query):
            np.add.at(counts.reshape(-1), rows[0].to_numpy(), rows[1].to_numpy())
        for span in range(1, _SPANS):
            counts[:, span] += counts[:, span - 1]
        return counts

    key_cited = running_totals("key_citations") if corpus.has_keys else None
    counts = PaperCounts(corpus.as_of, year, venue, running_totals("citations"), key_cited)
    database.execute("DROP VIEW citations; DROP TABLE links")
    return counts

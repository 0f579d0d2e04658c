"""One row for each author: the record as it stood in the as-of year, and what came of it."""

import numpy as np
import pyarrow as pa

from fairpromote.arrays import Ints
from fairpromote.bibliometrics.columns import FEATURES, KEY_FEATURES, TARGETS, VENUE_MEASURES
from fairpromote.bibliometrics.database import fetch_arrays
from fairpromote.bibliometrics.features.corpus import Corpus
from fairpromote.bibliometrics.features.h_index import Shelves
from fairpromote.bibliometrics.features.network import network_features

RECENT_YEARS = 2
PROJECTED_YEARS = 5
DECIMALS = 6
_FRACTIONS = ("per_paper", "per_year", "rank", "_mean")


def feature_columns(corpus: Corpus, horizon: int | None) -> list[str]:
    features = [name for name in FEATURES if corpus.has_keys or name not in KEY_FEATURES]
    return [*features, *(TARGETS if horizon else ())]


def build_features(corpus: Corpus, horizon: int | None) -> None:
    """Make the view features(author, ...)."""
    database, now = corpus.database, corpus.as_of
    before, end = now - RECENT_YEARS, now + (horizon or 0)
    _count_citations(corpus, before, end)
    _measure_venues(corpus, before)
    database.execute("""
        CREATE TABLE works AS SELECT author, counted.* EXCLUDE (paper) FROM authorships JOIN counted USING (paper);
        DROP TABLE counted;
    """)
    for authors in corpus.author_batches():
        database.execute(f"""
            CREATE OR REPLACE TABLE batch AS
            FROM works WHERE author >= {authors.start:d} AND author < {authors.stop:d}
        """)
        database.register("h_indexes", _author_h_indexes(corpus, authors))
        start = "INSERT INTO records" if authors.start else "CREATE TABLE records AS"
        database.execute(f"{start} {_author_records(corpus, before)}")
    database.execute("DROP TABLE works; DROP TABLE batch")
    database.register("network", network_features(corpus, recent_from=before + 1))
    database.execute(f"""
        CREATE VIEW features AS
        SELECT author, {", ".join(map(_rounded, feature_columns(corpus, horizon)))} FROM records
        JOIN (
            SELECT author, percent_rank() OVER (ORDER BY citations_per_year) AS citations_per_year_rank
            FROM records SEMI JOIN (FROM authors WHERE is_subject) USING (author)
        ) USING (author)
        JOIN network USING (author)
    """)


def _measure_venues(corpus: Corpus, before: int) -> None:
    database = corpus.database
    placed = f"FROM counted WHERE year <= {corpus.as_of:d} AND venue IS NOT NULL"
    papers = fetch_arrays(database, f"SELECT venue, by_now, by_before {placed}")
    venues = np.arange(papers["venue"].max(initial=0) + 1, dtype=np.int32)
    shelves = Shelves(papers["venue"], len(venues))
    database.register("venue_h_indexes", pa.table({"venue": venues, **_h_index_and_change(shelves, papers)}))
    database.execute(f"""
        CREATE TABLE venue_records AS
        SELECT *, recent_papers AS papers_change, percent_rank() OVER (ORDER BY citations_per_paper) AS rank
        FROM (SELECT venue, {_record(corpus.as_of, before)} {placed} GROUP BY venue)
        JOIN venue_h_indexes USING (venue)
    """)


def _h_index_and_change(shelves: Shelves, papers: dict[str, Ints]) -> dict[str, Ints]:
    h_index = shelves.h_index(papers["by_now"])
    return {"h_index": h_index, "h_index_change": h_index - shelves.h_index(papers["by_before"])}


def _author_h_indexes(corpus: Corpus, authors: range) -> pa.Table:
    papers = fetch_arrays(corpus.database, "SELECT author, by_now, by_before, by_end FROM batch")
    shelves, by_now = Shelves(papers["author"] - authors.start, len(authors)), papers["by_now"]
    present = _h_index_and_change(shelves, papers)
    projected = by_now + (by_now - papers["by_before"]) * PROJECTED_YEARS // RECENT_YEARS
    return pa.table(
        {
            "author": np.arange(authors.start, authors.stop, dtype=np.int32),
            **present,
            "papers_above_h": shelves.count_above(by_now, present["h_index"]),
            "projected_h_index": shelves.h_index(projected),
            "future_h_index": shelves.h_index(papers["by_end"]),
        }
    )


def _author_records(corpus: Corpus, before: int) -> str:
    now = corpus.as_of
    key_sums = "".join(f"sum({name})::BIGINT AS {name}, " for name in KEY_FEATURES if corpus.has_keys)
    return f"""
        SELECT * REPLACE (coalesce(venues, 0) AS venues) FROM (
            SELECT author, {_record(now, before)}, {key_sums}
                sum(this_year)::BIGINT AS citations_this_year, sum(last_year)::BIGINT AS citations_last_year,
                {now:d} - min(year) AS career_age, citations / (career_age + 1) AS citations_per_year,
                count(*) FILTER (year = {now:d}) AS papers_this_year,
                count(*) FILTER (year BETWEEN {now - 4:d} AND {now:d}) AS papers_in_5_years,
                {now:d} - max(if(year <= {now:d}, year, 0)) AS idle_years,
                sum(if(year > {before:d}, by_now, 0))::BIGINT AS recent_paper_citations,
                count(*) FILTER (by_now > by_before) AS papers_still_cited,
                sum(by_end)::BIGINT AS future_citations
            FROM batch GROUP BY author
        ) JOIN h_indexes USING (author) LEFT JOIN (
            SELECT author, count(*) AS venues, {", ".join(map(_over_venues, VENUE_MEASURES))}
            FROM (SELECT DISTINCT author, venue FROM batch WHERE year <= {now:d})
            JOIN venue_records USING (venue) GROUP BY author
        ) USING (author)
    """


def _count_citations(corpus: Corpus, before: int, end: int) -> None:
    """Each paper's citations over each span. A paper is never cited before its own year."""
    now = corpus.as_of
    spans = {
        "by_before": f"year <= {before:d}",
        "last_year": f"year = {now - 1:d}",
        "this_year": f"year = {now:d}",
        "by_now": f"year <= {now:d}",
        "by_end": f"year <= {end:d}",
    }
    if corpus.has_keys:
        for name, span in zip(KEY_FEATURES, ("by_now", "this_year", "last_year"), strict=True):
            spans[name] = f"is_key AND {spans[span]}"
    counts = ", ".join(f"count(*) FILTER ({span}) AS {name}" for name, span in spans.items())
    filled = ", ".join(f"coalesce({name}, 0)::INTEGER AS {name}" for name in spans)
    corpus.database.execute(f"""
        CREATE TABLE counted AS
        SELECT paper, year, venue, {filled} FROM papers
        LEFT JOIN (SELECT paper, {counts} FROM citations WHERE year <= {end:d} GROUP BY paper) USING (paper)
        WHERE year <= {end:d};

        DROP VIEW citations; DROP TABLE links;
    """)


def _record(now: int, before: int) -> str:
    """What is measured of authors and venues alike, as aggregates over their papers."""
    return f"""
        count(*) FILTER (year <= {now:d}) AS papers, papers - count(*) FILTER (year <= {before:d}) AS recent_papers,
        sum(by_now)::BIGINT AS citations, max(by_now) AS max_citations, citations / papers AS citations_per_paper,
        citations_per_paper - sum(by_before) / greatest(papers - recent_papers, 1) AS citations_per_paper_change
    """


def _over_venues(measure: str) -> str:
    # Whole numbers add up to the same in any order, which floats on several threads do not.
    mean = f"sum(({measure} * 1e9)::BIGINT) / 1e9 / count(*)" if _is_fraction(measure) else f"avg({measure})"
    name = f"venue_{measure}"
    return f"{mean} AS {name}_mean, min({measure}) AS {name}_min, max({measure}) AS {name}_max"


def _is_fraction(name: str) -> bool:
    return any(part in name for part in _FRACTIONS)


def _rounded(name: str) -> str:
    return f"round({name}, {DECIMALS}) + 0.0 AS {name}" if _is_fraction(name) else name

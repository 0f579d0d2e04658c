"""One row for each author: the record as it stood in the as-of year, and what came of it."""

import numpy as np
import pyarrow as pa

from fairpromote.arrays import Ints
from fairpromote.bibliometrics.columns import (
    CORPUS_FEATURES,
    FEATURES,
    HISTORY_FEATURES,
    KEY_FEATURES,
    TARGETS,
    VENUE_MEASURES,
    YEARS_AWAY,
)
from fairpromote.bibliometrics.database import fetch_arrays, one
from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.bibliometrics.features.effective_years import ADJUSTED, measure_effective
from fairpromote.bibliometrics.features.h_index import Shelves
from fairpromote.bibliometrics.features.network import network_features
from fairpromote.bibliometrics.sources.roster.absences import Absences
from fairpromote.errors import listing

RECENT_YEARS = 2
PROJECTED_YEARS = 5
DECIMALS = 6
_FRACTIONS = ("per_paper", "per_year", "rank", "_mean")


def feature_columns(corpus: Corpus, horizon: int | None) -> list[str]:
    """Those that the source can give. The others are left out, not invented."""
    lacking = set() if corpus.has_keys else set(KEY_FEATURES)
    if corpus.source.is_export:
        lacking |= {*CORPUS_FEATURES, *([] if corpus.has_venues else ["venues"])}
    if corpus.source.citations == "totals":
        lacking |= set(HISTORY_FEATURES)
    return [*(name for name in FEATURES if name not in lacking), *(TARGETS if horizon else ())]


def build_features(corpus: Corpus, horizon: int | None, absences: Absences | None) -> list[str]:
    """Make the view features(author, ...), and return notes on what it holds."""
    database, now = corpus.database, corpus.as_of
    before, columns, notes = now - RECENT_YEARS, feature_columns(corpus, horizon), []
    _count_citations(corpus, before, now + (horizon or 0))
    _measure_venues(corpus, before)
    database.execute("""
        CREATE TABLE works AS SELECT author, counted.* EXCLUDE (paper) FROM authorships JOIN counted USING (paper);
        DROP TABLE counted;
    """)
    _measure_authors(corpus, before)
    database.register("network", network_features(corpus, before + 1, with_ranks="pagerank" in columns))
    measured = "records JOIN network USING (author) SEMI JOIN (FROM authors WHERE is_subject) USING (author)"
    if absences:
        measure_effective(corpus, absences.schedules, RECENT_YEARS)
        adjusted = ", ".join(f"coalesce(effective.{name}, calendar.{name}) AS {name}" for name in ADJUSTED)
        measured = f"""(
            SELECT calendar.* REPLACE ({adjusted}), coalesce(calendar.career_age - effective.career_age, 0) AS {YEARS_AWAY}
            FROM (FROM {measured}) calendar LEFT JOIN effective USING (author)
        )"""
        columns.append(YEARS_AWAY)
        (away,) = one(database, f"SELECT count(*) FROM {measured} WHERE {YEARS_AWAY} > 1e-9")
        corpus.count(
            f"people with time away by {listing(absences.columns)}, measured in effective years", away
        )
    database.execute("DROP TABLE works")
    fractional = (*ADJUSTED, YEARS_AWAY) if absences else ()
    database.execute(f"""
        CREATE VIEW features AS
        SELECT author, {", ".join(_rounded(name) if _is_fraction(name) or name in fractional else name for name in columns)}
        FROM (
            SELECT *, percent_rank() OVER (ORDER BY round(citations_per_year, 9)) AS citations_per_year_rank
            FROM (SELECT *, citations / (career_age + 1) AS citations_per_year FROM {measured})
        )
    """)
    if corpus.source.is_export:
        written = sum(name in FEATURES for name in columns)
        needs = "the year of each citation, or " if corpus.source.citations == "totals" else ""
        notes.append(
            f"An export gives {written} of the {len(FEATURES)} features. The others need {needs}a whole field's records."
        )
    return notes


def _measure_authors(corpus: Corpus, before: int) -> None:
    database = corpus.database
    for authors in corpus.author_batches():
        database.execute(f"""
            CREATE OR REPLACE TABLE batch AS
            FROM works WHERE author >= {authors.start:d} AND author < {authors.stop:d}
        """)
        database.register("h_indexes", _author_h_indexes(corpus, authors))
        start = "INSERT INTO records" if authors.start else "CREATE TABLE records AS"
        database.execute(f"{start} {_author_records(corpus, before)}")
    database.execute("DROP TABLE batch")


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
                {now:d} - min(year) AS career_age,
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
    sums = {name: f"sum(citations) FILTER ({span})" for name, span in spans.items()}
    if corpus.has_keys:
        for name, span in zip(KEY_FEATURES, ("by_now", "this_year", "last_year"), strict=True):
            sums[name] = f"sum(key_citations) FILTER ({spans[span]})"
    counts = ", ".join(f"{total} AS {name}" for name, total in sums.items())
    filled = ", ".join(f"coalesce({name}, 0)::INTEGER AS {name}" for name in sums)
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
    return f"round({name}, {DECIMALS}) + 0.0 AS {name}"

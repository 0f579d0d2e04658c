"""One row for each author: the record as it stood in the as-of year, and what came of it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from fairpromote.arrays import Ints
from fairpromote.bibliometrics.columns import (
    CORPUS_FEATURES,
    FEATURES,
    HISTORY_FEATURES,
    KEY_FEATURES,
    TARGETS,
    YEARS_AWAY,
)
from fairpromote.bibliometrics.database import fetch_arrays, one
from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.bibliometrics.features.effective_years import ADJUSTED, measure_effective
from fairpromote.bibliometrics.features.measures import measure_authors, measure_venues
from fairpromote.bibliometrics.features.network import network_features
from fairpromote.bibliometrics.features.paper_counts import RECENT_YEARS, PaperCounts, count_papers
from fairpromote.bibliometrics.sources.roster.absences import Absences
from fairpromote.errors import listing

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
    database, columns = corpus.database, feature_columns(corpus, horizon)
    papers, batches = count_papers(corpus, horizon or 0), corpus.author_batches()
    teams, is_recent = (
        _packed_rows(corpus, "paper", "author", "teams"),
        papers.year > corpus.as_of - RECENT_YEARS,
    )
    with ThreadPoolExecutor(1) as beside:  # each half takes about as long as the other, on one core
        network = beside.submit(network_features, teams, is_recent, batches, "pagerank" in columns)
        _make_records(corpus, papers, batches)
        database.register("network", network.result())
    measured = "records JOIN network USING (author) SEMI JOIN (FROM authors WHERE is_subject) USING (author)"
    if absences:
        measured = _in_effective_years(corpus, measured, absences, papers)
        columns.append(YEARS_AWAY)
    fractional = (*_FRACTIONS, *((*ADJUSTED, YEARS_AWAY) if absences else ()))
    rounded = (_rounded(name) if any(part in name for part in fractional) else name for name in columns)
    database.execute(f"""
        CREATE VIEW measured AS SELECT *, citations / (career_age + 1) AS citations_per_year FROM {measured};

        CREATE VIEW features AS SELECT author, {", ".join(rounded)} FROM measured JOIN (
            SELECT author, percent_rank() OVER (ORDER BY round(citations_per_year, 9)) AS citations_per_year_rank
            FROM measured
        ) USING (author);
    """)
    if not corpus.source.is_export:
        return []
    written = sum(name in FEATURES for name in columns)
    needs = "the year of each citation, or " if corpus.source.citations == "totals" else ""
    return [
        f"An export gives {written} of the {len(FEATURES)} features. The others need {needs}a whole field's records."
    ]


def _packed_rows(corpus: Corpus, first: str, second: str, table: str) -> Ints:
    """Each row as first × 2³² + second, in order."""
    pairs = fetch_arrays(corpus.database, f"SELECT {first}::BIGINT << 32 | {second} AS pair FROM {table}")[
        "pair"
    ]
    pairs.sort()
    return pairs


def _make_records(corpus: Corpus, papers: PaperCounts, batches: list[range]) -> None:
    venues, signed = measure_venues(papers), _packed_rows(corpus, "author", "paper", "authorships")
    for batch in batches:
        start, stop = np.searchsorted(signed, [batch.start << 32, batch.stop << 32])
        author, paper = signed[start:stop] >> 32, signed[start:stop] & 0xFFFFFFFF
        corpus.database.register("batch", measure_authors(author, papers.take(paper), venues))
        corpus.database.execute(
            f"{'INSERT INTO records' if batch.start else 'CREATE TABLE records AS'} FROM batch"
        )


def _in_effective_years(corpus: Corpus, measured: str, absences: Absences, papers: PaperCounts) -> str:
    corpus.database.register(
        "cited", pa.table({"paper": np.arange(len(papers.year)), "by_now": papers.by_now})
    )
    measure_effective(corpus, absences.schedules)
    adjusted = ", ".join(f"coalesce(effective.{name}, calendar.{name}) AS {name}" for name in ADJUSTED)
    measured = f"""(
        SELECT calendar.* REPLACE ({adjusted}), coalesce(calendar.career_age - effective.career_age, 0) AS {YEARS_AWAY}
        FROM (FROM {measured}) calendar LEFT JOIN effective USING (author)
    )"""
    (away,) = one(corpus.database, f"SELECT count(*) FROM {measured} WHERE {YEARS_AWAY} > 1e-9")
    corpus.count(f"people with time away by {listing(absences.columns)}, measured in effective years", away)
    return measured


def _rounded(name: str) -> str:
    return f"round({name}, {DECIMALS}) + 0.0 AS {name}"  # the sum turns -0.0 into 0.0

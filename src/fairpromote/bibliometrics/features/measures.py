"""The definitions of the features that come from an author's own papers and venues."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fairpromote.arrays import Ints
from fairpromote.bibliometrics.columns import VENUE_MEASURES
from fairpromote.bibliometrics.features.paper_counts import RECENT_YEARS, PaperCounts
from fairpromote.bibliometrics.features.shelves import Shelves, sorted_pairs

PROJECTED_YEARS = 5
Measures: TypeAlias = dict[str, NDArray[Any]]


def measure_venues(papers: PaperCounts) -> Measures:
    """By the venue's number."""
    placed = np.flatnonzero((papers.year <= papers.as_of) & (papers.venue > 0))
    venue, paper = sorted_pairs(papers.venue[placed], placed)
    shelves = Shelves(venue)
    record = _record(shelves, papers.take(paper))
    below = np.searchsorted(np.sort(record["citations_per_paper"]), record["citations_per_paper"])
    record |= {"papers_change": record["recent_papers"], "rank": below / max(len(below) - 1, 1)}
    measures = {name: np.zeros(papers.venue.max() + 1, record[name].dtype) for name in VENUE_MEASURES}
    for name, values in measures.items():
        values[shelves.owners] = record[name]
    return measures


def measure_authors(author: Ints, works: PaperCounts, venues: Measures) -> pa.Table:
    """`author` runs in order without a gap, and each has a paper among `works` by the as-of year."""
    shelves, age = Shelves(author), works.as_of - works.year
    by_now, recent_citations, is_out = works.by_now, works.by_now - works.by_before, age >= 0
    record = _record(shelves, works)
    record |= _by_year("citations", shelves, works.cited)
    if works.key_cited is not None:
        record |= _by_year("key_citations", shelves, works.key_cited)
    record |= {
        "career_age": shelves.max(age),
        "idle_years": shelves.min(np.where(is_out, age, age.max())),
        "papers_this_year": shelves.sum(age == 0),
        "papers_in_5_years": shelves.sum(is_out & (age < 5)),
        "recent_paper_citations": shelves.sum(by_now * (age < RECENT_YEARS)),
        "papers_still_cited": shelves.sum(recent_citations > 0),
        "papers_above_h": shelves.sum(by_now > shelves.spread(record["h_index"])),
        "projected_h_index": shelves.h_index(by_now + recent_citations * PROJECTED_YEARS // RECENT_YEARS),
        "future_h_index": shelves.h_index(works.by_end),
        "future_citations": shelves.sum(works.by_end),
    }
    placed = is_out & (works.venue > 0)
    over_venues = _over_venues(author[placed] - author[0], works.venue[placed], venues, len(shelves.owners))
    return pa.table({"author": shelves.owners, **record, **over_venues})


def _record(shelves: Shelves, works: PaperCounts) -> Measures:
    """What is measured of authors and venues alike."""
    papers, earlier = (
        shelves.sum(works.year <= works.as_of),
        shelves.sum(works.year <= works.as_of - RECENT_YEARS),
    )
    per_paper, h_index = shelves.sum(works.by_now) / papers, shelves.h_index(works.by_now)
    return {
        "papers": papers,
        "recent_papers": papers - earlier,
        "max_citations": shelves.max(works.by_now),
        "citations_per_paper": per_paper,
        "citations_per_paper_change": per_paper - shelves.sum(works.by_before) / np.maximum(earlier, 1),
        "h_index": h_index,
        "h_index_change": h_index - shelves.h_index(works.by_before),
    }


def _by_year(name: str, shelves: Shelves, cited: Ints) -> Measures:
    before, last_year, now = (shelves.sum(cited[:, span]) for span in range(3))
    return {name: now, f"{name}_this_year": now - last_year, f"{name}_last_year": last_year - before}


def _over_venues(author: Ints, venue: Ints, venues: Measures, authors: int) -> dict[str, pa.Array]:
    """Each venue counts once for an author. One who has none gets blanks."""
    author, venue = sorted_pairs(author, venue)
    shelves, shelf_of = Shelves(author), np.full(authors, -1)
    shelf_of[shelves.owners] = np.arange(len(shelves.owners))
    positions = pa.array(shelf_of, mask=shelf_of < 0)
    columns = {"venues": pa.array(shelves.sizes).take(positions).fill_null(0)}
    for name, by_venue in venues.items():
        values = by_venue[venue]
        summaries = {
            "mean": shelves.sum(values) / shelves.sizes,
            "min": shelves.min(values),
            "max": shelves.max(values),
        }
        columns |= {
            f"venue_{name}_{kind}": pa.array(summary).take(positions) for kind, summary in summaries.items()
        }
    return columns

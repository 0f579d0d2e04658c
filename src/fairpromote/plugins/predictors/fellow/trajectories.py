"""Time, productivity and impact. Every array has a row for each author and a column for each year."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairpromote import Floats, Ints
from fairpromote.plugins.predictors.fellow.records import Records

Columns = Iterator[tuple[str, Floats]]
RECENT_YEARS = 5


@dataclass(frozen=True)
class Timeline:
    """The records up to a year, with authors and years numbered."""

    records: Records
    last_year: int

    @cached_property
    def authors(self) -> pd.Index:
        """In the order of their ids, so that the order of the rows has no say."""
        ids, pairs = [self.records.careers["author"]], self.records.pairs
        if pairs is not None:
            ids += [pairs["author"], pairs["coauthor"]]
        return pd.Index(pd.concat(ids).unique()).sort_values()

    @cached_property
    def years(self) -> Ints:
        return np.arange(self.records.careers["year"].min(), self.last_year + 1)

    @cached_property
    def elected(self) -> Floats:
        """Each author's year of election, or infinity."""
        return self.records.elected.reindex(self.authors).fillna(np.inf).to_numpy(float)

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        """The author and year of each row of the careers."""
        careers = self.records.careers
        return self.authors.get_indexer(careers["author"]), careers["year"].to_numpy() - self.years[0]

    def spread(self, values: pd.Series | Floats, combine: np.ufunc = np.add) -> Floats:
        """A value for each row of the careers, by author and year."""
        grid = np.zeros((len(self.authors), len(self.years)))
        combine.at(grid, self.cells, np.nan_to_num(np.asarray(values, dtype=float)))
        return grid

    @cached_property
    def papers(self) -> Floats:
        return self.spread(self.records.careers["papers"])

    @cached_property
    def career_year(self) -> Ints:
        """1 in the year of the first paper, and 0 before it."""
        return np.cumsum(np.cumsum(self.papers, axis=1) > 0, axis=1)


def alpha(total: Floats, career_year: Ints) -> Floats:
    """The OLS slope of log total on log career year, over the years so far that have both; 0 until two do."""
    counted = (total > 0) & (career_year > 0)
    x, y = np.log(np.where(counted, career_year, 1)), np.log(np.where(counted, total, 1))
    n, sx, sy, sxx, sxy = (np.cumsum(term, axis=1) for term in (counted, x, y, x * x, x * y))
    return np.divide(n * sxy - sx * sy, n * sxx - sx * sx, out=np.zeros(total.shape), where=n > 1)


def within_last(years: int, total: Floats) -> Floats:
    """How much a running total grew in the last few years."""
    growth = total.copy()
    growth[:, years:] -= total[:, :-years]
    return growth


def time_columns(timeline: Timeline) -> Columns:
    yield "years_since_first_paper", timeline.career_year - 1.0
    # The bar rises as a discipline grows. Without the year, chances come out a third too high.
    yield "year", np.broadcast_to(timeline.years, timeline.papers.shape)


def productivity_columns(timeline: Timeline) -> Columns:
    total = np.cumsum(timeline.papers, axis=1)
    yield "papers_this_year", timeline.papers
    yield "papers", total
    yield "papers_per_year", total / np.maximum(timeline.career_year, 1)
    yield "papers_alpha", alpha(total, timeline.career_year)
    yield "papers_last_5_years", within_last(RECENT_YEARS, total)
    yield "papers_last_10_years", within_last(2 * RECENT_YEARS, total)
    yield "years_with_papers", np.cumsum(timeline.papers > 0, axis=1)


def impact_columns(timeline: Timeline) -> Columns:
    careers = timeline.records.careers
    if "citations" in careers:
        total = np.cumsum(timeline.spread(careers["citations"]), axis=1)
        yield "citations", total
        yield "citations_per_year", total / np.maximum(timeline.career_year, 1)
        yield "citations_alpha", alpha(total, timeline.career_year)
        yield "citations_last_5_years", within_last(RECENT_YEARS, total)
    for name in ("h_index", "i10"):
        if name in careers:
            yield name, np.maximum.accumulate(timeline.spread(careers[name], np.maximum), axis=1)

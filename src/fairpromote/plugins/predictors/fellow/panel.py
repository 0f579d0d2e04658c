"""Every factor for every year of every career, each as it stood that year."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairpromote import DataError, Floats, InputError, Ints, PerPerson
from fairpromote.plugins.predictors.fellow import fields, graph, trajectories
from fairpromote.plugins.predictors.fellow.distance import distance_columns
from fairpromote.plugins.predictors.fellow.options import Factor, FellowOptions
from fairpromote.plugins.predictors.fellow.records import Records
from fairpromote.plugins.predictors.fellow.trajectories import Columns, Timeline

EMPLOYER, GENDER = "(employer)", "(gender)"
"""The features of the undated factors, named so as not to be taken for columns of the table."""
_OF_FITTING = ("model", "settings", "network", "factors")
_SOURCES = {"impact": "a `citations`, `h_index` or `i10` column", "field": "a `field` column, or titles"}


@dataclass(frozen=True)
class Panel:
    """A row for each year from an author's first paper to the timeline's last, one author after another."""

    timeline: Timeline
    values: pd.DataFrame
    factors: dict[Factor, list[str]]
    """The columns of each factor that is in use."""
    by_field: pd.DataFrame
    """From `fields.field_papers`."""
    options: FellowOptions
    seed: int

    @cached_property
    def length(self) -> Ints:
        """The years of each author's career; 0 for somebody with no paper."""
        return self.timeline.career_year[:, -1]

    @cached_property
    def start(self) -> Ints:
        return np.cumsum(self.length) - self.length

    @cached_property
    def author(self) -> Ints:
        return np.repeat(np.arange(len(self.length)), self.length)

    @cached_property
    def age(self) -> Ints:
        """Each row's years since the first paper."""
        return np.arange(len(self.author)) - self.start[self.author]

    @cached_property
    def year(self) -> Ints:
        return self.timeline.last_year - self.length[self.author] + 1 + self.age

    @cached_property
    def circles(self) -> Floats:
        """The GCN's input for each row."""
        from fairpromote.plugins.predictors.fellow.circles import sample_circles

        return sample_circles(self.timeline, self.author, self.year, self.seed)

    def unwanted_columns(self, options: FellowOptions) -> list[str]:
        """For a model that is fitted on this panel under other options, which can take factors away only."""
        changed = [name for name, value in options if value != getattr(self.options, name)]
        changed = [name for name in changed if name not in _OF_FITTING]
        if changed or not set(options.wanted_factors) <= set(self.options.wanted_factors):
            raise InputError(
                f"This change of `{next(iter(changed), 'factors')}` changes the data that `fellow` prepares, so it "
                "cannot be a variant. List it in `alternatives`."
            )
        unwanted = self.factors.keys() - options.wanted_factors
        return [name for factor in unwanted for name in self.factors[factor]]

    def last_rows(self, ids: pd.Series) -> Ints:
        """Each person's row for the last year, or -1 if they have no paper by then."""
        last = np.where(self.length > 0, self.start + self.length - 1, -1)
        return np.append(last, -1)[self.timeline.authors.get_indexer(ids)]

    def rows_up_to(self, last: Ints) -> tuple[Ints, Ints]:
        """Every row of the careers that end at these rows, and which of them each belongs to."""
        length = np.where(last >= 0, self.age[last] + 1, 0)
        owner = np.repeat(np.arange(len(last)), length)
        return last[owner] + 1 + np.arange(len(owner)) - np.cumsum(length)[owner], owner


@dataclass(frozen=True)
class Snapshots(PerPerson):
    """Careers up to a year: what a sequence model reads."""

    panel: Panel
    row: Ints


def gather(timeline: Timeline, columns: Columns) -> dict[str, Floats]:
    started = timeline.career_year > 0
    return {name: grid[started].astype(np.float32) for name, grid in columns}


def build_panel(records: Records, year: int, options: FellowOptions, seed: int) -> Panel:
    timeline = Timeline(records.until(year), year)
    if not timeline.records.careers["papers"].any():
        raise DataError(f"{options.careers}: nobody has a paper by {year}. Choose a later year.")
    by_field = fields.field_papers(timeline, options)
    linked = records.pairs is not None
    makers: dict[Factor, Callable[[], Columns]] = {
        "time": lambda: trajectories.time_columns(timeline),
        "productivity": lambda: trajectories.productivity_columns(timeline),
        "impact": lambda: trajectories.impact_columns(timeline),
        "distance": lambda: distance_columns(timeline, options.node2vec, seed) if linked else iter(()),
        "circle": lambda: graph.circle_columns(timeline) if linked else iter(()),
        "field": lambda: fields.field_columns(timeline, by_field, shares=options.model != "fast"),
    }
    values: dict[str, Floats] = {}
    factors = {}
    for factor in options.wanted_factors:
        if columns := gather(timeline, makers[factor]()):
            values |= columns
            factors[factor] = list(columns)
        elif options.factors:
            raise DataError(
                f"{options.careers}: the factor `{factor}` needs {_SOURCES[factor]}, with values by {year}. "
                "Add that, or take it out of `factors`."
            )
    return Panel(timeline, pd.DataFrame(values), factors, by_field, options, seed)

"""Careers, co-author pairs and elections, read and checked."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from fairpromote import DataError, Floats, Reading, Table, drop_non_records, read_table
from fairpromote.plugins.predictors.fellow.options import FIRST_YEAR, LAST_YEAR, FellowOptions

IMPACT_COLUMNS = ("citations", "h_index", "i10")


@dataclass(frozen=True)
class Records:
    careers: pd.DataFrame
    """author, year, field, papers, and those of `IMPACT_COLUMNS` that the file has."""
    pairs: pd.DataFrame | None
    """author, coauthor, year, papers: one row for a pair and year."""
    elected: pd.Series
    """The year of election, by author, of those who have one."""
    reading: Reading = field(default_factory=Reading)
    """How the policy says to read its files."""

    def until(self, year: int) -> "Records":
        """What was known at the end of a year. Every factor is made from this, so none can see further."""
        careers = self.careers[self.careers["year"] <= year]
        pairs = None if self.pairs is None else self.pairs[self.pairs["year"] <= year]
        empty = [name for name in IMPACT_COLUMNS if name in careers and careers[name].isna().all()]
        return Records(careers.drop(columns=empty), pairs, self.elected[self.elected <= year], self.reading)


def read_records(options: FellowOptions, people: Table, id_column: str) -> Records:
    reading = people.reading.model_copy(update={"sheet": None})
    careers = read_careers(options.careers, reading)
    pairs = read_pairs(options.coauthors, reading) if options.coauthors else None
    authors = careers["author"].unique()
    if pairs is not None and not (pairs["author"].isin(authors) | pairs["coauthor"].isin(authors)).any():
        raise DataError(
            f"{options.coauthors}: none of its pairs has an author of {options.careers}. Write the ids alike in both."
        )
    return Records(careers, pairs, read_elections(people, id_column, options.elected), reading)


def open_table(path: Path, reading: Reading, *columns: str) -> Table:
    return drop_non_records(read_table(path, reading, columns), [columns[0]])[0]


def read_years(table: Table, name: str, blank_allowed: bool = False) -> Floats:
    years = table.numbers(name)
    valid = (years >= FIRST_YEAR) & (years <= LAST_YEAR) & (years == np.round(years))
    if (faulty := ~(valid | (np.isnan(years) & blank_allowed))).any():
        advice = " Leave it blank for somebody who was never elected." if blank_allowed else ""
        table.refuse(name, faulty, f"is not a year, such as 2016.{advice}")
    return years


def _amounts(table: Table, name: str, blank_allowed: bool = False) -> Floats:
    amounts = table.numbers(name)
    if (faulty := (amounts < 0) | (np.isnan(amounts) & (not blank_allowed))).any():
        table.refuse(name, faulty, "is not a count. Write a number, with 0 for none.")
    return amounts


def read_careers(path: Path, reading: Reading) -> pd.DataFrame:
    table = open_table(path, reading, "author_id", "year", "papers", "field", *IMPACT_COLUMNS)
    careers = pd.DataFrame(
        {
            "author": table.ids("author_id"),
            "year": read_years(table, "year").astype(np.int64),
            "field": table.labels("field").texts("") if "field" in table else "",
            "papers": _amounts(table, "papers"),
        }
    )
    for name in IMPACT_COLUMNS:
        if name in table and not np.isnan(table.numbers(name)).all():
            # An index stands until it changes, but a blank among counts could be anything.
            careers[name] = _amounts(table, name, blank_allowed=name != "citations")
    order = ["author", "year", "field"]
    if (repeated := careers.duplicated(order).to_numpy()).any():
        what = "year and field" if "field" in table else "year"
        table.refuse("author_id", repeated, f"already has a row for this {what}. Add them up, or remove one.")
    return careers.sort_values(order, ignore_index=True)


def read_pairs(path: Path, reading: Reading) -> pd.DataFrame:
    table = open_table(path, reading, "author_id", "coauthor_id", "year", "papers")
    one, other = table.ids("author_id"), table.ids("coauthor_id")
    forward = one < other
    pairs = pd.DataFrame(
        {
            "author": one.where(forward, other),
            "coauthor": other.where(forward, one),
            "year": read_years(table, "year").astype(np.int64),
            "forward": forward,
            "papers": _amounts(table, "papers") if "papers" in table else 1.0,
        }
    )
    pairs = pairs[(one != other) & (pairs["papers"] > 0)]
    keys = ["author", "coauthor", "year"]
    # A pair that is listed from both sides wrote those papers once.
    return pairs.groupby([*keys, "forward"])["papers"].sum().groupby(keys).max().reset_index()


def read_elections(people: Table, id_column: str, elected_column: str) -> pd.Series:
    """From every row of the table: a Fellow whom `data.where` leaves out is still somebody's co-author."""
    whole = Table.of(people.sheet, people.reading)
    everyone = np.arange(len(whole))
    blank = whole.column(elected_column).is_blank(everyone) | whole.column(id_column).is_blank(everyone)
    table = whole.take(everyone[~blank])
    years = read_years(table, elected_column, blank_allowed=True)
    # The latest election tells how far the records reach, so one slip could make every later year look known.
    if (to_come := years > date.today().year + 1).any():
        table.refuse(elected_column, to_come, "is a year that has not come yet. Correct it.")
    return pd.Series(years, index=table.ids(id_column)).dropna().groupby(level=0).min()

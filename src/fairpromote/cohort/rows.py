"""Which rows of a table are people's records, and which of those the policy asks for."""

import re
from datetime import date

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Ints
from fairpromote.errors import DataError, suggest
from fairpromote.names import STAND_INS, key, meaning
from fairpromote.policy.data import Data, Range
from fairpromote.tables.table import Table
from fairpromote.tables.text import as_text
from fairpromote.tables.yes_no import holding

# Not "Total Rewards", which is a department.
_TOTAL = re.compile(r"(.+ |sub-?)?totals?( ?[:(].*| (all|for|of) .*)?|(sum|average|mean):?")
# What pandas, R and spreadsheets head the numbers of their rows.
_ROW_NUMBER = re.compile(r"|#|index|unnamed: \d+|\.\.\.\d+|row[ _]?(no\.?|num|number|id)?")


def drop_non_records(table: Table, categories: list[str]) -> tuple[Table, dict[str, int]]:
    """The table without its empty rows and totals, and how many of each went."""
    dropped = {}
    for reason, find in (("empty row", _empty_rows), ("totals row", _totals_rows)):
        if len(rows := find(table, categories)):
            dropped[reason] = len(rows)
            table = table.take(np.delete(np.arange(len(table)), rows))
    if not len(table):
        raise DataError(f"{table.sheet.name}: there are no rows below the header.")
    return table, dropped


def _empty_rows(table: Table, categories: list[str]) -> Ints:
    if not categories:
        rows = np.arange(len(table))
    else:  # a column that will be read anyway narrows the search
        codes, texts = table.column(categories[0]).distinct
        blank = (texts.str.strip() == "").to_numpy(bool)
        rows = np.flatnonzero(np.append(blank, True)[codes] if blank.any() else codes < 0)
    for position in range(len(table.sheet.header)):
        if not len(rows):
            break
        rows = rows[table.column_at(position).is_blank(rows)]
    return rows


def _is_total(text: object) -> bool:
    return bool(_TOTAL.fullmatch(key(text)))


def _totals_rows(table: Table, categories: list[str]) -> Ints:
    found = np.zeros(len(table), dtype=bool)
    if table.reading.totals == "keep" or not len(table):
        return np.flatnonzero(found)

    def note(name: str, totals: Bools) -> None:
        if totals.any() and table.reading.totals is None:
            advice = "Set `data.totals` to `drop` to leave such rows out, or to `keep` if they are people."
            table.refuse(name, totals, f"looks like a totals row. {advice}")
        found[totals] = True

    for name in categories:
        codes, texts = table.column(name).distinct
        suspects = np.flatnonzero(texts.str.contains("total|sum|average|mean", case=False))
        if totals := [code for code in suspects if _is_total(texts.iloc[code])]:
            note(name, np.isin(codes[table.rows], totals))
    # Elsewhere a total is labelled in the first column of the last row.
    first = table.sheet.header[0]
    if sum(key(name) == key(first) for name in table.sheet.header) == 1:
        last = table.take(np.array([len(table) - 1]))
        if _is_total(last.cells(first).iloc[0]):
            note(first, np.arange(len(table)) == len(table) - 1)
    return np.flatnonzero(found)


def filter_rows(table: Table, data: Data) -> tuple[Table, Table]:
    """The rows that `data.where` keeps; and those that it leaves out only for a blank."""
    if not data.where:
        return table, table.take(np.arange(0))
    whole, blank = table, np.zeros(len(table), dtype=bool)
    # Lists first, so that a range never trips on a cell in a row that a list leaves out.
    for name, wanted in sorted(data.where.items(), key=lambda item: isinstance(item[1], Range)):
        if isinstance(wanted, Range):
            keep, unstated = _within(table, name, wanted, blank)
        else:
            keep = _among(table, name, wanted, whole.labels(name).names)
            unstated = ~keep & ~table.labels(name).having(_is_stated)
        if not (keep & ~blank).any():
            raise DataError(f"{table.sheet.name}: `data.where.{name}` leaves no rows.")
        rows = np.flatnonzero(keep | unstated)
        table, blank = table.take(rows), (blank | unstated)[rows]
    return table.take(np.flatnonzero(~blank)), table.take(np.flatnonzero(blank))


def _is_stated(value: str) -> bool:
    """Under a header such as "warnings", "None" is an answer."""
    return key(value) == "none" or key(value) not in STAND_INS


def _within(table: Table, name: str, wanted: Range, out_already: Bools) -> tuple[Bools, Bools]:
    """Who is in the range, and whose cell is blank."""
    column = table.column(name)
    values = column.dates if isinstance(wanted.min or wanted.max, date) else column.numbers
    # A faulty cell in a row that is out already is no error.
    read = ~(out_already & np.isinf(values[table.rows])) if isinstance(values, np.ndarray) else ~out_already
    readable, keep, unstated = table.take(np.flatnonzero(read)), read.copy(), ~read
    for limit, within in ((wanted.min, np.greater_equal), (wanted.max, np.less_equal)):
        if limit is not None:
            values, bound = readable.comparable_with(name, limit)
            keep[read] &= within(values, bound)
            unstated[read] = np.isnan(values)
    return keep, unstated


def _among(table: Table, name: str, wanted: list[str], occurring: tuple[str, ...]) -> Bools:
    meanings = set(map(meaning, occurring))
    for value in wanted:
        if meaning(value) not in meanings:
            raise DataError(
                f"{table.sheet.name}, column {name!r}: `data.where` asks for {value!r}, which no row has. "
                + suggest(value, occurring[:5000])
            )
    return holding(table, name, wanted)


def repeated_rows(table: Table, person: Ints) -> Bools:
    """The rows that repeat an earlier one in every column, the rows' own numbers aside."""
    rows, alike = np.arange(len(table)), person.astype(np.int64)
    for position, header in enumerate(table.sheet.header):
        shared = np.bincount(alike)[alike] > 1
        rows, alike = rows[shared], alike[shared]
        if not len(rows):
            break
        codes, texts = table.column_at(position).distinct
        if _ROW_NUMBER.fullmatch(key(header)) and len(texts) == table.sheet.length:
            continue
        same = np.append(as_text(texts).str.strip().str.lower().replace("", None).factorize()[0], -1) + 1
        alike = pd.factorize(alike * (len(texts) + 1) + same[codes[table.rows[rows]]])[0]
    repeated = np.zeros(len(table), dtype=bool)
    repeated[rows] = pd.Series(alike).duplicated().to_numpy()
    return repeated

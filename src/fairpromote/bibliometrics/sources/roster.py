"""The optional table of people, whose columns are carried over to the output."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from fairpromote.bibliometrics.sources.linked_tables import read_records
from fairpromote.bibliometrics.sources.openalex.schema import ADDRESS
from fairpromote.errors import DataError
from fairpromote.names import key, spelling
from fairpromote.tables.numbers import Ambiguity
from fairpromote.tables.table import Table
from fairpromote.tables.text import as_text

ID = "author_id"


def read_people(path: Path, taken: Collection[str], short_ids: bool) -> tuple[pd.DataFrame, int]:
    """One row for each person, and the number of exact repeats dropped. `taken` are the output's own columns."""
    table = read_records(path, [ID])
    ids = table.ids(ID)
    columns = {ID: ids.str.replace(ADDRESS, "", regex=True) if short_ids else ids}
    for name in table.columns:
        if key(name) in map(key, taken):
            raise DataError(
                f"{path}: column {name!r} has the name of a computed column. Rename or remove it."
            )
        if key(name) != key(ID):
            columns[spelling(name)] = _carried(table, name)
    people = pd.DataFrame(columns)
    if people[ID].is_unique:
        return people, 0
    repeats = people.apply(as_text).duplicated().to_numpy()
    if (conflicts := people[ID].duplicated().to_numpy() & ~repeats).any():
        table.refuse(ID, conflicts, "is listed twice, with different details. Keep one row for each person.")
    return people[~repeats], int(repeats.sum())


def _carried(table: Table, name: str) -> pd.Series:
    """The cells as they are, but for numbers that would read differently in a file separated by commas."""
    cells = table.cells(name)
    if not pd.api.types.is_string_dtype(cells.dtype):
        return cells
    cells = as_text(cells).str.strip().replace("", None)
    if table.sheet.marks.point_may_group and cells.str.contains("[.,]").any():
        numbers = table.column(name).numbers
        if isinstance(numbers, Ambiguity):
            advice = "could hold thousands or decimals. Save the column with no thousands separators."
            table.refuse(name, (cells == numbers.text.strip()).to_numpy(bool), advice)
        if not np.isinf(numbers[table.rows]).any():
            return pd.Series(numbers[table.rows])
    return cells

"""Some columns of a table file as a DuckDB view of text. A large file is streamed, not held in memory."""

import csv
import glob
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fairpromote.bibliometrics.database import Database, Relation, reading
from fairpromote.cohort.rows import drop_non_records
from fairpromote.errors import DataError, listing
from fairpromote.names import key
from fairpromote.policy.data import Reading
from fairpromote.tables.delimited import find_layout
from fairpromote.tables.reading import read_table
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT

STREAM_FROM_BYTES = 8_000_000
"""Smaller files go through the general reader, which takes any encoding and names the line of any fault."""
AS_UTF8 = "A large table must be UTF-8, with one kind of line end and as many cells in every row."
PARQUET, DELIMITED, WORKBOOK = (".parquet", ".pq"), (".csv", ".tsv", ".txt"), (".xlsx", ".xls", ".ods")

_TOP_BYTES = 1_000_000


def words(heading: str) -> str:
    """The form in which `Paper ID` is `paper_id`."""
    return re.sub(r"[\W_]+", " ", key(heading)).strip()


def find_table(folder: Path, name: str) -> Path | None:
    suffixes = (*PARQUET, *DELIMITED, *WORKBOOK)
    found = [p for p in sorted(folder.iterdir()) if p.stem.lower() == name and p.suffix.lower() in suffixes]
    if len(found) > 1:
        raise DataError(f"{folder}: {listing(p.name for p in found)} could each be the {name}. Keep one.")
    return found[0] if found else None


def read_records(path: Path, expected: Sequence[str]) -> Table:
    """A table that fits in memory, without its empty rows and totals."""
    table = read_table(path, Reading(totals="drop"), expected)
    return drop_non_records(table, [])[0] if len(table) else table


def open_view(database: Database, view: str, path: Path, wanted: Sequence[str]) -> set[str]:
    """Make a view of the wanted columns, and say which of them the file has. The others are NULL."""
    with reading(path):
        relation, header = _relation(database, path, wanted)
        relation.create_view(f"file_{view}")
    # The file's own headings never enter a query.
    cells = {
        name: _as_text(at, str(relation.types[at])) for name, at in _positions(path, header, wanted).items()
    }
    columns = ", ".join(f'tidy({cells.get(name, "NULL::VARCHAR")}) AS "{name}"' for name in wanted)
    database.execute(f"CREATE OR REPLACE VIEW {view} AS SELECT {columns} FROM file_{view}")
    return set(cells)


def _relation(database: Database, path: Path, wanted: Sequence[str]) -> tuple[Relation, Sequence[str]]:
    pattern = glob.escape(str(path.resolve()))
    expected = [*map(key, wanted), *map(words, wanted)]
    if path.suffix.lower() in PARQUET:
        relation = database.read_parquet(pattern, hive_partitioning=False)
        return relation, relation.columns
    if layout := _layout_to_stream(path, expected):
        separator, header = layout
        relation = database.read_csv(
            pattern,
            sep=separator,
            skiprows=1,
            header=False,
            columns={f"c{at}": "VARCHAR" for at in range(len(header))},
            quotechar='"',
            escapechar='"',
            auto_detect=False,
            hive_partitioning=False,
        )
        return relation, header
    table, known = read_records(path, expected), set(map(words, wanted))
    _positions(path, table.sheet.header, wanted)  # refuses a doubled heading
    cells = {name: table.cells(name) for name in table.columns if words(name) in known}
    return database.from_arrow(pa.table(cells or {"none": pd.Series(dtype=TEXT)})), list(cells)


def _layout_to_stream(path: Path, expected: Sequence[str]) -> tuple[str, list[str]] | None:
    """The separator and header of a large table that DuckDB can read: UTF-8, with its header on the first line.

    Its releases disagree on whether an empty line above a header counts as a line to skip.
    """
    if path.suffix.lower() not in DELIMITED or not path.is_file() or path.stat().st_size < STREAM_FROM_BYTES:
        return None
    with path.open("rb") as file:
        top = b"".join(file.readlines(_TOP_BYTES))
    try:
        separator, line, header = find_layout(top.decode("utf-8-sig").encode(), set(expected))
    except (UnicodeDecodeError, csv.Error):
        return None
    return (separator, header) if line == 1 else None


def _positions(path: Path, header: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    positions, headings = {}, list(map(words, header))
    for name, sought in zip(wanted, map(words, wanted), strict=True):
        found = [at for at, heading in enumerate(headings) if heading == sought]
        if len(found) > 1:
            raise DataError(
                f"{path}: columns {found[0] + 1} and {found[1] + 1} are both {name!r}. Rename one."
            )
        if found:
            positions[name] = found[0]
    return positions


def _as_text(position: int, kind: str) -> str:
    text = f"#{position + 1}::VARCHAR"
    # Spreadsheets, and data frames with a gap, hold the id 12 as 12.0.
    return rf"nullif(regexp_replace({text}, '\.0$', ''), 'nan')" if kind in ("DOUBLE", "FLOAT") else text

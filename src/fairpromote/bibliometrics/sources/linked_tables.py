"""A folder of papers, authorships and citations, as raw views of text."""

import csv
import glob
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fairpromote.bibliometrics.database import Database, reading
from fairpromote.bibliometrics.sources.records import Source
from fairpromote.cohort.building import drop_non_records
from fairpromote.errors import DataError, listing
from fairpromote.names import key
from fairpromote.policy.data import Reading
from fairpromote.tables.delimited import find_layout
from fairpromote.tables.reading import read_table
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT

STREAM_FROM_BYTES = 8_000_000
"""Smaller files go through the general reader, which takes any encoding and names the line of any fault."""

_TOP_BYTES = 1_000_000
_PARQUET, _DELIMITED = (".parquet", ".pq"), (".csv", ".tsv", ".txt")
_SUFFIXES = (*_PARQUET, *_DELIMITED, ".xlsx")
_REQUIRED = {
    "papers": ("paper_id", "year"),
    "authorships": ("paper_id", "author_id"),
    "citations": ("citing_id", "cited_id"),
}
_OPTIONAL = {"papers": ("venue", "field"), "authorships": (), "citations": ("is_key",)}


def find_table(folder: Path, name: str) -> Path | None:
    found = [p for p in sorted(folder.iterdir()) if p.stem.lower() == name and p.suffix.lower() in _SUFFIXES]
    if len(found) > 1:
        raise DataError(f"{folder}: {listing(p.name for p in found)} could each be the {name}. Keep one.")
    return found[0] if found else None


def holds_tables(folder: Path) -> bool:
    return folder.is_dir() and any(find_table(folder, name) for name in _REQUIRED)


def table_files(folder: Path) -> dict[str, Path]:
    files = {}
    for name, columns in _REQUIRED.items():
        if (path := find_table(folder, name)) is None:
            raise DataError(
                f"{folder}: no {name}.csv or {name}.parquet. It needs the columns {listing(columns)}."
            )
        files[name] = path
    return files


def open_tables(database: Database, folder: Path) -> Source:
    files, present = table_files(folder), set()
    for name, path in files.items():
        wanted = (*_REQUIRED[name], *_OPTIONAL[name])
        with reading(path):
            cells = _open(database, f"file_{name}", path, wanted)
        if lacking := [column for column in _REQUIRED[name] if column not in cells]:
            raise DataError(
                f"{path}: no column {lacking[0]!r}. It needs the columns {listing(_REQUIRED[name])}."
            )
        present |= set(cells)
        columns = ", ".join(f"tidy({cells.get(column, 'NULL::VARCHAR')}) AS {column}" for column in wanted)
        database.execute(f"CREATE VIEW raw_{name} AS SELECT {columns} FROM file_{name}")
    return Source(files, has_fields="field" in present, has_keys="is_key" in present)


def read_records(path: Path, expected: Sequence[str]) -> Table:
    """A table that fits in memory, without its empty rows and totals."""
    table = read_table(path, Reading(totals="drop"), expected)
    return drop_non_records(table, [])[0] if len(table) else table


def _open(database: Database, view: str, path: Path, wanted: Sequence[str]) -> dict[str, str]:
    """Make the view, and give the SQL for each wanted column as text. Columns go by position, never by name."""
    pattern = glob.escape(str(path.resolve()))
    if path.suffix.lower() in _PARQUET:
        relation = database.read_parquet(pattern, hive_partitioning=False)
        header = relation.columns
    elif top := _top_of_large_text(path):
        try:
            separator, line, header = find_layout(top, set(map(key, wanted)))
        except csv.Error as error:
            raise DataError(
                f"{path}: not a readable table: {error}. Is a quotation mark left open?"
            ) from None
        relation = database.read_csv(
            pattern,
            sep=separator,
            skiprows=line,
            header=False,
            columns={f"c{at}": "VARCHAR" for at in range(len(header))},
            quotechar='"',
            escapechar='"',
            auto_detect=False,
            hive_partitioning=False,
        )
    else:
        table = read_records(path, wanted)
        header = [name for name in wanted if name in table] or ["none"]
        cells = {name: table.cells(name) if name in table else pd.Series(dtype=TEXT) for name in header}
        relation = database.from_arrow(pa.table(cells))
    relation.create_view(view)
    return {
        name: _as_text(at, str(relation.types[at])) for name, at in _positions(path, header, wanted).items()
    }


def _top_of_large_text(path: Path) -> bytes | None:
    """The first lines of a large UTF-8 table. DuckDB streams no other encoding."""
    if path.suffix.lower() not in _DELIMITED or not path.is_file() or path.stat().st_size < STREAM_FROM_BYTES:
        return None
    with path.open("rb") as file:
        top = b"".join(file.readlines(_TOP_BYTES))
    try:
        return top.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        return None


def _positions(path: Path, header: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    positions = {}
    for name in wanted:
        found = [at for at, heading in enumerate(header) if key(heading) == key(name)]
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

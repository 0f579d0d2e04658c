"""Open a table, whatever its format."""

import io
import json
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from fairpromote.errors import DataError
from fairpromote.files import read_utf8, sha256_of
from fairpromote.names import key
from fairpromote.policy.data import Reading
from fairpromote.tables.sheet import Sheet
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT


class ArrowStream(Protocol):
    """A table of Arrow, Polars, DuckDB or any other library that hands its rows over as Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame | ArrowStream


def read_table(source: TableLike, reading: Reading | None = None, expected: Collection[str] = ()) -> Table:
    """Open a file or wrap a data frame. `expected` holds likely column names, which locate the header."""
    reading = reading or Reading()
    if isinstance(source, str | os.PathLike):
        sheet = _from_file(Path(source), reading, {key(name) for name in expected})
        sheet.sha256 = sha256_of(Path(source))
    elif is_frame(source):
        sheet = _from_frame(as_frame(source), "the data frame")
    else:
        advice = " Call its `collect()` first." if hasattr(source, "collect") else ""
        raise DataError(
            f"The data is a path, or a pandas, Polars or Arrow table, not {type(source).__name__}.{advice}"
        )
    return Table.of(sheet, reading)


def is_frame(value: object) -> bool:
    """Whether `as_frame` takes it. A single column, which can be an Arrow stream too, is no frame."""
    is_stream = hasattr(type(value), "__arrow_c_stream__")
    return isinstance(value, pd.DataFrame) or (
        is_stream and (hasattr(value, "columns") or hasattr(value, "schema"))
    )


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas, Polars or Arrow table as a pandas one. Categories, dates and long ids keep their types."""
    if isinstance(table, pd.DataFrame):
        return table
    arrow = pa.table(table.to_arrow() if hasattr(table, "to_arrow") else table)
    frame = arrow.to_pandas(
        date_as_object=False, types_mapper={pa.string(): TEXT, pa.large_string(): TEXT}.get
    )
    for at, column in enumerate(arrow.columns[: frame.shape[1]]):
        if pa.types.is_integer(column.type) and column.null_count and frame.iloc[:, at].abs().max() >= 2**53:
            frame.isetitem(at, pd.arrays.ArrowExtensionArray(column))
    return frame


def _from_file(path: Path, reading: Reading, expected: Collection[str]) -> Sheet:
    if not os.path.isfile(path):
        raise DataError(f"{path}: there is no data file here. Check the path.")
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            from fairpromote.tables.workbook import read_workbook

            return read_workbook(path, expected, reading.sheet)
        case ".parquet" | ".pq":
            return _from_frame(_read_parquet(path), str(path), path)
        case ".jsonl" | ".ndjson":
            return _read_json_lines(path)
        case ".xls" | ".ods" | ".json" | ".gz" | ".zip":
            raise DataError(f"{path}: save it as .csv, .tsv, .xlsx, .parquet or .jsonl.")
    from fairpromote.tables.delimited import read_delimited

    return read_delimited(path, expected)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, dtype_backend="pyarrow")
    except (ValueError, OSError, pa.ArrowException) as error:
        raise DataError(f"{path}: not a readable Parquet file: {error}") from None


def _read_json_lines(path: Path) -> Sheet:
    records, decoder = {}, json.JSONDecoder(object_pairs_hook=_once_each)
    for line, text in enumerate(io.StringIO(read_utf8(path).decode(), newline=None), start=1):
        if text.strip():
            try:
                records[line] = decoder.decode(text)
                if not isinstance(records[line], dict):
                    raise ValueError("it is some other value")
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise DataError(f"{path}, line {line}: each line must be one JSON object: {cause}.") from None
    lines = list(records)
    sheet = _from_frame(pd.DataFrame(list(records.values())), str(path), path)
    return replace(sheet, locate=lambda row: f"line {lines[row]}")


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return record


def _from_frame(frame: pd.DataFrame, name: str, path: Path | None = None) -> Sheet:
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    # A snapshot, which later edits to the caller's frame leave alone. From pandas 3 a shallow copy is one.
    frame = (
        frame.reset_index(levels) if levels else frame.copy(deep=int(pd.__version__.partition(".")[0]) < 3)
    )
    header = [str(column) for column in frame.columns]
    return Sheet(name, header, len(frame), lambda at: frame.iloc[:, at], lambda row: f"row {row + 1}", path)

"""Open a table, whatever its format."""

import io
import os
from collections.abc import Collection
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from fairpromote.cohort.labels import key
from fairpromote.cohort.sheet import Sheet
from fairpromote.cohort.table import Table
from fairpromote.errors import DataError
from fairpromote.files import read_utf8, sha256_of
from fairpromote.policy.data import Reading

TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read_table(source: TableLike, reading: Reading | None = None, expected: Collection[str] = ()) -> Table:
    """Open a file or wrap a data frame. `expected` holds likely column names, which locate the header."""
    reading = reading or Reading()
    if isinstance(source, pd.DataFrame):
        sheet = _from_frame(source, "the data frame")
    elif isinstance(source, str | os.PathLike):
        sheet = _from_file(Path(source), reading, {key(name) for name in expected})
        sheet.sha256 = sha256_of(Path(source))
    else:
        raise DataError(f"The data is a path or a pandas DataFrame, not {type(source).__name__}.")
    return Table.of(sheet, reading)


def _from_file(path: Path, reading: Reading, expected: Collection[str]) -> Sheet:
    if not os.path.isfile(path):
        raise DataError(f"{path}: there is no data file here. Check the path.")
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            from fairpromote.cohort.workbook import read_workbook

            return read_workbook(path, expected, reading.sheet)
        case ".parquet" | ".pq" | ".jsonl" | ".ndjson":
            return _from_frame(_read_typed(path), str(path), path)
        case ".xls" | ".ods" | ".json" | ".gz" | ".zip":
            raise DataError(f"{path}: save it as .csv, .tsv, .xlsx, .parquet or .jsonl.")
    from fairpromote.cohort.delimited import read_delimited

    return read_delimited(path, expected)


def _read_typed(path: Path) -> pd.DataFrame:
    import pyarrow as pa

    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return pd.read_parquet(path, dtype_backend="pyarrow")
        lines = io.BytesIO(read_utf8(path))
        return pd.read_json(lines, lines=True, dtype=False, convert_dates=False, precise_float=True)
    except (ValueError, TypeError, AttributeError, OSError, pa.ArrowException) as error:
        raise DataError(f"{path}: not a readable {path.suffix} file: {error}") from None


def _from_frame(frame: pd.DataFrame, name: str, path: Path | None = None) -> Sheet:
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    # The shallow copy is a snapshot: under copy-on-write, later edits to the caller's frame leave it alone.
    frame = frame.reset_index(levels) if levels else frame.copy(deep=False)
    header = [str(column) for column in frame.columns]
    return Sheet(name, header, len(frame), lambda at: frame.iloc[:, at], lambda row: f"row {row + 1}", path)

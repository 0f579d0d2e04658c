"""Write a table. Whatever came from a user stays text when a spreadsheet opens the file."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairpromote.errors import InputError
from fairpromote.files import atomic_write, scratch_folder
from fairpromote.tables.text import as_text

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
Rows: TypeAlias = pd.DataFrame | pa.Table | pa.RecordBatchReader

_SIGNED_NUMBER = re.compile(r"\s*[-+][\d.,]*(e[-+]?\d+)?%?\s*", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
_MAY_BE_UNSAFE = rf"^[\s\pZ=+@-]|{_CONTROL}"
_ROWS_AT_ONCE = 200_000
MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_CHARACTERS = 1_048_575, 16_384, 32_767


def check_format(path: Path, formats: Sequence[str] = FORMATS) -> None:
    """Refuse, before any work starts, a name that `write_table` would."""
    if path.suffix.lower() not in formats:
        raise InputError(f"{path}: a table is written as {', '.join(formats)}. Use one of these endings.")


def write_table(rows: Rows, path: Path) -> int:
    """Write the file whole or not at all, in the format that its name ends in. Returns the number of rows."""
    check_format(path)
    with atomic_write(path) as scratch:
        return write_rows(rows, scratch, shown_as=path)


def write_rows(rows: Rows, path: Path, shown_as: Path | None = None) -> int:
    """As `write_table`, straight to `path`: for a caller that replaces several files together."""
    suffix = path.suffix.lower()
    header = list(map(str, rows.columns if isinstance(rows, pd.DataFrame) else rows.schema.names))
    if suffix in (".parquet", ".jsonl") and len(set(header)) < len(header):
        twice = next(name for name in header if header.count(name) > 1)
        raise InputError(
            f"{shown_as or path}: two columns are headed {twice!r}. Rename one, or write a .csv."
        )
    if suffix == ".parquet":
        return _write_parquet(rows, path)
    if suffix == ".xlsx":
        return _write_workbook(header, rows, path, shown_as or path)
    separator, written = "\t" if suffix == ".tsv" else ",", 0
    with path.open("wb") as file:
        if suffix != ".jsonl":
            file.write(csv_header(header, separator))
        for piece in _pieces(rows):
            file.write(_json_lines(piece) if suffix == ".jsonl" else csv_rows(piece, separator))
            written += len(piece)
    return written


def csv_header(names: Iterable[str], separator: str = ",") -> bytes:
    names = list(names)
    return csv_rows(pa.table([[name] for name in names], names=names), separator)


def csv_rows(rows: pd.DataFrame | pa.Table, separator: str = ",") -> bytes:
    """The lines below the header. A number that is not finite is a blank."""
    if isinstance(rows, pd.DataFrame):
        columns = [_to_arrow(rows.iloc[:, at]) for at in range(rows.shape[1])]
    else:
        columns = rows.columns
    cells = pa.table(list(map(_spreadsheet_cells, columns)), names=list(map(str, range(len(columns)))))

    def lines(quoting: str) -> bytes:
        out = io.BytesIO()
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
        pyarrow.csv.write_csv(cells, out, options)
        return out.getvalue()

    try:
        return lines("none")
    except pa.ArrowInvalid:  # some cell needs quotes, and Arrow then puts them round all text
        return lines("needed")


def spreadsheet_safe(text: str) -> str:
    """A cell that a spreadsheet shows as text instead of running it, with control characters spelt out."""
    text = _without_controls(text)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _without_controls(text: str) -> str:
    return re.sub(_CONTROL, lambda found: f"\\x{ord(found[0]):02x}", text)


def _pieces(rows: Rows) -> Iterator[pd.DataFrame | pa.Table]:
    if isinstance(rows, pa.RecordBatchReader):
        return (pa.Table.from_batches([batch]) for batch in rows if len(batch))
    return (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))


def _to_arrow(column: pd.Series) -> pa.Array:
    return pa.array(column if column.dtype.kind in "iuf" else as_text(column), from_pandas=True)


def _spreadsheet_cells(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_finite(values), values, None)
        try:  # a workbook's ids are read as floats, and long ones would get an exponent
            return values.cast(pa.int64())
        except pa.ArrowInvalid:
            return values
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        values = pa.array([None if cell is None else str(cell) for cell in values.to_pylist()], pa.string())
    if not (pa.types.is_string(values.type) or pa.types.is_large_string(values.type)):
        return values
    doubtful = pc.match_substring_regex(values, _MAY_BE_UNSAFE).fill_null(False)
    if not doubtful.true_count:
        return values
    distinct = values.filter(doubtful).dictionary_encode()
    safe = pa.array(map(spreadsheet_safe, distinct.dictionary.to_pylist()), values.type)
    return pc.replace_with_mask(values, doubtful, safe.take(distinct.indices))


def _json_lines(rows: pd.DataFrame | pa.Table) -> bytes:
    frame = rows if isinstance(rows, pd.DataFrame) else rows.to_pandas(integer_object_nulls=True)
    text = frame.to_json(
        orient="records", lines=True, force_ascii=False, double_precision=15, date_format="iso"
    )
    return text.encode()


def _write_parquet(rows: Rows, path: Path) -> int:
    from pyarrow.parquet import ParquetWriter

    if isinstance(rows, pd.DataFrame):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    written = 0
    with ParquetWriter(path, rows.schema) as writer:
        for piece in _pieces(rows):
            writer.write_table(piece)
            written += len(piece)
    return written


def _write_workbook(header: list[str], rows: Rows, path: Path, shown_as: Path) -> int:
    import xlsxwriter

    rows = rows.read_all() if isinstance(rows, pa.RecordBatchReader) else rows
    if len(rows) > MAX_SHEET_ROWS or len(header) > MAX_SHEET_COLUMNS:
        limit = f"{MAX_SHEET_ROWS:,} rows and {MAX_SHEET_COLUMNS:,} columns"
        raise InputError(f"{shown_as}: a sheet holds at most {limit}. Write a .csv or a .parquet.")
    frame = rows if isinstance(rows, pd.DataFrame) else rows.to_pandas(integer_object_nulls=True)
    with scratch_folder(path) as spool, path.open("wb") as file:
        options = {
            "constant_memory": True,
            "tmpdir": spool,
            "default_date_format": "yyyy-mm-dd",
            "remove_timezone": True,
        }
        book = xlsxwriter.Workbook(file, options)
        try:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(frame), len(header) - 1)
            for position, name in enumerate(header):
                lengths = as_text(frame.iloc[:200, position]).str.len().fillna(0)
                sheet.set_column(position, position, min(max([len(name) + 2, *lengths]) + 2, 80))
            for row, cells in enumerate(chain([header], frame.itertuples(index=False, name=None))):
                for position, cell in enumerate(cells):
                    _write_cell(sheet, row, position, cell, shown_as)
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None  # the OSError that it wraps
    return len(frame)


def _write_cell(sheet: Any, row: int, position: int, cell: object, shown_as: Path) -> None:
    """By its type, so that no text is taken for a formula, a link or a number."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if (
        cell is None
        or cell is pd.NA
        or cell is pd.NaT
        or (isinstance(cell, float) and not math.isfinite(cell))
    ):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, position, cell)
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):  # Excel keeps 15 digits
        sheet.write_number(row, position, cell)
    elif isinstance(cell, date) and cell.year >= 1900:
        sheet.write_datetime(row, position, cell)
    elif len(text := _without_controls(str(cell))) > MAX_CELL_CHARACTERS:
        limit = f"over {MAX_CELL_CHARACTERS:,} characters"
        raise InputError(
            f"{shown_as}: row {row + 1} has a cell of {limit}, too long for a sheet. Write a .csv."
        )
    elif text.startswith("<r>") and text.endswith("</r>"):  # the library would pass this on as markup
        sheet.write_rich_string(row, position, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(row, position, text)

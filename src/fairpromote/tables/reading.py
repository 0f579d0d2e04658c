"""Open a table, whatever its format."""

import gzip
import io
import json
import os
import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from fairpromote.errors import DataError
from fairpromote.files import decode, read_bytes, sha256_of
from fairpromote.names import key
from fairpromote.policy.data import Reading
from fairpromote.tables.sheet import MAX_UNPACKED_BYTES, Sheet
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT, as_text

_WORKBOOKS, _PARQUET, _LABELLED = (
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    (".parquet", ".pq"),
    (".sav", ".zsav", ".dta"),
)
_FORMATS = "A table may be CSV or TSV, Excel, OpenDocument, Parquet, JSON Lines, SPSS or Stata."
_NOT_READ = {
    suffix: kind
    for kind, suffixes in {
        "an archive": ".zip .7z .rar .tar .tgz .bz2 .xz .zst",
        "a JSON document": ".json",
        "a web page or XML": ".html .htm .mht .xml",
        "a document": ".pdf .doc .docx .odt .rtf .pptx",
        "an Apple Numbers file": ".numbers",
        "a SAS file": ".sas7bdat .xpt",
        "an SPSS portable file": ".por",
        "an R file": ".rds .rda .rdata",
        "a database": ".db .sqlite .duckdb .mdb .accdb .dbf",
        "a pickle": ".pkl .pickle",
        "an Arrow file": ".feather .arrow",
    }.items()
    for suffix in suffixes.split()
}


class ArrowStream(Protocol):
    """A table of Arrow, Polars, DuckDB or any other library that hands its rows over as Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame | ArrowStream | Table


def read_table(source: TableLike, reading: Reading | None = None, expected: Collection[str] = ()) -> Table:
    """Open a file or wrap a data frame. `expected` holds likely column names, which locate the header."""
    reading = reading or Reading()
    if isinstance(source, str | os.PathLike):
        sheet = _from_file(Path(source), reading, {key(name) for name in expected})
        sheet.sha256 = sha256_of(Path(source))
    elif isinstance(source, Table):
        sheet = source.sheet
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
    for at, field in enumerate(arrow.schema):
        if pa.types.is_dictionary(
            field.type
        ):  # Polars' codes are unsigned, which older Arrow does not hand to pandas
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            arrow = arrow.set_column(at, field.name, arrow[at].cast(signed))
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
    is_packed = path.suffix.lower() == ".gz"
    suffix = (Path(path.stem) if is_packed else path).suffix.lower()
    if suffix in _NOT_READ:
        raise DataError(f"{path}: this is {_NOT_READ[suffix]}, which is not read. {_FORMATS}")
    if is_packed and suffix in (*_WORKBOOKS, *_PARQUET, *_LABELLED):
        raise DataError(f"{path}: only text files are read gzipped. Unpack it.")
    if suffix in _WORKBOOKS:
        from fairpromote.tables.workbook import read_workbook

        return read_workbook(path, expected, reading.sheet)
    if suffix in _PARQUET:
        return _from_frame(_read_parquet(path), str(path), path)
    if suffix in _LABELLED:
        return _read_labelled(path, reading.encoding)

    from fairpromote.tables.delimited import read_delimited

    text, notes = _read_text(path, _unpack(path) if is_packed else read_bytes(path), reading.encoding)
    sheet = (
        _read_json_lines(path, text)
        if suffix in (".jsonl", ".ndjson")
        else read_delimited(path, text, expected)
    )
    sheet.notes += notes
    return sheet


def _unpack(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            raw = io.BytesIO()
            while raw.tell() <= MAX_UNPACKED_BYTES and (piece := file.read(1 << 24)):
                raw.write(piece)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"{path}: not a readable gzip file: {error}.") from None
    if raw.tell() > MAX_UNPACKED_BYTES:
        raise DataError(f"{path}: it unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Unpack it first.")
    return raw.getvalue()


def _read_text(path: Path, raw: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """As UTF-8, with what the user should know of how it was decoded."""
    if encoding:
        try:
            return raw.decode(encoding).removeprefix("\ufeff").encode(), []
        except UnicodeError as error:
            raise DataError(
                f"{path}: this is not text in {encoding}: {error}. Check `data.encoding`."
            ) from None
    if raw.isascii() and b"\0" not in raw[:4096]:  # spares a large file two copies
        return raw, []
    decoded = decode(raw)
    if not decoded or "\0" in decoded[0][:4096].partition("\n")[0]:
        raise DataError(
            f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252. If it is text, name its code page in "
            f"`data.encoding`. {_FORMATS}"
        )
    note = (
        f"{path.name} is not Unicode, and was read as Windows-1252. If names look wrong, set `data.encoding`."
    )
    return decoded[0].encode(), [note] if decoded[1] == "cp1252" else []


def _read_labelled(path: Path, encoding: str | None) -> Sheet:
    """An SPSS or Stata file. A cell shows its value's label, and keeps the number behind it."""
    import pyreadstat

    program, read = (
        ("Stata", pyreadstat.read_dta) if path.suffix.lower() == ".dta" else ("SPSS", pyreadstat.read_sav)
    )
    try:
        frame, about = read(str(path), encoding=encoding)
    except (
        Exception
    ) as error:  # the library's own errors share no base, and older releases do not export them
        raise DataError(f"{path}: not a readable {program} file: {error}.") from None
    codes = {}
    for at, name in enumerate(frame.columns):
        if about.readstat_variable_types[name] == "float":  # Stata's usual type, which the library widens
            frame[name] = frame[name].astype("float32")
        if labels := {
            value: label.strip()
            for value, label in about.variable_value_labels.get(name, {}).items()
            if label.strip()
        }:
            frame[name] = as_text(frame[name].map(labels).astype(object)).fillna(as_text(frame[name]))
            # A label that two values share has no one number behind it.
            shared = Counter(labels.values())
            codes[at] = {label: str(value) for value, label in labels.items() if shared[label] == 1}
    return replace(_from_frame(frame, str(path), path), codes=codes)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, dtype_backend="pyarrow")
    except (ValueError, OSError, pa.ArrowException) as error:
        raise DataError(f"{path}: not a readable Parquet file: {error}") from None


def _read_json_lines(path: Path, content: bytes) -> Sheet:
    records, decoder = {}, json.JSONDecoder(object_pairs_hook=_once_each)
    for line, text in enumerate(io.StringIO(content.decode(), newline=None), start=1):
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

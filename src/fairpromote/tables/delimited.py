"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fairpromote.errors import DataError
from fairpromote.names import key
from fairpromote.tables.sheet import HEADER_WITHIN, Marks, Sheet, find_header, header_score

_SEPARATORS = ",;\t|"


def _records(text: bytes, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it ends. Slow: for the top of a file, and for messages."""
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), delimiter=separator, strict=strict
    )
    return ((reader.line_num, record) for record in reader)


def read_delimited(path: Path, text: bytes, expected: Collection[str]) -> Sheet:
    try:
        separator, header_line, header = find_layout(text, expected)
    except csv.Error as error:
        raise DataError(f"{path}: not a readable table: {error}. Is a quotation mark left open?") from None
    if not any(map(str.strip, header)):
        raise DataError(f"{path}: the file is empty.")

    # The columns that the policy names are read at once, and the others only if something asks for one.
    named = sorted({0, *(at for at, name in enumerate(header) if not expected or key(name) in expected)})
    shape = separator, header_line, len(header)
    try:
        first = _parse(text, *shape, named)
    except pa.ArrowInvalid:
        # Empty rows may have any number of cells. They are emptied, not removed, so that lines keep their numbers.
        text = re.sub(rb'(?<=[\r\n])(?:[ \t%b]|"")+(?=[\r\n]|\Z)' % separator.encode(), b"", text)
        _refuse_malformed(path, text, *shape)
        try:
            first = _parse(text, *shape, named)
        except pa.ArrowInvalid as error:
            raise DataError(f"{path}: not a readable table: {error}") from None
    # An unclosed quote swallows the rows after it without a word, and leaves fewer rows than lines.
    if b'"' in text and first.num_rows + header_line < max(text.count(b"\n"), text.count(b"\r")):
        _refuse_malformed(path, text, *shape)
    others = cache(lambda: _parse(text, *shape, [at for at in range(len(header)) if at not in named]))

    def column(at: int) -> pd.Series:
        return pd.Series(pd.arrays.ArrowExtensionArray((first if at in named else others())[str(at)]))

    def locate(row: int) -> str:
        lines = (
            line
            for line, record in _records(text, separator)
            if line > header_line and len(record) == len(header)
        )
        return f"line {next(islice(lines, row, None), '?')}"

    notes = [f"The header of {path.name} is on line {header_line}."] if header_line > 1 else []
    top = (record for _, record in islice(_records(text, separator), HEADER_WITHIN + 5))
    return Sheet(str(path), header, first.num_rows, column, locate, path, Marks.of(top, separator), notes)


def find_layout(text: bytes, expected: Collection[str]) -> tuple[str, int, list[str]]:
    """The separator, and the header with its line."""
    candidates = []
    for separator in _SEPARATORS:
        top = list(islice(_records(text, separator), HEADER_WITHIN + 5)) or [(0, [])]
        rows = [record for _, record in top]
        at = find_header(rows, expected)
        candidates.append(((*header_score(rows, at, expected), len(rows[at])), (separator, *top[at])))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _parse(text: bytes, separator: str, skip: int, width: int, positions: list[int]) -> pa.Table:
    # Arrow gets a copy of its own and no callback: a thread of its that frees a Python object while the
    # interpreter exits aborts the process, and with it the exit code.
    copy = pa.allocate_buffer(len(text) + 1)
    with pa.FixedSizeBufferWriter(copy) as writer:
        writer.write(text)
        writer.write(b"\n")
    wanted = list(map(str, positions))
    return pyarrow.csv.read_csv(
        pa.BufferReader(copy),
        pyarrow.csv.ReadOptions(skip_rows=skip, column_names=list(map(str, range(width)))),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in text),
        # Every cell stays text, so that nothing is retyped before the policy has said what it is.
        pyarrow.csv.ConvertOptions(
            include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()), check_utf8=False
        ),
    )


def _refuse_malformed(path: Path, text: bytes, separator: str, skip: int, width: int) -> None:
    line = 0
    try:
        for line, record in _records(text, separator, strict=True):
            if line > skip and len(record) != width and any(map(str.strip, record)):
                raise DataError(
                    f"{path}, line {line}: {len(record)} cells, but the header has {width}. Put quotes "
                    f"round any cell that holds {separator!r}, and remove notes below the table."
                )
    except csv.Error:
        raise DataError(
            f"{path}, line {line + 1}: a quotation mark is left open. Close it, or write it twice within quotes."
        ) from None

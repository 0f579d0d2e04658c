"""A table's columns as somebody's own model expects them."""

import csv
import io
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from fairpromote.tables.table import Table

_TYPED_FILES = (".parquet", ".pq")


def has_types(table: Table) -> bool:
    """Whether its columns came with types, as a data frame's do, and not as cells of text."""
    path = table.sheet.path
    return path is None or path.suffix.lower() in _TYPED_FILES


def columns_as_given(table: Table, names: Iterable[str]) -> pd.DataFrame:
    """A data frame's columns unchanged. A file's have the types that pandas would read them with."""
    read = _typed if has_types(table) else _inferred
    return pd.DataFrame({name: read(table, name) for name in names}, index=range(len(table)), copy=False)


def _typed(table: Table, name: str) -> pd.Series:
    cells = table.cells(name)
    if table.sheet.path is not None and isinstance(cells.dtype, pd.ArrowDtype):
        return pa.chunked_array(pa.array(cells)).to_pandas()
    return cells


def _inferred(table: Table, name: str) -> pd.Series:
    """Numbers are read as the policy says. In text, a model tells "Sales" from "sales", so spellings stay."""
    read, column = table.feature(name), table.column(name)
    if read.dtype.kind == "f" and isinstance(column.numbers, np.ndarray):
        numbers = column.numbers[table.rows]
        if np.array_equal(numbers, read, equal_nan=True):
            is_whole = (read % 1 == 0).all() and (read.abs() < 2**53).all()
            return read.astype(np.int64) if is_whole else read
    # pandas has its own words for a gap and for true and false, which the model will have been trained on.
    codes, texts = column.distinct
    listed = io.StringIO(texts.to_csv(index=False, header=["cell"], quoting=csv.QUOTE_ALL))
    parsed = pd.read_csv(listed, dtype=None if read.dtype.kind == "f" else object, skip_blank_lines=False)[
        "cell"
    ]
    cells = parsed.reindex(codes[table.rows]).reset_index(drop=True)
    return cells if read.notna().all() else cells.astype(object).where(read.notna().to_numpy())

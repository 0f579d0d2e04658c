"""A table's columns as somebody's own model expects them."""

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
    column = table.feature(name)
    codes, texts = table.column(name).distinct
    if column.dtype.kind == "f" and not texts.str.strip().str.fullmatch(r"(?i)y|n|yes|no").any():
        if texts.str.fullmatch(r"(?i)\s*(true|false)\s*").all():
            return column.astype(bool)
        numbers = table.column(name).numbers
        if isinstance(numbers, np.ndarray) and np.array_equal(numbers[table.rows], column, equal_nan=True):
            is_whole = (column % 1 == 0).all() and (column.abs() < 2**53).all()
            return column.astype(np.int64) if is_whole else column
    # A model tells "Sales" from "sales", so each cell keeps its own spelling.
    spelt = np.append(texts.str.strip().to_numpy(object), np.nan)[codes[table.rows]]
    return pd.Series(np.where(column.isna(), np.nan, spelt))

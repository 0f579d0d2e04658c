"""One raw column, read as categories or as numbers."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.names import NOT_AVAILABLE, key, spelling
from fairpromote.policy.data import Reading
from fairpromote.tables.labels import Labels
from fairpromote.tables.numbers import Ambiguity, parse_dates, parse_numbers
from fairpromote.tables.sheet import Marks

_BOTH = pd.Series(["0", "1"], dtype="str"), pd.Series(["False", "True"], dtype="str")
_WORTH_THREADS = 200_000


def _factorize_on_threads(cells: pd.Series) -> tuple[Ints, pd.Series]:
    """As `pd.factorize`, which is most of a large audit's time. Sorted, so that labels seldom need recoding."""
    ends = np.linspace(0, len(cells), min(pa.cpu_count(), 8) + 1, dtype=int)
    spans, codes = [slice(*pair) for pair in pairwise(ends)], np.empty(len(cells), dtype=np.intp)

    def encode(span: slice) -> Any:
        part = pa.array(cells.array[span]).dictionary_encode(null_encoding="encode")
        return part.combine_chunks() if isinstance(part, pa.ChunkedArray) else part

    def renumber(span: slice, part: Any) -> None:
        moves = pc.index_in(part.dictionary, values).fill_null(-1).to_numpy().astype(np.intp)
        moves.take(part.indices.to_numpy(), out=codes[span], mode="clip")

    with ThreadPoolExecutor(len(spans)) as threads:
        parts = list(threads.map(encode, spans))
        values = pa.concat_arrays([part.dictionary for part in parts]).unique().drop_null()
        values = values.sort() if len(values) < _WORTH_THREADS else values
        list(threads.map(renumber, spans, parts))
    return codes, pd.Series(values, dtype="str")


class Column:
    """Each reading is made once, from the distinct values, so that its cost barely grows with the rows."""

    def __init__(self, cells: pd.Series, reading: Reading, marks: Marks) -> None:
        self.cells = cells
        self._reading = reading
        self._marks = marks
        self._blank = {"", *map(key, reading.blank or ())}

    @cached_property
    def distinct(self) -> tuple[Ints, pd.Series]:
        """Codes (-1 for a null) into the distinct cells as text."""
        cells = self.cells
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biu" and len(cells):
            numbers = cells.to_numpy()
            if (
                np.bitwise_or.reduce(numbers) == 1 and not numbers.all()
            ):  # 0 and 1: most decisions and outcomes
                return numbers.astype(np.intp, copy=False), _BOTH[cells.dtype.kind == "b"]
        in_arrow = isinstance(cells.array, pd.arrays.ArrowExtensionArray) and cells.dtype.type is str
        if in_arrow and len(cells) >= _WORTH_THREADS:
            return _factorize_on_threads(cells)
        try:
            codes, values = pd.factorize(cells)
        except (TypeError, pa.ArrowException):  # lists or mappings in cells
            codes, values = pd.factorize(cells.map(str))
        texts = pd.Series(values).astype("str")
        if pd.api.types.is_float_dtype(values.dtype):
            texts = texts.fillna("").replace("nan", "")
        return codes, texts

    @cached_property
    def labels(self) -> Labels:
        codes, texts = self.distinct
        spelt = Labels(codes, tuple(map(spelling, texts.tolist())))
        return spelt.merge(lambda name: "" if (folded := key(name)) in self._blank else folded)

    @cached_property
    def _holds_nothing(self) -> Bools:
        """For each distinct cell, whether it stands for a missing number."""
        folded = self.distinct[1].str.strip().str.lower()
        return folded.isin(self._blank | NOT_AVAILABLE).to_numpy(bool)

    @cached_property
    def numbers(self) -> Floats | Ambiguity:
        """NaN for a blank, and infinity for a cell that is not a finite number."""
        if not self._reading.blank:
            if pd.api.types.is_numeric_dtype(self.cells.dtype):
                return self.cells.to_numpy(float, na_value=np.nan)
            if not self._marks.point_may_group and self._reading.decimal != ",":
                try:
                    return pa.array(self.cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
                except (pa.ArrowException, TypeError, OverflowError):
                    pass  # not a clean column
        decimal = "." if pd.api.types.is_numeric_dtype(self.cells.dtype) else self._reading.decimal
        return self._spread(
            parse_numbers(self.distinct[1].mask(self._holds_nothing, ""), decimal, self._marks)
        )

    @cached_property
    def dates(self) -> Floats | Ambiguity:
        """As `numbers`, in days since 1970."""
        return self._spread(parse_dates(self.distinct[1].str.strip(), self._reading.day_first))

    def _spread(self, values: Floats | Ambiguity) -> Floats | Ambiguity:
        if isinstance(values, Ambiguity):
            return values
        values = np.where(self._holds_nothing, np.nan, np.where(np.isnan(values), np.inf, values))
        return np.append(values, np.nan)[self.distinct[0]]

    def is_blank(self, rows: Ints) -> Bools:
        cells = self.cells.iloc[rows]
        texts = cells if cells.dtype.type is str else cells.map(str)
        return (cells.isna() | (texts.astype("str").str.strip() == "")).to_numpy(bool)

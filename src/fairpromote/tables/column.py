"""One raw column, read as categories or as numbers."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.names import NOT_AVAILABLE, key, spelling
from fairpromote.policy.data import Reading
from fairpromote.tables.labels import Labels
from fairpromote.tables.numbers import Ambiguity, parse_dates, parse_numbers
from fairpromote.tables.sheet import Marks
from fairpromote.tables.text import as_text

_ZERO_AND_ONE, _FALSE_AND_TRUE = as_text(["0", "1"]), as_text(["False", "True"])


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
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biu":
            # Most decisions and outcomes are 0 and 1, which are their own codes.
            numbers = cells.to_numpy()
            if np.bitwise_or.reduce(numbers) == 1 and not numbers.all():
                texts = _FALSE_AND_TRUE if cells.dtype.kind == "b" else _ZERO_AND_ONE
                return numbers.astype(np.intp, copy=False), texts
        try:
            codes, values = pd.factorize(cells)
        except (TypeError, pa.ArrowException):  # lists or mappings in cells
            codes, values = pd.factorize(cells.map(str))
        texts = as_text(pd.Series(values))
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
        if cells.dtype.kind in "biufmM":
            return cells.isna().to_numpy(bool)
        texts = cells if cells.dtype.type is str else cells.astype(object).map(str)
        return (cells.isna() | (as_text(texts).str.strip() == "")).to_numpy(bool)

"""One raw column, read as categories or as numbers."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.names import NOT_AVAILABLE, key, may_mean_unknown, spelling
from fairpromote.policy.data import Reading
from fairpromote.tables.labels import Labels
from fairpromote.tables.numbers import Ambiguity, is_a_scale, number_beside_label, parse_dates, parse_numbers
from fairpromote.tables.sheet import Marks
from fairpromote.tables.text import as_text

_ZERO_AND_ONE, _FALSE_AND_TRUE = as_text(["0", "1"]), as_text(["False", "True"])
_MOST_LABELS = 500
_ROWS_TO_TELL = 1000


class Column:
    """Each reading is made once, from the distinct values, so that its cost barely grows with the rows."""

    def __init__(
        self, cells: pd.Series, reading: Reading, marks: Marks, codes: Mapping[str, str] | None = None
    ) -> None:
        self.cells = cells
        self._reading = reading
        self._marks = marks
        self._codes = codes or {}
        self._blank = {"", *map(key, reading.blank or ())}

    @cached_property
    def _values(self) -> pd.Series:
        """The cells, with a duration in days and a 32-bit 3.6 as the 3.6 that a CSV file would give."""
        cells = self.cells
        if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.categories.dtype.kind in "fm":
            cells = cells.astype(cells.dtype.categories.dtype)
        if cells.dtype.kind == "m" or (
            cells.dtype == object and pd.api.types.infer_dtype(cells) == "timedelta"
        ):
            return pa.array(cells).to_pandas() / pd.Timedelta(days=1)
        if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:
            narrow = cells.to_numpy(f"f{cells.dtype.itemsize}", na_value=np.nan)
            digits = (
                pa.array(narrow).cast(pa.string()) if narrow.itemsize == 4 else pa.array(narrow.astype(str))
            )
            return digits.cast(pa.float64()).to_pandas()
        return cells

    @cached_property
    def distinct(self) -> tuple[Ints, pd.Series]:
        """Codes (-1 for a null) into the distinct cells as text."""
        cells = self._values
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

    @property
    def is_gap(self) -> Bools:
        return np.append(self._holds_nothing, True)[self.distinct[0]]

    @cached_property
    def numbers(self) -> Floats | Ambiguity:
        """NaN for a blank, and infinity for a cell that is not a finite number."""
        cells = self._values
        is_numeric = pd.api.types.is_numeric_dtype(cells.dtype)
        if not self._reading.blank:
            if is_numeric:
                return cells.to_numpy(float, na_value=np.nan)
            if not self._marks.point_may_group and self._reading.decimal != ",":
                try:
                    pa.array(cells.iloc[:100]).cast(pa.float64())  # a cast is slow to fail
                    return pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
                except (pa.ArrowException, TypeError, OverflowError):
                    pass  # not a clean column
        texts = self.distinct[1].mask(self._holds_nothing, "")
        if self._numbered:
            texts = as_text([self._numbered.get(text, text) for text in texts])
        return self._spread(
            parse_numbers(texts, "." if is_numeric or self._codes else self._reading.decimal, self._marks)
        )

    @cached_property
    def _numbered(self) -> dict[str, str]:
        """The number behind each cell that has a label. "0 - Not rated" has none: it is no low rating."""
        texts = self.distinct[1]
        if len(texts) > _MOST_LABELS and not self._codes:
            return {}
        numbers = {text: self._codes.get(text) or number_beside_label(text) for text in texts}
        return {text: number for text, number in numbers.items() if number and not may_mean_unknown(text)}

    @property
    def holds_codes(self) -> bool:
        """Whether its numbers only stand for categories: "2 - Sales" does, and "4 - Exceeds" does not."""
        if self._values.dtype.kind in "biufM" or not self._numbered:
            return False
        return 2 * len(self._numbered) > len(self.distinct[1]) and not is_a_scale(self._numbered)

    @cached_property
    def dates(self) -> Floats | Ambiguity:
        """As `numbers`, in days since 1970."""
        return self._spread(parse_dates(self.distinct[1].str.strip(), self._reading.day_first))

    def cannot_be(self, reading: Literal["numbers", "dates"]) -> bool:
        """Whether rows from all through a long column show text, and not one such value. It saves parsing ids."""
        if len(self.cells) < 100 * _ROWS_TO_TELL:
            return False
        some = Column(
            self.cells.iloc[:: len(self.cells) // _ROWS_TO_TELL], self._reading, self._marks, self._codes
        )
        values = getattr(some, reading)
        return (
            isinstance(values, np.ndarray)
            and not np.isfinite(values).any()
            and len(some.distinct[1]) > _MOST_LABELS
        )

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

"""A table whose columns are read by name, with every fault located in the user's file."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from typing import NoReturn

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.errors import DataError, suggest
from fairpromote.names import NO, STAND_INS, YES, key, meaning, spelling
from fairpromote.policy.data import Reading
from fairpromote.tables.column import Column
from fairpromote.tables.labels import Labels
from fairpromote.tables.numbers import Ambiguity
from fairpromote.tables.sheet import Sheet
from fairpromote.tables.text import TEXT, as_text

_EPOCH = date(1970, 1, 1)
_NO_IDS = [spell(word) for word in STAND_INS for spell in (str.lower, str.upper, str.title)]
_LARGEST = 1e30  # beyond it lie only placeholders, whose squares would overflow


@dataclass(frozen=True)
class Table(PerPerson):
    """Some rows of a sheet. Faults in the rows that it leaves out do not concern it."""

    sheet: Sheet
    reading: Reading
    _positions: dict[str, list[int]]
    _columns: dict[int, Column]
    _rows: Ints | None = None

    @classmethod
    def of(cls, sheet: Sheet, reading: Reading) -> Table:
        positions: dict[str, list[int]] = {}
        for at, name in enumerate(sheet.header):
            positions.setdefault(key(name), []).append(at)
        return cls(sheet, reading, positions, {})

    def __len__(self) -> int:
        return self.sheet.length if self._rows is None else len(self._rows)

    def __contains__(self, name: str) -> bool:
        return key(name) in self._positions

    @property
    def columns(self) -> list[str]:
        return [name for name in map(spelling, self.sheet.header) if name]

    @property
    def rows(self) -> Ints:
        """Each row's position in the sheet."""
        return np.arange(len(self)) if self._rows is None else self._rows

    def take(self, rows: Ints) -> Table:
        return self.at(rows if self._rows is None else self._rows[rows])

    def at(self, rows: Ints) -> Table:
        """The rows at these positions in the sheet."""
        return replace(self, _rows=rows)

    def column(self, name: str) -> Column:
        found = self._positions.get(key(name), [])
        if not found:
            notes = "".join(f" {note}" for note in self.sheet.notes)
            raise DataError(f"{self.sheet.name}: no column {name!r}. {suggest(name, self.columns)}{notes}")
        if len(found) > 1:
            numbers = " and ".join(str(at + 1) for at in found)
            raise DataError(f"{self.sheet.name}: columns {numbers} are both headed {name!r}. Rename one.")
        if found[0] in self.sheet.faults:
            raise DataError(f"{self.sheet.name}, column {name!r}: {self.sheet.faults[found[0]]}")
        return self.column_at(found[0])

    def column_at(self, position: int) -> Column:
        if position not in self._columns:
            cells, marks = self.sheet.column(position), self.sheet.own_marks(position) or self.sheet.marks
            self._columns[position] = Column(cells, self.reading, marks, self.sheet.codes.get(position))
        return self._columns[position]

    def refuse(self, name: str, faulty: Bools, message: str) -> NoReturn:
        """Raise an error at the first faulty row. `message` follows the quoted cell."""
        rows = np.unique(self.rows[faulty])
        cell = self.column(name).cells.iloc[rows[0]]
        text = "" if pd.isna(cell) is True else str(cell).strip()
        more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        where = f"{self.sheet.name}, {self.sheet.locate(int(rows[0]))}{more}, column {name!r}"
        raise DataError(f"{where}: {repr(text[:60]) if text else 'the cell'} {message}")

    def cells(self, name: str) -> pd.Series:
        """The column as it was read, with nothing interpreted."""
        cells = self.column(name).cells
        return (cells if self._rows is None else cells.iloc[self._rows]).reset_index(drop=True)

    def count_distinct(self, name: str) -> int:
        codes, texts = self.column(name).distinct
        return len(texts) if self._rows is None else int(np.count_nonzero(np.bincount(codes[self._rows] + 1)))

    def has_over(self, most: int, name: str) -> bool:
        """Whether there are more different values than that. The first rows mostly tell, for ids and amounts."""
        if len(self) > 20 * most:
            first = self.column(name).cells.iloc[
                np.arange(2 * most) if self._rows is None else self._rows[: 2 * most]
            ]
            if as_text(first).nunique() > most:
                return True
        return self.count_distinct(name) > most

    def labels(self, name: str) -> Labels:
        """The column as categories. Spacing and letter case do not count; a blank is unknown."""
        labels = self.column(name).labels
        return labels if self._rows is None else labels.take(self._rows).present()

    def ids(self, name: str) -> pd.Series:
        """The column as identifiers, in which letter case and leading zeros do count."""
        cells = self.cells(name)
        ids = as_text(cells).str.strip()
        if pd.api.types.is_float_dtype(cells.dtype):
            ids = ids.str.removesuffix(".0")
        if (blank := (ids.isna() | (ids == "")).to_numpy(bool)).any():
            self.refuse(name, blank, "is blank, and every row needs an id.")
        if (stand_in := ids.isin([*_NO_IDS, *(self.reading.blank or ())]).to_numpy(bool)).sum() > 1:
            self.refuse(
                name, stand_in, "is no id, and would make one person of these rows. Give each their own."
            )
        return ids

    def numbers(self, name: str) -> Floats:
        """The column as numbers, with NaN for a blank."""
        return self._checked(name, self.column(name).numbers, "a number")

    def dates(self, name: str) -> Floats:
        """The column in days since 1970, with NaN for a blank."""
        return self._checked(name, self.column(name).dates, "a date")

    def comparable_with(self, name: str, limit: float | date) -> tuple[Floats, float]:
        """The column and a number or date from the policy, on one scale."""
        return (
            (self.dates(name), (limit - _EPOCH).days)
            if isinstance(limit, date)
            else (self.numbers(name), limit)
        )

    def feature(self, name: str) -> pd.Series:
        """The column as a model's input: floats (yes/no as 1/0, dates in days) or text, with NaN for gaps."""
        column = self.column(name)
        if key(name) not in map(key, self.reading.text or ()) and not column.holds_codes:
            for kind in ("a number", "a date"):
                values = column.numbers if kind == "a number" else column.dates
                if isinstance(values, Ambiguity) or _mostly_valid(self._own(values)):
                    advice = " If the column holds categories, list it in `data.text`."
                    return pd.Series(self._checked(name, values, kind, advice))
        labels = self.labels(name)
        if all(key(label) in YES | NO for label in labels.names):
            return pd.Series(np.where(labels.known, labels.having(lambda n: meaning(n) == "yes"), np.nan))
        return pd.Series(pd.array(labels.names, dtype=TEXT).take(labels.codes, allow_fill=True))

    def _own(self, values: Floats) -> Floats:
        return values if self._rows is None else values[self._rows]

    def _checked(self, name: str, values: Floats | Ambiguity, kind: str, advice: str = "") -> Floats:
        if isinstance(values, Ambiguity):
            codes, texts = self.column(name).distinct
            cell = np.flatnonzero(texts.str.strip() == values.text.strip())[0]
            replace(self, _rows=None).refuse(name, codes == cell, values.message)
        values = self._own(values)
        if (faulty := (values > _LARGEST) | (values < -_LARGEST)).any():
            self.refuse(name, faulty, f"is not {kind}. If it means a blank, list it in `data.blank`.{advice}")
        return values


def _mostly_valid(values: Floats) -> bool:
    invalid = np.isinf(values).sum()
    return bool(invalid == 0 or np.isfinite(values).sum() > invalid)

"""The raw columns of a file or a data frame, before any cell is interpreted."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from fairpromote.names import key

if TYPE_CHECKING:
    import pandas as pd

MAX_UNPACKED_BYTES = 1_000_000_000
HEADER_WITHIN = 50
"""How many rows from the top the header may be."""
_CLEAR_DECIMAL = re.compile(r"-?\d+([.,])(?:\d{1,2}|\d{4,})%?")


@dataclass(frozen=True)
class Marks:
    """What a file shows of how it writes numbers, for a column whose own cells leave that open."""

    decimal: str | None = None
    point_may_group: bool = False
    """Whether 1.234 could be a thousand and more."""

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], separator: str) -> Marks:
        seen = {found[1] for row in rows for cell in row if (found := _CLEAR_DECIMAL.fullmatch(cell.strip()))}
        usual = "," if separator == ";" else "."
        return cls(usual if seen == {usual} else None, usual == "," or seen == {","})


@dataclass
class Sheet:
    name: str
    header: list[str]
    length: int
    column: Callable[[int], pd.Series]
    """The cells under the header at a position."""
    locate: Callable[[int], str]
    """Where the user finds a row: "line 12"."""
    path: Path | None = None
    marks: Marks = field(default_factory=Marks)
    notes: list[str] = field(default_factory=list)
    sha256: str | None = None
    worksheet: str | None = None
    """Which sheet of a workbook this is."""
    codes: dict[int, dict[str, str]] = field(default_factory=dict)
    """By a column's position, the number behind each label that its cells show."""
    own_marks: Callable[[int], Marks | None] = lambda position: None
    """Where a column writes numbers otherwise than the file does."""
    faults: dict[int, str] = field(default_factory=dict)
    """By a column's position, why it cannot be used."""


def header_score(rows: Sequence[Sequence[str]], at: int, expected: Collection[str]) -> tuple[int, int, int]:
    """How much row `at` looks like a header: names the policy expects, then a table's shape below it."""
    row, below = rows[at], [other for other in rows[at + 1 : at + 6] if any(map(str.strip, other))]
    names = {key(cell) for cell in row} - {""}
    filled = max((sum(bool(cell.strip()) for cell in other) for other in below), default=0)
    fits = len(names) > 1 and len(names) >= filled - 1 and all(len(other) == len(row) for other in below[:1])
    return len(names.intersection(expected)), fits and bool(below), -at


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    return max(range(min(len(rows), HEADER_WITHIN)), key=lambda at: header_score(rows, at, expected))

"""The pieces of a report for people. The terminal, Markdown and HTML each lay the same pieces out."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from fairpromote.host import Chart, Section


class Status(str):
    """A verdict in a table, as opposed to a group that happens to be called "fail"."""


@dataclass(frozen=True)
class Grid:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    left: int = 1
    """How many columns, from the first, hold names."""
    texts: Collection[int] = ()
    """Later columns that hold words. The rest hold numbers."""

    def is_text(self, column: int) -> bool:
        return column < self.left or column in self.texts


@dataclass(frozen=True)
class Figure:
    title: str
    description: str
    """What the picture shows, for somebody who cannot see it."""
    draw: Callable[[Any], None]
    height: float = 3.2


@dataclass(frozen=True)
class Remarks:
    lines: Sequence[str]


Item = str | Grid | Remarks | Chart | Figure


@dataclass
class Part:
    title: str
    items: list[Item] = field(default_factory=list)


def cell(value: object) -> str:
    """A plugin's value as text."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}" if abs(int(value)) >= 10_000 else str(value)  # 2016 may be a year
    if isinstance(value, Real):
        number = float(value)
        if not math.isfinite(number):
            return "–" if math.isnan(number) else "∞" if number > 0 else "−∞"
        return f"{number:.2g}" if 0 < abs(number) < 0.001 else f"{number:,.3f}"
    return str(value)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def section_part(section: Section, most_rows: int) -> Part:
    items: list[Item] = [paragraph for paragraph in section.text.split("\n") if paragraph.strip()]
    for table in section.tables:
        rows = table.rows[:most_rows]
        numeric = {at for row in rows for at, value in enumerate(row) if _is_number(value)}
        cells = [[cell(value) for value in row] for row in rows]
        items.append(Grid(table.columns, cells, table.title, texts=set(range(len(table.columns))) - numeric))
        if len(table.rows) > most_rows:
            items.append(f"{len(table.rows) - most_rows:,} more rows are in the JSON report.")
    return Part(section.title, [*items, *section.charts])

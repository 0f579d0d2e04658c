"""What a plugin adds to a report. All of it is plain data, which each format draws in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Value = str | float | int | bool | None


@dataclass(frozen=True)
class SectionTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[str | float]
    y: Sequence[float | None]


@dataclass(frozen=True)
class Chart:
    title: str
    kind: Literal["line", "step", "bar", "scatter"]
    x_label: str
    y_label: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Section:
    """Holds no names or ids, since reports are passed around."""

    title: str
    text: str = ""
    tables: Sequence[SectionTable] = ()
    charts: Sequence[Chart] = ()
    by_group: bool = True
    """Whether it says anything about groups. If so, `suppress_below` withholds it when one is small."""

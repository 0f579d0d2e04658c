"""The pieces of a report for people. The terminal, Markdown and HTML each lay the same pieces out.

A table is the `SectionTable` that plugins use, and a chart their `Chart`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from fairpromote.host.sections import Chart, Section, SectionTable
from fairpromote.report.words.numbers import Numeral

Table = SectionTable


class Status(str):
    """A verdict in a table, as opposed to a group that happens to be called "fail"."""


@dataclass(frozen=True)
class Figure:
    title: str
    description: str
    """What the picture shows, for somebody who cannot see it."""
    draw: Callable[[Any], None]
    """Given matplotlib's axes."""
    height: float = 3.2


@dataclass(frozen=True)
class Remarks:
    lines: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.lines)


@dataclass(frozen=True)
class Point:
    """Something that a reader must not miss."""

    status: str
    title: str
    text: str
    details: Sequence[tuple[str, str]] = ()
    """Each with its label."""


@dataclass(frozen=True)
class Listing:
    """Text to copy as it stands."""

    text: str


Block = str | Table | Remarks | Point | Listing | Chart | Figure


@dataclass(frozen=True)
class Part:
    title: str
    blocks: Sequence[Block]
    status: str = ""


@dataclass(frozen=True)
class Page:
    """One policy's report, or anything else with a title and parts."""

    title: str
    parts: Sequence[Part]
    verdict: str = ""
    outcome: str = ""
    """The verdict as a clause, such as "the system meets the policy"."""
    summary: Sequence[str] = ()
    first_page: Sequence[Part] = ()
    """These come before `parts`, which are the details."""

    @property
    def headline(self) -> str:
        return f'{self.verdict.upper()}: {self.outcome} "{self.title}"'


@dataclass(frozen=True)
class Room:
    """How much a format shows."""

    rows: int
    pools: int = 0
    pictures: bool = False
    """A format with pictures is also wide enough for every column, and long enough for the appendices."""


def numeric_columns(table: Table) -> set[int]:
    """The columns to set flush right."""
    return {
        at
        for row in table.rows
        for at, value in enumerate(row)
        if at and isinstance(value, Real | Numeral) and not isinstance(value, bool)
    }


def fitted(table: Table, room: Room) -> Iterator[Block]:
    """As much of a table as there is room for."""
    yield Table(table.title, table.columns, table.rows[: room.rows])
    if len(table.rows) > room.rows:
        yield f"{len(table.rows) - room.rows:,} more rows are in the JSON report."


def section_part(section: Section, room: Room) -> Part:
    paragraphs = [paragraph for paragraph in section.text.split("\n") if paragraph.strip()]
    tables = [block for table in section.tables for block in fitted(table, room)]
    if section.charts and not (tables or room.pictures):
        paragraphs.append("The HTML report draws this.")
    return Part(section.title, [*paragraphs, *tables, *section.charts])

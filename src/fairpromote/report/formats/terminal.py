"""The report in a terminal."""

from collections.abc import Iterator
from typing import NamedTuple

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Drawn
from rich.text import Text

from fairpromote.errors import printable
from fairpromote.report.batch import Batch
from fairpromote.report.blocks import (
    Listing,
    Page,
    Part,
    Point,
    Remarks,
    Room,
    Status,
    Table,
    numeric_columns,
)
from fairpromote.report.parts.outline import pages, verdicts_part
from fairpromote.report.words.numbers import cell

ROOM = Room(rows=40, pools=6)
_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "warn": "yellow", "waived": "cyan"}


class _Hanging(NamedTuple):
    """A paragraph whose lines are indented by the width of its lead."""

    lead: str
    text: Text
    wraps: bool = True


def print_batch(batch: Batch, console: Console) -> None:
    for at, page in enumerate(page for page in pages(batch, ROOM) if page.verdict != "error"):
        console.line(2 if at else 0)
        print_page(page, console)
    if len(batch) > 1:
        print_page(Page("", [verdicts_part(batch)]), console)


def print_page(page: Page, console: Console) -> None:
    for piece in _page(page):
        # In a log or a pipe a sentence stays on one line, where it can be searched for.
        if not isinstance(piece, _Hanging):
            console.print(piece, soft_wrap=isinstance(piece, Text) and not console.is_terminal)
            continue
        wraps = piece.wraps and console.is_terminal
        lines = piece.text.wrap(console, max(console.width - len(piece.lead), 1)) if wraps else [piece.text]
        for at, line in enumerate(lines):
            line.rstrip()
            console.print(Text(" " * len(piece.lead) if at else piece.lead) + line, soft_wrap=True)


def _page(page: Page) -> Iterator[RenderableType | _Hanging]:
    headline = [_text(page.headline, f"bold {_STYLES[page.verdict]}")] if page.verdict else []
    yield from headline
    yield from map(_text, page.summary)
    for part in page.first_page:
        yield from _part(part)
    if page.first_page and page.parts:
        yield from (_text(""), _text("DETAILS", "bold"))
    for part in page.parts:
        yield from _part(part)
    if headline and page.parts:  # the first line has left the screen
        yield from (_text(""), *headline)


def _part(part: Part) -> Iterator[RenderableType | _Hanging]:
    yield _text("")
    yield _labelled(part.status, part.title)
    for block in part.blocks:
        if isinstance(block, str):
            yield _text(block)
        elif isinstance(block, Remarks):
            yield from (_Hanging("- ", _text(line)) for line in block.lines)
        elif isinstance(block, Point):
            yield _labelled(block.status, block.title)
            yield _Hanging("  ", _text(block.text))
            yield from (
                _Hanging("  ", _text(f"{label}: ", "italic") + _text(said)) for label, said in block.details
            )
        elif isinstance(block, Listing):
            yield from (_Hanging("", _text(line), wraps=False) for line in block.text.split("\n"))
        elif isinstance(block, Table):
            if block.title:
                yield _text(block.title, "italic")
            yield _table(block)


def _labelled(status: str, title: str) -> Text:
    return Text.assemble((f"[{status}] " if status else "", _STYLES.get(status, "")), _text(title, "bold"))


def _text(content: str, style: str = "") -> Text:
    """Never markup: a group may be called [red]x."""
    return Text.assemble(
        (printable(content), _STYLES.get(content, "") if isinstance(content, Status) else style)
    )


def _table(table: Table) -> Drawn:
    drawn = Drawn(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    numeric = numeric_columns(table)
    for at, column in enumerate(table.columns):
        drawn.add_column(_text(column), justify="right" if at in numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(_text(cell(value)) for value in row))
    return drawn

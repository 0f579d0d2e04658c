"""The report in a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Drawn
from rich.text import Text

from fairpromote.errors import printable
from fairpromote.report.batch import Batch
from fairpromote.report.blocks import Page, Part, Remarks, Room, Status, Table, numeric_columns
from fairpromote.report.parts.outline import pages, verdicts_part
from fairpromote.report.words.numbers import cell

ROOM = Room(rows=40, pools=6)
_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "warn": "yellow", "waived": "cyan"}


def print_batch(batch: Batch, console: Console) -> None:
    for at, page in enumerate(page for page in pages(batch, ROOM) if page.verdict != "error"):
        console.line(2 if at else 0)
        print_page(page, console)
    if len(batch) > 1:
        print_page(Page("", [verdicts_part(batch)]), console)


def print_page(page: Page, console: Console) -> None:
    for piece in _page(page):
        # In a log or a pipe a sentence stays on one line, where it can be searched for.
        console.print(piece, soft_wrap=isinstance(piece, Text) and not console.is_terminal)


def _page(page: Page) -> Iterator[RenderableType]:
    headline = [_text(page.headline, f"bold {_STYLES[page.verdict]}")] if page.verdict else []
    yield from headline
    yield from map(_text, page.summary)
    yield from (_text(f"- {line}") for line in page.remarks)
    for part in page.parts:
        yield from _part(part)
    if headline and len(page.parts) > 3:  # the first line has left the screen
        yield from (_text(""), *headline)


def _part(part: Part) -> Iterator[RenderableType]:
    yield _text("")
    yield _text(part.title, "bold")
    for block in part.blocks:
        if isinstance(block, str):
            yield _text(block)
        elif isinstance(block, Remarks):
            yield from (_text(f"- {line}") for line in block.lines)
        elif isinstance(block, Table):
            if block.title:
                yield _text(block.title, "italic")
            yield _table(block)


def _text(content: str, style: str = "") -> Text:
    """Never markup: a group may be called [red]x."""
    return Text(printable(content), _STYLES.get(content, "") if isinstance(content, Status) else style)


def _table(table: Table) -> Drawn:
    drawn = Drawn(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    numeric = numeric_columns(table)
    for at, column in enumerate(table.columns):
        drawn.add_column(_text(column), justify="right" if at in numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(_text(cell(value)) for value in row))
    return drawn

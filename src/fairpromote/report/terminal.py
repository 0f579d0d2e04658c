"""The report in a terminal: the verdict, the findings, then the systems side by side."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from fairpromote.errors import printable
from fairpromote.host import Section
from fairpromote.pipeline.results import Results
from fairpromote.report import outline, wording
from fairpromote.report.blocks import Grid, Part, Remarks, Status, section_part
from fairpromote.report.view import Batch, View

_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "warn": "yellow", "waived": "cyan"}
MAX_ROWS = 40
ROOM = outline.Room(rows=MAX_ROWS, pools=6)


def print_report(results: Results, console: Console) -> None:
    print_batch(Batch([View(results)]), console)


def print_batch(batch: Batch, console: Console) -> None:
    for at, view in enumerate(batch.views):
        for part in (*([text("")] * 2 if at else ()), *_report(view)):
            # In a log or a pipe a sentence stays on one line, where it can be searched for.
            console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)
    if len(batch.views) + len(batch.unjudged) > 1:
        rows = [(outline.file_of(view), view.policy.name, Status(view.verdict)) for view in batch.views]
        rows += [(policy.file, "", Status("error")) for policy in batch.unjudged]
        console.print(text(""), text(f"All policies: {batch.verdict.upper()}", "bold"), sep="\n")
        console.print(table(("file", "policy", "verdict"), rows, left=2))


def text(content: object, style: str = "") -> Text:
    """Never markup: a group may be called [red]x."""
    return Text(printable(content), style)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> Table:
    return _drawn(
        Grid(columns, [[c if isinstance(c, str) else str(c) for c in row] for row in rows], left=left)
    )


def _drawn(grid: Grid) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, column in enumerate(grid.columns):
        drawn.add_column(text(column), justify="left" if grid.is_text(at) else "right", overflow="fold")
    for row in grid.rows:
        drawn.add_row(
            *(text(cell, _STYLES.get(cell, "") if isinstance(cell, Status) else "") for cell in row)
        )
    return drawn


def section_parts(section: Section) -> Iterator[RenderableType]:
    return _laid_out(section_part(section, MAX_ROWS))


def _report(view: View) -> Iterator[RenderableType]:
    headline, parts = (
        text(wording.headline(view), f"bold {_STYLES[view.verdict]}"),
        list(outline.parts(view, ROOM)),
    )
    yield headline
    yield from map(text, wording.summary(view))
    yield from (text(f"- {line}") for line in outline.context(view))
    for part in parts:
        yield from _laid_out(part)
    if len(parts) > 3:  # the first line has left the screen
        yield from (text(""), headline)


def _laid_out(part: Part) -> Iterator[RenderableType]:
    yield text("")
    yield text(part.title, "bold")
    for item in part.items:
        if isinstance(item, str):
            yield text(item)
        elif isinstance(item, Remarks):
            yield from (text(f"- {line}") for line in item.lines)
        elif isinstance(item, Grid):
            if item.title:
                yield text(item.title, "italic")
            yield _drawn(item)

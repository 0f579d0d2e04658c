"""The report in a terminal: the verdict, the findings, then the systems side by side."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from fairpromote.audit.findings import Finding
from fairpromote.errors import printable
from fairpromote.evaluation.results import Results
from fairpromote.host import Section
from fairpromote.report import wording
from fairpromote.report.wording import number

_STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "warn": "yellow", "waived": "cyan"}
MAX_ROWS = 40


def print_report(results: Results, console: Console) -> None:
    for part in _parts(results):
        console.print(part)


def text(content: object, style: str = "") -> Text:
    """Never markup: a group may be called [red]x."""
    return Text(printable(content), style)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, column in enumerate(columns):
        grid.add_column(text(column), justify="left" if at < left else "right", overflow="fold")
    for row in rows:
        grid.add_row(
            *(text(cell, _STYLES.get(str(cell), "") if at >= left else "") for at, cell in enumerate(row))
        )
    return grid


def _parts(results: Results) -> Iterator[RenderableType]:
    gated, policy = results.gated, results.policy
    yield text(wording.headline(results), f"bold {_STYLES[results.verdict]}")
    yield text(f"{policy.name}: {wording.rows_account(results.account)}")
    if gated.group_aware:
        yield text(f"Group-aware. Stated basis: {policy.group_aware_basis}", "yellow")
    yield from (text(note) for note in (*results.notes, *gated.notes))
    for reason, attributes in results.account.dropped_by_group.items():
        for name, groups in attributes.items():
            yield text(f"Dropped ({reason}) by {name}: {', '.join(f'{g} {n:,}' for g, n in groups.items())}")
    for _, findings in groupby(gated.findings, lambda f: (f.check, f.kind, f.attribute, f.pool is None)):
        yield from _findings(list(findings))
    if results.outcome:
        yield text("")
        yield text("What really happened", "bold")
        rows = [
            (
                f.attribute,
                f.group,
                wording.counts(f.numerator, f.denominator, f.size),
                number(f.value),
                f.reference,
                number(f.ratio),
            )
            for f in results.outcome.findings
            if f.group
        ]
        yield table(("attribute", "group", "positive", "rate", "against", "ratio"), rows[:MAX_ROWS], left=2)
    if len(results.systems) > 1:
        yield text("")
        rows2 = [
            (s.label, s.role, "yes" if s.group_aware else "no", int(s.audit.counts().selected[0]), s.verdict)
            for s in results.systems
        ]
        yield table(("system", "role", "group-aware", "selected", "verdict"), rows2, left=2)
    for section in results.sections:
        yield from section_parts(section)


def _findings(findings: list[Finding]) -> Iterator[RenderableType]:
    first = findings[0]
    yield text("")
    yield text(f"{first.metric} by {first.attribute or 'everybody'}: {wording.requirement(first)}", "bold")
    rows = [
        (
            " / ".join(filter(None, (f.pool, f.group))),
            wording.counts(f.numerator, f.denominator, f.size),
            number(f.value),
            f.reference or "",
            wording.judged(f),
            wording.span(f.interval),
            wording.status(f),
        )
        for f in findings[:MAX_ROWS]
    ]
    yield table(("group", "counts", "value", "against", first.kind, "interval", "verdict"), rows)
    yield from (text(f"  {f.group}: {note}", "dim") for f in findings[:MAX_ROWS] for note in f.notes)


def section_parts(section: Section) -> Iterator[RenderableType]:
    yield text("")
    yield text(section.title, "bold")
    if section.text:
        yield text(section.text)
    for part in section.tables:
        yield text(part.title, "italic")
        cells = [
            [number(c) if c is None or isinstance(c, float) else c for c in row]
            for row in part.rows[:MAX_ROWS]
        ]
        yield table(part.columns, cells)

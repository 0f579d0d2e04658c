"""One HTML file that needs no network and runs no script."""

from collections.abc import Iterator, Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from fairpromote.errors import printable
from fairpromote.report.batch import Batch
from fairpromote.report.blocks import Page, Room, numeric_columns
from fairpromote.report.charts.drawing import image_source
from fairpromote.report.charts.series import chart_figure
from fairpromote.report.parts.outline import pages, verdicts_part
from fairpromote.report.words.numbers import capital, cell

ROOM = Room(rows=1200, pools=100, pictures=True)


def render(batch: Batch) -> Iterator[bytes]:
    shown = pages(batch, ROOM)
    if len(batch) > 1:
        shown.insert(
            0, Page("All policies", [verdicts_part(batch)], batch.verdict, "the worst verdict decides")
        )
    yield document(f"{batch.verdict.upper()}: {shown[0].title}", shown).encode()


def document(title: str, shown: Sequence[Page]) -> str:
    return _template().render(title=title, pages=shown)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Markup, which the macros return, is the only text that may hold line breaks.
        finalize=lambda v: printable(v) if isinstance(v, str) and not hasattr(v, "__html__") else v,
    )
    filters = (capital, cell, chart_figure, image_source, numeric_columns)
    environment.filters |= {function.__name__: function for function in filters}
    environment.filters["kind"] = lambda value: type(value).__name__
    return environment.get_template("page.html")

"""One HTML file that needs no network and runs no script."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from fairpromote.errors import printable
from fairpromote.host import Section
from fairpromote.report import charts
from fairpromote.report.blocks import Part, section_part

MAX_ROWS = 1200


@dataclass(frozen=True)
class Article:
    """One policy's report, or a page of sections."""

    title: str
    parts: Sequence[Part]
    verdict: str = ""
    headline: str = ""
    summary: Sequence[str] = ()
    remarks: Sequence[str] = ()


def render_sections_page(title: str, sections: Iterable[Section]) -> str:
    """A whole page from sections, with their charts."""
    return render_page(title, [Article(title, [section_part(section, MAX_ROWS) for section in sections])])


def render_page(title: str, articles: Sequence[Article]) -> str:
    return _template().render(title=title, articles=articles)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("fairpromote.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str and not value.isprintable() else value,
    )
    environment.filters |= {
        "kind": lambda value: type(value).__name__,
        "image_source": charts.image_source,
        "chart_figure": charts.chart_figure,
    }
    return environment.get_template("page.html")

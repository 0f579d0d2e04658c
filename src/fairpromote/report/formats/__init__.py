"""A file for each format, with a `render(batch)` that yields bytes. Its libraries load when it is asked for."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from fairpromote.errors import InputError
from fairpromote.files import atomic_write

if TYPE_CHECKING:
    from fairpromote.report.batch import Batch
    from fairpromote.report.blocks import Page

BY_EXTENSION = {
    ".html": "html", ".json": "json", ".md": "markdown", ".xml": "junit", ".sarif": "sarif", ".csv": "csv",
}  # fmt: skip


def check_report_name(path: Path) -> str:
    """The format that the path's extension names."""
    if path.suffix.lower() not in BY_EXTENSION:
        raise InputError(
            f"{path}: a report's name must end in one of {' '.join(BY_EXTENSION)} (.xml is JUnit)."
        )
    return BY_EXTENSION[path.suffix.lower()]


def pieces(batch: Batch, name: str) -> Iterable[bytes]:
    return import_module(f"{__name__}.{name}").render(batch)


def as_text(batch: Batch, name: str) -> str:
    return b"".join(pieces(batch, name)).decode()


def save_page(page: Page, path: Path) -> None:
    """Write a page that is no policy's report, as HTML."""
    from fairpromote.report.formats.html import document

    with atomic_write(path) as scratch:
        scratch.write_text(document(page.title, [page]), encoding="utf-8")

"""The kinds of report, by extension. A renderer and its libraries load only when it is asked for."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from fairpromote.errors import InputError
from fairpromote.files import atomic_write

if TYPE_CHECKING:
    from fairpromote.report.view import Batch

_RENDERERS = {
    ".html": ("committee", "render_html"),
    ".json": ("document", "render_json"),
    ".md": ("markdown", "render_markdown"),
    ".xml": ("junit", "render_junit"),
    ".sarif": ("sarif", "render_sarif"),
    ".csv": ("spreadsheet", "render_csv"),
}


def kind_of(path: Path) -> str:
    if path.suffix.lower() not in _RENDERERS:
        raise InputError(
            f"{path}: a report's name must end in one of {' '.join(_RENDERERS)} (.xml is JUnit)."
        )
    return path.suffix.lower()


def pieces(batch: Batch, kind: str) -> Iterable[bytes]:
    module, function = _RENDERERS[kind]
    rendered = getattr(import_module(f"fairpromote.report.{module}"), function)(batch)
    rendered = rendered.encode() if isinstance(rendered, str) else rendered
    return [rendered] if isinstance(rendered, bytes) else rendered


def render(batch: Batch, kind: str) -> bytes:
    return b"".join(pieces(batch, kind))


def write_report(batch: Batch, path: Path) -> None:
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        file.writelines(pieces(batch, kind_of(path)))

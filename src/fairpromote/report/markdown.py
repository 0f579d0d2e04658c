"""Markdown, for a step summary or a pull request."""

import re
from collections.abc import Iterator, Sequence

from fairpromote.errors import printable
from fairpromote.report import outline, wording
from fairpromote.report.blocks import Grid, Part, Remarks, Status
from fairpromote.report.view import Batch, View

ROOM = outline.Room(rows=60, pools=12)
_SPECIAL = re.compile(
    r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])"  # markup anywhere
    r"|^[-+=]|(?:^\d+)[.)](?= |$)"  # markup at the start of a line
    r"|:(?=//|[\w+-]+:)|(?<=www)\."  # links and emoji
)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def escaped(text: str) -> str:
    if "@" in text or re.search(r"#\d", text):
        # No escape keeps a forge from notifying @somebody or linking #12, but a code span does.
        words = printable(text).split(" ")
        return " ".join(_as_code(w) if re.search(r"@\w|#\d", w) else _plain(w) for w in words)
    return _plain(printable(text))


def _plain(text: str) -> str:
    return _SPECIAL.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text).translate(_ENTITIES)


def _as_code(word: str) -> str:
    return _plain(word) if re.search(r"[`|\\]", word) else f"`{word}`"


def render_markdown(batch: Batch) -> str:
    blocks = [f"## ERROR: {escaped(p.file)} gave no verdict\n\n{escaped(p.message)}" for p in batch.unjudged]
    if len(batch.views) + len(batch.unjudged) > 1:
        blocks.insert(0, f"# All policies: {batch.verdict.upper()}")
    for view in batch.views:
        blocks += _report(view)
    return "\n\n".join(blocks) + "\n"


def _report(view: View) -> Iterator[str]:
    yield f"## {escaped(wording.headline(view))}"
    yield from map(escaped, wording.summary(view))
    yield _bullets(outline.context(view))
    for part in outline.parts(view, ROOM):
        yield from _laid_out(part)


def _laid_out(part: Part) -> Iterator[str]:
    yield f"### {escaped(part.title)}"
    for item in part.items:
        if isinstance(item, str):
            yield escaped(item)
        elif isinstance(item, Remarks):
            yield _bullets(item.lines)
        elif isinstance(item, Grid):
            if item.title:
                yield f"#### {escaped(item.title)}"
            rule = "|".join(":--" if item.is_text(at) else "--:" for at in range(len(item.columns)))
            yield "\n".join([_row(item.columns), f"|{rule}|", *map(_row, item.rows)])


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _row(cells: Sequence[str]) -> str:
    texts = (
        f"**{cell}**" if isinstance(cell, Status) and cell != "pass" else escaped(cell) for cell in cells
    )
    return f"| {' | '.join(texts)} |"

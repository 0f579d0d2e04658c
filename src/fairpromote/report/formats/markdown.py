"""Markdown, for a step summary or a pull request."""

import re
from collections.abc import Iterator, Sequence

from fairpromote.errors import printable
from fairpromote.report.batch import Batch
from fairpromote.report.blocks import Listing, Part, Point, Remarks, Room, Status, Table, numeric_columns
from fairpromote.report.parts.outline import pages, verdicts_part
from fairpromote.report.words.numbers import cell

ROOM = Room(rows=60, pools=12)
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


def render(batch: Batch) -> Iterator[bytes]:
    blocks = list(_part(verdicts_part(batch), "#")) if len(batch) > 1 else []
    for page in pages(batch, ROOM):
        blocks += [f"## {escaped(page.headline)}", *map(escaped, page.summary)]
        blocks += [block for part in (*page.first_page, *page.parts) for block in _part(part, "###")]
    yield "\n\n".join(filter(None, blocks)).encode() + b"\n"


def _part(part: Part, level: str) -> Iterator[str]:
    yield f"{level} {_status(part.status)}{escaped(part.title)}"
    for block in part.blocks:
        if isinstance(block, str):
            yield escaped(block)
        elif isinstance(block, Remarks):
            yield _bullets(block.lines)
        elif isinstance(block, Point):
            yield f"{level}# {_status(block.status)}{escaped(block.title)}"
            yield escaped(block.text)
            yield "\n".join(f"- **{label}:** {escaped(said)}" for label, said in block.details)
        elif isinstance(block, Listing):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            yield "\n".join([f"{fence}yaml", *map(printable, block.text.split("\n")), fence])
        elif isinstance(block, Table):
            if block.title:
                yield f"{level}# {escaped(block.title)}"
            numeric = numeric_columns(block)
            rule = "|".join("--:" if at in numeric else ":--" for at in range(len(block.columns)))
            yield "\n".join([_row(block.columns), f"|{rule}|", *map(_row, block.rows)])


def _status(status: str) -> str:
    return f"{status.upper()}: " if status else ""


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _row(values: Sequence[object]) -> str:
    texts = (f"**{v}**" if isinstance(v, Status) and v != "pass" else escaped(cell(v)) for v in values)
    return f"| {' | '.join(texts)} |"

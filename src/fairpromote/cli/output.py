"""Standard output, whose troubles must never change the exit code."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TextIO

from fairpromote.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from fairpromote.report import Batch
    from fairpromote.report.blocks import Page

LOG_WIDTH = 200
_IN_ASCII = str.maketrans({"×": "x", "–": "-", "−": "-", "∞": "inf", "²": "2", "…": "..."})


def emit(content: str | bytes) -> None:
    """Print to standard output. A reader who has left is no error, but a full disk is."""
    error = write_to(sys.stdout, content)
    if error and not isinstance(error, BrokenPipeError):
        raise InputError(f"Cannot write to standard output: {error.strerror}.")


def write_to(stream: TextIO | None, content: str | bytes) -> OSError | None:
    """Text goes out in the stream's encoding, with what that lacks spelt out; bytes go out as they are."""
    if stream is None:
        return None
    if not hasattr(stream, "buffer"):  # redirected by a caller in Python
        stream.write(content if isinstance(content, str) else content.decode())
        return None
    if isinstance(content, str):
        encoding = stream.encoding or "utf-8"
        content = content if encoding.lower().startswith("utf") else content.translate(_IN_ASCII)
        content = content.encode(encoding, "backslashreplace")
    try:
        stream.flush()
        stream.buffer.write(content)
        stream.flush()
    except OSError as error:
        # Otherwise Python would try again as it exits, and exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return error
    return None


def emit_drawn(draw: Callable[["Console"], None]) -> None:
    """Emit what `draw` prints. Left to itself, rich exits with 1 when a pipe closes."""
    from rich.console import Console

    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = LOG_WIDTH
    with console.capture() as captured:
        draw(console)
    emit(captured.get())


def emit_report(batch: "Batch", name: str = "text") -> None:
    """Print in the format of that name: text, json or markdown."""
    if name == "text":
        from fairpromote.report.formats.terminal import print_batch

        emit_drawn(lambda console: print_batch(batch, console))
    else:
        from fairpromote.report.formats import pieces

        for piece in pieces(batch, name):
            emit(piece)


def emit_page(page: "Page") -> None:
    from fairpromote.report.formats.terminal import print_page

    emit_drawn(lambda console: print_page(page, console))

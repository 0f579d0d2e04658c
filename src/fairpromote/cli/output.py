"""Standard output. A reader who has left changes no exit code; an output that is full or closed is bad usage."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO

from fairpromote.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from fairpromote.report import Batch
    from fairpromote.report.blocks import Page

LOG_WIDTH = 200
_IN_ASCII = str.maketrans({"×": "x", "–": "-", "−": "-", "∞": "inf", "²": "2", "…": "..."})


class _Checked(io.RawIOBase):
    """The bytes of standard output, with the system's errors turned into ours."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, content: Any) -> int:
        error = write_to(self._stream, bytes(content)) if content else None
        if error and not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.")
        return len(content)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


@contextmanager
def checked_stdout() -> Iterator[None]:
    """For the whole of a command, so that it covers `--help` and plugins' commands too."""
    if sys.stdout is None:
        raise InputError("Cannot write to standard output: it is closed.")
    raw: Any = _Checked(sys.stdout)
    checked = io.TextIOWrapper(raw, sys.stdout.encoding or "utf-8", "backslashreplace", write_through=True)
    with redirect_stdout(checked):
        yield


def emit(content: str | bytes) -> None:
    write_to(sys.stdout, content)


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
    """Emit what `draw` prints, in one piece."""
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

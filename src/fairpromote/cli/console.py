"""Errors and progress, on stderr."""

import sys
import time
import traceback

from fairpromote.cli.output import write_to
from fairpromote.errors import ExitCode, FairpromoteError, printable

QUIET_SECONDS = 2


def print_note(message: str) -> None:
    write_to(sys.stderr, f"{printable(message)}\n")


def print_error(error: FairpromoteError) -> None:
    if error.exit_code == ExitCode.CRASH and error.__cause__:
        traceback.print_exception(error.__cause__)
    for line in str(error).split("\n"):
        print_note(f"error: {line}")


class ProgressLines:
    """Says nothing during a short run; in a long one, a line every few seconds at most."""

    def __init__(self) -> None:
        self._start = self._last = time.monotonic()

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now - self._last >= QUIET_SECONDS:
            self._last = now
            step = f" ({min(done + 1, total)} of {total})" if total > 1 else ""
            print_note(f"[{now - self._start:4.0f} s] {task}{step}")

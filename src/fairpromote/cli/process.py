"""The command as a process: starting and stopping quickly."""

import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def start() -> None:
    # Importing the libraries makes objects that live to the end, and collecting among them, then and at
    # exit, would cost a fifth of a small run.
    gc.set_threshold(200_000)
    try:
        from fairpromote.cli.app import main

        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()


@contextmanager
def stopping_at_once(nothing_to_clean_up: bool = True) -> Iterator[None]:
    """Let Ctrl-C end the process outright. Python would wait for a fit or a solver to return first."""
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (nothing_to_clean_up and usual and threading.current_thread() is threading.main_thread()):
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)

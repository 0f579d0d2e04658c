"""Calling AIF360 and fairlearn without their notices."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quietly() -> Iterator[None]:
    """AIF360 logs a warning for each optional package that it lacks, and so configures the root logger."""
    root, disabled = logging.getLogger(), logging.root.manager.disable
    sink = logging.NullHandler()
    root.addHandler(sink)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
        root.removeHandler(sink)

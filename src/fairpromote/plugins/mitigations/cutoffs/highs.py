"""SciPy's integer solver, kept off standard output."""

import ctypes
import os
from typing import Any

import scipy.optimize


def milp(cost: Any, **arguments: Any) -> Any:
    """HiGHS prints a debugging line on some problems whatever its options say, which would corrupt a JSON report."""
    flush = ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush
    flush(None)
    kept = os.dup(1)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        return scipy.optimize.milp(cost, **arguments)
    finally:
        flush(None)
        os.dup2(kept, 1)
        os.close(kept)

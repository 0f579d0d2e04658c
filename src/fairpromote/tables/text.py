"""Text with gaps, alike in every release of pandas."""

from typing import Any

import numpy as np
import pandas as pd

try:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
    """What pandas 3 calls `str`. Earlier releases take that word to mean objects, with a gap spelt "nan"."""
except TypeError:  # pandas 2.2 has the same type under another name
    TEXT = pd.StringDtype("pyarrow_numpy")


def as_text(values: Any) -> pd.Series:
    """A series, array or list as text. A gap stays a gap (NaN)."""
    cells = (
        values if isinstance(values, pd.Series) else pd.Series(values, dtype=None if len(values) else TEXT)
    )
    return cells.astype(TEXT)

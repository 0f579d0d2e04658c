"""Text with gaps, alike in every release of pandas."""

import math
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairpromote.arrays import Ints

try:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
    """What pandas 3 calls `str`. Earlier releases take that word to mean objects, with a gap spelt "nan"."""
except TypeError:  # pandas 2.2 has the same type under another name
    TEXT = pd.StringDtype("pyarrow_numpy")

_LONGEST_PACKED = 24


def as_text(values: Any) -> pd.Series:
    """A series, array or list as text. A gap stays a gap (NaN)."""
    cells = (
        values if isinstance(values, pd.Series) else pd.Series(values, dtype=None if len(values) else TEXT)
    )
    return cells.astype(TEXT)


def text_ranks(texts: pd.Series) -> Ints:
    """Each text's place among the different ones, in the order of their bytes. There must be no gaps."""
    array = pa.table({"text": pa.array(texts, pa.large_string())})["text"].combine_chunks()
    if (numbers := _as_numbers(array)) is None:
        return pc.rank(array, tiebreaker="dense").to_numpy().astype(np.intp) - 1
    return np.unique(numbers, return_inverse=True)[1]


def _as_numbers(texts: pa.Array) -> Ints | None:
    """Numbers in the same order, if they fit. Most ids do, and a million then sort in a third of the time."""
    lengths = pc.binary_length(texts).to_numpy()
    if not 0 < (width := int(lengths.max(initial=0))) <= _LONGEST_PACKED:
        return None
    padded = pc.ascii_rpad(texts, width, "\0").buffers()[2]
    places = [*np.frombuffer(padded, np.uint8, len(texts) * width).reshape(-1, width).T.copy(), lengths]
    bases = [int(place.max()) - int(place.min()) + 1 for place in places]
    if math.prod(bases) >= 2**63:
        return None
    numbers = np.zeros(len(texts), dtype=np.int64)
    for place, base in zip(places, bases, strict=True):
        numbers *= base
        numbers += place - place.min()
    return numbers

"""A column as a few bands of people."""

from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Ints
from fairpromote.tables.text import as_text

BANDS = 10
_MAX_CATEGORIES = 50


def plain(features: pd.DataFrame) -> pd.DataFrame:
    """Floats or text. A fitted model's features keep their own types, such as dates."""

    def convert(cells: pd.Series) -> Any:
        if cells.dtype.kind in "mM":
            return (cells - cells.min()).dt.total_seconds()
        return cells.to_numpy(float, na_value=np.nan) if cells.dtype.kind in "biuf" else as_text(cells)

    return pd.DataFrame({name: convert(cells) for name, cells in features.items()}, index=features.index)


def bands_of(values: Any, most: int = BANDS) -> Ints:
    """Numbers by quantile and text by its commonest categories. A gap is a band of its own."""
    values = pd.Series(values)
    if values.dtype.kind not in "biuf":
        common = values.value_counts().sort_index().nlargest(_MAX_CATEGORIES).index
        return common.get_indexer(values) + 1
    numbers = values.to_numpy(float)
    known = numbers[~np.isnan(numbers)]
    edges = np.unique(known)[:-1]
    if len(edges) >= most:
        edges = np.unique(np.quantile(known, np.arange(1, most) / most, method="lower"))
    return np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers) + 1)

"""Features as a matrix that keeps their units and remembers which feature each column came from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Floats
from fairpromote.errors import DataError
from fairpromote.host.estimator import MAX_CATEGORIES


@dataclass(frozen=True)
class Scaling:
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, x: Floats) -> "Scaling":
        varies = np.ptp(x, axis=0) > 0  # a constant's deviation is not always exactly zero in floats
        return cls(x.mean(axis=0), np.where(varies, x.std(axis=0), 1.0))

    def __call__(self, x: Floats) -> Floats:
        return (x - self.centre) / self.spread


def _logged(values: Floats) -> Floats:
    return np.sign(values) * np.log1p(np.abs(values))


def _skew(values: Floats) -> float:
    return abs(float(np.mean(Scaling.of(values)(values) ** 3)))


class _Number:
    """A gap becomes the median, and is flagged in a second column."""

    def __init__(self, cells: pd.Series, log_skewed: bool) -> None:
        known = cells.dropna().to_numpy(float)
        self.is_amount = len(np.unique(known)) > 2
        # The margin spares columns such as calendar years, which a logarithm hardly bends.
        self._logs = log_skewed and self.is_amount and _skew(_logged(known)) < _skew(known) - 0.1
        self._median = float(np.median(known)) if len(known) else 0.0
        self._has_gaps = len(known) < len(cells)
        self.width = 1 + self._has_gaps

    def columns(self, cells: pd.Series) -> Iterator[Floats | Bools]:
        if cells.dtype.kind not in "biuf" and cells.notna().any():
            raise DataError(f"The column {cells.name!r} holds text here, and numbers where the model learnt.")
        values = cells.to_numpy(float, na_value=np.nan)
        filled = np.where(np.isnan(values), self._median, values)
        yield _logged(filled) if self._logs else filled
        if self._has_gaps:
            yield np.isnan(values)


class _Category:
    """A column for each of the commonest values, a gap being one."""

    is_amount = False

    def __init__(self, cells: pd.Series) -> None:
        counts = self._folded(cells).value_counts().sort_index()
        self._values = counts.nlargest(MAX_CATEGORIES).index
        self.width = len(self._values)

    @staticmethod
    def _folded(cells: pd.Series) -> pd.Series:
        return cells.astype("str").str.lower().fillna("")

    def columns(self, cells: pd.Series) -> Iterator[Floats | Bools]:
        codes = self._values.get_indexer(self._folded(cells))
        return (codes == code for code in range(self.width))


class Inputs:
    """With `log_skewed`, an amount is replaced by log(1 + x) where that leaves it less skewed."""

    def __init__(self, features: pd.DataFrame, log_skewed: bool = False) -> None:
        self._parts: dict[str, _Number | _Category] = {
            name: _Number(cells, log_skewed) if cells.dtype.kind in "biuf" else _Category(cells)
            for name, cells in features.items()
        }
        parts = self._parts.values()
        self.owner = np.repeat(np.arange(len(parts)), [part.width for part in parts])
        """The position of the feature behind each column."""
        self.is_amount = np.array([part.is_amount and not at for part in parts for at in range(part.width)])

    def __call__(self, features: pd.DataFrame) -> Floats:
        columns = [column for name, part in self._parts.items() for column in part.columns(features[name])]
        return np.column_stack(columns).astype(float, copy=False)

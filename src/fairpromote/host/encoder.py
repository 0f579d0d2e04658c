"""Features as a matrix of numbers that remembers where each of its columns came from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fairpromote.arrays import Floats, Ints
from fairpromote.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

MAX_CATEGORIES = 50


@dataclass(frozen=True)
class Term:
    """One column of the matrix."""

    feature: str
    kind: Literal["number", "gap", "category"]
    category: str | None = None
    """In lower case. A blank is "", and None stands for all the rarest."""

    def __str__(self) -> str:
        if self.kind == "number":
            return self.feature
        if self.kind == "gap" or self.category == "":
            return f"{self.feature} is blank"
        return f"{self.feature} = {'(other)' if self.category is None else self.category}"


class Encoder:
    """Learns from `features` how to turn others like them into a matrix.

    First come the numbers, with the median in each gap; then a flag for each number that had gaps; then a
    column for each category of text. With `scale`, numbers and flags have mean 0 and deviation 1. With
    `log_skewed`, a number is replaced by log(1 + x) where that leaves it less skewed.
    """

    def __init__(self, features: pd.DataFrame, scale: bool = True, log_skewed: bool = False) -> None:
        numbers = {name: _numbers(cells) for name, cells in features.items() if cells.dtype.kind in "biuf"}
        known = {name: values[~np.isnan(values)] for name, values in numbers.items()}
        self.medians = {
            name: float(np.median(values)) if len(values) else 0.0 for name, values in known.items()
        }
        amounts = {name for name, values in known.items() if _has_three_values(values)}
        self._logged = {name for name in amounts if log_skewed and _is_evener_logged(known[name])}
        self._gapped = [name for name in numbers if len(known[name]) < len(features)]
        self._places = {name: _places(cells) for name, cells in features.items() if name not in numbers}

        self.terms = [Term(name, "number") for name in numbers] + [Term(name, "gap") for name in self._gapped]
        scaled = len(self.terms) if scale and len(features) else 0
        for name, places in self._places.items():
            shown: list[str | None] = [value for value, at in places.items() if at < MAX_CATEGORIES - 1]
            shown += [None] * (len(shown) < len(places))
            self.terms += [Term(name, "category", value) for value in shown]
        self.owners: Ints = features.columns.get_indexer([term.feature for term in self.terms])
        """For each column, the position of its feature."""
        self.is_amount = np.array([t.kind == "number" and t.feature in amounts for t in self.terms], bool)
        """For each column, whether it is a number with more than two values."""

        self.centre, self.spread = np.zeros(len(self.terms)), np.ones(len(self.terms))
        for at, values in zip(range(scaled), self._numeric_columns(numbers), strict=False):
            # A constant's deviation is not always exactly zero in floats.
            self.centre[at], self.spread[at] = values.mean(), values.std() if np.ptp(values) > 0 else 1.0

    @property
    def names(self) -> list[str]:
        return [str(term) for term in self.terms]

    def transform(self, features: pd.DataFrame) -> Floats:
        matrix = np.zeros((len(features), len(self.terms)), order="F")
        numbers = {name: _numbers(features[name]) for name in self.medians}
        for at, values in enumerate(self._numeric_columns(numbers)):
            matrix[:, at] = (values - self.centre[at]) / self.spread[at]
        start = len(numbers) + len(self._gapped)
        for name, places in self._places.items():
            codes, values = _categories(features[name])
            place = np.array([places.get(value, -1) for value in values], dtype=np.intp)[codes]
            seen = np.flatnonzero(place >= 0)
            matrix[seen, start + place[seen]] = 1
            start += min(len(places), MAX_CATEGORIES)
        return matrix

    def _numeric_columns(self, numbers: dict[str, Floats]) -> Any:
        for name, values in numbers.items():
            filled = np.where(np.isnan(values), self.medians[name], values)
            yield signed_log(filled) if name in self._logged else filled
        for name in self._gapped:
            yield np.isnan(numbers[name]).astype(float)


def _numbers(cells: pd.Series) -> Floats:
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    if cells.notna().any():
        raise DataError(f"The column {cells.name!r} holds text here, and numbers where the model learnt.")
    return np.full(len(cells), np.nan)


def _has_three_values(values: Floats) -> bool:
    return bool(len(values) and ((values > values.min()) & (values < values.max())).any())


def signed_log(values: Any) -> Any:
    """log(1 + x), mirrored for negative numbers. It takes an array or a data frame."""
    return np.sign(values) * np.log1p(np.abs(values))


def _is_evener_logged(values: Floats) -> bool:
    logged, plain = (abs(np.mean(((x - x.mean()) / x.std()) ** 3)) for x in (signed_log(values), values))
    return bool(logged < plain - 0.1)  # the margin spares calendar years, which a logarithm hardly bends


def _categories(cells: pd.Series) -> tuple[Ints, list[str]]:
    """Each cell's position among the values, of which the last is the blank."""
    codes, values = cells.factorize()
    return np.where(codes < 0, len(values), codes), [*(str(value).lower() for value in values), ""]


def _places(cells: pd.Series) -> dict[str, int]:
    """The column of each category, in their order. The rarest share the last."""
    codes, values = _categories(cells)
    counts: dict[str, int] = {}
    for value, count in zip(values, np.bincount(codes).tolist(), strict=False):
        counts[value] = counts.get(value, 0) + count
    by_count = sorted(counts, key=lambda value: (counts[value], value))
    own = {value: at for at, value in enumerate(sorted(by_count[1 - MAX_CATEGORIES :]))}
    return own | {value: len(own) for value in counts if value not in own}

"""Array types, and slicing of records that hold one array entry for each person."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


class PerPerson:
    """Mixin for a dataclass whose arrays, frames and nested records all have one entry for each person."""

    def take(self, rows: Ints) -> Self:
        """The same record for the people at these positions."""
        record: Any = self
        return replace(record, **{f.name: take_rows(getattr(self, f.name), rows) for f in fields(record)})


def take_rows(value: Any, rows: Ints) -> Any:
    """These people's part of an array, a frame or a record. Anything else, None included, is kept."""
    if isinstance(value, dict):
        return {key: take_rows(item, rows) for key, item in value.items()}
    if hasattr(value, "iloc"):
        return value.iloc[rows].reset_index(drop=True)
    if isinstance(value, np.ndarray):
        return value[rows]
    return value.take(rows) if isinstance(value, PerPerson) else value

"""Array types, and records and codes that hold one array entry for each person."""

from collections.abc import Sequence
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


def joint_codes(columns: Sequence[Any]) -> Ints:
    """A number for each combination of codes that occurs, in the order of the first column. -1 is a code too."""
    joint, count = np.zeros(len(columns[0]), dtype=np.intp), 1
    for codes in columns:
        width = int(codes.max(initial=0)) + 2
        joint = joint * width + codes + 1
        if count * width <= 4 * len(joint):
            joint = (np.cumsum(np.bincount(joint) > 0) - 1)[joint]
        else:
            joint = np.unique(joint, return_inverse=True)[1]
        count = int(joint.max(initial=0)) + 1
    return joint

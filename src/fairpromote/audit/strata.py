"""Classes of like people, within which groups are compared: pools, periods, or a predictor's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Floats, Ints, joint_codes
from fairpromote.tables.labels import Labels


@dataclass(frozen=True)
class Strata:
    """Each stratum belongs to one row of a comparison: a pool, a period, or the one row for everybody."""

    labels: Labels
    row: Ints
    """Each stratum's row, in rising order."""
    rows: int

    @classmethod
    def crossing(cls, parts: Sequence[Labels], rows: Labels | None = None) -> "Strata":
        labels = combinations([rows, *parts] if rows else parts)
        row = np.zeros(len(labels.names), dtype=np.intp)
        if rows:
            row[labels.codes] = rows.codes
        return cls(labels, row, len(rows.names) if rows else 1)

    @cached_property
    def edges(self) -> Ints:
        """Where each row's strata start, and where the last row's end."""
        return np.searchsorted(self.row, np.arange(self.rows + 1))

    def total(self, values: Floats, weights: Any = None) -> Floats:
        """Weighted sums by row, along a last axis that runs over the strata."""
        if self.rows == 1:
            return (values.sum(axis=-1) if weights is None else np.vecdot(values, weights))[..., None]
        return run_totals(values if weights is None else values * weights, self.edges)


def run_totals(values: Any, edges: Ints) -> Floats:
    """The sum between each two `edges` of the last axis. A run may be empty."""
    totals, used = np.zeros((*values.shape[:-1], len(edges) - 1)), edges[1:] > edges[:-1]
    totals[..., used] = np.add.reduceat(values, edges[:-1][used], axis=-1, dtype=float)
    return totals


def combinations(parts: Sequence[Labels]) -> Labels:
    """The combinations that occur, nameless, in the order of the first part. Unknown counts as a value."""
    if len(parts) == 1 and parts[0].known.all():
        return parts[0]
    codes = joint_codes([part.codes for part in parts])
    return Labels(codes, ("",) * (int(codes.max(initial=0)) + 1))

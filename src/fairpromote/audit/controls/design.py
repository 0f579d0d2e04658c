"""Controls as the columns of a regression: a bendable line for each number, a level for each category."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fairpromote.arrays import Floats, Ints
from fairpromote.cohort.controls import MAX_CATEGORIES
from fairpromote.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

_DENSE_CELLS = 400_000
"""Up to this size, handling sparse matrices costs more than their zeros would."""
# Prior standard deviations, in log odds. They are weak, and serve to keep separated samples finite.
_INTERCEPT, _SLOPE, _BEND, _LEVEL = 10.0, 2.5, 2.0, 2.5


@dataclass(frozen=True)
class Control:
    """One control's block of columns. Its first column stands for a gap."""

    name: str
    column: Ints
    """Each person's category, or the knot at or below their number."""
    covariance: Floats
    """Of the prior on the block's coefficients."""
    levels: tuple[str, ...] = ()
    values: Any = None
    """For a number: each person's, and how far it lies towards the next knot."""
    towards_next: Any = None

    @property
    def width(self) -> int:
        return len(self.covariance)

    def effects(self, coefficients: Floats) -> Floats:
        """What this control adds to each person's log odds."""
        effect = coefficients[self.column]
        if self.values is None:
            return effect
        return effect + self.towards_next * (coefficients[self.column + 1] - effect)


def _number(name: str, values: Floats, ranked: Floats) -> Control:
    def spaced(line: Floats, count: int) -> Floats:
        return line[np.rint(np.linspace(0, len(line) - 1, count)).astype(np.intp)]

    wanted = int(np.clip(round(len(values) ** (1 / 3)), 5, 20))
    knots = np.unique(spaced(ranked, wanted))
    if len(knots) < wanted:  # ties used up some quantiles
        distinct = ranked[np.r_[True, ranked[1:] > ranked[:-1]]]
        more = distinct if len(distinct) <= wanted else spaced(distinct, wanted - len(knots) + 2)
        knots = np.union1d(knots, more)
    gap = np.isnan(values)
    place = np.where(gap, 0, np.interp(values, knots, np.arange(1, len(knots) + 1)))
    column = np.minimum(place.astype(np.int32), len(knots) - 1)

    # The effect may be a line in the number, a line in its rank, or wander from both.
    line = np.clip((knots - ranked.mean()) / ranked.std(), -6, 6)
    rank = np.linspace(0, 1, len(knots))
    lines = np.outer(line, line) + 12 * np.outer(rank - 0.5, rank - 0.5)
    covariance = np.diag(np.full(len(knots) + 1, _LEVEL**2))
    covariance[1:, 1:] = _SLOPE**2 * lines + _BEND**2 * (1 - np.abs(rank[:, None] - rank) / 2)
    return Control(name, column, covariance, values=values, towards_next=place - column)


def _category(name: str, cells: pd.Series) -> Control:
    codes, levels = cells.factorize(sort=True)
    if len(levels) > MAX_CATEGORIES:
        raise DataError(
            f"The control {name!r} has {len(levels):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            "List it under `pools` instead."
        )
    covariance = np.eye(len(levels) + 1) * _LEVEL**2
    return Control(name, (codes + 1).astype(np.int32), covariance, tuple(map(str, levels)))


def _read(name: str, cells: pd.Series) -> Control:
    if cells.dtype.kind in "biuf":
        values = cells.to_numpy(float, na_value=np.nan)
        ranked = np.sort(values)[: np.count_nonzero(~np.isnan(values))]
        if len(ranked) and ranked[0] < ranked[-1]:
            return _number(name, values, ranked)
    return _category(name, cells)


@dataclass(frozen=True)
class Design:
    """An intercept, and then each control's block."""

    controls: list[Control]
    """The stated ones first."""
    stated: int
    people: int

    @classmethod
    def of(cls, controls: pd.DataFrame) -> Design:
        return cls(
            [_read(str(name), cells) for name, cells in controls.items()], controls.shape[1], len(controls)
        )

    def with_numbers(self, numbers: Iterable[Floats]) -> Design:
        """With further numbers that help the fit, and are not reported."""
        varying = [_number("", values, np.sort(values)) for values in numbers if np.ptp(values)]
        return Design([*self.controls, *varying], self.stated, self.people)

    def blocks(self) -> Iterator[tuple[Control, slice]]:
        start = 1
        for control in self.controls:
            yield control, slice(start, start + control.width)
            start += control.width

    @cached_property
    def precision(self) -> Floats:
        """Of the prior on all the coefficients."""
        precision = np.eye(1 + sum(control.width for control in self.controls)) / _INTERCEPT**2
        for control, block in self.blocks():
            precision[block, block] = np.linalg.inv(control.covariance)
        return precision

    def matrix(self, rows: Ints) -> Any:
        """These people's rows."""
        from scipy import sparse

        each = 1 + sum(1 if control.values is None else 2 for control in self.controls)
        index = np.int32 if len(rows) * each < 2**31 else np.int64
        columns, entries, at = np.zeros((len(rows), each), dtype=index), np.ones((len(rows), each)), 1
        for control, block in self.blocks():
            columns[:, at] = column = control.column[rows] + block.start
            if control.values is not None:
                towards_next = control.towards_next[rows]
                entries[:, at], at = 1 - towards_next, at + 1
                entries[:, at], columns[:, at] = towards_next, column + 1
            at += 1
        starts = np.arange(len(rows) + 1, dtype=index) * each
        matrix = sparse.csr_array(
            (entries.ravel(), columns.ravel(), starts), (len(rows), len(self.precision))
        )
        return matrix.toarray() if self.people * len(self.precision) <= _DENSE_CELLS else matrix

"""What may rightly differ between people. A control must not be the group or the decision by another name."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.cohort.groups import Attribute
from fairpromote.cohort.stages import Stages
from fairpromote.errors import DataError
from fairpromote.names import key
from fairpromote.policy.model import Policy

if TYPE_CHECKING:
    import pandas as pd

    from fairpromote.cohort.model import Cohort
    from fairpromote.tables.table import Table

MAX_CATEGORIES = 2000
_AGREEMENT = 0.98
"""How much of the guesswork about each column the other must remove, so that a few typing errors hide no copy."""
_ROWS_COMPARED = 10_000
_FEWEST_ROWS = 12
"""Among fewer, two columns agree by chance too often."""
_OF_GROUP = "Among people with the same controls, its groups would never be compared."
_OF_DECISION = "It would explain any gap away."


def read_controls(
    table: Table, policy: Policy, attributes: Mapping[str, Attribute], stages: Stages | None
) -> pd.DataFrame | None:
    """A column of floats or of text for each control, with NaN for a gap."""
    import pandas as pd

    if not policy.controls:
        return None
    controls = pd.DataFrame({name: table.feature(name) for name in policy.controls}, copy=False)
    for name in policy.controls:
        _refuse_useless(table, name, controls[name])
        for attribute, column in zip(policy.protected, policy.protected_columns, strict=True):
            groups, cells = attributes[attribute].groups, table.column(column).distinct[0][table.rows]
            if any(is_copy(controls[name], original, groups.known) for original in (groups.codes, cells)):
                _refuse(table, name, f"the protected column {column!r}", _OF_GROUP)
        for at, stage in enumerate(stages.names if stages else ()):
            if stages and is_copy(controls[name], stages.passed > at, stages.decided(at)):
                _refuse(table, name, f"the stage {stage!r}", _OF_DECISION)
    return controls


def refuse_copies_of_decision(cohort: Cohort, selected: Bools, read: Collection[str] = ()) -> None:
    """For decisions that the table records. `read` holds the columns from which they were taken."""
    rows = _spread_out(np.arange(len(cohort)))
    for name, column in () if cohort.controls is None else cohort.controls.items():
        values, decisions = column.iloc[rows], selected[rows]
        codes = values.factorize()[0] + 1
        is_source = key(name) in map(key, read) and codes.max() <= 12 and _gives(codes, decisions.astype(int))
        if is_source or is_copy(values, decisions):
            _refuse(cohort.table, str(name), "the decision", _OF_DECISION)


def _spread_out(rows: Ints) -> Ints:
    """Enough of the rows to tell a copy by."""
    if len(rows) <= _ROWS_COMPARED:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), _ROWS_COMPARED, replace=False)]


def is_copy(values: pd.Series, other: Ints | Bools, among: Bools | None = None) -> bool:
    """Whether each gives the other. A column that is filled in for just one side of `other` gives it too,
    whether the other side has blanks or zeros.
    """
    rows = _spread_out(np.arange(len(values)) if among is None else np.flatnonzero(among))
    if len(rows) < _FEWEST_ROWS:
        return False
    values, other = values.iloc[rows], other[rows]
    codes, others = values.factorize()[0], np.unique(other, return_inverse=True)[1]
    known = codes >= 0
    pairs = [
        (codes + 1, others),
        (known.astype(int), others),
        ((known & (values != 0).to_numpy()).astype(int), others),
    ]
    if known.mean() >= 0.5:
        pairs.append((codes[known], others[known]))
    return any(_gives(one, two) and _gives(two, one) and 2 * one.max() < len(one) for one, two in pairs)


def _gives(given: Ints, guessed: Ints) -> bool:
    """By Goodman and Kruskal's lambda: the share of wrong guesses that knowing `given` saves."""
    width = guessed.max() + 1
    pairs, counts = np.unique(given.astype(np.int64) * width + guessed, return_counts=True)
    right = np.zeros(given.max() + 1, dtype=int)
    np.maximum.at(right, pairs // width, counts)
    blind = np.bincount(guessed).max()
    # With next to no wrong guesses to save, one chance agreement would look like a copy.
    return bool(len(given) - blind >= 3 and right.sum() - blind >= _AGREEMENT * (len(given) - blind))


def _refuse_useless(table: Table, name: str, values: pd.Series) -> None:
    place = f"{table.sheet.name}, column {name!r}"
    if not values.notna().any():
        raise DataError(f"{place}: this control is blank for everybody. Remove it from `controls`.")
    categories = 0 if values.dtype.kind == "f" else len(table.labels(name).names)
    if categories > min(MAX_CATEGORIES, max(len(table) / 2, 30)):
        raise DataError(
            f"{place}: with {categories:,} different values, next to nobody shares one. Is it an id or a name? "
            "Remove it from `controls`."
        )


def _refuse(table: Table, name: str, original: str, why: str) -> None:
    raise DataError(
        f"{table.sheet.name}, column {name!r}: this control is a copy of {original}. {why} Remove it from `controls`."
    )

"""What really happened to each person."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.errors import DataError, listing
from fairpromote.names import key
from fairpromote.policy.data import OutcomeRule

if TYPE_CHECKING:
    from fairpromote.tables.table import Table


@dataclass(frozen=True)
class Outcome(PerPerson):
    """Every outcome is `positive` or not. A numeric one also has a `value`, and an ordinal one a `level`."""

    positive: Bools
    value: Floats | None = None
    threshold: float | None = None
    """A numeric outcome is positive when strictly above this."""
    baseline: Floats | None = None
    level: Ints | None = None
    """An index into `levels`, which run from the lowest up."""
    levels: tuple[str, ...] = ()
    positive_level: int | None = None


def read_outcome(table: Table, rule: OutcomeRule, needed: Bools | None = None) -> tuple[Outcome, Bools]:
    """The outcome of every row, and the rows to drop for a blank one. Where it is not `needed`, it may be blank."""
    from fairpromote.tables.yes_no import blanks_to_drop, read_yes_no

    if rule.kind == "numeric":
        outcome, blank = _numeric(table, rule)
    elif rule.kind == "ordinal":
        outcome, blank = _ordinal(table, rule)
    else:
        positive, blank = read_yes_no(table, rule.column, rule.positive, rule.negative, "outcome", needed)
        outcome = Outcome(positive)
    if needed is not None:
        blank = blank & needed
    dropped = blanks_to_drop(table, rule.column, blank, rule.missing, "outcome")
    if rule.positive and not outcome.positive.any():
        raise DataError(
            f"{table.sheet.name}, column {rule.column!r}: `outcome.positive` is {listing(rule.positive)}, "
            f"which no row has. It holds {listing(table.labels(rule.column).names)}."
        )
    return outcome, dropped


def _numeric(table: Table, rule: OutcomeRule) -> tuple[Outcome, Bools]:
    value = table.numbers(rule.column)
    blank = np.isnan(value)
    baseline = table.numbers(rule.baseline) if rule.baseline else None
    if rule.baseline and baseline is not None and (faulty := np.isnan(baseline) & ~blank).any():
        table.refuse(rule.baseline, faulty, "has no value, and `outcome.baseline` needs one for everybody.")
    threshold = rule.above
    if threshold is None:
        threshold = 0.0 if blank.all() else float(np.quantile(value[~blank], rule.above_quantile or 0))
    return Outcome(value > threshold, value, threshold, baseline), blank


def _ordinal(table: Table, rule: OutcomeRule) -> tuple[Outcome, Bools]:
    labels, levels = table.labels(rule.column), tuple(rule.order or ())
    position = {key(level): at for at, level in enumerate(levels)}
    if (unlisted := labels.having(lambda name: key(name) not in position)).any():
        table.refuse(rule.column, unlisted, f"is not among the levels in `outcome.order`: {listing(levels)}.")
    level = labels.recode((position[key(name)] for name in labels.names), levels).codes
    positive = level >= rule.positive_level
    return Outcome(positive, level=level, levels=levels, positive_level=rule.positive_level), ~labels.known

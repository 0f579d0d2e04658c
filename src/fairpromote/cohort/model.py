"""The checked cohort, and the account of every row that was read."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Bools, Ints, PerPerson
from fairpromote.cohort.groups import Attribute
from fairpromote.cohort.outcome import Outcome
from fairpromote.errors import DataError
from fairpromote.tables.labels import Labels

if TYPE_CHECKING:
    from fairpromote.tables.table import Table

UNKNOWN = "(unknown)"


@dataclass(frozen=True)
class Account:
    """Rows read = used + filtered + dropped."""

    read: int
    filtered: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    """Rows, by reason."""
    dropped_by_group: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    """People, by reason, attribute and group."""

    @property
    def used(self) -> int:
        return self.read - self.filtered - sum(self.dropped.values())


@dataclass(frozen=True)
class Cohort(PerPerson):
    """One entry for each person (or person-year). A row with a `count` stands here that many times."""

    table: Table
    attributes: dict[str, Attribute]
    pools: Labels | None
    outcome: Outcome | None
    person: Ints | None
    """With `data.id`, a number for each person that follows the order of the ids, not of the rows."""
    account: Account

    def __len__(self) -> int:
        return len(self.table)

    def without(self, left_out: Bools, reason: str) -> Cohort:
        """Drop some people, on the record."""
        if not left_out.any():
            return self
        if left_out.all():
            raise DataError(f"{self.table.sheet.name}: nobody is left once rows are dropped for: {reason}.")
        by_group = {}
        for name, attribute in self.attributes.items():
            names = (UNKNOWN, *attribute.groups.names)
            counts = np.bincount(attribute.groups.codes[left_out] + 1, minlength=len(names))
            by_group[name] = {group: int(count) for group, count in zip(names, counts, strict=True) if count}
        account = replace(
            self.account,
            dropped=self.account.dropped | {reason: len(np.unique(self.table.rows[left_out]))},
            dropped_by_group=self.account.dropped_by_group | {reason: by_group},
        )
        return replace(self.take(np.flatnonzero(~left_out)), account=account)

    def copy_numbers(self) -> Ints:
        """0, 1, 2 and so on along the people who share a counted row."""
        rows = self.table.rows
        return np.arange(len(rows)) - np.searchsorted(rows, rows)

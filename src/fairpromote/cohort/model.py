"""The checked cohort, and the account of every row that was read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Bools, Ints, PerPerson
from fairpromote.cohort.groups import Attribute
from fairpromote.cohort.outcome import Outcome
from fairpromote.cohort.stages import Stages
from fairpromote.errors import DataError
from fairpromote.tables.labels import Labels
from fairpromote.tables.periods import Periods

if TYPE_CHECKING:
    import pandas as pd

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
    people: int | None = None
    """The distinct ids among the rows used; without `data.id`, the entries."""
    losses: dict[str, dict[str, int]] = field(default_factory=dict)
    """People who were dropped, or filtered out only for a blank, by attribute and known group."""

    def lost(self, attribute: str) -> dict[str, int]:
        return self.losses.get(attribute, {})

    @property
    def used(self) -> int:
        return self.read - self.filtered - sum(self.dropped.values())

    def dropping(self, reason: str, rows: int) -> Account:
        return replace(self, dropped=_added(self.dropped, {reason: rows}))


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
    stages: Stages | None = None
    period: Periods | None = None
    controls: pd.DataFrame | None = None
    """A column of floats or of text for each control, with NaN for a gap."""

    def __len__(self) -> int:
        return len(self.table)

    def without(self, left_out: Bools, reason: str, lost: bool = True) -> Cohort:
        """Drop some people, on the record. They are not `lost` if the question was never about them."""
        if not left_out.any():
            return self
        if left_out.all():
            raise DataError(f"{self.table.sheet.name}: nobody is left once rows are dropped for: {reason}.")
        by_group = {}
        for name, attribute in self.attributes.items():
            names = (UNKNOWN, *attribute.groups.names)
            counts = np.bincount(attribute.groups.codes[left_out] + 1, minlength=len(names))
            by_group[name] = {group: int(count) for group, count in zip(names, counts, strict=True) if count}
        earlier = self.account.dropped_by_group.get(reason, {})
        so_far = {name: _added(earlier.get(name, {}), counts) for name, counts in by_group.items()}
        account = self.account.dropping(reason, int(np.count_nonzero(np.bincount(self.table.rows[left_out]))))
        account = replace(account, dropped_by_group=account.dropped_by_group | {reason: so_far})
        left = self.take(np.flatnonzero(~left_out))
        left = replace(left, account=account, period=left.period and left.period.present())
        return left.accounting_for(by_group if lost else {})

    def accounting_for(self, lost: Mapping[str, Mapping[str, int]]) -> Cohort:
        """With its people counted afresh, and these losses, by attribute and group, added to the account."""
        losses = dict(self.account.losses)
        for name, counts in lost.items():
            groups = self.attributes[name].groups
            for group in filter(UNKNOWN.__ne__, counts):
                code = groups.find(group)
                known_as = group if code is None else groups.names[code]
                losses[name] = _added(losses.get(name, {}), {known_as: counts[group]})
        people = len(self) if self.person is None else int(np.count_nonzero(np.bincount(self.person)))
        return replace(self, account=replace(self.account, people=people, losses=losses))

    def copy_numbers(self) -> Ints:
        """0, 1, 2 and so on along the people who share a counted row."""
        rows = self.table.rows
        return np.arange(len(rows)) - np.searchsorted(rows, rows)


def _added(counts: Mapping[str, int], more: Mapping[str, int]) -> dict[str, int]:
    """The sums that are above zero."""
    return {name: int(count) for name, count in (Counter(counts) + Counter(more)).items()}

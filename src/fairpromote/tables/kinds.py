"""What each column of a table holds, where no policy says."""

import re
from collections.abc import KeysView
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairpromote.arrays import Floats, Ints, PerPerson
from fairpromote.names import key
from fairpromote.tables.labels import Labels
from fairpromote.tables.table import Table

Kind = Literal["number", "yes/no", "date", "category", "id or name", "empty"]
MAX_CATEGORIES = 1000
_MAX_UNEXPLAINED = 60
"""More categories than this could be people, unless the header or the values say that they are units."""

_ID_WORDS = {
    "id", "ids", "uuid", "orcid", "ssn", "email", "mail", "phone", "surname", "username", "login", "address",
}  # fmt: skip
_NAME_WORDS = {"name", "names", "firstname", "lastname", "fullname", "number", "no", "nr"}
_UNITS = {
    "department", "dept", "team", "division", "unit", "school", "university", "college", "institute",
    "institution", "affiliation", "employer", "company", "job", "role", "title", "rank", "grade", "level", "field",
    "discipline", "region", "site", "location", "office", "branch", "city", "country", "nationality", "group",
}  # fmt: skip
_PEOPLE = {
    "employee", "person", "author", "candidate", "applicant", "manager", "supervisor", "staff", "member",
}  # fmt: skip


@dataclass(frozen=True)
class Variable(PerPerson):
    name: str
    kind: Kind
    labels: Labels | None = None
    """Of a category."""
    values: Floats | None = None
    """Of a number, a yes/no (1 and 0) or a date (days since 1970), with NaN for a gap."""
    ids: Ints | None = None
    """Of ids and names, a code for each, with -1 for a gap."""

    @property
    def known(self) -> int:
        if self.values is not None:
            return int(np.count_nonzero(~np.isnan(self.values)))
        return int(np.count_nonzero(self._codes >= 0))

    @property
    def distinct(self) -> int:
        if self.values is not None:
            return len(np.unique(self.values[~np.isnan(self.values)]))
        return int(np.count_nonzero(np.bincount(self._codes + 1)[1:]))

    @property
    def _codes(self) -> Ints:
        return self.labels.codes if self.labels else np.arange(0) if self.ids is None else self.ids


def header_words(header: str) -> KeysView[str]:
    """In order, and usable as a set."""
    return dict.fromkeys(
        re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())
    ).keys()


def names_people(table: Table, name: str) -> bool:
    """Whether the header says that the column holds ids or names. One called `manager` may be a mere flag."""
    words = header_words(name)
    if not words or words & _UNITS or "of" in words:
        return False
    if not (words & _ID_WORDS or [*words][-1] in _NAME_WORDS or words <= _PEOPLE):
        return False
    if table.has_over(MAX_CATEGORIES, name):
        return True
    labels = table.labels(name)
    return len(labels.names) > 2 or labels.sizes.max(initial=0) == 1


def holds_amounts(table: Table, name: str) -> bool:
    """Mostly, so that a stray word among scores is reported and not passed over."""
    column = table.column(name)
    if key(name) in map(key, table.reading.text or ()) or column.cannot_be("numbers") or column.holds_codes:
        return False
    numbers = column.numbers
    return not isinstance(numbers, np.ndarray) or np.isfinite(numbers).sum() > np.isinf(numbers).sum()


def are_too_varied(labels: Labels, most: int = MAX_CATEGORIES) -> bool:
    """Whether showing these as categories could show individuals."""
    return len(labels.names) > min(most, max(labels.sizes.sum() / 2, 2))


def _may_be_people(name: str, labels: Labels) -> bool:
    some = labels.names[:MAX_CATEGORIES]
    are_units = (
        header_words(name) & _UNITS or sum(bool(header_words(one) & _UNITS) for one in some) > len(some) / 3
    )
    return are_too_varied(labels, MAX_CATEGORIES if are_units else _MAX_UNEXPLAINED)


def _counted_only(table: Table, name: str) -> Variable:
    column = table.column(name)
    return Variable(name, "id or name", ids=np.where(column.is_gap, -1, column.distinct[0])[table.rows])


def read_variable(table: Table, name: str, is_id: bool = False) -> Variable:
    column = table.column(name)
    if (
        is_id
        or names_people(table, name)
        or (
            column.cannot_be("numbers") and column.cannot_be("dates") and table.has_over(MAX_CATEGORIES, name)
        )
    ):
        return _counted_only(table, name)
    cells = table.feature(name)
    if cells.isna().all():
        return Variable(name, "empty")
    if cells.dtype.kind != "f":
        labels = table.labels(name)
        return (
            _counted_only(table, name) if _may_be_people(name, labels) else Variable(name, "category", labels)
        )
    values = cells.to_numpy()

    def is_read_as(reading: object) -> bool:
        return isinstance(reading, np.ndarray) and np.array_equal(reading[table.rows], values, equal_nan=True)

    kind: Kind = "number" if is_read_as(column.numbers) else "date" if is_read_as(column.dates) else "yes/no"
    return Variable(name, kind, values=values)

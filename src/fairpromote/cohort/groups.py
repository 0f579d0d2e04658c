"""Protected attributes and pools, read from their columns."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Floats, PerPerson
from fairpromote.errors import DataError, suggest
from fairpromote.names import CROSS, NO, YES, key, may_mean_unknown, meaning
from fairpromote.policy.data import Protected
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels, cross

if TYPE_CHECKING:
    from fairpromote.tables.table import Table

MAX_GROUPS = 300
MAX_INTERSECTION_GROUPS = 1000
MAX_POOLS = 100_000
_BETWEEN_VALUES = re.compile(r"[;|,/+&]| and ")
_OLDEST = 120
_SYNONYMS = ({"f", "female", "woman", "women"}, {"m", "male", "man", "men"})


@dataclass(frozen=True)
class Attribute(PerPerson):
    """A protected attribute or an intersection, with each person's group."""

    name: str
    groups: Labels
    reference: int | None
    """The code of the group that the policy names as the reference."""
    max_unknown: float


def read_attributes(table: Table, policy: Policy) -> dict[str, Attribute]:
    """Every attribute of the policy by name, intersections included."""
    attributes: dict[str, Attribute] = {}
    for name, parts in policy.attributes.items():
        if len(parts) == 1:
            attributes[name] = _read_attribute(table, name, policy.protected[name])
        else:
            attributes[name] = _intersect(name, [attributes[part] for part in parts])
    return attributes


def read_pools(table: Table, names: list[str]) -> Labels | None:
    parts = []
    for name in names:
        _refuse_too_many(table, name, table.count_distinct(name), MAX_POOLS, "pools")
        parts.append(table.labels(name))
        if not parts[-1].known.all():
            table.refuse(name, ~parts[-1].known, "is blank, and everybody must be in a pool. Fill it in.")
    return cross(parts) if parts else None


def _read_attribute(table: Table, name: str, rule: Protected) -> Attribute:
    column = rule.born or rule.column or name
    groups = _bin(table, column, rule) if rule.bins else _categorise(table, name, column, rule)
    reference = None
    if rule.reference is not None:
        stated = (
            group for group, values in (rule.groups or {}).items() if key(rule.reference) in map(key, values)
        )
        wanted = next(stated, rule.reference)
        alike = (group for group in groups.names if values_in(group) == values_in(wanted))
        reference = groups.find(next(alike, wanted))
        if reference is None:
            raise DataError(
                f"{table.sheet.name}, column {column!r}: `protected.{name}.reference` is {rule.reference!r}, "
                f"and nobody is in that group. {suggest(rule.reference, groups.names)}"
            )
    return Attribute(name, groups, reference, rule.max_unknown)


def _bin(table: Table, column: str, rule: Protected) -> Labels:
    known = np.ones(len(table), dtype=bool)
    if rule.unknown:
        unknown = set(map(key, rule.unknown))
        known = ~table.labels(column).having(lambda label: key(label) in unknown)
    values = np.full(len(table), np.nan)
    stated = table if known.all() else table.take(np.flatnonzero(known))
    values[known] = _ages(stated, column, rule.as_of) if rule.as_of else stated.numbers(column)
    codes = np.where(np.isnan(values), -1, np.searchsorted(rule.bins or (), values, side="right"))
    return Labels(codes, tuple(rule.bin_names)).present()


def _ages(table: Table, column: str, as_of: date) -> Floats:
    """In whole years. Somebody born on 29 February is a year older on 1 March."""
    days = table.dates(column)
    born = np.nan_to_num(days).astype("datetime64[D]")
    month = born.astype("datetime64[M]")
    years, months = np.divmod(month.astype(int), 12)
    birthday_to_come = 100 * (months + 1) + (born - month).astype(int) + 1 > 100 * as_of.month + as_of.day
    ages = np.where(np.isnan(days), np.nan, as_of.year - 1970 - years - birthday_to_come)
    if (faulty := (ages < 0) | (ages > _OLDEST)).any():
        message = (
            f"is no birth date of somebody alive on {as_of}. If it means a blank, list it in `data.blank`."
        )
        table.refuse(column, faulty, message)
    return ages


def values_in(label: str) -> frozenset[str]:
    """What a cell lists, so that "White; Asian" and "Asian, White" are alike. Most cells list one value."""
    parts = frozenset(filter(None, map(key, _BETWEEN_VALUES.split(label))))
    return parts if len(parts) > 1 else frozenset([key(label)])


def lists_several(label: str, single: Collection[str]) -> bool:
    """A comma or a slash may be part of one name, so there each part must be among the `single` values."""
    parts = values_in(label)
    return len(parts) > 1 and (";" in label or "|" in label or all(part in single for part in parts))


def _as_listed(table: Table, name: str, column: str, rule: Protected, labels: Labels) -> Labels:
    """The groups that the policy lists."""
    groups = {**(rule.groups or {})}
    if rule.several and key(rule.several) not in map(key, groups):
        groups[rule.several] = []
    position = {
        values_in(v): at for at, (group, values) in enumerate(groups.items()) for v in (group, *values)
    }
    position |= dict.fromkeys(map(values_in, rule.unknown or ()), -1)
    for label in labels.names if rule.several else ():
        codes = {position.get(frozenset([part])) for part in values_in(label)}
        if None not in codes:  # Chinese and Japanese may both be listed under Asian
            code = codes.pop() if len(codes) == 1 else position[values_in(rule.several or "")]
            position.setdefault(values_in(label), code or 0)
    if (unlisted := labels.having(lambda label: values_in(label) not in position)).any():
        table.refuse(column, unlisted, f"is in neither `protected.{name}.groups` nor its `unknown`. Add it.")
    return labels.recode((position[values_in(label)] for label in labels.names), list(groups)).present()


def _categorise(table: Table, name: str, column: str, rule: Protected) -> Labels:
    _refuse_too_many(table, column, table.count_distinct(column), 20 * MAX_GROUPS, "groups")
    labels = table.labels(column)
    if rule.groups:
        return _as_listed(table, name, column, rule, labels)
    unknown = set(map(key, rule.unknown or ()))
    if rule.several:
        single = set(map(key, labels.names))
        names = (
            rule.several if lists_several(n, single) and key(n) not in unknown else n for n in labels.names
        )
        labels = Labels(labels.codes, tuple(names))
    labels = labels.merge(lambda label: "" if key(label) in unknown else ";".join(sorted(values_in(label))))
    if any(map(may_mean_unknown, labels.names)):
        table.refuse(
            column,
            labels.having(may_mean_unknown),
            f"could be a missing value or a group. List it in `protected.{name}.unknown`, or name every "
            f"group in `protected.{name}.groups`.",
        )
    if len(labels.names) > 2 and all(key(label) in YES | NO for label in labels.names):
        labels = labels.merge(meaning)
    one_each = len(labels.names) > 30 and len(labels.names) > 0.9 * len(table)
    _refuse_too_many(table, column, len(labels.names), 30 if one_each else MAX_GROUPS, "groups")
    for short in labels.names:
        for long in labels.names:
            if len(short) < len(long) + (short < long) and may_be_one_group(key(short), key(long)):
                table.refuse(
                    column,
                    labels.having(short.__eq__),
                    f"and {long!r} may be one group. Say which values go together in "
                    f"`protected.{name}.groups`, such as {{{long}: [{short}, {long}]}}.",
                )
    return labels


def may_be_one_group(short: str, long: str) -> bool:
    is_initial = len(short) == 1 and short.isalpha() and len(long) > 2 and long.startswith(short)
    punctuated = short.isascii() and short.isalpha() and short == "".join(filter(str.isalnum, long))
    spaced = short.replace("-", " ").replace("_", " ") == long.replace("-", " ").replace("_", " ")
    return is_initial or punctuated or spaced or any({short, long} <= words for words in _SYNONYMS)


def _refuse_too_many(table: Table, column: str, found: int, most: int, what: str) -> None:
    if found > most:
        raise DataError(
            f"{table.sheet.name}, column {column!r}: {found:,} different values are too many {what}. "
            "Is it an id or a number? Numbers need `bins`, and `groups` can join values."
        )


def _intersect(name: str, parts: list[Attribute]) -> Attribute:
    groups = cross([part.groups for part in parts])
    if len(groups.names) > MAX_INTERSECTION_GROUPS:
        raise DataError(
            f"The intersection {name!r} has {len(groups.names):,} groups, and the limit is "
            f"{MAX_INTERSECTION_GROUPS:,}. Join values with `groups`, or use wider `bins`."
        )
    named = [part.groups.names[part.reference] for part in parts if part.reference is not None]
    reference = None
    if len(named) == len(parts):
        reference = groups.find(CROSS.join(named))
        if reference is None:
            raise DataError(
                f"Nobody is in {CROSS.join(named)!r}, the reference of {name!r}. Remove a `reference`, "
                "so that each group is compared with the best-off."
            )
    # A person is unknown here if unknown in any part, so the most lenient part sets the limit.
    return Attribute(name, groups, reference, max(part.max_unknown for part in parts))


def joint_groups(attributes: dict[str, Attribute]) -> Labels:
    """Each person's combination of groups over all the attributes."""
    return cross([attribute.groups for name, attribute in attributes.items() if CROSS not in name])

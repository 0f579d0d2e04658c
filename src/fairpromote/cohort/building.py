"""From a table and a policy to a cohort."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.cohort.groups import read_attributes, read_pools
from fairpromote.cohort.model import Account, Cohort
from fairpromote.cohort.outcome import read_outcome
from fairpromote.errors import DataError, suggest
from fairpromote.names import key, meaning
from fairpromote.policy.data import Range
from fairpromote.policy.model import Policy
from fairpromote.tables.table import Table

MAX_PEOPLE = 50_000_000
# Not "Total Rewards", which is a department.
_TOTAL = re.compile(r"(.+ |sub-?)?totals?( ?[:(].*| (all|for|of) .*)?|(sum|average|mean):?")


def build_cohort(table: Table, policy: Policy) -> Cohort:
    """Check the table against the policy. Every row ends up used, filtered or dropped for a stated reason."""
    read, data = len(table), policy.data
    table, dropped = drop_non_records(table, [*policy.protected_columns, *policy.pools])
    before = len(table)
    table = _filter(table, policy)
    filtered = before - len(table)
    if data.count:
        counts = whole_numbers(table, data.count)
        if (nobody := counts == 0).any():
            dropped["count of zero"] = int(nobody.sum())
        if not 0 < counts.sum() <= MAX_PEOPLE:
            raise DataError(
                f"{table.sheet.name}, column {data.count!r}: the counts add up to {counts.sum():,.0f} people. "
                f"There must be between 1 and {MAX_PEOPLE:,}."
            )
        table = table.take(np.repeat(np.arange(len(table)), counts.astype(np.int64)))

    outcome, no_outcome = read_outcome(table, policy.outcome) if policy.outcome else (None, None)
    attributes, pools = read_attributes(table, policy), read_pools(table, policy.pools)
    cohort = Cohort(table, attributes, pools, outcome, None, Account(read, filtered, dropped))
    if data.id:
        cohort = replace(cohort, person=_number_people(cohort, data.id, counted=bool(data.count)))
    return cohort if no_outcome is None else cohort.without(no_outcome, "blank outcome")


def whole_numbers(table: Table, name: str) -> Floats:
    counts = table.numbers(name)
    if (faulty := ~(counts >= 0) | (counts != np.round(counts))).any():
        table.refuse(name, faulty, "is not a count of people: a whole number, zero or more.")
    return counts


def drop_non_records(table: Table, categories: list[str]) -> tuple[Table, dict[str, int]]:
    """The table without its empty rows and totals, and how many of each went."""
    dropped = {}
    for reason, find in (("empty row", _empty_rows), ("totals row", _totals_rows)):
        if len(rows := find(table, categories)):
            dropped[reason] = len(rows)
            table = table.take(np.delete(np.arange(len(table)), rows))
    if not len(table):
        raise DataError(f"{table.sheet.name}: there are no rows below the header.")
    return table, dropped


def _empty_rows(table: Table, categories: list[str]) -> Ints:
    if not categories:
        rows = np.arange(len(table))
    else:  # a column that will be read anyway narrows the search
        codes, texts = table.column(categories[0]).distinct
        blank = (texts.str.strip() == "").to_numpy(bool)
        rows = np.flatnonzero(np.append(blank, True)[codes] if blank.any() else codes < 0)
    for position in range(len(table.sheet.header)):
        if not len(rows):
            break
        rows = rows[table.column_at(position).is_blank(rows)]
    return rows


def _is_total(text: object) -> bool:
    return bool(_TOTAL.fullmatch(key(text)))


def _totals_rows(table: Table, categories: list[str]) -> Ints:
    found = np.zeros(len(table), dtype=bool)
    if table.reading.totals == "keep" or not len(table):
        return np.flatnonzero(found)

    def note(name: str, totals: Bools) -> None:
        if totals.any() and table.reading.totals is None:
            advice = "Set `data.totals` to `drop` to leave such rows out, or to `keep` if they are people."
            table.refuse(name, totals, f"looks like a totals row. {advice}")
        found[totals] = True

    for name in categories:
        codes, texts = table.column(name).distinct
        suspects = np.flatnonzero(texts.str.contains("total|sum|average|mean", case=False))
        if totals := [code for code in suspects if _is_total(texts.iloc[code])]:
            note(name, np.isin(codes[table.rows], totals))
    # Elsewhere a total is labelled in the first column of the last row.
    first = table.sheet.header[0]
    if sum(key(name) == key(first) for name in table.sheet.header) == 1:
        last = table.take(np.array([len(table) - 1]))
        if _is_total(last.cells(first).iloc[0]):
            note(first, np.arange(len(table)) == len(table) - 1)
    return np.flatnonzero(found)


def _filter(table: Table, policy: Policy) -> Table:
    whole = table
    # Lists first, so that a range never trips on a cell in a row that a list leaves out.
    for name, wanted in sorted(policy.data.where.items(), key=lambda item: isinstance(item[1], Range)):
        if isinstance(wanted, Range):
            keep = np.ones(len(table), dtype=bool)
            for limit, within in ((wanted.min, np.greater_equal), (wanted.max, np.less_equal)):
                if limit is not None:
                    keep &= within(*table.comparable_with(name, limit))
        else:
            keep = _among(table, name, wanted, whole.labels(name).names)
        table = table.take(np.flatnonzero(keep))
        if not len(table):
            raise DataError(f"{table.sheet.name}: `data.where.{name}` leaves no rows.")
    return table


def _among(table: Table, name: str, wanted: list[str], occurring: tuple[str, ...]) -> Bools:
    meanings = set(map(meaning, occurring))
    for value in wanted:
        if meaning(value) not in meanings:
            raise DataError(
                f"{table.sheet.name}, column {name!r}: `data.where` asks for {value!r}, which no row has. "
                + suggest(value, occurring[:5000])
            )
    meanings = set(map(meaning, wanted))
    return table.labels(name).having(lambda label: meaning(label) in meanings)


def _number_people(cohort: Cohort, name: str, counted: bool) -> Ints:
    person = pc.rank(pa.array(cohort.table.ids(name)), tiebreaker="dense").to_numpy().astype(np.intp) - 1
    if counted:
        copies = cohort.copy_numbers()
        person = np.unique(person * (copies.max() + 1) + copies, return_inverse=True)[1]
    return person

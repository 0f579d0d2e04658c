"""From a table and a policy to a cohort."""

from dataclasses import replace

import numpy as np

from fairpromote.arrays import Floats, Ints
from fairpromote.cohort.controls import read_controls
from fairpromote.cohort.groups import read_attributes, read_pools
from fairpromote.cohort.model import Account, Cohort
from fairpromote.cohort.outcome import read_outcome
from fairpromote.cohort.rows import drop_non_records, filter_rows, repeated_rows
from fairpromote.cohort.stages import read_stages
from fairpromote.errors import DataError
from fairpromote.policy.data import Data
from fairpromote.policy.model import Policy
from fairpromote.tables.periods import Periods, read_periods
from fairpromote.tables.table import Table
from fairpromote.tables.text import text_ranks

MAX_PEOPLE = 50_000_000
_FEW_IDS, _MANY_ROWS_EACH = 30, 100


def build_cohort(table: Table, policy: Policy, merges_rows: bool = False) -> Cohort:
    """Check the table against the policy. Every row ends up used, filtered or dropped for a stated reason.

    `merges_rows` says that the predictor makes one entry of a person's rows, so repeated ones do no harm.
    """
    read, data = len(table), policy.data
    table, dropped = drop_non_records(table, [*policy.protected_columns, *policy.pools])
    records = len(table)
    table, unstated = filter_rows(table, data)
    account = Account(read, records - len(table), dropped)
    person = _number_people(table, data.id) if data.id else None
    if person is not None and not merges_rows and data.duplicates != "keep":
        table, person, account = _without_repeats(table, person, data, account)
    if data.count:
        counts = whole_numbers(table, data.count)
        account = account.dropping("count of zero", int((counts == 0).sum()))
        entries = _entries(table, data.count, counts)
        table, person = table.take(entries), None if person is None else _number_copies(person, entries)

    stages, blank = read_stages(table, policy.stages)
    attributes, pools = read_attributes(table, policy), read_pools(table, policy.pools)
    periods, controls = _read_periods(table, policy), read_controls(table, policy, attributes, stages)
    cohort = Cohort(table, attributes, pools, None, person, account, stages, periods, controls)
    if policy.outcome:
        outcome, blank["blank outcome"] = read_outcome(
            table, policy.outcome, stages.finalists if stages else None
        )
        cohort = replace(cohort, outcome=outcome)
    lost = _lost_to_blanks(cohort, unstated, policy) if len(unstated) else {}
    cohort = cohort.accounting_for(lost)
    remaining = np.ones(len(cohort), dtype=bool)
    for reason, left_out in blank.items():
        if left_out.any():
            cohort, remaining = cohort.without(left_out[remaining], reason), remaining & ~left_out
    return cohort


def whole_numbers(table: Table, name: str) -> Floats:
    counts = table.numbers(name)
    if (faulty := ~(counts >= 0) | (counts != np.round(counts))).any():
        table.refuse(name, faulty, "is not a count of people: a whole number, zero or more.")
    return counts


def _entries(table: Table, name: str, counts: Floats) -> Ints:
    """Each row, as many times as the people it stands for."""
    if not 0 < counts.sum() <= MAX_PEOPLE:
        raise DataError(
            f"{table.sheet.name}, column {name!r}: the counts add up to {counts.sum():,.0f} people. "
            f"There must be between 1 and {MAX_PEOPLE:,}."
        )
    return np.repeat(np.arange(len(table)), counts.astype(np.int64))


def _number_people(table: Table, name: str) -> Ints:
    person = text_ranks(table.ids(name))
    # Taken for a few people, the rows would seem to be no evidence of anything.
    if (people := int(person.max()) + 1) <= _FEW_IDS and len(person) > _MANY_ROWS_EACH * people:
        raise DataError(
            f"{table.sheet.name}, column {name!r}: {people} different values in {len(person):,} rows are "
            "categories, not ids of people. Change or remove `data.id`."
        )
    return person


def _number_copies(person: Ints, entries: Ints) -> Ints:
    """The people who share a counted row share its id, and are still different people."""
    copies = np.arange(len(entries)) - np.searchsorted(entries, entries)
    return np.unique(person[entries] * (copies.max() + 1) + copies, return_inverse=True)[1]


def _without_repeats(table: Table, person: Ints, data: Data, account: Account) -> tuple[Table, Ints, Account]:
    repeated = repeated_rows(table, person)
    if not repeated.any():
        return table, person, account
    if data.duplicates is None:
        table.refuse(
            data.id or "",
            repeated,
            "is on a row that repeats an earlier one in every column. Set `data.duplicates` to `drop` to count "
            "each once, or to `keep` if each row is a separate decision.",
        )
    rows = np.flatnonzero(~repeated)
    return table.take(rows), person[rows], account.dropping("repeated row", int(repeated.sum()))


def _read_periods(table: Table, policy: Policy) -> Periods | None:
    if not policy.period:
        return None
    periods = read_periods(table, policy.period, policy.period_length)
    if not periods.known.all():
        table.refuse(policy.period, ~periods.known, "gives no period, and every row needs one. Fill it in.")
    return periods


def _lost_to_blanks(cohort: Cohort, unstated: Table, policy: Policy) -> dict[str, dict[str, int]]:
    """By attribute and group, the people whom `data.where` left out only for a blank."""
    people = np.ones(len(unstated))
    if policy.data.count:
        counts = unstated.column(policy.data.count).numbers
        people = (
            np.nan_to_num(counts[unstated.rows], posinf=0).clip(0)
            if isinstance(counts, np.ndarray)
            else people
        )
    # Read with the others, so that each group is known by the same name.
    together = unstated.at(np.concatenate([unstated.rows, cohort.table.rows]))
    lost = {}
    for name, attribute in read_attributes(together, policy).items():
        groups = attribute.groups
        counted = np.bincount(groups.codes[: len(unstated)] + 1, people, len(groups.names) + 1)[1:]
        # A "group" of one row that is left out is most likely a note below the table.
        counted[(groups.sizes == 1) & (counted == 1)] = 0
        lost[name] = {group: int(count) for group, count in zip(groups.names, counted, strict=True) if count}
    return lost

"""Reads the people, times and ranks that careers are followed through."""

import numpy as np

from fairpromote import (
    Cohort,
    DataError,
    Floats,
    Ints,
    Policy,
    Table,
    drop_non_records,
    key,
    listing,
    read_periods,
)
from fairpromote.plugins.predictors.rank.careers import BLANK, ELSEWHERE, Payroll
from fairpromote.plugins.predictors.rank.options import PromotionsOptions, RankOptions, Tenure

_DAYS_A_MONTH = 365.2425 / 12
_LONGEST_CAREER = 100


def payroll_by_period(cohort: Cohort, options: PromotionsOptions, policy: Policy) -> Payroll:
    """For `promotions`: the policy's periods, and the ranks of its own ladder."""
    table, person, named = _rows_of_people(cohort, policy)
    periods = read_periods(named, policy.period or "", policy.period_length)
    times = np.full(table.sheet.length, np.nan)
    times[named.rows] = np.append(periods.times, np.nan)[periods.codes]
    dated = np.flatnonzero(~np.isnan(times[table.rows]))
    table, person = table.take(dated), person[dated]
    _refuse_changes_only(table, person, np.searchsorted(periods.times, times[table.rows]), policy)
    level = _levels(table, np.isin(table.rows, cohort.table.rows), options)
    # Beside periods such as 95, the other columns' years have two digits too.
    century = periods.times[0] - int(periods.names[0]) if all(map(str.isdigit, periods.names)) else 0
    return _payroll(table, person, times, level, options, century)


def payroll_by_time(cohort: Cohort, options: RankOptions, policy: Policy) -> Payroll:
    """For `rank`: its `time`, and the outcome's levels."""
    assert cohort.outcome is not None
    assert options.time is not None
    table, person, _ = _rows_of_people(cohort, policy)
    times = _sheet_years(cohort.table, options.time)
    if (blank := np.isnan(times[cohort.table.rows])).any():
        cohort.table.refuse(options.time, blank, "is blank, and time in rank needs a time on every row.")
    level = np.full(table.sheet.length, BLANK)
    level[cohort.table.rows] = cohort.outcome.level
    dated = np.flatnonzero(np.isfinite(times[table.rows]))
    table, person = table.take(dated), person[dated]
    return _payroll(table, person, times, level[table.rows], options)


def _rows_of_people(cohort: Cohort, policy: Policy) -> tuple[Table, Ints, Table]:
    """The sheet's rows of anybody in the cohort, and whose each is; and its rows of anybody at all."""
    column, whole = policy.data.id or "", cohort.table.at(np.arange(cohort.table.sheet.length))
    records = drop_non_records(whole, [*policy.protected_columns, *policy.pools])[0]
    named = whole.at(records.rows[~whole.column(column).is_blank(records.rows)])
    person = named.ids(column).factorize()[0]
    theirs = np.flatnonzero(np.isin(person, person[np.searchsorted(named.rows, cohort.table.rows)]))
    return named.take(theirs), person[theirs], named


def _refuse_changes_only(table: Table, person: Ints, period: Ints, policy: Policy) -> None:
    """A job history has no rows for the periods in which somebody was passed over, so every group would pass."""
    order = np.lexsort((period, person))
    steps = np.diff(period[order])[np.diff(person[order]) == 0]
    if (skips := np.count_nonzero(steps > 1)) > np.count_nonzero(steps == 1):
        raise DataError(
            f"{table.sheet.name}, column {policy.period!r}: a person's next row skips a period {skips:,} times in "
            f"{np.count_nonzero(steps):,}. `promotions` needs a row for each person in each period, not a list of "
            "changes. If people's rows bear different dates, gather them with `period_length`."
        )


def _levels(table: Table, in_cohort: np.ndarray, options: PromotionsOptions) -> Ints:
    ladder = {key(name): level for level, names in enumerate(options.order) for name in names}
    known = ladder | dict.fromkeys(map(key, options.ignore or ()), ELSEWHERE)
    labels = table.labels(options.rank)
    if (unlisted := labels.having(lambda name: key(name) not in known) & in_cohort).any():
        names = listing(labels.take(np.flatnonzero(unlisted)).present().names)
        advice = f"Add {names} to it, or to `ignore` if off this ladder."
        table.refuse(options.rank, unlisted, f"is not in `predictor.order`. {advice}")
    if options.missing == "error" and (blank := ~labels.known & in_cohort).any():
        advice = "Fill it in, or set `predictor.missing` to `drop` to pass over such rows."
        table.refuse(options.rank, blank, f"has no value. {advice}")
    return np.array([*(known.get(key(name), ELSEWHERE) for name in labels.names), BLANK])[labels.codes]


def _payroll(
    table: Table, person: Ints, sheet_times: Floats, level: Ints, tenure: Tenure, century: float = 0
) -> Payroll:
    time, known = sheet_times[table.rows], sheet_times[np.isfinite(sheet_times)]
    ranked = np.flatnonzero(level >= 0)
    since, hired = np.full((2, len(table)), np.nan)
    for years, name in ((since, tenure.rank_since), (hired, tenure.hired)):
        if name:
            years[ranked] = _earlier_years(table.take(ranked), name, time[ranked], century)
    return Payroll(table, person, time, level, (known.min(), known.max()), since, hired, tenure.rank_since)


def _sheet_years(table: Table, name: str) -> Floats:
    """For every row of the sheet, though only the table's own are checked.

    Dates go to the nearest month, so that leap days part no equal waits.
    """
    column = table.column(name)
    if isinstance(column.dates, np.ndarray) and not np.isfinite(column.dates[table.rows]).any():
        table.numbers(name)
        return np.asarray(column.numbers)
    table.dates(name)
    return 1970 + np.round(np.asarray(column.dates) / _DAYS_A_MONTH) / 12


def _earlier_years(table: Table, name: str, time: Floats, century: float) -> Floats:
    years = _sheet_years(table, name)[table.rows]
    years = np.where(years < 100, years + century, years)
    # A row is timed by the start of its year, and one for 2020/21 may say that the rank came in March 2021.
    if (faulty := (years >= time + 2) | (years < time - _LONGEST_CAREER)).any():
        table.refuse(name, faulty, "is after the row's own time, or over a century before. Write both alike.")
    return np.minimum(years, time)

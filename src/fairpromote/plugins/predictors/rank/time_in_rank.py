"""From a table with a row for each person and year to the wait for promotion from each rank."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from fairpromote import CROSS, Bools, Cohort, Floats, Ints, PerPerson, Section, Table, survival_section
from fairpromote.plugins.predictors.rank.options import RankOptions

_DAYS_A_MONTH = 365.2425 / 12
_LONGEST_CAREER = 100


@dataclass(frozen=True)
class Stays(PerPerson):
    """Each unbroken run of one person's rows at one level. Times count from when they reached it."""

    first_row: Ints
    level: Ints
    entry: Floats
    """NaN if it is not known when they reached the level."""
    duration: Floats
    promoted: Bools


def _sheet_years(table: Table, name: str) -> Floats:
    """For every row of the sheet, though only the table's own are checked.

    Dates go to the nearest month, so that leap days part no equal waits.
    """
    column = table.column(name)
    if isinstance(column.dates, np.ndarray) and not np.isfinite(column.dates[table.rows]).any():
        table.numbers(name)
        return np.asarray(column.numbers)
    table.comparable_with(name, date.min)
    return 1970 + np.round(np.asarray(column.dates) / _DAYS_A_MONTH) / 12


def _first_appearance(table: Table, name: str, sheet_years: Floats) -> Floats:
    """The earliest time of each row's person, rows that were filtered out or dropped included."""
    codes, ids = table.column(name).distinct
    person = np.append(ids.str.strip().factorize()[0], -1)[codes]
    earliest = np.full(len(ids) + 1, np.inf)
    np.fmin.at(earliest, person, sheet_years)
    return earliest[person[table.rows]]


def _earlier_years(table: Table, name: str | None, time: Floats) -> Floats:
    if name is None:
        return np.full(len(time), np.nan)
    years = _sheet_years(table, name)[table.rows]
    # Within a year is allowed: a row for 2020 may say that the rank came in September 2020.
    if (faulty := (years >= time + 1) | (years < time - _LONGEST_CAREER)).any():
        table.refuse(name, faulty, "is after the row's `time`, or over a century before. Write both alike.")
    return np.minimum(years, time)


def find_stays(cohort: Cohort, options: RankOptions, id_column: str) -> Stays:
    assert cohort.outcome is not None
    assert cohort.outcome.level is not None
    assert cohort.person is not None
    assert options.time is not None
    table, sheet_years = cohort.table, _sheet_years(cohort.table, options.time)
    years = sheet_years[table.rows]
    if np.isnan(years).any():
        table.refuse(options.time, np.isnan(years), "is blank, and time in rank needs a time on every row.")
    order = np.lexsort((years, cohort.person))
    time, level = years[order], cohort.outcome.level[order]
    continues = np.append(False, np.diff(cohort.person[order]) == 0)
    if (twice := continues & (time == np.roll(time, 1))).any():
        message = "is on an earlier row of the same person. Keep one row for each person and time."
        table.refuse(options.time, twice[np.argsort(order)], message)

    first = np.flatnonzero(~continues | (level != np.roll(level, 1)))
    last = np.append(first[1:], len(order)) - 1
    following = (last + 1) % len(order)
    promoted = continues[following] & (level[following] > level[first])
    since, hired = (_earlier_years(table, name, years)[order] for name in (options.rank_since, options.hired))

    # Somebody who is there when the table begins may have held their rank for any length of time.
    appeared = _first_appearance(table, id_column, sheet_years)[order]
    arrived = np.where((time > time.min()) & (time == appeared), time, np.nan)
    # The hire dates a stay if they hold the lowest rank, or if there was no earlier year to hold another in.
    from_hire = np.where((level == 0) | (time - hired < 1), hired, np.nan)
    seen_to_begin = np.where(continues, time, np.where(np.isnan(hired), arrived, from_hire))
    began = np.where(np.isnan(since), seen_to_begin, since)[first]
    ended = np.where(promoted, np.where(np.isnan(since), time, since)[following], time[last])
    if options.rank_since and (stale := promoted & (ended < time[last])).any():
        faulty = np.isin(np.arange(len(order)), order[following[stale]])
        table.refuse(
            options.rank_since, faulty, "is earlier than a row on which this person had a lower rank."
        )
    # A promotion dated to the last year at the old rank still came after that row.
    ended = np.where(promoted & (ended == time[last]), time[following], ended)
    return Stays(
        order[first], level[first], (time[first] - began).round(6), (ended - began).round(6), promoted
    )


def time_in_rank_sections(cohort: Cohort, options: RankOptions, id_column: str) -> list[Section]:
    """One for each rank below the top and each protected attribute, by the group at the stay's first row."""
    assert cohort.outcome is not None
    stays, sections = find_stays(cohort, options, id_column), []
    for level in np.unique(stays.level[stays.level < len(cohort.outcome.levels) - 1]):
        here, dated = stays.level == level, ~np.isnan(stays.entry)
        known = stays.take(np.flatnonzero(here & dated))
        for name, attribute in cohort.attributes.items():
            if CROSS in name:
                continue
            undated = attribute.groups.take(stays.first_row[here & ~dated]).present()
            text = "Somebody who leaves counts as still waiting until their last row."
            if len(undated.codes):
                sizes = "".join(
                    f"; {g} {size:,}" for g, size in zip(undated.names, undated.sizes, strict=True)
                )
                text += (
                    f" Left out, as already in this rank for an unknown time when first seen: "
                    f"{len(undated.codes):,} in all{sizes}. `rank_since` would bring them in."
                )
            sections.append(
                survival_section(
                    f"Time in rank: {cohort.outcome.levels[level]}, by {name}",
                    attribute.groups.take(known.first_row),
                    known.duration,
                    known.promoted,
                    known.entry,
                    event_name="promoted",
                    text=text,
                )
            )
    return sections

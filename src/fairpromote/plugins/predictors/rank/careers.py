"""From a table of people by period to what became of each person's rank by the time they were next seen."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from fairpromote import Bools, Cohort, Floats, Ints, PerPerson, Table

BLANK, ELSEWHERE = -2, -1
"""In place of a level: a rank that is not known, and a role that is off the ladder."""
_MONTH = 1 / 12
"""Dates are rounded to this, so two that are closer may be out of order."""


class Fate(IntEnum):
    ROSE = 0
    STAYED = 1
    FELL = 2
    LEFT = 3
    LAST_PERIOD = 4
    NEXT_BLANK = 5
    """Seen again, but never with a rank."""
    NO_RANK = 6
    OUTRANKED = 7
    """Another row stands for this person and period."""


@dataclass(frozen=True)
class Payroll:
    """Every row of the cohort's people, those that the policy filters out included. Times are in years."""

    table: Table
    person: Ints
    time: Floats
    level: Ints
    span: tuple[float, float]
    """The first and last time of the whole table."""
    since: Floats
    """When the row's rank was reached, or NaN."""
    hired: Floats
    since_column: str | None


@dataclass(frozen=True)
class Careers(PerPerson):
    """An entry for each row of the cohort."""

    level: Ints
    fate: Ints
    waited: Floats
    """Time in rank so far; where its start is not known, the time since it was first seen."""
    until: Floats
    """The same when they rose, or else when they were next seen."""
    start_known: Bools
    current: Bools
    """Whether they still hold this rank, with no other since, when the table ends."""

    @property
    def at_risk(self) -> Bools:
        """Who was seen again with a rank, so that a rise would show."""
        return self.fate <= Fate.FELL


def follow(cohort: Cohort, payroll: Payroll) -> Careers:
    own_row = np.searchsorted(payroll.table.rows, cohort.table.rows)
    standing = _standing_rows(cohort, payroll, own_row)
    person, time, level = payroll.person[standing], payroll.time[standing], payroll.level[standing]
    returning = _continues(person)
    # The clock of time in rank stands still in other roles.
    away = np.where(returning & (np.roll(level, 1) == ELSEWHERE), time - np.roll(time, 1), 0)
    slots = pd.DataFrame({"row": standing, "person": person, "time": time, "level": level})
    slots = slots.assign(
        clock=time - np.cumsum(away),
        joined=np.where(returning, away > 0, time > payroll.span[0]),
        blank_later=_any_later(level == BLANK, person),
    )
    ranked = slots[level >= 0]
    found = _follow_ranks(ranked, payroll)

    place = np.full(len(payroll.person), -1)
    place[ranked["row"]] = np.arange(len(ranked))
    place, stands = place[own_row], np.isin(own_row, standing)

    def spread(values: np.ndarray, otherwise: float) -> np.ndarray:
        return np.append(values, np.array(otherwise, dtype=values.dtype))[place]

    return Careers(
        level=payroll.level[own_row],
        fate=np.where(stands, spread(found.fate, Fate.NO_RANK), Fate.OUTRANKED),
        waited=spread(found.waited, 0),
        until=spread(found.until, 0),
        start_known=spread(found.start_known, False),
        current=spread(found.current, False),
    )


def _standing_rows(cohort: Cohort, payroll: Payroll, own_row: Ints) -> Ints:
    """For each person and time, in that order, the row with the highest rank."""
    # Among equals the cohort's rows stand, and of those one that the file's order has no say in.
    traits = pd.DataFrame({name: attribute.groups.codes for name, attribute in cohort.attributes.items()})
    traits["(pool)"] = cohort.pools.codes if cohort.pools else 0
    if cohort.controls is not None:
        traits = pd.concat([traits, cohort.controls], axis=1, ignore_index=True)
    preference = np.zeros(len(payroll.person), dtype=np.uint64)
    preference[own_row] = pd.util.hash_pandas_object(traits, index=False).to_numpy() | 1
    earliest = np.nan_to_num(-payroll.since, nan=-np.inf)
    order = np.lexsort((earliest, preference, payroll.level, payroll.time, payroll.person))
    repeats = _continues(payroll.person[order]) & _continues(payroll.time[order])
    return order[~np.roll(repeats, -1)]


def _follow_ranks(ranked: pd.DataFrame, payroll: Payroll) -> Careers:
    """`ranked` has a row for each person and time with a rank, in that order."""
    row, person, time, level, clock = (
        ranked[name].to_numpy() for name in ("row", "person", "time", "level", "clock")
    )
    seen_before = _continues(person)
    seen_again, change = np.roll(seen_before, -1), np.roll(level, -1) - level
    fates = {
        Fate.ROSE: seen_again & (change > 0),
        Fate.STAYED: seen_again & (change == 0),
        Fate.FELL: seen_again,
        Fate.LAST_PERIOD: time == payroll.span[1],
        Fate.NEXT_BLANK: ranked["blank_later"].to_numpy(),
    }
    fate = np.select(list(fates.values()), list(fates), Fate.LEFT)

    # How long the rank had been held, for a row on which a stay in it begins. The first that is known counts.
    since, hired = payroll.since[row], payroll.hired[row]
    sources: list[tuple[Bools, Any]] = [
        (~np.isnan(since), time - since),
        (seen_before, np.where(np.roll(change, 1) > 0, 0, np.nan)),  # after a demotion it is no first wait
        # The hire dates a stay if they hold the lowest rank, or had no earlier year to hold another in.
        (~np.isnan(hired), np.where((level == 0) | (time - hired < 1), time - hired, np.nan)),
        (ranked["joined"].to_numpy() & (level == 0), 0),  # whoever joins higher up may have held it elsewhere
    ]
    held = np.select([applies for applies, _ in sources], [years for _, years in sources], np.nan)
    # A rank that is regained goes on with its old stay, unless `since` dates a new one.
    dated_change = ~_continues(level) & ~np.isnan(since)
    stays = pd.DataFrame({"person": person, "level": level, "epoch": np.cumsum(dated_change)})
    stay = stays.groupby(list(stays), sort=False).ngroup().to_numpy()
    first = np.unique(stay, return_index=True)[1][stay]
    to_next, to_rise = np.where(seen_again, np.roll(clock, -1) - clock, 0), np.roll(since, -1) - time
    waited = np.nan_to_num(held[first]) + pd.Series(to_next).groupby(stay).cumsum().to_numpy() - to_next

    rose = fate == Fate.ROSE
    if payroll.since_column and (stale := rose & (to_rise < -_MONTH)).any():
        faulty = np.isin(np.arange(len(payroll.person)), np.roll(row, -1)[stale])
        payroll.table.refuse(
            payroll.since_column, faulty, "is earlier than a row on which this person had a lower rank."
        )
    # A promotion dated to the last year at the old rank still came after that row.
    until = waited + np.where(rose & (to_rise > 1e-6), np.fmin(to_rise, to_next), to_next)
    run = np.cumsum(~(seen_before & _continues(level)))
    current = np.isin(run, run[fate == Fate.LAST_PERIOD])
    return Careers(level, fate, waited.round(4), until.round(4), ~np.isnan(held[first]), current)


def _continues(values: np.ndarray) -> Bools:
    """Whether each value is the same as the one before."""
    same = np.zeros(len(values), dtype=bool)
    same[1:] = values[1:] == values[:-1]
    return same


def _any_later(marked: Bools, person: Ints) -> Bools:
    """Whether the person has a marked entry after this one. Each person's entries are together."""
    so_far = np.cumsum(marked)
    return so_far[np.searchsorted(person, person, side="right") - 1] > so_far

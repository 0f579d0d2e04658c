"""Career breaks and part-time work, as a roster gives them."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from fairpromote.bibliometrics.sources.roster.headings import BREAKS, CAREER_FTE, UNDATED_FTE, headed
from fairpromote.bibliometrics.sources.table_views import words
from fairpromote.names import NO, NOT_AVAILABLE, key
from fairpromote.tables.table import Table
from fairpromote.tables.text import as_text

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"(?<![\d.])(?:(?P<iso>{_YEAR}[-/]\d\d?(?:[-/]\d\d?)?)(?:[ t]00:00:00)?"
    rf"|(?P<numeric>(?:\d\d?[-/.])?\d\d?[-/.]{_YEAR})"
    rf"|(?P<worded>(?:\d\d?[ -])?(?:{'|'.join(_MONTHS)})[a-z]*\.?[ -](?:\d\d?, )?{_YEAR})"
    rf"|{_YEAR})(?![\d%])"
)
_DECIMAL = r"(\d*[.,]?\d+)"
_FRACTION = re.compile(rf"{_DECIMAL} ?(%)?")
_DURATION = re.compile(rf"{_DECIMAL} ?(?:(years?|yrs?)|months?)\b\D*")
_STILL_ON = re.compile(r"\b(since|from|present|now|ongoing|current|onwards?)\b|@\s*(-|–|to\b)")
_FOR_EVER = 2200
_STARTS, _ENDS = "start|start date|from", "end|end date|to|until"
_EXAMPLE = "Write periods such as `2015-03 to 2016-02; 2018 to 2020 at 60%`, or a length such as `18 months`."


@dataclass(frozen=True)
class Spell:
    """From one moment to another, in years: the middle of 2015 is 2015.5."""

    start: float
    end: float
    worked: float


@dataclass
class Schedule:
    spells: list[Spell] = field(default_factory=list)
    undated_years: float = 0
    """Time away at unknown dates."""
    fte: float = 1
    """The fraction worked outside the spells."""

    def worked_by_year(self, last: int) -> dict[int, float]:
        """The fraction worked of each year that a spell touches. Where spells overlap, the lower fraction holds."""
        spells = [spell for spell in self.spells if spell.start < last + 1]
        years = {year for spell in spells for year in range(int(spell.start), min(int(spell.end), last) + 1)}
        worked: dict[int, float] = defaultdict(float)
        moments = {moment for spell in spells for moment in (spell.start, spell.end)}
        for start, end in pairwise(sorted(moments | years | {year + 1 for year in years})):
            if int(start) in years:
                during = (spell.worked for spell in spells if spell.start <= start < spell.end)
                worked[int(start)] += (end - start) * min(during, default=self.fte)
        return worked


@dataclass
class Absences:
    schedules: dict[int, Schedule] = field(default_factory=lambda: defaultdict(Schedule))
    """By position in the roster's people. Only those with something to count have one."""
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_absences(table: Table, person: np.ndarray) -> Absences:
    """`person` numbers each row's person, who may have several rows."""
    absences, seen = Absences(), set()
    for heading, columns, cells in _absence_cells(table):
        if not cells.str.contains(r"\d{4}|\d ?(?:year|yr|month)").any():
            if len(cells):
                absences.notes.append(f"{heading!r} has no dates, so it changes no feature. {_EXAMPLE}")
            continue
        absences.columns += columns
        day_first = _is_day_first(cells)
        for row, cell in cells.items():
            if (person[row], heading, cell) not in seen:
                seen.add((person[row], heading, cell))
                try:
                    _add(absences.schedules[person[row]], cell, "part" in words(heading), day_first)
                except ValueError as error:
                    table.refuse(heading, np.arange(len(table)) == row, f"{error}. {_EXAMPLE}")
    for heading in headed(CAREER_FTE, table.columns):
        absences.columns.append(heading)
        for row, cell in _filled(table, heading, nothing=NOT_AVAILABLE).items():
            try:
                absences.schedules[person[row]].fte = _fraction(cell, may_be_zero=False)
            except ValueError as error:
                table.refuse(heading, np.arange(len(table)) == row, f"{error}.")
    if not absences.columns:
        absences.notes += [
            f"{heading!r} has no dates, so it changes no feature. If it holds for whole careers, head it `career_fte`."
            for heading in headed(UNDATED_FTE, table.columns)
        ]
    return absences


def _filled(table: Table, heading: str, nothing: frozenset[str] = NO | NOT_AVAILABLE) -> pd.Series:
    cells = as_text(table.cells(heading)).dropna().str.strip().str.lower()
    return cells[~cells.isin({"", *nothing})]


def _absence_cells(table: Table) -> Iterator[tuple[str, list[str], pd.Series]]:
    """Each kind of absence, with its columns and its cells as they would be typed into one."""
    for heading in headed(rf"({BREAKS})( periods?| dates)?", table.columns):
        yield heading, [heading], _filled(table, heading)
    for heading in headed(rf"({BREAKS}) (in )?(years|months)|(years|months) (of )?({BREAKS})", table.columns):
        unit = "years" if "years" in words(heading) else "months"
        cells = _filled(table, heading)
        yield (
            heading,
            [heading],
            cells.mask(cells.str.fullmatch(r"\d{0,3}[.,]\d+|\d{1,3}"), cells + f" {unit}"),
        )
    for heading in headed(rf"({BREAKS}) ({_STARTS})", table.columns):
        stem = re.sub(f" ({_STARTS})$", "", words(heading))
        ends = headed(f"{stem} ({_ENDS})", table.columns)[:1]
        fractions = headed(f"{stem} (fte|fraction)", table.columns)[:1]
        cells = _filled(table, heading)
        if len(cells) and not ends:
            table.refuse(
                heading, np.arange(len(table)) == cells.index[0], f"needs a column `{stem} end` beside it."
            )
        for word, others in ((" to ", ends), (" at ", fractions)):
            for other in others:
                cells = cells + word + _filled(table, other, NOT_AVAILABLE).reindex(cells.index).fillna("")
        # A year in a column with gaps is read as a decimal.
        yield heading, [heading, *ends, *fractions], cells.str.replace(rf"({_YEAR})\.0\b", r"\1", regex=True)


def _is_day_first(cells: pd.Series) -> bool | None:
    """A day above 12 shows the order of every date in its column. None if there is none, or they disagree."""
    dates = [_numbers(found["numeric"]) for found in _DATE.finditer(" ".join(cells)) if found["numeric"]]
    day_first, month_first = (any(len(parts) == 3 and parts[at] > 12 for parts in dates) for at in (0, 1))
    return None if day_first == month_first else day_first


def _add(schedule: Schedule, cell: str, needs_fraction: bool, day_first: bool | None) -> None:
    for part in filter(None, map(key, re.split(r"[;|\n]", cell))):
        if (length := _DURATION.fullmatch(part)) and not needs_fraction:
            schedule.undated_years += float(length[1].replace(",", ".")) / (1 if length[2] else 12)
        else:
            schedule.spells.append(_spell(part, needs_fraction, day_first))


def _spell(text: str, needs_fraction: bool, day_first: bool | None) -> Spell:
    dates, rest = list(_DATE.finditer(text)), _DATE.sub("@", text)
    numbers = [found[0] for found in _FRACTION.finditer(rest)]
    if (
        len(dates) not in (1, 2)
        or len(numbers) > 1
        or re.search(r"@\s*(,|and|&)\s*@|\d ?(year|yr|month|week|day)", rest)
    ):
        raise ValueError("is not a period")
    if needs_fraction and not numbers:
        raise ValueError("does not say what fraction was worked")
    if len(dates) == 1 and re.fullmatch(r"\d\d(\d\d)[-/]\d\d", dates[0][0]):
        year, month = _numbers(dates[0][0])
        if (year + 1) % 100 == month:
            raise ValueError("could be a month or an academic year")
    start, end = _span(dates[0], day_first)[0], _span(dates[-1], day_first)[1]
    if len(dates) == 1 and _STILL_ON.search(rest):
        end = _FOR_EVER
    if end <= start:
        raise ValueError("ends before it starts")
    return Spell(start, end, _fraction(numbers[0], may_be_zero=True) if numbers else 0)


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


def _span(found: re.Match[str], day_first: bool | None) -> tuple[float, float]:
    """The start and the end of a year, a month or a day."""
    parts = _numbers(found["iso"] or found[0])
    if found["worded"]:
        month = next(at for at, name in enumerate(_MONTHS, start=1) if name in found[0])
        parts = [parts[-1], month, *parts[:-1]]
    elif found["numeric"]:
        *others, year = parts
        if day_first is None and len(set(others)) == 2:
            raise ValueError("could have the day or the month first")
        parts = [year, *(reversed(others) if day_first else others)]
    return _span_of(parts)


def _span_of(parts: Sequence[int]) -> tuple[float, float]:
    year = parts[0]
    if len(parts) == 1:
        return year, year + 1
    month, day = parts[1], parts[2] if len(parts) > 2 else None
    try:
        date(year, month, day or 1)
    except ValueError:
        raise ValueError("holds a date that does not exist") from None
    days = calendar.monthrange(year, month)[1]
    first, last = (0, 1) if day is None else ((day - 1) / days, day / days)
    return year + (month - 1 + first) / 12, year + (month - 1 + last) / 12


def _fraction(text: str, may_be_zero: bool) -> float:
    found = _FRACTION.fullmatch(text)
    fraction = float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else -1
    if not 0 <= fraction <= 1 or not (fraction or may_be_zero):
        raise ValueError("needs a fraction worked such as 0.6 or 60%")
    return fraction

"""Columns that give a person's age, as their headers or their values show."""

import re
from datetime import date
from typing import Literal

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.starting import words
from fairpromote.starting.draft import Draft
from fairpromote.starting.gaps import BEYOND_CHANCE, chance_of_gap
from fairpromote.starting.hints import Answer
from fairpromote.tables.kinds import header_words
from fairpromote.tables.labels import Labels
from fairpromote.tables.numbers import Ambiguity

AGE_LINE = 40
"""Where protection by age starts in US law."""
_YOUNGEST, _OLDEST, _LEAST_SPAN = 15, 90, 20
_BAND = re.compile(r"\D*(\d\d)(?:\D+(\d\d))?\D*")
Kind = Literal["age", "bands", "year", "date"]


def is_headed_age(name: str) -> bool:
    return "age" in header_words(name) and not header_words(name) & words.NOT_A_PERSONS_AGE


def headed_birth(draft: Draft, name: str) -> Kind | None:
    if not header_words(name) & words.BIRTH:
        return None
    dates = draft.table.column(name).dates
    if not isinstance(dates, np.ndarray) or np.isfinite(dates).sum() > np.isinf(dates).sum():
        return "date"
    years = draft.numbers(name)
    return "year" if len(years) and 1900 < np.median(years) < 2100 else None


def kind_by_values(draft: Draft, name: str) -> Kind | None:
    """What the column would be, were it about the ages of a workforce."""
    this_year = date.today().year
    if draft.holds_amounts(name):
        if draft.values(name, _LEAST_SPAN // 2) or isinstance(draft.table.column(name).numbers, Ambiguity):
            return None
        numbers = draft.every_number(name)
        return "age" if _may_be_ages(numbers) else "year" if _may_be_ages(this_year - numbers) else None
    if values := draft.values(name, 12):
        bands = [found for value in values if (found := _BAND.fullmatch(value))]
        edges = [int(edge) for band in bands for edge in band.groups() if edge]
        # One value may say that the age is not known.
        are_bands = len(bands) >= len(values) - 1 and len(edges) > len(bands) > 1
        return "bands" if are_bands and _YOUNGEST <= min(edges) <= AGE_LINE <= max(edges) else None
    return "date" if _may_be_ages(this_year - 1970 - _days(draft, name) / 365.25) else None


def _days(draft: Draft, name: str) -> Floats:
    """NaN where a cell is no date. A stray word is no fault until the column is used."""
    column = draft.table.column(name)
    if column.cannot_be("dates") or not isinstance(dates := column.dates, np.ndarray):
        return np.full(len(draft.table), np.nan)
    return np.where(np.isfinite(dates), dates, np.nan)[draft.table.rows]


def _may_be_ages(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    if 2 * len(known) <= len(values):
        return False
    low, high = np.quantile(known, [0.01, 0.99])
    if low < _YOUNGEST or not AGE_LINE < high <= _OLDEST or high - low < _LEAST_SPAN:
        return False
    # Codes for categories leave most of their range unused.
    return bool(len(np.unique(np.floor(known))) >= min(high - low, len(known)) / 2)


def ask_about_ages(draft: Draft) -> None:
    """Under a header that says nothing, or in another language, age would be left out or taken for a control."""
    if any(is_headed_age(name) or "bins" in rule for name, rule in draft.protected.items()):
        return
    for name in draft.free:
        is_record = header_words(name) & (words.RECORD | words.SCORE) - {"years"}
        if is_record or not (kind := kind_by_values(draft, name)):
            continue
        if (
            chance_of_gap(_older_and_younger(draft, name, kind), draft.people, draft.selected)[0]
            < BEYOND_CHANCE
        ):
            draft.ask(
                f"{name!r} could give people's ages, and selection differs by it beyond chance. What is it?",
                Answer("age, which is protected", {"protected": [name]}),
                Answer("something that may rightly count", {"control": [name]}),
                Answer("neither: leave it out", {"ignore": [name]}),
            )
            draft.use(name, "in question")


def _older_and_younger(draft: Draft, name: str, kind: Kind) -> Labels:
    if kind == "bands":
        return draft.table.labels(name)
    values = _days(draft, name) if kind == "date" else draft.every_number(name)
    # The day of the round is not known yet, so births are divided in the middle.
    line = AGE_LINE if kind == "age" else np.nanmedian(values)
    return Labels(np.where(np.isnan(values), -1, values >= line), ("below", "above"))

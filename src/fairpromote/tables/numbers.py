"""Numbers and dates as people write them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats
from fairpromote.tables.periods import MONTHS
from fairpromote.tables.sheet import Marks

_ORNAMENT = r"[$€£¥\s'’]"
_WITH_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,3})?"
_WITH_COMMA = _WITH_POINT.replace(",\\d", "\0\\d").replace("\\.", ",").replace("\0", "\\.")
_NUMBER, _LABEL = r"(?P<number>-?\d{1,4}(?:[.,]\d{1,2})?)", r"(?P<label>[^\W\d]{2}\D*?)"
_LABELLED = (
    re.compile(rf"{_NUMBER}\s*[-–—:=.)(]\s*{_LABEL}"),
    re.compile(rf"{_LABEL}\s*[-–—:=(]\s*{_NUMBER.replace('-?', '')}\)?"),
)
_OF_A_SCALE = re.compile(
    r"\b(exceed|meet|met\b|below|above|outstanding|exceptional|excellent|good|poor|(un|dis)?satisf|average|fair\b"
    r"|needs|improve|strong|solid|weak|low|high|medium|(in)?effective|(un)?acceptable|achiev|(dis)?agree|perform)"
)
_DAY_AND_MONTH = r"\d{1,2}[./-]\d{1,2}[./-]\d{2,4}"
_SERIAL = r"[1-6]\d{4}(?:\.\d+)?"
"""How Excel stores a day from 1927 to 2091."""
_SERIAL_OF_1970 = 25569
_DATE = (
    r"(?:(?:\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d{1,2}[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4}).*"
    r"|(?:19|20)\d{6})"
)
_YEARS_AHEAD = 10
"""A year of two digits is at most this far in the future."""


@dataclass(frozen=True)
class Ambiguity:
    """A cell that can be read two ways."""

    text: str
    message: str


def number_beside_label(text: str) -> str | None:
    """The 4 of "4 - Exceeds" or of "Exceeds (4)". "4-Mar" is a date."""
    for pattern in _LABELLED:
        if (found := pattern.fullmatch(text.strip())) and not any(
            m.startswith(found["label"].lower()) for m in MONTHS
        ):
            return found["number"]
    return None


def is_a_scale(labels: Collection[str]) -> bool:
    """Whether the labels grade something, going by their words."""
    return 2 * sum(bool(_OF_A_SCALE.search(label.lower())) for label in labels) >= len(labels) > 1


def parse_numbers(texts: pd.Series, decimal: str | None, marks: Marks) -> Floats | Ambiguity:
    """Read distinct cells of one column under one convention; NaN where a cell is no number."""
    bare = texts.str.replace(_ORNAMENT, "", regex=True).str.replace("−", "-")
    percent = bare.str.endswith("%").to_numpy(bool)
    bare = bare.str.removesuffix("%")
    with_point = _convert(bare, _WITH_POINT, ",")
    with_comma = _convert(bare, _WITH_COMMA, ".")
    if decimal is None:
        point_only = (~np.isnan(with_point) & np.isnan(with_comma)).sum()
        comma_only = (np.isnan(with_point) & ~np.isnan(with_comma)).sum()
        either = np.abs(with_point - with_comma) > 0
        if not marks.point_may_group:
            either &= bare.str.contains(",", regex=False).to_numpy(bool)
        if either.any() and not point_only and not comma_only and not marks.decimal:
            advice = 'Say which mark is the decimal one: `data.decimal: "."` or `data.decimal: ","`.'
            return Ambiguity(texts[either].iloc[0], f"could hold thousands or decimals. {advice}")
        decimal = marks.decimal if comma_only == point_only else "," if comma_only > point_only else "."
    values = with_comma if decimal == "," else with_point
    if (percent & ~np.isnan(values)).any() and (~percent & (np.abs(values) > 1)).any():
        message = "is a percentage, but other cells of the column are not. Write them all one way."
        return Ambiguity(texts[percent].iloc[0], message)
    # Through text, so that 70.1% is the same float as a cutoff of 0.701.
    values[percent] = [float(f"{value / 100:.15g}") for value in values[percent]]
    return values


def _convert(texts: pd.Series, pattern: str, grouping: str) -> Floats:
    valid = texts.where(texts.str.fullmatch(pattern))
    plain = valid.str.replace(grouping, "", regex=False).str.replace(",", ".", regex=False)
    return plain.astype(float).to_numpy(copy=True)


def parse_dates(texts: pd.Series, day_first: bool | None) -> Floats | Ambiguity:
    """Days since 1970 for distinct cells of one column; NaN where a cell is no date."""
    days = np.floor(_convert(texts, _SERIAL, ",")) - _SERIAL_OF_1970
    written = texts.str.fullmatch(_DATE, case=False).to_numpy(bool)
    numeric = written & texts.str.match(_DAY_AND_MONTH).to_numpy(bool)
    if day_first is None and numeric.any():
        parts = texts[numeric].str.extract(r"(\d+)\D(\d+)").astype(int)
        day_first, month_first = (parts > 12).any()
        if day_first == month_first and (parts[0] != parts[1]).any():
            advice = "Set `data.day_first` to true or false."
            return Ambiguity(texts[numeric].iloc[0], f"could have the day or the month first. {advice}")
    for which, first in ((numeric, bool(day_first)), (written & ~numeric, False)):
        stamps = pd.to_datetime(texts[which], format="mixed", dayfirst=first, errors="coerce", utc=True)
        too_late = (stamps.dt.year > date.today().year + _YEARS_AHEAD) & ~texts[which].str.contains(r"\d{4}")
        stamps[too_late] -= pd.DateOffset(years=100)
        days[which] = (stamps - pd.Timestamp(0, tz="UTC")).dt.days.to_numpy(float, na_value=np.nan)
    return days

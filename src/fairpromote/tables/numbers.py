"""Numbers and dates as people write them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats
from fairpromote.tables.sheet import Marks

_ORNAMENT = r"[$€£¥\s'’]"
_WITH_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,3})?"
_WITH_COMMA = _WITH_POINT.replace(",\\d", "\0\\d").replace("\\.", ",").replace("\0", "\\.")
_DAY_AND_MONTH = re.compile(r"\d{1,2}[./-]\d{1,2}[./-]\d{2,4}")
_DATE = (
    r"(?i)(?:\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d{1,2}[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4}).*"
)


@dataclass(frozen=True)
class Ambiguity:
    """A cell that can be read two ways."""

    text: str
    message: str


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
    texts = texts.where(texts.str.fullmatch(_DATE), "")
    numeric = np.array([bool(_DAY_AND_MONTH.match(text)) for text in texts], dtype=bool)
    if day_first is None and numeric.any():
        parts = texts[numeric].str.extract(r"(\d+)\D(\d+)").astype(int)
        day_first, month_first = (parts > 12).any()
        if day_first == month_first and (parts[0] != parts[1]).any():
            advice = "Set `data.day_first` to true or false."
            return Ambiguity(texts[numeric].iloc[0], f"could have the day or the month first. {advice}")
    days = np.full(len(texts), np.nan)
    for which, first in ((numeric, bool(day_first)), (~numeric, False)):
        stamps = pd.to_datetime(texts[which], format="mixed", dayfirst=first, errors="coerce", utc=True)
        days[which] = (stamps - pd.Timestamp(0, tz="UTC")).dt.days.to_numpy(float, na_value=np.nan)
    return days

"""Years, quarters and dates as people spell them, in the order of time."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.errors import DataError, listing
from fairpromote.names import NOT_AVAILABLE, key
from fairpromote.policy.data import PeriodLength
from fairpromote.tables.labels import Labels

if TYPE_CHECKING:
    from fairpromote.tables.table import Table

MAX_PERIODS = 600
MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
_SEASONS = {"winter": 0.0, "spring": 0.25, "summer": 0.5, "fall": 0.75, "autumn": 0.75}
_PARTS_A_YEAR = {"q": 4, "qtr": 4, "quarter": 4, "h": 2, "s": 2, "half": 2, "t": 3, "m": 12, "p": 12, "w": 53}
_YEAR = r"(?:[fca]y|year)? ?'?(?P<year>\d{4}|\d{2})(?:[/–-](?P<next>\d{4}|\d{2}))??"
_BETWEEN = r"[ ,./_–-]*"
_PART = r"(?P<unit>[a-z]+)\.? ?(?P<nth>\d{1,2})"
_WITHIN_YEAR = [
    re.compile(pattern)
    for part in (_PART, r"(?P<nth>\d)(?:st|nd|rd|th)? ?(?P<unit>[a-z]+)", r"(?P<word>[a-z]{3,9})\.?")
    for pattern in (_YEAR + _BETWEEN + part, part + _BETWEEN + _YEAR)
]
_NUMBERED_MONTH = (
    re.compile(r"(?P<year>(?:19|20)\d\d)[ ./-]?(?P<nth>\d{1,2})"),
    re.compile(r"(?P<nth>\d{1,2})[ ./-](?P<year>(?:19|20)\d\d)"),
)
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Periods(Labels):
    """Each person's period. The names run from the earliest to the latest."""

    times: tuple[float, ...]
    """When each period starts, in years: 2020 Q3 is 2020.5. Numbered rounds keep their numbers."""

    @property
    def steps(self) -> Floats:
        """The times in usual gaps since the first, so that a period which the table lacks is skipped."""
        times = np.array(self.times)
        gaps = np.sort(np.diff(times))
        return (times - times[:1]) / (gaps[(len(gaps) - 1) // 2] if len(gaps) else 1)

    def present(self) -> Periods:
        """Without the periods that nobody is in."""
        labels = super().present()
        return Periods(labels.codes, labels.names, tuple(np.compress(self.sizes > 0, self.times).tolist()))


def read_periods(table: Table, column: str, length: PeriodLength | None = None) -> Periods:
    """A blank has no period. `length` gathers dates, months or quarters into longer periods."""
    if table.count_distinct(column) > MAX_PERIODS and not length:
        raise DataError(
            f"{table.sheet.name}, column {column!r}: {table.count_distinct(column):,} different values are too "
            f"many periods; the limit is {MAX_PERIODS}. Gather dates with `period_length: year`, `quarter` or `month`."
        )
    labels = table.labels(column)
    if any(key(name) in NOT_AVAILABLE for name in labels.names):
        labels = labels.merge(lambda name: "" if key(name) in NOT_AVAILABLE else key(name))
    times, names = _times_and_names(table, column, labels)
    if length:
        times, names = _gathered(times, length)
    starts, codes = np.unique(np.round(times, 6), return_inverse=True)
    commonest = {codes[at]: names[at] for at in np.argsort(labels.sizes, kind="stable")}
    ordered = labels.recode(codes, [commonest[at] for at in range(len(starts))])
    return Periods(ordered.codes, ordered.names, tuple(starts.tolist()))


def _times_and_names(table: Table, column: str, labels: Labels) -> tuple[list[float], list[str]]:
    texts = list(map(key, labels.names))
    readers: list[Callable[[Sequence[str]], list[float] | None]] = [_years, _parts_of_years, _numbered_months]
    for read in readers:
        if (times := read(texts)) is not None:
            return times, list(labels.names)
    dates = table.column(column).dates
    if not isinstance(dates, np.ndarray) or np.isfinite(dates[table.rows]).any():
        days = np.zeros(len(texts) + 1)
        days[labels.codes] = table.dates(column)
        found = [_EPOCH + timedelta(days=day) for day in days[:-1].tolist()]
        return [day.year + (day.month - 1 + (day.day - 1) / 31) / 12 for day in found], list(map(str, found))
    if (times := _numbered_rounds(texts)) is not None:
        return times, list(labels.names)
    raise DataError(
        f"{table.sheet.name}, column {column!r}: the order of {listing(labels.names, 6)} is not clear. Write every "
        "period in one way, such as 2025, 2025/26, 2025 Q3, March 2025, 2025-03-31 or Round 3."
    )


def _in_full(years: Sequence[str]) -> list[int]:
    """Two digits are a year from 1960 to 2059."""
    return [int(year) + (0 if len(year) > 2 else 1900 if int(year) >= 60 else 2000) for year in years]


def _years(texts: Sequence[str]) -> list[float] | None:
    """2025, FY25 and 2025/26; and bare numbers under 100, which may be years or rounds."""
    if all(re.fullmatch(r"\d\d?", text) for text in texts):
        numbers = sorted(map(int, texts))
        are_years = not numbers or numbers[0] >= 60 or (numbers[-1] >= 80 and np.diff(numbers).max() > 30)
        return list(map(float, _in_full(texts) if are_years else texts))
    found = [match for text in texts if (match := re.fullmatch(_YEAR, text))]
    spans = [match for match in found if match["next"]]
    if len(found) < len(texts) or any((int(span["next"]) - int(span["year"])) % 100 != 1 for span in spans):
        return None
    # Beside 2025/26, a bare 2025 could be either of two years.
    return (
        None
        if 0 < len(spans) < len(found)
        else list(map(float, _in_full([match["year"] for match in found])))
    )


def _parts_of_years(texts: Sequence[str]) -> list[float] | None:
    """2025 Q3, 3Q25, H1 FY26, March 2025 and Fall 2025."""
    times, units = [], set()
    for text in texts:
        readings = (match.groupdict() for pattern in _WITHIN_YEAR if (match := pattern.fullmatch(text)))
        for parts in readings:
            if (within := _within_year(parts)) is not None:
                times.append(_in_full([parts["year"]])[0] + within[1])
                units.add(within[0])
                break
        else:
            return None
    return times if len(units) == 1 else None


def _within_year(parts: dict[str, str]) -> tuple[int, float] | None:
    """The number of such parts in a year, and the share of the year before this one."""
    if word := parts.get("word"):
        if parts["next"]:  # nothing says in which month such a year starts
            return None
        month = next((at for at, name in enumerate(MONTHS) if name.startswith(word)), None)
        return (12, month / 12) if month is not None else (4, _SEASONS[word]) if word in _SEASONS else None
    count, nth = _PARTS_A_YEAR.get(parts["unit"], 0), int(parts["nth"])
    return (count, (nth - 1) / count) if 1 <= nth <= count else None


def _numbered_months(texts: Sequence[str]) -> list[float] | None:
    """2025-03, 202503 and 3/2025. Single digits that stop at 2, 3 or 4 are halves, terms or quarters."""
    found = [match for text in texts for pattern in _NUMBERED_MONTH if (match := pattern.fullmatch(text))]
    nths = [int(match["nth"]) for match in found]
    if len(found) != len(texts) or not 1 <= min(nths) <= max(nths) <= 12:
        return None
    count = max(nths) if max(nths) <= 4 and all(len(match["nth"]) == 1 for match in found) else 12
    return [int(match["year"]) + (nth - 1) / count for match, nth in zip(found, nths, strict=True)]


def _numbered_rounds(texts: Sequence[str]) -> list[float] | None:
    """Round 3 and Q3: the same words round one number."""
    found = [match for text in texts if (match := re.fullmatch(r"(\D*?)(\d{1,9}(?:\.\d+)?)(\D*)", text))]
    if len(found) < len(texts) or len({(match[1].strip(), match[3].strip()) for match in found}) > 1:
        return None
    return [float(match[2]) for match in found]


def _gathered(times: list[float], length: PeriodLength) -> tuple[list[float], list[str]]:
    count = {"year": 1, "quarter": 4, "month": 12}[length]
    parts = [divmod(int(time * count + 1e-6), count) for time in times]
    name = {"year": "{}", "quarter": "{} Q{}", "month": "{}-{:02}"}[length]
    return [year + nth / count for year, nth in parts], [name.format(year, nth + 1) for year, nth in parts]

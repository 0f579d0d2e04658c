"""Numbers and lists as text."""

import math
from collections.abc import Sequence
from numbers import Integral, Real


class Numeral(str):
    """A number that is already text. A table sets it flush right."""


UNDEFINED, WITHHELD = Numeral("–"), Numeral("*")


def number(value: float | None, digits: int = 3) -> Numeral:
    if value is None or math.isnan(value):
        return UNDEFINED
    return Numeral(f"{value:z,.{digits}f}".replace("inf", "∞"))


def percent(value: float | None, digits: int = 1) -> Numeral:
    return UNDEFINED if value is None or math.isnan(value) else Numeral(f"{value:z.{digits}%}")


def p_value(value: float | None) -> Numeral:
    return Numeral("<0.001") if value is not None and value < 0.001 else number(value)


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def span(interval: Sequence[float] | None, digits: int = 2) -> Numeral:
    return Numeral(" to ".join(number(limit, digits) for limit in interval)) if interval else UNDEFINED


def counts(numerator: int | None, denominator: int | None, size: int | None) -> Numeral:
    if size is None:
        return WITHHELD
    return Numeral(f"{size:,}" if numerator is None else f"{numerator:,} of {denominator:,}")


def cell(value: object) -> str:
    """Whatever a table holds."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}" if abs(int(value)) >= 10_000 else str(value)  # 2016 may be a year
    if isinstance(value, Real):
        return f"{float(value):.2g}" if 0 < abs(float(value)) < 0.001 else number(float(value))
    return UNDEFINED if value is None else str(value)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def some(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def all_of(names: Sequence[str], most: int = 8) -> str:
    """As `some`, for the middle of a sentence."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if 1 < len(names) <= most else some(names, most)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]

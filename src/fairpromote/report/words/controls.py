"""What the controls leave of a gap, in words."""

from collections.abc import Iterator, Sequence

from fairpromote.audit.controls import Adjusted
from fairpromote.report.words.numbers import all_of, number, p_equals, percent, span


def adjusted_gap(adjusted: Adjusted, controls: Sequence[str]) -> str:
    alike = f"Among people with the same {all_of(controls)}"
    if adjusted.ratio is None:
        return f"{alike}, there are too few counterparts to compare."
    test = "" if adjusted.p_value is None else f", {p_equals(adjusted.p_value)}"
    said = f"{alike}, the ratio is {number(adjusted.ratio, 2)} ({span(adjusted.interval)}{test})"
    if adjusted.expected is not None:
        said += f": {adjusted.selected:,} selected where {number(adjusted.expected, 0)} would be expected"
    covered = (
        f" That covers only {percent(adjusted.overlap, 0)} of the group." if adjusted.overlap < 0.9 else ""
    )
    unsure = adjusted.interval is not None and adjusted.interval[0] <= 1 <= adjusted.interval[1]
    return f"{said}.{covered}{' What is left could be chance.' * unsure}"


def accounted_for(adjusted: Adjusted) -> Iterator[str]:
    parts = sorted(
        (part for part in adjusted.parts if (part.share or 0) >= 0.05), key=lambda part: -part.people
    )
    shares = [
        f"{part.name}{'' if at else ' accounts'} for {percent(part.share, 0)}"
        for at, part in enumerate(parts)
    ]
    if parts and (parts[0].share or 0) > 0.95:
        yield f"{parts[0].name} accounts for the whole gap."
    elif shares:
        yield f"Of the whole gap, {all_of(shares, 3)}."


def carrying_controls(adjusted: Adjusted) -> Iterator[str]:
    if names := [part.name for part in adjusted.parts if part.differs and (part.share or 0) >= 0.05]:
        verb = "itself differs" if len(names) == 1 else "themselves differ"
        yield f"But {all_of(names)} {verb} between the groups, and so may carry a bias."


def e_value(adjusted: Adjusted) -> Iterator[str]:
    """Only for a gap that the interval bears out: otherwise chance already explains it."""
    if not adjusted.e_value or not adjusted.interval or adjusted.interval[0] <= 1 <= adjusted.interval[1]:
        return
    times = number(adjusted.e_value, 1)
    yield (
        f"To explain the rest away, something that was not measured would have to be {times} times as common in one "
        f"group as in the other, and make selection {times} times as likely (the E-value)."
    )

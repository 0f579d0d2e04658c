"""Each control's part in a gap between decisions, and where along the control the gap lies."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools
from fairpromote.audit.findings import Finding
from fairpromote.host.sections import SectionTable
from fairpromote.pipeline.explaining.bands import bands_of
from fairpromote.tables.labels import Labels

_BANDS = 5


def shortfall_table(findings: Iterable[Finding]) -> SectionTable:
    rows: list[Any] = []
    for finding in findings:
        if not (adjusted := finding.adjusted) or adjusted.shortfall is None:
            continue
        parts = sorted(((part.name, part.people) for part in adjusted.parts), key=lambda part: -abs(part[1]))
        gap = adjusted.shortfall + sum(people for _, people in parts)
        for source, people in [("(whole gap)", gap), *parts, ("(left, like for like)", adjusted.shortfall)]:
            rows.append(
                (finding.group, finding.reference, source, people, people / gap if abs(gap) >= 1 else None)
            )
    columns = ("group", "against", "control", "selections", "share")
    return SectionTable("Selections short of the rival's rate", columns, rows)


def rates_table(name: str, control: pd.Series, groups: Labels, selected: Bools) -> SectionTable:
    """Each group's selection rate in each band of one control."""
    people = pd.DataFrame({"value": control.array, "group": groups.codes, "selected": selected})
    rows: list[Any] = []
    for _, band in people.groupby(bands_of(control, _BANDS)):
        label = _label(band.value)
        for code, chosen in band.groupby("group").selected:
            rows.append((label, groups.names[code], len(chosen), int(chosen.sum()), float(chosen.mean())))
    return SectionTable(f"Selection by {name}", (name, "group", "people", "selected", "rate"), rows)


def _label(values: pd.Series) -> str:
    if values.isna().all():
        return "(blank)"
    if values.dtype.kind != "f":
        return str(values.iloc[0]) if values.nunique(dropna=False) == 1 else "(other)"
    return " to ".join(
        f"{end:.4g}" if abs(end) < 1e4 else f"{end:,.0f}" for end in np.unique([values.min(), values.max()])
    )

"""The adjusted ratio at each step of the ladder."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairpromote import Adjuster, Attribute, Cohort, Policy, Section, SectionTable, defined, key

_COLUMNS = (
    "step",
    "group",
    "people",
    "climbed",
    "ratio",
    "compared",
    "expected",
    "adjusted ratio",
    "low",
    "high",
    "p",
)


def step_sections(cohort: Cohort, features: Sequence[str], policy: Policy) -> Iterator[Section]:
    """No model's predictions come into it, so it reads everybody, held out or not."""
    outcome: Any = cohort.outcome
    controls = {} if cohort.controls is None else dict(cohort.controls.items())
    taken = set(map(key, [*policy.protected_columns, *controls]))
    controls |= {name: cohort.table.feature(name) for name in features if key(name) not in taken}
    if not controls:
        return
    record = pd.DataFrame(controls)
    rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in cohort.attributes}
    for level in np.unique(outcome.level)[:-1]:
        reached = np.flatnonzero(outcome.level >= level)
        part, climbed = cohort.take(reached), outcome.level[reached] > level
        adjuster = Adjuster(climbed, record.iloc[reached].reset_index(drop=True), part.pools, part.person)
        for name, attribute in part.attributes.items():
            compared = _comparisons(adjuster, attribute, _rival(cohort.attributes[name]), climbed, policy)
            rows[name] += [(f"above {outcome.levels[level]}", *row) for row in compared]
    tables = [
        SectionTable(f"{name}, against {attribute.groups.names[_rival(attribute)]}", _COLUMNS, rows[name])
        for name, attribute in cohort.attributes.items()
        if rows[name]
    ]
    if tables:
        yield Section(
            "Each step, like with like",
            f"Of those who reached a rank, who stands above it. The adjusted ratio sets those who have counterparts "
            f"(compared) against the number expected of people with the same {', '.join(controls)}"
            f"{' and pool' if cohort.pools else ''}. Intervals are {policy.confidence:.0%}, each on its own. A record "
            "can carry a bias, so the plain ratio stands beside it. Neither is part of the verdict.",
            tables,
        )


def _rival(attribute: Attribute) -> int:
    return (
        int(np.argmax(np.append(attribute.groups.sizes, 0)))
        if attribute.reference is None
        else attribute.reference
    )


def _comparisons(
    adjuster: Adjuster, attribute: Attribute, rival: int, climbed: np.ndarray, policy: Policy
) -> Iterator[tuple[Any, ...]]:
    groups = attribute.groups
    present = np.flatnonzero(groups.sizes).tolist()
    if rival not in present or groups.sizes[present].min() < (policy.suppress_below or 0):
        return
    rival_rate = climbed[groups.codes == rival].mean()
    for code in (code for code in present if code != rival):
        own, found = (
            climbed[groups.codes == code],
            adjuster.compare(groups, code, rival).summary((1 - policy.confidence) / 2),
        )
        plain = (
            groups.names[code],
            len(own),
            int(own.sum()),
            float(own.mean() / rival_rate) if rival_rate else None,
        )
        low, high = (defined(limit) for limit in found.interval or (np.nan, np.nan))
        yield *plain, found.compared, found.expected, found.ratio, low, high, found.p_value

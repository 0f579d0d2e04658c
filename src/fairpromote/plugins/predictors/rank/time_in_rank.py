"""The sections on who rose, who left, and how long the wait for promotion was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairpromote import CROSS, Bools, Cohort, Labels, Section, SectionTable, survival_section
from fairpromote.plugins.predictors.rank.careers import Careers, Fate


@dataclass(frozen=True)
class TimeInRank:
    """Holds the whole cohort, of which the people judged may be only part of each career."""

    cohort: Cohort
    careers: Careers
    ranks: Sequence[str]
    steps: Sequence[int]
    """The levels from which a rise is looked for."""
    unit: str = "years"

    def sections(self, suppress_below: int | None) -> Iterator[Section]:
        for name, attribute in self.cohort.attributes.items():
            if CROSS in name:
                continue
            groups, rows, curves = attribute.groups, [], []
            for level in self.steps:
                here = (self.careers.level == level) & (self.careers.fate <= Fate.LEFT)
                at_risk = here & self.careers.at_risk
                if here.any() and self._can_show(groups, here, suppress_below):
                    rows += self._moves(self.ranks[level], groups, here)
                known = at_risk & self.careers.start_known
                if known.any() and self._can_show(groups, known, suppress_below):
                    curves.append(
                        self._waits(f"Time in rank: {self.ranks[level]}, by {name}", groups, at_risk)
                    )
            yield _moves_section(name, rows, suppress_below)
            yield from curves

    def _people(self, groups: Labels, who: Bools) -> dict[str, int]:
        assert self.cohort.person is not None
        width = len(groups.names) + 1
        pairs = np.unique(self.cohort.person[who] * width + groups.codes[who] + 1)
        sizes = np.bincount(pairs % width, minlength=width)[1:]
        return {name: int(size) for name, size in zip(groups.names, sizes, strict=True) if size}

    def _can_show(self, groups: Labels, who: Bools, suppress_below: int | None) -> bool:
        return not suppress_below or min(self._people(groups, who).values(), default=0) >= suppress_below

    def _moves(self, rank: str, groups: Labels, here: Bools) -> list[tuple[Any, ...]]:
        rows = []
        for group, people in self._people(groups, here).items():
            own = here & (groups.codes == groups.names.index(group))
            rose, stayed, fell, left = np.bincount(self.careers.fate[own], minlength=Fate.LEFT + 1).tolist()
            seen = rose + stayed + fell
            rows.append(
                (
                    rank,
                    group,
                    people,
                    seen,
                    rose,
                    rose / seen if seen else None,
                    fell,
                    left,
                    left / (seen + left),
                )
            )
        return rows

    def _waits(self, title: str, groups: Labels, at_risk: Bools) -> Section:
        rows = np.flatnonzero(at_risk & self.careers.start_known)
        careers, cohort = self.careers.take(rows), self.cohort
        text = ""
        if undated := self._people(groups, at_risk & ~self.careers.start_known):
            sizes = ", ".join(f"{group} {size:,}" for group, size in undated.items())
            text = f"Not in the curves, as the start of their wait is unknown: {sizes}. `rank_since` would bring them in."
        return survival_section(
            title,
            groups.take(rows),
            careers.until,
            careers.fate == Fate.ROSE,
            careers.waited,
            pools=cohort.pools and cohort.pools.take(rows),
            person=None if cohort.person is None else cohort.person[rows],
            event_name="promoted",
            unit=self.unit,
            text=text,
        )


def _moves_section(attribute: str, rows: list[tuple[Any, ...]], suppress_below: int | None) -> Section:
    text = (
        "A row is at risk if its person is seen again with a rank. Leaving is never being on the ladder again, "
        "and its rate is of those rows and the leavers' last. These rates are not adjusted for pools or for time "
        "in rank. Leavers are taken to have had the chances of those who stayed, so a gap can hide in a group "
        "that leaves more."
    )
    if suppress_below:
        text += f" Ranks and curves in which a group has fewer than {suppress_below} people are not shown."
    columns = ("rank", "group", "people", "rows at risk", "rose", "rate", "demoted", "left", "leaving rate")
    return Section(f"Rises and leaving by {attribute}", text, [SectionTable("", columns, rows)])

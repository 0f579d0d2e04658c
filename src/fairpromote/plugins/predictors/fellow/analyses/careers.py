"""The careers of everybody in the cohort, the elected included, as the analyses read them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairpromote import Attribute, Bools, Floats, Ints, Series
from fairpromote.plugins.predictors.fellow.election import Election
from fairpromote.plugins.predictors.fellow.graph import circle_columns
from fairpromote.plugins.predictors.fellow.panel import gather
from fairpromote.plugins.predictors.fellow.trajectories import impact_columns, productivity_columns

FEWEST = 5
MAX_LINES = 6


@dataclass(frozen=True)
class Careers:
    election: Election

    @property
    def fewest(self) -> int:
        """No figure is given for fewer people than this: it would be noise, and could point to one of them."""
        return max(FEWEST, self.election.policy.suppress_below or 0)

    @cached_property
    def values(self) -> pd.DataFrame:
        """The panel's rows with every factor that is analysed, whether or not the model reads it."""
        panel = self.election.panel
        makers = {"productivity": productivity_columns, "impact": impact_columns}
        if panel.timeline.records.pairs is not None:
            makers["circle"] = circle_columns
        unread: dict[str, Floats] = {}
        for factor in [name for name in makers if name not in panel.factors]:
            unread |= gather(panel.timeline, makers[factor](panel.timeline))
        return panel.values.assign(**unread).astype(float)

    @cached_property
    def years_to_election(self) -> Floats:
        """From the first paper; infinity for those never elected, and NaN for those without a paper."""
        election = self.election
        first_paper = election.as_of - election.panel.age[election.last_row]
        return np.where(election.last_row >= 0, election.elected - first_paper, np.nan)

    @cached_property
    def fellow(self) -> Bools:
        """Who was elected by `as_of`, and not before their first paper."""
        return (self.election.elected <= self.election.as_of) & (self.years_to_election >= 0)

    @cached_property
    def row_at_election(self) -> Ints:
        """For the Fellows; for anybody else, their last row."""
        election = self.election
        return election.last_row - np.where(self.fellow, election.as_of - election.elected, 0).astype(int)

    def at_election(self, column: str, who: Bools) -> Floats:
        return self.values[column].to_numpy()[self.row_at_election[who]]

    def by_age(self, label: str, values: Floats, who: Bools, summary: str = "mean") -> Series:
        """The mean or "std" over these people, at each age up to their election. `values` follows the panel."""
        panel = self.election.panel
        rows, _ = panel.rows_up_to(self.row_at_election[who])
        at_age = pd.Series(values[rows]).groupby(panel.age[rows])
        shown = at_age.agg(summary)[at_age.size() >= self.fewest]
        return Series(label, shown.index.tolist(), shown.tolist())

    def median(self, values: Floats) -> float | None:
        return float(np.median(values)) if len(values) >= self.fewest else None

    def count(self, people: int) -> int | str:
        limit = self.election.policy.suppress_below or 0
        return f"<{limit}" if 0 < people < limit else int(people)


def members(attribute: Attribute, most: int | None = None) -> Iterator[tuple[str, Bools]]:
    """Each group and who is in it; with `most`, only the largest."""
    groups = attribute.groups
    for code in np.sort(np.argsort(-groups.sizes, kind="stable")[:most]):
        yield groups.names[code], groups.codes == code

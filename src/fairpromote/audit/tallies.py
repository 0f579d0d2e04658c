"""Some people's counts and metrics, by group and stratum, each worked out once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from fairpromote.arrays import Floats, take_rows
from fairpromote.audit.controls import Adjuster, expected_chances
from fairpromote.audit.metrics import Metric
from fairpromote.audit.observed import Cells, Counts, Observed, cell_codes
from fairpromote.audit.stats.estimates import Estimates, estimate
from fairpromote.audit.strata import Strata
from fairpromote.cohort.groups import Attribute
from fairpromote.errors import blame
from fairpromote.tables.labels import Labels

if TYPE_CHECKING:
    import pandas as pd

By = Literal["pool", "period"] | None
"""What the rows of a comparison are. None is one row, for everybody."""
_Kept = TypeVar("_Kept")


@dataclass(frozen=True)
class Tallies:
    observed: Observed
    attributes: Mapping[str, Attribute]
    pools: Labels | None = None
    period: Labels | None = None
    strata: Labels | None = None
    """A predictor's own classes of like people. They stand in for the periods, which they may include."""
    controls: pd.DataFrame | None = None
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def _once(self, key: Hashable, make: Callable[[], _Kept]) -> _Kept:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def rows(self, by: By) -> Labels | None:
        return {"pool": self.pools, "period": self.period, None: None}[by]

    def cells(self, attribute: str | None = None, rows: Labels | None = None) -> Cells:
        """The people divided by an attribute's groups (or not at all), within `rows` or not."""

        def divide() -> Cells:
            everybody = Labels(np.zeros(len(self.observed), dtype=np.intp), ("",))
            groups = self.attributes[attribute].groups if attribute else everybody
            return Cells(self.observed, *cell_codes(groups, rows))

        return self._once(("cells", attribute, id(rows)), divide)

    def estimates(
        self, metric: Metric, attribute: str | None = None, rows: Labels | None = None
    ) -> Estimates:
        cells = self.cells(attribute, rows)
        with blame(f"metric {metric.name!r}"):
            return self._once((metric.name, attribute, id(rows)), lambda: estimate(metric, cells))

    def counts(self, attribute: str | None = None) -> Counts:
        """The confusion counts of each group, or of everybody as one."""
        return Counts(*self.cells(attribute).tally[:, 0])

    def strata_within(self, by: By, metric: Metric) -> Strata | None:
        """The classes within each row in which like is compared with like; None if there are none."""

        def cross() -> Strata | None:
            rows, own = self.rows(by), metric.strata(self.observed) if metric.strata else ()
            parts = [
                part for part in (self.pools, self.strata or self.period, *own) if part and part is not rows
            ]
            return Strata.crossing(parts, rows) if parts else None

        return self._once(("strata", by, metric.strata), cross)

    def expected(self, metric: Metric) -> Floats:
        """Each person's chance of selection, given their controls and stratum and not their group."""
        strata, selected = self.strata_within(None, metric), self.observed.selected
        labels = strata.labels if strata else None
        return self._once("expected", lambda: expected_chances(self.controls, selected, labels)[0])

    def adjuster(self, by: By, row: int, metric: Metric) -> tuple[Adjuster, Mapping[str, Attribute]]:
        """What compares like with like among the people of one row, and those people's groups."""

        def prepare() -> tuple[Adjuster, Mapping[str, Attribute]]:
            strata, rows = self.strata_within(by, metric), self.rows(by)
            labels = strata.labels if strata else None
            parts: list[Any] = [self.observed, self.controls, labels, dict(self.attributes)]
            if rows:
                members = np.flatnonzero(rows.codes == row)
                parts = [take_rows(part, members) for part in parts]
            observed, controls, labels, attributes = parts
            return Adjuster(
                observed.selected, controls, labels and labels.present(), observed.person
            ), attributes

        return self._once(("adjuster", by, row), prepare)

"""Some people's counts and metrics, by group and pool, each worked out once."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fairpromote.audit.metrics import Metric
from fairpromote.audit.observed import Cells, Counts, Observed, cell_codes
from fairpromote.audit.stats.estimates import Estimates, estimate
from fairpromote.cohort.groups import Attribute
from fairpromote.errors import blame
from fairpromote.tables.labels import Labels


@dataclass(frozen=True)
class Tallies:
    observed: Observed
    attributes: Mapping[str, Attribute]
    pools: Labels | None = None
    _cells: dict[tuple[str | None, bool], Cells] = field(default_factory=dict, init=False, repr=False)
    _estimates: dict[tuple[str, str | None, bool], Estimates] = field(
        default_factory=dict, init=False, repr=False
    )

    def cells(self, attribute: str | None = None, by_pool: bool = False) -> Cells:
        """The people divided by an attribute's groups (or not at all), within pools or not."""
        if (attribute, by_pool) not in self._cells:
            everybody = Labels(np.zeros(len(self.observed), dtype=np.intp), ("",))
            groups = self.attributes[attribute].groups if attribute else everybody
            cells = cell_codes(groups, self.pools if by_pool else None)
            self._cells[attribute, by_pool] = Cells(self.observed, *cells)
        return self._cells[attribute, by_pool]

    def estimates(self, metric: Metric, attribute: str | None = None, by_pool: bool = False) -> Estimates:
        if (key := (metric.name, attribute, by_pool)) not in self._estimates:
            cells = self.cells(attribute, by_pool)
            with blame(f"metric {metric.name!r}"):
                self._estimates[key] = estimate(metric, cells)
        return self._estimates[key]

    def counts(self, attribute: str | None = None) -> Counts:
        """The confusion counts of each group, or of everybody as one."""
        return Counts(*self.cells(attribute).tally[:, 0])

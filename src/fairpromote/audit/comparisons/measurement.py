"""A metric's value in each cell: all that a bound on everybody needs, and the base of comparisons."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.audit.checks import CheckKind
from fairpromote.audit.metrics import Metric, Statistic
from fairpromote.audit.requirements import Requirement
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import overall_limits
from fairpromote.audit.stats.resampling import bootstrapped
from fairpromote.audit.tallies import By, Tallies
from fairpromote.errors import blame

Numbers = dict[str, Any]
"""Arrays by the name of a field of `Finding`. An interval is a pair of arrays."""
_MOST_RESAMPLED_CELLS = 300


@dataclass(frozen=True)
class Measurement:
    """The dearer numbers wait until they are read."""

    requirement: Requirement
    tallies: Tallies
    tail: float
    by: By = None

    @property
    def metric(self) -> Metric:
        return self.requirement.metric

    @property
    def kind(self) -> CheckKind:
        return self.requirement.kind

    @cached_property
    def estimates(self) -> Estimates:
        return self.tallies.estimates(self.metric, self.requirement.attribute, self.tallies.rows(self.by))

    @cached_property
    def sizes(self) -> Ints:
        return self.tallies.cells(self.requirement.attribute, self.tallies.rows(self.by)).sizes

    @cached_property
    def for_chance(self) -> Estimates:
        """The estimates, with a variance by resampling where a plugin's statistic gives none."""
        estimates = self.estimates
        uncertainty = estimates.effective if estimates.spread is None else estimates.spread
        bare = isinstance(self.metric, Statistic) and np.isnan(uncertainty).all()
        if not bare or self.sizes.size > _MOST_RESAMPLED_CELLS:
            return estimates
        cells = self.tallies.cells(self.requirement.attribute, self.tallies.rows(self.by))
        with blame(f"metric {self.metric.name!r}"):
            return bootstrapped(self.metric, cells, estimates)

    def __getitem__(self, field: str) -> Any:
        if field in self.values:
            return self.values[field]
        return self.tests[field] if field in self.tests else self.intervals[field]

    @property
    def numbers(self) -> Numbers:
        return self.values | self.tests | self.intervals

    @cached_property
    def values(self) -> Numbers:
        return self._values()

    def _values(self) -> Numbers:
        values = {"size": self.sizes, "value": self.estimates.value}
        if self.metric.is_rate:
            values |= {"numerator": self.estimates.numerator, "denominator": self.estimates.denominator}
        return values

    @cached_property
    def intervals(self) -> Numbers:
        return {"interval": overall_limits(self.estimates, self.tail)}

    @cached_property
    def tests(self) -> Numbers:
        return {}

    def exact(self, row: int, group: int) -> Fraction | None:
        """The judged number without rounding, if it is made of counts."""
        return None if self.estimates.numerator is None else self.kind.exact(self._fraction(row, group), None)

    def _fraction(self, row: int, group: int) -> Fraction:
        estimates = self.estimates
        return Fraction(int(estimates.numerator[row, group]), int(estimates.denominator[row, group]))

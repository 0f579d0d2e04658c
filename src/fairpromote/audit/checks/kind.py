"""What a kind of check must say about itself."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.audit.metrics import Metric
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import Limits, recovered_limits
from fairpromote.policy import base
from fairpromote.policy.checks import Bounds


@dataclass(frozen=True)
class Inequality:
    """`own` × a group's value + `other` × its rival's + `constant` ≥ `standard_errors` of that sum."""

    own: float
    other: float
    constant: float = 0
    standard_errors: float = 0
    """Negative where a gap is allowed for as long as it is within chance."""

    @property
    def ratio(self) -> float | None:
        """The lower value over the higher at which this binds, if it bounds a ratio."""
        if self.constant or self.standard_errors:
            return None
        return min(abs(self.other / self.own) if self.own > 0 else abs(self.own / (self.other or 1e-9)), 1)

    def widest_gap(self, midpoint: float) -> float:
        """How far apart two values on either side of `midpoint` may be."""
        return max(2 * ((self.own + self.other) * midpoint + self.constant) / abs(self.own - self.other), 0)


class CheckKind:
    """A way to set a group's value against its rival's. A subclass needs `name`, `parity` and `measure`."""

    name: ClassVar[str]
    """The key by which a check asks for it."""
    Options: ClassVar[type[base.Options]] = Bounds
    """The model of what stands under that key."""
    parity: ClassVar[float | None] = None
    """The judged number of two groups that fare alike. None where that number is no size of a gap."""
    compares_groups: ClassVar[bool] = True
    divides: ClassVar[bool] = False
    """Whether the judged number is a quotient, which needs a rival above zero."""
    field: ClassVar[str] = "measure"
    """The field of a finding that holds the judged number."""
    interval_field: ClassVar[str | None] = "measure_interval"
    simultaneous_field: ClassVar[str | None] = "simultaneous_measure_interval"

    def bounds(self, options: Any) -> Bounds:
        """The range in which the judged number passes."""
        return options

    def measure(self, own: Any, other: Any) -> Any:
        """The judged number, rising with `own`, from two arrays of values. NaN where it is undefined."""
        raise NotImplementedError("a kind of check needs a `measure` method")

    def exact(self, own: Any, other: Any) -> Any:
        """The same from two fractions, for a number that lies on its bound. None if there is no such form."""
        return None

    def limits(self, own: Estimates, other: Estimates, tail: Any) -> Limits:
        """The interval of the judged number, with the chance `tail` left on each side."""
        return recovered_limits(self.measure, own, other, tail)

    def standing(self, own: Estimates, other: Estimates, metric: Metric) -> Floats:
        """A number that rises with the group's value, by which its hardest rival is picked."""
        return self.measure(own.value, other.value)

    def idle(self, bounds: Bounds, metric: Metric, against_best: str | None) -> str | None:
        """Why these bounds could never fail, or never pass. `against_best` is an attribute with no reference."""
        return None

    def inequalities(self, bounds: Bounds, comparisons: int) -> list[Inequality]:
        """The bounds in the form that solvers take; none if there is no such form."""
        return []

    def loosened(self, bounds: Bounds, by: float) -> Bounds:
        """Moved the fraction `by` of the way to bounds that anything meets."""
        return Bounds(
            min=None if bounds.min is None else rounded_down(bounds.min * (1 - by)),
            max=None if bounds.max is None else rounded_up(bounds.max + by * (1 - bounds.max)),
        )

    def drop(self, was: float, now: float, bounds: Bounds, metric: Metric) -> float | None:
        """How much worse the judged number got. None where `max_drop` does not apply."""
        if bounds.min is not None and bounds.max is not None and self.parity is not None:
            return abs(now - self.parity) - abs(was - self.parity)
        higher_is_worse = bounds.min is None or (bounds.max is not None and metric.lower_is_better)
        return now - was if higher_is_worse else was - now

    @property
    def label(self) -> str:
        """The heading of a column of judged numbers."""
        return self.name.replace("_", " ")

    def demand(self, bounds: Bounds) -> str:
        """What follows "the policy asks for"."""
        return f"a {self.label} of {span(bounds)}"

    def brief(self, bounds: Bounds) -> str:
        """The bound in a list of bounds, after its metric's name."""
        return f"{self.label} {bounds}"

    def gap(self, value: float) -> str:
        """A template for the gap, of `{judged}`, `{size}` (unsigned), `{theirs}`, `{others}`, `{their_value}`."""
        return f"a {self.label} of {{judged}} against {{others}}"

    def __str__(self) -> str:
        return self.name


def sides(bounds: Bounds) -> Iterator[tuple[int, float]]:
    """Each bound that is stated, with 1 for the lower and -1 for the upper."""
    return ((sign, bound) for sign, bound in ((1, bounds.min), (-1, bounds.max)) if bound is not None)


def never_decides(bounds: Bounds, least: float = -np.inf, most: float = np.inf) -> str | None:
    """Why bounds are idle on a number that runs from `least` to `most`."""
    low, high = bounds.low, bounds.high
    if low <= least and high >= most:
        return "this can never fail"
    return "this can never pass" if low > most or high < least else None


def rounded_down(value: float) -> float:
    return math.floor(value * 1000 + 1e-9) / 1000


def rounded_up(value: float) -> float:
    return math.ceil(value * 1000 - 1e-9) / 1000


def two_places(bound: float) -> str:
    return f"{bound:.2f}" if round(bound, 2) == bound else f"{bound:g}"


def span(bounds: Bounds) -> str:
    low, high = two_places(bounds.low), two_places(bounds.high)
    if bounds.min is None or bounds.max is None:
        return f"at most {high}" if bounds.min is None else f"at least {low}"
    return f"{low} to {high}"

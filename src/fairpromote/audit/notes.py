"""What a finding has to say beside its numbers. Only the report puts these into words."""

from dataclasses import dataclass
from typing import Literal

from fairpromote.audit.observed import Need
from fairpromote.policy.checks import Waiver


@dataclass(frozen=True)
class Note:
    pass


@dataclass(frozen=True)
class MetricLacks(Note):
    """This system cannot give the metric."""

    metric: str
    need: Need


@dataclass(frozen=True)
class Undefined(Note):
    """Why there is no number to judge."""

    metric: str
    cause: Literal[
        "nobody", "own_value", "reference_value", "no_shared_pool", "no_test", "negative", "zero_reference"
    ]


@dataclass(frozen=True)
class TooFewGroups(Note):
    """On the finding that stands for a whole attribute with fewer than two groups."""


@dataclass(frozen=True)
class NoOtherGroup(Note):
    """On the finding of the one group of such an attribute."""


@dataclass(frozen=True)
class NoChoice(Note):
    """Everybody was selected, or else nobody."""

    everybody: bool


@dataclass(frozen=True)
class TooManyUnknown(Note):
    attribute: str
    share: float
    max_unknown: float


@dataclass(frozen=True)
class LittleOverlap(Note):
    """Pools allow a comparison for only this share of the group."""

    share: float


@dataclass(frozen=True)
class SignificantGap(Note):
    """The gap is within bounds, but statistically significant."""


@dataclass(frozen=True)
class NoInterval(Note):
    """The policy decides on an interval, and there is too little to give one."""


@dataclass(frozen=True)
class IntervalCrossesBound(Note):
    estimate_passes: bool
    people_needed: int | None


@dataclass(frozen=True)
class PoolsReverseAnswer(Note):
    crude_ratio: float
    crude_passes: bool


@dataclass(frozen=True)
class PoolsReverseDirection(Note):
    crude_ratio: float


@dataclass(frozen=True)
class PoolsDisagree(Note):
    """The gap differs between pools by more than chance."""


@dataclass(frozen=True)
class Waived(Note):
    waiver: Waiver


@dataclass(frozen=True)
class NoBaselineValue(Note):
    """So `max_drop` cannot be judged."""


@dataclass(frozen=True)
class WorseThanBaseline(Note):
    was: float
    max_drop: float

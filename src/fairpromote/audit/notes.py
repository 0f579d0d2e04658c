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
class NeverCompared(Note):
    """No chain of shared pools leads from this group to these."""

    groups: tuple[str, ...]


@dataclass(frozen=True)
class LittleOverlapInControls(Note):
    """Only this share of the group has people of the rival group with like controls."""

    share: float


@dataclass(frozen=True)
class GroupLost(Note):
    """This share of a group was dropped, or filtered out by a blank. It may be the rival, or gone whole."""

    group: str
    share: float
    max_unknown: float


@dataclass(frozen=True)
class LossCouldOverturn(Note):
    """This group lost more people than the others, beyond chance. Had they been rejected, it would be out of bounds."""

    share: float


@dataclass(frozen=True)
class PoolsGiveDecision(Note):
    """Within nearly every pool and period all are selected or none, and the gap lies between them."""


@dataclass(frozen=True)
class ControlsGiveDecision(Note):
    """These controls all but give the decision, so an adjusted check could not fail. See `known_beforehand`."""

    controls: tuple[str, ...]


@dataclass(frozen=True)
class LatestPeriodOutOfBounds(Note):
    """By more than chance. Earlier periods cannot make up for it."""

    period: str


@dataclass(frozen=True)
class UnknownsFareWorse(Note):
    """By more than chance; and if those who fared badly were of this group, it would be out of bounds."""

    attribute: str
    value: float
    known_value: float


@dataclass(frozen=True)
class PoolsOutOfBounds(Note):
    """In these pools, worst first, the group is out of bounds beyond chance. `per_pool` settles it."""

    pools: tuple[str, ...]


@dataclass(frozen=True)
class PeriodsOutOfBounds(Note):
    """In these earlier periods, worst first, the group is out of bounds beyond chance. They have no say in the verdict."""

    periods: tuple[str, ...]


@dataclass(frozen=True)
class WithdrawsMoreOften(Note):
    """By more than chance. Those who withdrew are not counted as rejected, so no ratio shows it."""

    share: float
    others: float


@dataclass(frozen=True)
class WithinChance(Note):
    """Out of bounds, but chance could do that. With so many comparisons, a fail needs p below `needed`."""

    p_value: float | None
    """None for a bound on everybody together, whose interval reaches the bound."""
    needed: float
    warns: bool
    """Whether `within_chance: warn` keeps it from gating."""


@dataclass(frozen=True)
class NoTestOfChance(Note):
    """Out of bounds, with too little to tell whether chance could do that."""


@dataclass(frozen=True)
class BeyondChanceAgainst(Note):
    """The gap to the finding's own reference is within chance, but that to this other group is not."""

    rival: str
    judged_value: float
    p_value: float


@dataclass(frozen=True)
class GapTheOtherWay(Note):
    """The gap is beyond chance, on the side where the check sets no bound."""

    p_value: float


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

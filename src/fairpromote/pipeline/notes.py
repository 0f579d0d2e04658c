"""What there is to say of a system or a run besides its findings. The report puts these into words."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class MitigationSaid:
    """A mitigation's own words, which it gave in `folds` of the `of` fits."""

    text: str
    folds: int
    of: int


@dataclass(frozen=True)
class Ties:
    people: int
    seats: int
    settled_by: Literal["lottery", "include", "exclude"]


@dataclass(frozen=True)
class CutoffOutsideScores:
    """The cutoff selects everybody or nobody."""

    cutoff: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class GivesGroupAway:
    """This feature by itself gives a person's group, so the system counts as group-aware."""

    feature: str
    attribute: str


@dataclass(frozen=True)
class ReaderSaid:
    """What the reader of the table remarked on, in its own words."""

    text: str


@dataclass(frozen=True)
class GroupsAbsent:
    """The candidates lack these protected columns, so those attributes could not be audited."""

    columns: tuple[str, ...]


@dataclass(frozen=True)
class FilterNotApplied:
    """The candidates lack this column of `data.where`."""

    column: str


@dataclass(frozen=True)
class ColumnsAbsent:
    """The candidates lack these columns of a section of the policy, which was then not applied to them.

    Without a stage everybody counts as having passed it, and without a period all are in one round.
    """

    section: Literal["stages", "controls", "period"]
    columns: tuple[str, ...]


@dataclass(frozen=True)
class FeaturesLeftOut:
    """The candidates lack these features, so the model that was judged and that decides does without them."""

    features: tuple[str, ...]
    costs: tuple[tuple[str, float, float], ...]
    """A metric, and its held-out value on the policy's data with the features and without."""


@dataclass(frozen=True)
class UnseenCategories:
    """The candidates hold values of this feature that the model was not fitted on."""

    column: str
    categories: tuple[str, ...]


@dataclass(frozen=True)
class SeatsUnfilled:
    unfilled: int
    seats: int


@dataclass(frozen=True)
class Forced:
    """`decide` skipped the evaluation of the system."""


SystemNote = MitigationSaid | Ties | CutoffOutsideScores | GivesGroupAway
_OfCandidates = GroupsAbsent | FilterNotApplied | ColumnsAbsent | FeaturesLeftOut | UnseenCategories
RunNote = ReaderSaid | _OfCandidates | SeatsUnfilled | Forced

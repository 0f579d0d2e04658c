"""The contracts of mitigations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints, PerPerson
from fairpromote.cohort.groups import Attribute, joint_groups
from fairpromote.cohort.outcome import Outcome
from fairpromote.errors import DataError, listing
from fairpromote.host.plugin import Plugin
from fairpromote.host.predictor import Model, Predictor, Training
from fairpromote.host.seats import Lottery
from fairpromote.host.sections import Section
from fairpromote.tables.labels import Labels


class Mitigation(Plugin):
    """Subclass `FittingMitigation` or `DecisionMitigation`."""

    kind = "mitigation"
    group_aware: ClassVar[bool]
    """Whether it reads a person's group when deciding about them. If not, it is never shown it then."""
    randomised: ClassVar[bool] = False
    """Whether two equal candidates can get different answers."""
    reads_outcome: ClassVar[bool] = True


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """The one system that a mitigation offers for adoption, fitted on everybody."""

    policy: Mapping[str, Any]
    """Keys to paste into a policy; none if the system cannot be written as one."""
    meets_policy: bool
    """On the people that it was fitted on. If not, the mitigated system cannot pass."""
    notes: Sequence[str] = ()
    sections: Sequence[Section] = ()


class FittingMitigation(Mitigation):
    """Acts before or during fitting, in each fold."""

    refits: ClassVar[bool] = True
    """Whether it needs a predictor that learns."""

    def fit(self, predictor: Predictor, training: Training) -> Model:
        """Fit `predictor` on changed data, or many times. `training.attributes` holds the groups."""
        raise NotImplementedError("a mitigation needs a `fit` method")

    def added_features(self) -> Sequence[str]:
        """Columns of the table that it reads beyond the predictor's. They come as `added`."""
        return ()

    def propose(self, predictor: Predictor, training: Training) -> Proposal | None:
        """What to adopt. `evaluate` calls this once, with everybody there is to learn from."""
        return None


@dataclass(frozen=True)
class Fallen:
    """Those who count in the bottom line but fell at a stage. Their codes are those of the round beside them."""

    attributes: dict[str, Attribute]
    pools: Labels | None
    """-1 for a race that nobody reaches."""
    beside: int
    """The size of the round that it was made for, so that a part of that round can scale it."""


@dataclass(frozen=True, kw_only=True)
class Round(PerPerson):
    """Some people with held-out scores, and what the selection rule alone made of them."""

    score: Floats
    """Minus infinity for somebody who cannot be selected."""
    selected: Bools
    """Under seats or a share, the number selected in each pool is the number to fill."""
    cutoff: Floats
    """The unmitigated cutoff that each person faced."""
    attributes: dict[str, Attribute]
    pools: Labels | None
    lottery: Lottery
    outcome: Outcome | None = None
    person: Ints | None = None
    stated_pools: Labels | None = None
    """The policy's own pools, which `pools` splits by period."""
    period: Labels | None = None
    fallen: Fallen | None = None

    def __len__(self) -> int:
        return len(self.score)

    @cached_property
    def groups(self) -> Labels:
        """Each person's combination of groups. Match these between rounds by name, not by code."""
        return joint_groups(self.attributes)


@dataclass(frozen=True)
class Adjustment(PerPerson):
    """Either each person's cutoff or the decisions themselves."""

    cutoff: Floats | None = None
    """NaN keeps the unmitigated one. Under seats or a share, those furthest above theirs are taken."""
    selected: Bools | None = None
    """Under seats or a share, it must select as many in each pool as the selection rule did."""
    tied: Bools | None = None
    """With `selected`: whose decision was left to a lottery among equal scores."""


class Rule:
    """What a `DecisionMitigation` fitted. A `FittingMitigation`'s model may have these attributes too."""

    notes: Sequence[str] = ()
    details: Mapping[str, Any] = MappingProxyType({})
    """Plain values for the JSON report, such as the cutoffs."""
    feasible: bool = True
    """If not, the system cannot pass, and `notes` says why."""
    by_construction: bool = False
    """Whether it set the selection rates of the very people who are judged."""

    def apply(self, people: Round) -> Adjustment:
        """`people.outcome` is None; and `people.attributes` is empty unless the mitigation is group-aware."""
        raise NotImplementedError("a rule needs an `apply` method")


class DecisionMitigation(Mitigation):
    """Acts after fitting, on scores. All such mitigations share one fit of the predictor."""

    def fit(self, people: Round) -> Rule:
        """With `reads_outcome`, `people` are others than those judged; without, they are those judged."""
        raise NotImplementedError("a mitigation needs a `fit` method")


def by_group(groups: Labels, fitted: Mapping[str, float], method: str) -> Floats:
    """Each person's group's fitted value, and NaN where the group is unknown. An unseen group is an error."""
    present = (name for name, size in zip(groups.names, groups.sizes, strict=True) if size)
    if unseen := [name for name in present if name not in fitted]:
        raise DataError(
            f"{method} has nothing fitted for {listing(unseen)}: nobody in it was among the people it was fitted "
            f"on, who were in {listing(fitted)}. Join so small a group to another with `groups`, or list it "
            "as `unknown`."
        )
    return np.array([*(fitted.get(name, np.nan) for name in groups.names), np.nan])[groups.codes]

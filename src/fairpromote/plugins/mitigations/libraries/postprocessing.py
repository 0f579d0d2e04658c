"""What the libraries' methods on scores share: whom they are shown, and AIF360's two-group data sets."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from fairpromote import (
    Adjustment,
    Bools,
    DataError,
    DecisionMitigation,
    Floats,
    InputError,
    Ints,
    Requirement,
    Round,
    Rule,
    by_group,
    listing,
)
from fairpromote.plugins.mitigations.libraries.tolerance import Tolerance, refusing_quota, tolerance_of
from fairpromote.plugins.mitigations.libraries.waivers import NOTHING_TO_REPAIR, hiding_waived, is_all_waived

PRIVILEGED, UNPRIVILEGED = [{"group": 1}], [{"group": 0}]


@dataclass(frozen=True)
class Fitted:
    """What a library made of the scores."""

    codes: dict[str, int]
    decide: Callable[[Floats, Ints, Floats], Any]
    """From scores, group codes and unmitigated cutoffs."""
    details: dict[str, Any]


class Postprocessing(DecisionMitigation):
    """A library's method, shown those of known and unwaived group who can be selected."""

    group_aware = True
    supported: ClassVar[Collection[str]]
    """The metrics that it can take as its constraint."""

    def problems(self) -> Iterator[str]:
        return refusing_quota(self)

    def fit_library(self, people: Round, positive: Bools, tolerance: Tolerance | None) -> Fitted:
        raise NotImplementedError

    def fit(self, people: Round) -> Rule:
        tolerance = tolerance_of(self, self.supported)
        aims = tolerance.aims if tolerance else list(self.setting.requirements)
        if is_all_waived(people, aims):
            return _Unchanged()
        people = hiding_waived(people, aims)
        people = people.take(np.flatnonzero(_covered(people)))
        assert people.outcome is not None
        groups, positive = people.groups.present(), people.outcome.positive
        if len(groups.names) < 2:
            raise DataError(f"{self.name} needs at least two groups among the people that it is fitted on.")
        share = np.bincount(groups.codes, positive) / groups.sizes
        if alike := [name for name, own in zip(groups.names, share, strict=True) if own in (0, 1)]:
            raise DataError(
                f"{self.name} needs both outcomes in every group, and has only one in {listing(alike)}."
            )
        fitted = self.fit_library(people, positive, tolerance)
        return _LibraryRule(
            self.name, aims, fitted, tolerance.notes(self.name) if tolerance else [], fitted.details
        )


def _covered(people: Round) -> Bools:
    return people.groups.known & (people.score > -np.inf)


class _Unchanged(Rule):
    notes = (NOTHING_TO_REPAIR,)
    details = MappingProxyType({"lottery_share": 0.0})

    def apply(self, people: Round) -> Adjustment:
        return Adjustment(selected=people.selected)


@dataclass
class _LibraryRule(Rule):
    method: str
    aims: list[Requirement]
    fitted: Fitted
    notes: list[str] = field()
    details: dict[str, Any] = field()

    def apply(self, people: Round) -> Adjustment:
        people = hiding_waived(people, self.aims)
        selected, shown = people.selected.copy(), _covered(people)
        code = by_group(people.groups, self.fitted.codes, self.method)[shown].astype(np.int64)
        if shown.any():
            selected[shown] = (
                np.ravel(self.fitted.decide(people.score[shown], code, people.cutoff[shown])) > 0
            )
        return Adjustment(selected=selected)


def two_groups(people: Round, method: str) -> tuple[dict[str, int], Ints]:
    """Code 1 for the group with the higher selection rate, and 0 for the other; and each person's code."""
    groups = people.groups.present()
    if len(groups.names) > 2:
        raise InputError(
            f"{method} takes exactly two groups, and would reject everybody in a third. There are "
            f"{len(groups.names)}: {listing(groups.names)}."
        )
    higher = int((np.bincount(groups.codes, people.selected) / groups.sizes).argmax())
    return {name: int(code == higher) for code, name in enumerate(groups.names)}, (groups.codes == higher) * 1


def aif360_dataset(method: str, score: Floats, group: Ints, label: Any) -> Any:
    import pandas as pd
    from aif360.datasets import BinaryLabelDataset

    if score.min() < 0 or score.max() > 1:
        raise InputError(
            f"{method} needs scores between 0 and 1, and these run from {score.min():g} to {score.max():g}."
        )
    frame = pd.DataFrame({"group": group * 1.0, "label": label * np.ones(len(score))})
    dataset = BinaryLabelDataset(df=frame, label_names=["label"], protected_attribute_names=["group"])
    # It insists on comparing these names at every step, which as a list of strings is most of its time.
    dataset.scores, dataset.instance_names = score[:, None].copy(), np.arange(len(score))
    return dataset

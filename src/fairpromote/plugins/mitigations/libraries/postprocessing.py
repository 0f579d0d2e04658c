"""What the libraries' methods on scores share: whom they are shown, and AIF360's two-group data sets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.errors import DataError, InputError, listing
from fairpromote.host import Adjustment, Round, Rule
from fairpromote.plugins.mitigations.names import by_group

PRIVILEGED, UNPRIVILEGED = [{"group": 1}], [{"group": 0}]


def covered(people: Round) -> Bools:
    """Those of known group who can be selected. The others keep the unmitigated decision."""
    return people.groups.known & (people.score > -np.inf)


def fitting_part(people: Round, method: str) -> tuple[Round, Bools]:
    """The people to fit on, and their outcomes."""
    people = people.take(np.flatnonzero(covered(people)))
    assert people.outcome is not None
    groups, positive = people.groups.present(), people.outcome.positive
    if len(groups.names) < 2:
        raise DataError(f"{method} needs at least two groups among the people that it is fitted on.")
    positives = np.bincount(groups.codes, positive)
    if alike := [
        name for name, n, size in zip(groups.names, positives, groups.sizes, strict=True) if n in (0, size)
    ]:
        raise DataError(f"{method} needs both outcomes in every group, and has only one in {listing(alike)}.")
    return people, positive


@dataclass
class LibraryRule(Rule):
    method: str
    codes: dict[str, int]
    decide: Callable[[Floats, Ints, Floats], Any]
    """From scores, group codes and unmitigated cutoffs."""
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def apply(self, people: Round) -> Adjustment:
        selected, shown = people.selected.copy(), covered(people)
        code = by_group(people.groups, self.codes, self.method)[shown].astype(np.int64)
        if shown.any():
            selected[shown] = np.ravel(self.decide(people.score[shown], code, people.cutoff[shown])) > 0
        return Adjustment(selected=selected)


def two_groups(people: Round, method: str) -> tuple[dict[str, int], Ints]:
    """Code 1 for the group with the higher selection rate, and 0 for the other; and each person's code."""
    groups = people.groups.present()
    if len(groups.names) > 2:
        raise InputError(
            f"{method} takes exactly two groups, and would reject everybody in a third. There are "
            f"{len(groups.names)}: {listing(groups.names)}. Use threshold_optimization."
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

"""The libraries know no waivers, so a waived group is shown to them as unknown, which they leave alone."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from fairpromote import Labels, People, Requirement, Round, joint_groups

_Shown = TypeVar("_Shown", bound=People | Round)
NOTHING_TO_REPAIR = "The waivers leave no two groups to compare, so nothing was changed."


def hiding_waived(people: _Shown, aims: Iterable[Requirement]) -> _Shown:
    """The same people, with no groups for those whose group is waived in all of the `aims` on its attribute."""
    waived_in_all: dict[str, set[int]] = {}
    for aim in aims:
        if aim.attribute and not aim.each_pool:
            waived = (
                {group for _, group in aim.among(people.attributes, None).waivers} if aim.waivers else set()
            )
            waived_in_all[aim.attribute] = waived_in_all.get(aim.attribute, waived) & waived
    if not any(waived_in_all.values()):
        return people
    hidden = np.any(
        [np.isin(people.attributes[name].groups.codes, list(codes)) for name, codes in waived_in_all.items()],
        axis=0,
    )
    attributes = {
        name: replace(known, groups=Labels(np.where(hidden, -1, known.groups.codes), known.groups.names))
        for name, known in people.attributes.items()
    }
    return replace(people, attributes=attributes)


def is_all_waived(people: People | Round, aims: Iterable[Requirement]) -> bool:
    """Whether waivers leave fewer than two groups."""
    shown = hiding_waived(people, aims)
    return shown is not people and len(joint_groups(shown.attributes).present().names) < 2

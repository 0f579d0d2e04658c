"""Groups by the names that a policy types, and by the names that they had in fitting."""

from collections.abc import Mapping

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.errors import DataError, listing
from fairpromote.policy.model import CROSS
from fairpromote.tables.labels import Labels


def find_typed(labels: Labels, name: str) -> int | None:
    """The code of a group or pool; `a x b` may be typed for `a × b`."""
    code = labels.find(name)
    return labels.find(name.replace(" x ", CROSS)) if code is None else code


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

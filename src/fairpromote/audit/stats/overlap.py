"""How far strata let groups be compared at all. `people` and `rivals` are arrays of groups by strata."""

import numpy as np

from fairpromote.arrays import Bools, Floats
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.audit.strata import Strata

MIN_SHARE = 0.5
"""Of the share that mixing people by lot would give."""
_FULL_WEIGHT = 1 / 3
"""A person counts in full where their stratum gives them this much of the weight that an even mix would."""
_LINKING_WEIGHT = 0.25
_LEAST_BRIDGE = 0.2


@np.errstate(all="ignore")
def comparable_share(people: Floats, rivals: Floats, strata: Strata) -> Floats:
    """The share of each group that is compared, by row. A token rival adds next to nothing to it."""
    own, others = strata.total(people), strata.total(rivals)
    even = (others / (own + others))[:, strata.row]
    counted = np.minimum(people, np.nan_to_num(pool_weights(people, rivals) / (even * _FULL_WEIGHT)))
    return strata.total(counted) / np.maximum(own, 1)


@np.errstate(all="ignore")
def share_by_lot(people: Floats, rivals: Floats, strata: Strata) -> Floats:
    """The share of each group that would have a rival beside it, were strata of these sizes filled by lot."""
    sizes = people.sum(axis=0)
    rival_share = (strata.total(rivals) / strata.total(sizes))[:, strata.row]
    has_rival = 1 - (1 - np.nan_to_num(rival_share)) ** np.maximum(sizes - 1, 1)
    return strata.total(people, has_rival) / np.maximum(strata.total(people), 1)


@np.errstate(all="ignore")
def links(people: Floats, weights: Floats) -> Bools:
    """Which pairs of groups meet: their Mantel-Haenszel `weights` are not far below those of a mix by lot."""
    sizes, present = people.sum(axis=1), (people > 0).astype(np.float32)
    both, spread = sizes + sizes[:, None], present.sum(axis=1)
    strata = spread + spread[:, None] - present @ present.T
    by_lot = np.outer(sizes, sizes) / both**2 * (both - strata)
    return (weights > 0) & (weights >= _LINKING_WEIGHT * by_lot)


def largest_circle(linked: Bools, sizes: Floats) -> Bools:
    """The groups that a chain of links joins to the largest. A few people are no bridge to a much larger group."""
    reached = np.arange(len(sizes)) == sizes.argmax()
    leads_to = linked & (sizes > 0) & (sizes[:, None] >= _LEAST_BRIDGE * sizes)
    while ((wider := reached | leads_to[reached].any(axis=0)) != reached).any():
        reached = wider
    return reached

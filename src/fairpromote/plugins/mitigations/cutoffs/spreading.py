"""Sharing a repair among the pools.

A bound on the pools combined can be met by turning one pool upside down and leaving the others as they
were. So each pool is held to about its part: the same fraction of its own gap.
"""

from dataclasses import replace

import numpy as np

from fairpromote import Floats, Ints
from fairpromote.plugins.mitigations.cutoffs.allocation import Allocation

_WIDENINGS = (1.05, 1.3, 2, 4)
_SPARE_SEATS = 2
"""More or fewer than its part. Small cells need them, since people come whole."""


def spread(allocation: Allocation, group: Ints, sizes: Ints, before: Floats) -> Allocation:
    """With each cell's change held near its part. `group` is each cell's combination of groups."""
    pool = allocation.pool
    if pool.min() == pool.max() or allocation.is_met or allocation.relaxed is None:
        return allocation
    rate = (np.bincount(pool, before) / np.maximum(np.bincount(pool, sizes), 1))[pool]
    total = np.bincount(group, allocation.relaxed)[group]
    gap = np.maximum(np.sign(total) * (rate * sizes - before), 0)
    whole_gap = np.bincount(group, gap)[group]
    beyond_parity = np.maximum(np.abs(total) - whole_gap, 0) * sizes / np.bincount(group, sizes)[group]
    part = np.sign(total) * (gap * np.minimum(np.abs(total) / np.maximum(whole_gap, 1e-9), 1) + beyond_parity)
    for widening in _WIDENINGS:
        low, high = np.rint(np.sort([part / widening, part * widening], axis=0))
        capped = replace(
            allocation,
            least=np.clip(low - _SPARE_SEATS, allocation.least, allocation.most),
            most=np.clip(high + _SPARE_SEATS, allocation.least, allocation.most),
        )
        if capped.relaxed is not None:
            return capped
    return allocation

"""Whether numbers meet bounds, with no say for rounding."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from fairpromote.audit.checks.kind import sides
from fairpromote.policy.checks import Bounds


def within(value: Any, bounds: Bounds, exact: Callable[..., Fraction | None] | None = None) -> Any:
    """Bounds are inclusive. So near one that rounding could decide, `exact` does, given the position."""
    value = np.asarray(value, dtype=float)
    inside = np.ones(value.shape, dtype=bool)
    for sign, bound in sides(bounds):
        near = np.abs(value - bound) <= max(1e-11 * abs(bound), 1e-14)
        met = np.array(near | (sign * (value - bound) > 0))
        if exact:
            stated = Fraction(str(bound))
            for cell in map(tuple, np.argwhere(near).tolist()):
                fraction = exact(*cell)
                met[cell] = fraction is None or sign * (fraction - stated) >= 0
        inside &= met
    return inside if inside.ndim else bool(inside)

"""When no cutoffs meet every bound: which bounds conflict, and the nearest that were met."""

import numpy as np

from fairpromote import Requirement
from fairpromote.plugins.mitigations.cutoffs.limits import Limits
from fairpromote.plugins.mitigations.cutoffs.search import Goal, Judged, Search

_HALVINGS = 9


def conflicting(search: Search, limits: Limits, nearest: Judged) -> list[Requirement]:
    """A set from which none can be spared, as far as the work that is left can show."""
    kept = limits.scopes
    for left, at in enumerate(np.argsort(nearest.misses, kind="stable")):
        rest = [each for each in kept if each is not limits.scopes[at]]
        if rest and search.work_left > 0:
            goal = Goal(limits.only(rest), any_will_do=True)
            if search.best(goal, 1 / (len(nearest.misses) - left), nearest)[0].fault:
                kept = rest
    return [scope.requirement for scope in kept]


def loosened(search: Search, limits: Limits, nearest: Judged) -> list[Requirement]:
    """Each bound that the nearest choice misses, loosened until it is met."""
    tally, met = search.tallies(nearest.choice[:, None]), []
    for at in np.flatnonzero(nearest.misses).tolist():
        requirement, low, high = limits.scopes[at].requirement, 0.0, 1.0
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (
                (low, middle)
                if limits.would_meet(tally, at, requirement.loosened(middle))
                else (middle, high)
            )
        if high < 1:
            met.append(requirement.loosened(high))
    return met

"""When no cutoffs meet every bound: which bounds conflict, and the nearest that can be met."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from fairpromote import Ints, Requirement
from fairpromote.plugins.mitigations.cutoffs.search import Search

_EVERY_SUBSET_UP_TO = 6
_HALVINGS = 8
_LOOSEST = 0.96


@dataclass(frozen=True)
class Conflict:
    smallest: list[Requirement]
    nearest: list[Requirement]
    """Those that had to be loosened, as loosened. Empty if loosening does not help."""
    choice: Ints


def explain_conflict(search: Search, bounds: Sequence[Requirement], proven: bool) -> Conflict:
    """Every bound is loosened by one fraction; or only the conflicting ones, if that takes no more."""
    smallest, high, met = _smallest(search, list(bounds), proven), _LOOSEST, None
    for loose in (bounds, smallest) if len(smallest) < len(bounds) else (bounds,):
        kept, low = [bound for bound in bounds if bound not in loose], 0.0
        for halving in range(_HALVINGS + 1):
            step = (low + high) / 2 if halving else high
            trial = [bound.loosened(step) for bound in loose]
            choice = search.best([*kept, *trial], moderate=True, any_will_do=True).choice
            if choice is not None:
                high, met = step, (kept, trial, choice)
            elif not halving:
                break
            else:
                low = step
    if met is None:
        return Conflict(smallest, [], search.unbounded)
    kept, nearest, choice = met
    best = search.best([*kept, *nearest], moderate=True).choice
    return Conflict(smallest, nearest, choice if best is None else best)


def _smallest(search: Search, bounds: list[Requirement], proven: bool) -> list[Requirement]:
    """Of a conflict that is proven, only a part that is proven too is named."""

    def conflict(some: Sequence[Requirement]) -> bool:
        found = search.best(some, any_will_do=True)
        return found.choice is None and not (proven and found.gap)

    if len(bounds) > _EVERY_SUBSET_UP_TO:  # first down to a set from which none can be spared
        for bound in list(bounds):
            if conflict(rest := [other for other in bounds if other is not bound]):
                bounds = rest
    sizes = range(1, len(bounds)) if len(bounds) <= _EVERY_SUBSET_UP_TO else ()
    return next(
        (list(some) for size in sizes for some in combinations(bounds, size) if conflict(some)), bounds
    )

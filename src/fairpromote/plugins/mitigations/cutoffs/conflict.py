"""When no cutoffs meet every bound: which bounds conflict, and the nearest that can be met."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from fairpromote.cohort.arrays import Ints
from fairpromote.plugins.mitigations.cutoffs.bounds import Bound
from fairpromote.plugins.mitigations.cutoffs.search import Search

_EVERY_SUBSET_UP_TO = 6
_HALVINGS = 7
_LOOSEST = 0.96


@dataclass(frozen=True)
class Conflict:
    smallest: list[Bound]
    nearest: list[Bound]
    """Those that had to be loosened, as loosened. Empty if loosening does not help."""
    choice: Ints


def explain_conflict(search: Search, bounds: Sequence[Bound]) -> Conflict:
    smallest = _smallest(search, list(bounds))
    for loose in (smallest, bounds) if len(smallest) < len(bounds) else (smallest,):
        kept = [bound for bound in bounds if bound not in loose]
        low, high, met = 0.0, _LOOSEST, None
        for by in range(_HALVINGS + 1):
            step = (low + high) / 2 if by else high
            trial = [bound.loosened(step) for bound in loose]
            choice = search.best([*kept, *trial], moderate=True, any_will_do=True).choice
            if choice is not None:
                high, met = step, (trial, choice)
            elif met is None:
                break
            else:
                low = step
        if met:
            best = search.best([*kept, *met[0]], moderate=True).choice
            return Conflict(smallest, met[0], met[1] if best is None else best)
    return Conflict(smallest, [], search.unbounded)


def _smallest(search: Search, bounds: list[Bound]) -> list[Bound]:
    def conflict(some: Sequence[Bound]) -> bool:
        return search.best(some, any_will_do=True).choice is None

    if len(bounds) > _EVERY_SUBSET_UP_TO:  # first down to a set from which none can be spared
        for bound in list(bounds):
            if conflict(rest := [other for other in bounds if other is not bound]):
                bounds = rest
    sizes = range(1, len(bounds)) if len(bounds) <= _EVERY_SUBSET_UP_TO else ()
    return next(
        (list(some) for size in sizes for some in combinations(bounds, size) if conflict(some)), bounds
    )

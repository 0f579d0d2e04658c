"""The alternatives to a predictor: fewer features, other settings, other weights."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from fairpromote import InputError, Predictor, find_name, suggest

MOST_WEIGHTINGS = 300
AS_STATED = "as stated"


@dataclass(frozen=True)
class Variant:
    label: str
    predictor: Predictor
    dropped: tuple[str, ...] = ()

    def without(self, name: str) -> "Variant":
        label = f"without {name}" if self.label == AS_STATED else f"{self.label}, without {name}"
        return Variant(label, self.predictor.without(name), (*self.dropped, name))


def droppable(predictor: Predictor, features: Sequence[str], stated: Sequence[str] | None) -> list[str]:
    """Those stated; by default, each that the predictor can spare."""
    for name in stated or ():
        if find_name(name, features) is None or not predictor.learns:
            raise InputError(
                f"alternative_search: {name!r} is not a model's feature. {suggest(name, features)}"
            )
    found = (find_name(name, features) for name in (predictor.spare_features if stated is None else stated))
    return list(dict.fromkeys(filter(None, found)))


def with_options(predictor: Predictor, changes: Mapping[str, Any]) -> Variant:
    try:
        changed = predictor.with_options(changes)
    except InputError as error:
        raise InputError(f"alternative_search: {error}") from None
    return Variant(", ".join(f"{name}: {value}" for name, value in changes.items()), changed)


def reweighted(predictor: Predictor, step: float) -> Iterator[Variant]:
    """Every way to share a points scheme's total weight among its parts, each keeping its sign."""
    weights = dict(predictor.points)
    if len(weights) < 2:
        return
    parts, steps, total = len(weights), max(round(1 / step), 1), sum(map(abs, weights.values()))
    while steps > 1 and math.comb(steps + parts - 1, parts - 1) > MOST_WEIGHTINGS:
        steps -= 1
    for bars in combinations(range(steps + parts - 1), parts - 1):
        shares = (np.diff([-1, *bars, steps + parts - 1]) - 1) / steps
        new = {
            name: math.copysign(float(f"{total * share:.4g}"), old)
            for (name, old), share in zip(weights.items(), shares, strict=True)
        }
        if new != weights:
            label = " + ".join(f"{weight:g} × {name}" for name, weight in new.items())
            yield Variant(label, predictor.with_points(new))

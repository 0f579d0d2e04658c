"""The alternatives to a predictor: fewer features, other settings, other weights."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from pydantic import ValidationError

from fairpromote.errors import InputError, suggest
from fairpromote.host import People, Predictor, Training
from fairpromote.host.guard import GuardedPredictor
from fairpromote.tables.labels import key

MOST_WEIGHTINGS = 300


@dataclass(frozen=True)
class Variant:
    label: str
    predictor: Predictor
    dropped: tuple[str, ...] = ()

    def fit(self, training: Training) -> "Narrowed":
        features = training.features.drop(columns=list(self.dropped))
        return Narrowed(
            GuardedPredictor(self.predictor).fit(replace(training, features=features)), self.dropped
        )

    def without(self, name: str) -> "Variant":
        predictor, listed = self.predictor, getattr(self.predictor.options, "features", None)
        if isinstance(listed, list) and name in listed:
            options = predictor.options.model_copy(
                update={"features": [other for other in listed if other != name]}
            )
            predictor = type(predictor)(options, predictor.setting)
        stated = self.label == AS_STATED
        return Variant(
            f"without {name}" if stated else f"{self.label}, without {name}", predictor, (*self.dropped, name)
        )


AS_STATED = "as stated"


@dataclass(frozen=True)
class Narrowed:
    model: Any
    dropped: tuple[str, ...]

    def predict(self, people: People) -> Any:
        return self.model.predict(replace(people, features=people.features.drop(columns=list(self.dropped))))


def droppable(predictor: Predictor, features: Sequence[str], stated: Sequence[str] | None) -> list[str]:
    """Those stated; by default, each that a predictor which learns lists in its `features`."""
    by_key = {key(name): name for name in features}
    for name in stated or ():
        if key(name) not in by_key or not predictor.learns:
            raise InputError(
                f"alternative_search: {name!r} is not a model's feature. {suggest(name, features)}"
            )
    if stated is None:
        listed = getattr(predictor.options, "features", None)
        stated = listed if predictor.learns and isinstance(listed, list) else ()
    return list(dict.fromkeys(by_key[key(name)] for name in stated if key(name) in by_key))


def with_options(predictor: Predictor, changes: Mapping[str, Any], label: str | None = None) -> Variant:
    label = label or ", ".join(f"{name}: {value}" for name, value in changes.items())
    try:
        options = predictor.Options.model_validate(
            {**predictor.options.model_dump(exclude_unset=True), **changes}
        )
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(
            f"alternative_search: the {predictor} refuses {{{label}}}: {where}: {fault['msg']}."
        ) from None
    changed = type(predictor)(options, predictor.setting)
    if (
        set(changed.features(())) != set(predictor.features(()))
        or changed.group_aware > predictor.group_aware
    ):
        raise InputError(
            f"alternative_search: {{{label}}} changes what the predictor reads. List it in `alternatives`."
        )
    return Variant(label, changed)


def reweighted(predictor: Predictor, step: float) -> Iterator[Variant]:
    """Every way to share a composite score's total weight among its parts, each keeping its sign."""
    weights = getattr(predictor.options, "score", None)
    if not isinstance(weights, dict) or len(weights) < 2:
        return
    parts, steps, total = len(weights), max(round(1 / step), 1), sum(map(abs, weights.values()))
    while steps > 1 and math.comb(steps + parts - 1, parts - 1) > MOST_WEIGHTINGS:
        steps -= 1
    for bars in combinations(range(steps + parts - 1), parts - 1):
        shares = (np.diff([-1, *bars, steps + parts - 1]) - 1) / steps
        new = {
            name: math.copysign(round(total * share, 12), old)
            for (name, old), share in zip(weights.items(), shares, strict=True)
        }
        if new != weights:
            label = " + ".join(f"{weight:.3g} × {name}" for name, weight in new.items())
            yield with_options(predictor, {"score": new}, label)

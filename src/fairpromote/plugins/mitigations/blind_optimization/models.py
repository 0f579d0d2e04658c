"""The repaired score: a formula or monotone trees, on the scale of the score that it replaces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairpromote import Bools, Encoder, Floats, Model, People, Scores, chance_from
from fairpromote.plugins.mitigations.blind_optimization.probing import scores_of


def with_added(people: People) -> pd.DataFrame:
    added = {} if people.added is None else people.added
    return people.features.assign(**{name: added[name] for name in added if name not in people.features})


@dataclass(frozen=True)
class Formula:
    encoder: Encoder
    weights: Floats
    """For each term, in its own units."""

    def total(self, features: pd.DataFrame) -> Floats:
        return np.round(self.parts(features).to_numpy().sum(axis=1), 10)

    def parts(self, features: pd.DataFrame) -> pd.DataFrame:
        parts: dict[str, Any] = {}
        for term, column, weight in zip(
            self.encoder.terms, self.encoder.transform(features).T, self.weights, strict=True
        ):
            parts[term.feature] = parts.get(term.feature, 0) + weight * column
        return pd.DataFrame(parts)


@dataclass(frozen=True)
class Trees:
    encoder: Encoder
    usable: Bools
    boosters: Sequence[tuple[float, Any]]
    """Each with its weight, none of which is negative."""

    def total(self, features: pd.DataFrame) -> Floats:
        matrix = self.encoder.transform(features)[:, self.usable]
        total = np.zeros(len(matrix))
        for weight, booster in self.boosters:
            total += weight * booster.inplace_predict(matrix, predict_type="margin").astype(float)
        return total


@dataclass(frozen=True)
class Repaired:
    """With no `score` of its own, it is the stated model."""

    stated: Model
    score: Formula | Trees | None = None
    offset: float = 0
    is_chance: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)

    def predict(self, people: People) -> Scores:
        """Forecasts and ranks stay the stated model's: only the score that selects is repaired."""
        stated = scores_of(self.stated, people)
        if self.score is None:
            return stated
        total = self.score.total(with_added(people)) + self.offset
        return replace(stated, score=chance_from(total) if self.is_chance else total)

    def contributions(self, people: People) -> pd.DataFrame | None:
        if isinstance(self.score, Formula):
            return self.score.parts(with_added(people))
        own = getattr(self.stated, "contributions", None)
        return own(people) if own and self.score is None else None

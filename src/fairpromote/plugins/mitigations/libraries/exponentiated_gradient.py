"""Exponentiated gradient (Agarwal and others), by fairlearn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from fairpromote import (
    FittingMitigation,
    Model,
    Options,
    People,
    Predictor,
    Scores,
    Training,
)
from fairpromote.plugins.mitigations.libraries.lottery import lottery_share
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.reductions import BOUNDARY, MOMENTS, model_of, reduction
from fairpromote.plugins.mitigations.libraries.tolerance import lacking_tolerance, refusing_quota


class ExponentiatedGradientOptions(Options):
    max_iter: int = Field(50, ge=1, le=1000, description="The most rounds of refitting.")


@dataclass(frozen=True)
class _Mixture:
    parts: list[tuple[float, Any]]
    seed: int
    notes: list[str]
    details: dict[str, float]

    def predict(self, people: People) -> Scores:
        """The score is the mixture's mean chance of a positive. The decision is that of one model, drawn."""
        weights = np.array([weight for weight, _ in self.parts])
        answers = [model.predict(people) for _, model in self.parts]
        scores = np.array([getattr(answer, "score", answer) for answer in answers])
        chance = np.average(scores >= BOUNDARY, axis=0, weights=weights)
        drawn = np.random.default_rng(self.seed).random(len(people))
        return Scores(np.average(scores, axis=0, weights=weights), selected=drawn < chance)


class ExponentiatedGradient(FittingMitigation):
    """A random mixture of refitted classifiers that meets one constraint (fairlearn)."""

    name = "exponentiated_gradient"
    Options = ExponentiatedGradientOptions
    options: ExponentiatedGradientOptions
    group_aware = False
    randomised = True

    def problems(self) -> Iterator[str]:
        yield from refusing_quota(self)
        yield from lacking_tolerance(self, MOMENTS)

    def fit(self, predictor: Predictor, training: Training) -> Model:
        from fairlearn import reductions

        task = reduction(self, predictor, training, ratios=True)
        if task is None:
            return predictor.fit(training)
        with quietly():
            fitted = reductions.ExponentiatedGradient(
                task.classifier, task.moment, max_iter=self.options.max_iter
            )
            fitted.fit(**task.data)
        parts = [
            (weight, model_of(fitted.predictors_[at])) for at, weight in fitted.weights_.items() if weight > 0
        ]
        own = f"Its classifiers decide at a chance of {BOUNDARY}, in place of the policy's `selection`."
        decisions = [fitted.predictors_[at].predict(task.data["X"]) for at in fitted.weights_.index]
        details = lottery_share(np.average(decisions, axis=0, weights=fitted.weights_))
        return _Mixture(parts, self.setting.seed, [own, *task.tolerance.notes(self.name)], details)

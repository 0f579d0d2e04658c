"""Grid search over Lagrange multipliers (Agarwal and others), by fairlearn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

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
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.reductions import MOMENTS, model_of, reduction
from fairpromote.plugins.mitigations.libraries.tolerance import lacking_tolerance


class GridSearchOptions(Options):
    grid_size: int = Field(41, ge=2, le=1000, description="How many models to fit.")
    grid_limit: float = Field(2.0, gt=0, description="The largest multiplier tried.")


@dataclass(frozen=True)
class _Picked:
    model: Any
    notes: list[str]

    def predict(self, people: People) -> Scores:
        answer = self.model.predict(people)
        return Scores(getattr(answer, "score", answer))  # a rank or forecast would be of fairlearn's labels


class GridSearch(FittingMitigation):
    """The most accurate of a grid of reweighted classifiers that meets one constraint (fairlearn)."""

    name = "grid_search"
    Options = GridSearchOptions
    options: GridSearchOptions
    group_aware = False

    def problems(self) -> Iterator[str]:
        return lacking_tolerance(self, MOMENTS)

    def fit(self, predictor: Predictor, training: Training) -> Model:
        from fairlearn import reductions

        task = reduction(self, predictor, training, ratios=False)
        if task is None:
            return predictor.fit(training)
        with quietly():
            fitted = reductions.GridSearch(task.classifier, task.moment, **dict(self.options))
            fitted.fit(**task.data)
        notes = task.tolerance.notes(self.name)
        # fairlearn's own pick ignores the bound, so the pick is made here.
        excess = fitted.gammas_.max().to_numpy() - task.moment.eps
        within = [at for at in range(len(excess)) if excess[at] <= 0]
        if not within:
            notes.append("No model on the grid met the constraint in fitting. The nearest was used.")
        best = min(within, key=fitted.objectives_.__getitem__, default=excess.argmin())
        return _Picked(model_of(fitted.predictors_[best]), notes)

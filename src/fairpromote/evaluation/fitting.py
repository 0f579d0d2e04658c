"""Held-out scores: each person is scored by a model that did not see them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.cohort.arrays import Ints
from fairpromote.errors import DataError, PluginError
from fairpromote.evaluation.options import RunOptions
from fairpromote.evaluation.study import Fold, Study
from fairpromote.host import FittingMitigation, People, Predictor, Scores, Training
from fairpromote.host.guard import GuardedModel, GuardedPredictor
from fairpromote.host.plugin import blame


def fit_model(predictor: Predictor, mitigation: FittingMitigation | None, training: Training) -> GuardedModel:
    guarded = GuardedPredictor(predictor)
    if predictor.learns and training.outcome and len(np.unique(training.outcome.positive)) < 2:
        raise DataError(
            f"The {predictor} has nothing to learn from: all {len(training):,} people it would be fitted on "
            "have the same outcome. Check `outcome` and `validation`."
        )
    if mitigation is None:
        return guarded.fit(training)
    with blame(mitigation):
        return GuardedModel(mitigation.fit(guarded, training), str(mitigation), mitigation.group_aware)


def _fit_and_score(
    predictor: Predictor, mitigation: FittingMitigation | None, training: Training, people: People
) -> tuple[GuardedModel, Scores]:
    model = fit_model(predictor, mitigation, training)
    return model, model.predict(people)


@dataclass(frozen=True)
class Fitted:
    models: list[GuardedModel]
    scores: Scores
    """For the people scored, in the cohort's order."""


@dataclass
class Scorer:
    """One predictor on one study. Its fits are made once, and serve every selection rule and cutoff method."""

    study: Study
    predictor: Predictor
    mitigation: FittingMitigation | None
    options: RunOptions

    @property
    def _is_fixed(self) -> bool:
        return not self.predictor.learns and self.mitigation is None

    @cached_property
    def _fixed(self) -> Fitted:
        nobody = self.study.training(np.arange(0))
        model, scores = _fit_and_score(self.predictor, None, nobody, self.study.people)
        return Fitted([model], self._bar(scores, slice(None)))

    @cached_property
    def judged(self) -> Fitted:
        if self._is_fixed:
            return replace(self._fixed, scores=self.study.of_judged(self._fixed.scores))
        return self._cross_fit(self.study.folds)

    @cached_property
    def training_side(self) -> Scores:
        """Under one split, held-out scores for those who are not judged, to fit cutoffs on."""
        if self._is_fixed:
            return self._fixed.scores.take(np.sort(self.study.folds[0][0]))
        return self._cross_fit(self.study.inner_folds).scores

    def _cross_fit(self, folds: list[Fold]) -> Fitted:
        task = "Fitting " + " + ".join(plugin.name for plugin in (self.predictor, self.mitigation) if plugin)
        results = []
        for done, (train, test) in enumerate(folds):
            self.options.progress(task, done, len(folds))
            people = self.study.people.take(test)
            results.append(
                _fit_and_score(self.predictor, self.mitigation, self.study.training(train), people)
            )
        rows = np.concatenate([test for _, test in folds])
        scores = _joined([scores for _, scores in results], results[0][0].culprit).take(np.argsort(rows))
        return Fitted([model for model, _ in results], self._bar(scores, np.sort(rows)))

    def _bar(self, scores: Scores, rows: Ints | slice) -> Scores:
        if self.study.barred is None or scores.score is None:
            return scores
        return replace(scores, score=np.where(self.study.barred[rows], -np.inf, scores.score))


def _joined(parts: list[Scores], culprit: str) -> Scores:
    def join(arrays: list[Any]) -> Any:
        given = [array for array in arrays if array is not None]
        if given and len(given) < len(arrays):
            raise PluginError(f"The {culprit} returned different kinds of scores in different folds.")
        return np.concatenate(given) if given else None

    plain = {
        f.name: join([getattr(part, f.name) for part in parts]) for f in fields(Scores) if f.name != "extra"
    }
    return Scores(
        **plain, extra={name: join([part.extra.get(name) for part in parts]) for name in parts[0].extra}
    )

"""Held-out scores: each person is scored by a model that did not see them."""

from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.errors import DataError, PluginError, blame
from fairpromote.host import FittingMitigation, People, Predictor, Scores, Training
from fairpromote.host.guard import GuardedModel, GuardedPredictor
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.parallel import run_fits
from fairpromote.pipeline.select import Quota, quota_for
from fairpromote.pipeline.split import Fold, Study
from fairpromote.policy.systems import Selection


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


def in_proportion(
    mitigation: FittingMitigation | None, quota: Quota | None, training: Training
) -> FittingMitigation | None:
    """The mitigation, told how many seats the people it is fitted on would have."""
    selection = mitigation.setting.selection if mitigation else None
    if mitigation is None or quota is None or selection is None or selection.seats is None:
        return mitigation
    seats, scaled = quota.among(training.pools, len(training)).tolist(), copy(mitigation)
    stated = dict(zip(training.pools.names, seats, strict=True)) if training.pools else seats[0]
    scaled.setting = replace(mitigation.setting, selection=selection.model_copy(update={"seats": stated}))
    return scaled


def barred(scores: Scores, who: Bools | None) -> Scores:
    """The scores, with nobody selectable who is barred."""
    if who is None:
        return scores
    return replace(
        scores,
        score=None if scores.score is None else np.where(who, -np.inf, scores.score),
        selected=None if scores.selected is None else scores.selected & ~who,
    )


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
        # Decisions that were already made stand, barred or not.
        return Fitted([model], replace(barred(scores, self.study.barred), selected=scores.selected))

    @cached_property
    def judged(self) -> Fitted:
        if self._is_fixed:
            return replace(self._fixed, scores=self.study.of_judged(self._fixed.scores))
        return self._cross_fit(self.study.folds)

    @cached_property
    def training_side(self) -> Scores:
        """Under one split, held-out scores for those who are not judged, to fit cutoffs on."""
        if self._is_fixed and self.study.held_out is not None:
            return self._fixed.scores.take(np.flatnonzero(~self.study.held_out))
        return self._cross_fit(self.study.inner_folds).scores

    def _cross_fit(self, folds: list[Fold]) -> Fitted:
        task = "Fitting " + " + ".join(plugin.name for plugin in (self.predictor, self.mitigation) if plugin)
        study, mitigation = self.study, self.mitigation
        quota = self.quota(mitigation.setting.selection) if mitigation else None

        def gather(train: Ints, test: Ints) -> Any:
            training = study.training(train)
            fitting = in_proportion(mitigation, quota, training)
            return partial(_fit_and_score, self.predictor, fitting, training, study.people.take(test))

        results = run_fits(
            task, [partial(gather, *fold) for fold in folds], self.options, study.features.size
        )
        rows = np.concatenate([test for _, test in folds])
        scores = joined([scores for _, scores in results], results[0][0].culprit).take(np.argsort(rows))
        who = None if study.barred is None else study.barred[np.sort(rows)]
        return Fitted([model for model, _ in results], barred(scores, who))

    def quota(self, selection: Selection | None) -> Quota | None:
        """The seats for the people judged."""
        study = self.study
        part = study.policy.validation.holdout if study.history is None else None
        return quota_for(selection, study.judged.pools, len(study.judged), part)


def joined(parts: list[Scores], culprit: str) -> Scores:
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

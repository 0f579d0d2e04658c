"""Held-out scores: each person is scored by a model that did not see them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.errors import DataError, blame
from fairpromote.host.guard import GuardedModel, GuardedPredictor
from fairpromote.host.mitigation import FittingMitigation, Mitigation, Proposal
from fairpromote.host.predictor import Predictor, Scores, Training
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.parallel import run_fits
from fairpromote.pipeline.select import Contest
from fairpromote.pipeline.split import Fold, Study, rejoined
from fairpromote.policy.systems import Selection

Fit = Callable[[Training], GuardedModel]
_Mitigation = TypeVar("_Mitigation", bound=Mitigation)


def fit_model(predictor: Predictor, mitigation: FittingMitigation | None, training: Training) -> GuardedModel:
    if predictor.learns and training.outcome and len(np.unique(training.outcome.positive)) < 2:
        raise DataError(
            f"The {predictor} has nothing to learn from: all {len(training):,} people it would be fitted on "
            "have the same outcome. Check `outcome` and `validation`."
        )
    guarded = GuardedPredictor(predictor)
    if mitigation is None:
        return guarded.fit(training)
    with blame(mitigation):
        return GuardedModel(mitigation.fit(guarded, training), str(mitigation), mitigation.group_aware)


def under_selection(mitigation: _Mitigation, selection: Selection) -> _Mitigation:
    """A new instance, for a system that selects by another rule."""
    with blame(mitigation):
        return type(mitigation)(mitigation.options, replace(mitigation.setting, selection=selection))


def in_proportion(
    mitigation: FittingMitigation | None, contest: Contest | None, training: Training
) -> FittingMitigation | None:
    """The mitigation, told how many seats the people that it is fitted on would have."""
    if mitigation is None or contest is None or contest.selection.seats is None:
        return mitigation
    return under_selection(mitigation, contest.among(training, Lottery({}, 0)).as_stated())


def score_of(scores: Scores) -> Floats:
    """Once it is known that these are no bare decisions."""
    assert scores.score is not None
    return scores.score


def barring(who: Bools | None, scores: Scores) -> Scores:
    """The scores, with nobody selectable who is barred."""
    if who is None:
        return scores
    return replace(
        scores,
        score=None if scores.score is None else np.where(who, -np.inf, scores.score),
        selected=None if scores.selected is None else scores.selected & ~who,
    )


@dataclass(frozen=True)
class Fitted:
    models: list[GuardedModel]
    scores: Scores
    """For the people scored, in the cohort's order."""
    served: list[Ints]
    """The people whom each model scored, unless one that learnt nothing scored them all."""


def cross_fit(
    fit_for: Callable[[Training], Fit],
    everybody: Training,
    folds: Sequence[Fold],
    options: RunOptions,
    task: str,
) -> Fitted:
    """`fit_for` returns the fit to make on some people. That alone is sent to a worker."""

    def gather(fold: Fold) -> Callable[[], tuple[GuardedModel, Scores]]:
        training, held_out = map(everybody.take, fold)
        return partial(_fit_and_score, fit_for(training), training, held_out)

    models, parts = zip(*run_fits(task, gather, folds, options), strict=True)
    served = [test for _, test in folds]
    return Fitted(list(models), rejoined(parts, served, models[0].culprit), served)


def _fit_and_score(fit: Fit, training: Training, held_out: Training) -> tuple[GuardedModel, Scores]:
    model = fit(training)
    return model, model.predict(held_out)


@dataclass
class Scorer:
    """One predictor on one study. Its fits are made once, and serve every selection rule and cutoff method."""

    study: Study
    predictor: Predictor
    mitigation: FittingMitigation | None
    options: RunOptions
    contest: Contest | None = None
    """The one that the mitigation fits for."""

    @cached_property
    def judged(self) -> Fitted:
        if self._is_fixed:
            return replace(self._fixed, scores=self.study.of_judged(self._fixed.scores))
        return self._cross_fit(self.study.folds)

    @cached_property
    def training_side(self) -> Scores:
        """Under one split, held-out scores for those who are not judged, to fit cutoffs on."""
        if self._is_fixed:
            return self._fixed.scores.take(self.study.training_side)
        return self._cross_fit(self.study.inner_folds).scores

    @cached_property
    def on_everybody(self) -> GuardedModel:
        """The model for new people."""
        self.options.progress(f"Fitting {self.predictor.name} on everybody", 0, 1)
        training = self.study.training(np.arange(0) if self._is_fixed else self.study.order)
        return self._fit_for(training)(training)

    def proposal(self) -> Proposal | None:
        """The one system that the mitigation would have the user adopt, fitted on all there is to learn from."""
        if self.mitigation is None or type(self.mitigation).propose is FittingMitigation.propose:
            return None
        self.options.progress(f"Fitting {self.mitigation.name} on everybody", 0, 1)
        study = self.study.all_for_learning()
        training = study.training(study.order)
        mitigation = in_proportion(self.mitigation, self.contest, training) or self.mitigation
        with blame(mitigation):
            return mitigation.propose(GuardedPredictor(self.predictor), training)

    @property
    def _is_fixed(self) -> bool:
        return not self.predictor.learns and self.mitigation is None

    @cached_property
    def _fixed(self) -> Fitted:
        model = fit_model(self.predictor, None, self.study.training(np.arange(0)))
        scores = model.predict(self.study.people)
        # Decisions that were already made stand, barred or not.
        return Fitted([model], replace(barring(self.study.barred, scores), selected=scores.selected), [])

    def _fit_for(self, training: Training) -> Fit:
        return partial(fit_model, self.predictor, in_proportion(self.mitigation, self.contest, training))

    def _cross_fit(self, folds: list[Fold]) -> Fitted:
        task = "Fitting " + " + ".join(plugin.name for plugin in (self.predictor, self.mitigation) if plugin)
        fitted = cross_fit(self._fit_for, self.study.people, folds, self.options, task)
        if self.study.barred is None:
            return fitted
        scored = np.sort(np.concatenate(fitted.served))
        return replace(fitted, scores=barring(self.study.barred[scored], fitted.scores))

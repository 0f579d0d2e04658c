"""A system tried on its training people alone, by the steps that will judge it on the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from fairpromote.arrays import Floats
from fairpromote.errors import DataError, InputError
from fairpromote.host.folds import stratified_folds
from fairpromote.host.guard import GuardedModel
from fairpromote.host.mitigation import Round
from fairpromote.host.plugin import Setting
from fairpromote.host.predictor import Model, Scores, Training
from fairpromote.host.seats import Lottery
from fairpromote.host.trials import Trial
from fairpromote.pipeline.judge import audit_of
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.score import barring, cross_fit, score_of
from fairpromote.pipeline.select import Contest
from fairpromote.pipeline.split import Fold, strata_of

_NEEDS_SCORES = "A search for a better system needs scores and a `selection`, not decisions."


@dataclass(frozen=True)
class TrainingTrials:
    """The contract's `Trials`."""

    setting: Setting
    training: Training
    folds: int

    def held_out(self, fit: Callable[[Training], Model]) -> Scores:
        def guarded(training: Training) -> GuardedModel:
            return GuardedModel(fit(training), "model on trial", sees_groups=True)

        return cross_fit(lambda _: guarded, self.training, self._folds, RunOptions(), "Trying a model").scores

    def select(self, score: Floats) -> Round:
        return self._contest.round(score_of(barring(self.training.barred, Scores(score))))

    def judge(self, scores: Scores | Floats) -> Trial:
        scores = barring(self.training.barred, scores if isinstance(scores, Scores) else Scores(scores))
        if scores.score is None or scores.selected is not None:
            raise InputError(_NEEDS_SCORES)
        filled = self._contest.fill(scores.score)
        audit = audit_of(self.setting, self.training, scores, filled.selected)
        return Trial(scores=scores, selected=filled.selected, tied_seats=filled.tied_seats, audit=audit)

    @cached_property
    def _contest(self) -> Contest:
        if self.setting.selection is None:
            raise InputError(_NEEDS_SCORES)
        # The training people already stand in an order that does not depend on the file's.
        contest = Contest.of(self.training, self.setting.selection, Lottery({}, self.setting.seed))
        return replace(contest, fallen=self.training.fallen)

    @cached_property
    def _folds(self) -> list[Fold]:
        training = self.training
        folds = stratified_folds(strata_of(training), training.person, self.folds, self.setting.seed)
        if training.outcome:
            outcomes = (training.outcome.positive[learn] for learn, _ in folds)
            if any(positive.all() or not positive.any() for positive in outcomes):
                raise DataError("There are too few people of one outcome to compare models on.")
        return folds

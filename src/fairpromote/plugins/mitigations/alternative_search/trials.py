"""Judging an alternative within the training people alone, as the run will judge the winner on the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.audit.auditor import Audit
from fairpromote.audit.findings import Verdict
from fairpromote.audit.observed import Observed
from fairpromote.cohort.groups import joint_groups
from fairpromote.errors import DataError, InputError
from fairpromote.host import Scores, Setting, Training, stratified_folds
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.comparing.systems import accuracy, worst_ratio
from fairpromote.pipeline.score import joined
from fairpromote.pipeline.select import at_cutoff, quota_for, select, youden_cutoff
from fairpromote.plugins.mitigations.alternative_search.variants import Variant


@dataclass(frozen=True)
class Trial:
    variant: Variant
    verdict: Verdict
    worst_ratio: float | None
    accuracy: float | None
    selected: Bools
    shortfall: float
    """How far, in all, its failing findings are from their bounds."""

    def rank(self, stated: "Trial") -> tuple[Any, ...]:
        """Lowest first: the verdict; then the nearest to passing, the most accurate, and the least change."""
        changed = np.count_nonzero(self.selected != stated.selected)
        return (
            ("pass", "inconclusive", "fail").index(self.verdict),
            self.shortfall,
            -(self.accuracy or 0),
            changed,
        )


@dataclass(frozen=True)
class Trials:
    setting: Setting
    training: Training
    folds: int

    @cached_property
    def _splits(self) -> list[tuple[Ints, Ints]]:
        training: Any = self.training
        positive, groups = training.outcome.positive, joint_groups(training.attributes)
        splits = stratified_folds(
            positive * (len(groups.names) + 1) + groups.codes + 1,
            training.person,
            self.folds,
            self.setting.seed,
        )
        if any(positive[train].all() == positive[train].any() for train, _ in splits):
            raise DataError("alternative_search has too few people of one outcome to compare models on.")
        return splits

    def _scores(self, variant: Variant) -> Scores:
        training = self.training
        if not variant.predictor.learns:
            return variant.fit(training).predict(training)
        parts = [
            variant.fit(training.take(train)).predict(training.take(test)) for train, test in self._splits
        ]
        return joined(parts, str(variant.predictor)).take(
            np.argsort(np.concatenate([test for _, test in self._splits]))
        )

    def run(self, variant: Variant) -> Trial:
        training, selection, scores = self.training, self.setting.selection, self._scores(variant)
        if selection is None or scores.score is None or scores.selected is not None:
            raise InputError("alternative_search needs scores and a `selection`, not decisions.")
        if selection.rule == "youden" and training.outcome:
            filled = at_cutoff(scores.score, youden_cutoff(scores.score, training.outcome.positive))
        else:
            quota, lottery = (
                quota_for(selection, training.pools, len(training)),
                Lottery({}, self.setting.seed),
            )
            filled = select(selection, scores.score, training.pools, quota.seats if quota else None, lottery)
        repeats = training.person is not None and np.bincount(training.person).max() > 1
        person = training.person if repeats else None
        observed = Observed(
            filled.selected, scores.score, training.outcome, scores.prediction, scores.rank, person
        )
        audit = Audit(
            self.setting.policy, observed, training.attributes, training.pools, self.setting.metrics
        )
        shortfall = 0.0
        for finding in (*audit.findings, *audit.gating_pool_findings):
            if finding.gating and finding.verdict == "fail" and (value := finding.judged_value) is not None:
                shortfall += min(
                    abs(value - b) for b in (finding.bounds.min, finding.bounds.max) if b is not None
                )
        return Trial(variant, audit.verdict, worst_ratio(audit), accuracy(audit), filled.selected, shortfall)

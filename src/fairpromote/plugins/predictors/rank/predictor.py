"""The `rank` predictor: the place on a ladder that a person's record points to."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fairpromote import Cohort, Evidence, Model, Predictor, Preparation, Section, Training, key
from fairpromote.plugins.predictors.rank.options import RankOptions


class Rank(Predictor):
    """Predicts a rank on a ladder, or a yes/no honour, and finds who stands below it."""

    name = "rank"
    Options = RankOptions
    options: RankOptions

    @property
    def gives_decisions(self) -> bool:
        """Where no check reads a selection, the policy needs none, and the predicted rank stands in for it."""
        policy, metrics = self.setting.policy, self.setting.requirements.metrics
        checked = (metrics[check.metric] for check in policy.checks if check.metric in metrics)
        return self.setting.selection is None and all(
            {"rank", "score"} & set(metric.needs) for metric in checked
        )

    def problems(self) -> Iterable[str]:
        policy = self.setting.policy
        if policy.outcome and policy.outcome.kind == "numeric":
            yield "the rank predictor needs an outcome with `order`, or a yes/no one. For numbers, use tabular."
        if self.options.time and not policy.data.id:
            yield "`time` follows each person from year to year, so the policy needs `data.id`."
        if self.options.time and policy.outcome and key(policy.outcome.column) in map(key, policy.data.where):
            yield "`data.where` filters on the rank, which would hide promotions from `time`. Remove one of them."

    def prepare(self, cohort: Cohort) -> Preparation:
        prepared = self.prepare_to_decide(cohort)
        cohort = replace(cohort, outcome=prepared.outcome or cohort.outcome)
        if not self.options.time or cohort.outcome is None:
            return replace(prepared, context=(cohort, None))
        from fairpromote.plugins.predictors.rank.careers import follow
        from fairpromote.plugins.predictors.rank.payroll import payroll_by_time
        from fairpromote.plugins.predictors.rank.time_in_rank import TimeInRank

        careers, ranks = (
            follow(cohort, payroll_by_time(cohort, self.options, self.setting.policy)),
            cohort.outcome.levels,
        )
        waits = TimeInRank(cohort, careers, ranks, range(len(ranks) - 1))
        return replace(prepared, current=careers.current, context=(cohort, waits))

    def prepare_to_decide(self, cohort: Cohort) -> Preparation:
        outcome = cohort.outcome
        if outcome is None or outcome.level is not None:
            return Preparation()
        level = outcome.positive.astype(np.int64)
        return Preparation(outcome=replace(outcome, level=level, levels=("no", "yes"), positive_level=1))

    def fit(self, training: Training) -> Model:
        from fairpromote.plugins.predictors.rank.fitting import fit_rank_model

        return fit_rank_model(training, self.options, self.setting.seed, self.gives_decisions)

    def sections(self, evidence: Evidence) -> Iterable[Section]:
        from fairpromote.plugins.predictors.rank.sections import rank_sections
        from fairpromote.plugins.predictors.rank.steps import step_sections

        policy, (everybody, waits) = self.setting.policy, evidence.context
        yield from rank_sections(evidence, self.options)
        yield from step_sections(everybody, self.options.features, policy)
        if waits:
            yield from waits.sections(policy.suppress_below)

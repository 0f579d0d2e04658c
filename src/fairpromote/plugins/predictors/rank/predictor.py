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
        laddered = replace(cohort, outcome=prepared.outcome or cohort.outcome)
        # Time in rank reads every row: a holdout would leave `sections` only part of each career.
        return replace(prepared, context=self._time_in_rank(laddered))

    def _time_in_rank(self, cohort: Cohort) -> list[Section]:
        from fairpromote.plugins.predictors.rank.time_in_rank import time_in_rank_sections

        id_column = self.setting.policy.data.id
        return (
            time_in_rank_sections(cohort, self.options, id_column) if self.options.time and id_column else []
        )

    def prepare_to_decide(self, cohort: Cohort) -> Preparation:
        outcome = cohort.outcome
        if outcome is None or outcome.level is not None:
            return Preparation()
        level = outcome.positive.astype(np.int64)
        return Preparation(outcome=replace(outcome, level=level, levels=("no", "yes"), positive_level=1))

    def fit(self, training: Training) -> Model:
        from fairpromote.plugins.predictors.rank.fitting import fit_rank_model

        return fit_rank_model(training, self.options, self.setting.seed)

    def sections(self, evidence: Evidence) -> Iterable[Section]:
        from fairpromote.plugins.predictors.rank.sections import rank_sections

        return [*rank_sections(evidence, self.options), *evidence.context]

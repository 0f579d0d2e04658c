"""What the host sees of the Fellow system. The work, and its libraries, load when it runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairpromote import Cohort, Evidence, Model, Predictor, Preparation, Section, Training, key
from fairpromote.plugins.predictors.fellow.extra import missing_extra
from fairpromote.plugins.predictors.fellow.options import FellowOptions
from fairpromote.plugins.predictors.fellow.words import words_for


class Fellow(Predictor):
    """Forecasts election to a Fellowship, tenure or a chair from yearly careers and co-authors."""

    name = "fellow"
    Options = FellowOptions
    options: FellowOptions
    supplies_outcome = True

    @property
    def group_aware(self) -> bool:
        return self.options.gender is not None

    def features(self, columns: Sequence[str]) -> Sequence[str]:
        return [column for column in (self.options.employer, self.options.gender) if column]

    def problems(self) -> Iterator[str]:
        policy, options = self.setting.policy, self.options
        if not policy.data.id:
            yield "`fellow` matches people with their careers by id, so give `data.id`."
        if policy.data.count:
            yield "`fellow` needs a row for each person, so remove `data.count`."
        if policy.outcome:
            yield "`fellow` takes the outcome from `elected`, `as_of` and `horizon`, so remove `outcome`."
        if "validation" in policy.model_fields_set:
            yield "`fellow` learns up to `as_of` and is judged on what came after, so remove `validation`."
        if key(options.elected) in map(key, self.features(())):
            yield f"{options.elected!r} is the outcome, so it cannot be a factor."
        if options.is_deep:
            yield from missing_extra(f"`model: {options.model}`", "torch")
        if options.coauthors and "distance" in options.wanted_factors:
            yield from missing_extra("the factor `distance`", "gensim")
        if options.field_classifier:
            yield from missing_extra("`field_classifier`", "torch", "transformers")

    def words_for(self, feature: str) -> str | None:
        return words_for(feature)

    def prepare(self, cohort: Cohort) -> Preparation:
        from fairpromote.plugins.predictors.fellow.election import Election

        return Election.to_judge(cohort, self.options, self.setting.policy).preparation()

    def prepare_to_decide(self, cohort: Cohort) -> Preparation:
        from fairpromote.plugins.predictors.fellow.election import Election

        return Election.to_decide(cohort, self.options, self.setting.policy).preparation()

    def prepare_candidates(self, candidates: Cohort, context: Any) -> Preparation:
        return context.preparation_for(candidates)

    def variants(self) -> list[dict[str, Any]]:
        """Without each factor in turn that the model can spare."""
        options = self.options
        factors = [f for f in options.wanted_factors if options.coauthors or f not in ("distance", "circle")]
        spare = [f for f in factors if f != "distance" or "node2vec" not in options.model_fields_set]
        return [{"factors": [f for f in factors if f != out]} for out in spare if len(factors) > 1]

    def fit(self, training: Training) -> Model:
        if training.records:
            unwanted = training.records.panel.unwanted_columns(self.options)
            training = replace(training, features=training.features.drop(columns=unwanted, errors="ignore"))
        if self.options.is_deep:
            from fairpromote.plugins.predictors.fellow.deep.training import fit_deep

            return fit_deep(training, self.options, self.setting.seed)
        from fairpromote.plugins.predictors.fellow.classical import fit_classical

        return fit_classical(training, self.options, self.setting.seed)

    def sections(self, evidence: Evidence) -> list[Section]:
        from fairpromote.plugins.predictors.fellow.analyses import all_sections

        return all_sections(evidence.context, evidence)

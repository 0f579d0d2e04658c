"""The search for a less discriminatory alternative, among systems that never read a person's group."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from fairpromote import (
    Bools,
    ColumnName,
    FittingMitigation,
    InputError,
    Mitigation,
    Model,
    Options,
    People,
    Predictor,
    Training,
    Trials,
    hookimpl,
)
from fairpromote.plugins.mitigations.alternative_search import variants
from fairpromote.plugins.mitigations.alternative_search.variants import Variant


class AlternativeSearchOptions(Options):
    drop: list[ColumnName] | None = Field(
        None, description="Features that may be dropped; by default, all listed."
    )
    max_dropped: int = Field(2, ge=1, le=20, description="How many may be dropped together.")
    variants: list[dict[str, Any]] = Field(
        [], max_length=200, description="Other options to try the predictor with."
    )
    step: float = Field(0.05, ge=0.005, le=1, description="The step between weightings of a composite score.")
    folds: int = Field(3, ge=2, le=20, description="Inner folds on which models are compared.")


@dataclass(frozen=True)
class _Winner:
    model: Any
    notes: list[str]
    details: dict[str, Any]

    def predict(self, people: People) -> Any:
        return self.model.predict(people)


@dataclass(frozen=True)
class _Tried:
    variant: Variant
    selected: Bools
    miss: float
    """How far, in all, it is from the bounds that it misses."""
    summary: dict[str, Any]

    @property
    def passes(self) -> bool:
        return bool(self.summary["verdict"] == "pass")

    def rank(self, stated: "_Tried") -> tuple[Any, ...]:
        """Lowest first: the verdict; then the nearest to passing, the most accurate, and the least change."""
        verdict = ("pass", "inconclusive", "fail").index(self.summary["verdict"])
        return (
            verdict,
            self.miss,
            -(self.summary["accuracy"] or 0),
            np.count_nonzero(self.selected != stated.selected),
        )


def _try(variant: Variant, trials: Trials, training: Training) -> _Tried:
    """Within the training people alone, as the run will judge the winner on the others."""
    predictor = variant.predictor
    scores: Any = (
        trials.held_out(predictor.fit) if predictor.learns else predictor.fit(training).predict(training)
    )
    if scores.score is None or scores.selected is not None:
        raise InputError("alternative_search needs scores and a `selection`, not decisions.")
    trial = trials.judge(scores)
    standing = trial.audit.on_estimates
    summary = {
        "label": variant.label,
        "verdict": standing.verdict,
        "worst_ratio": standing.worst_ratio,
        "accuracy": float(np.mean(trial.selected == training.outcome.positive)) if training.outcome else None,
    }
    return _Tried(variant, trial.selected, standing.miss, summary)


class AlternativeSearch(FittingMitigation):
    """Tries fewer features, other settings and other weights, and keeps the best that meets the policy."""

    name = "alternative_search"
    Options = AlternativeSearchOptions
    options: AlternativeSearchOptions
    group_aware = False
    refits = False
    reads_outcome = False

    def fit(self, predictor: Predictor, training: Training) -> Model:
        options, features = self.options, list(training.features)
        drops = variants.droppable(predictor, features, options.drop)
        weightings = list(variants.reweighted(predictor, options.step))
        others = [
            variants.with_options(predictor, changes) for changes in options.variants or predictor.variants()
        ]
        most_dropped = min(options.max_dropped, len(drops), len(features) - 1)
        if not (weightings or others or most_dropped):
            raise InputError(
                "alternative_search has nothing to vary. Give it `variants` or features to `drop`, or write "
                "the score as its parts, such as {Written: 0.6, Oral: 0.4}."
            )

        trials = self.setting.trials(training, options.folds)
        stated = _try(Variant(variants.AS_STATED, predictor), trials, training)
        tried = [stated]
        if not stated.passes:
            tried = latest = [stated, *(_try(each, trials, training) for each in (*others, *weightings))]
            # Greedily: one more feature goes from the best of the last round, for as long as nothing passes.
            for _ in range(most_dropped):
                best = min(latest, key=lambda each: each.rank(stated)).variant
                latest = [
                    _try(best.without(name), trials, training) for name in drops if name not in best.dropped
                ]
                tried = tried + latest
                if any(each.passes for each in tried):
                    break

        winner = min(tried, key=lambda each: each.rank(stated))
        if stated.passes:
            note = "The system as stated met the policy in fitting, so nothing was changed."
        elif winner.passes:
            note = f"The best that met the policy in fitting was: {winner.variant.label}."
        else:
            kind = "weighting" if len(tried) == len(weightings) + 1 else "alternative"
            note = f"No {kind} met the policy in fitting, of {len(tried)} tried. The nearest was used."
        details = {"chosen": winner.variant.label, "tried": [each.summary for each in tried]}
        return _Winner(winner.variant.predictor.fit(training), [note], details)


@hookimpl
def fairpromote_mitigations() -> list[type[Mitigation]]:
    return [AlternativeSearch]

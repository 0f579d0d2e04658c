"""The search for a less discriminatory alternative, among systems that never read a person's group."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from fairpromote.errors import InputError
from fairpromote.host import (
    ColumnName,
    FittingMitigation,
    Mitigation,
    Model,
    Options,
    People,
    Predictor,
    Training,
    hookimpl,
)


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


class AlternativeSearch(FittingMitigation):
    """Tries fewer features, other settings and other weights, and keeps the best that meets the policy."""

    name = "alternative_search"
    Options = AlternativeSearchOptions
    options: AlternativeSearchOptions
    group_aware = False
    refits = False
    reads_outcome = False

    def fit(self, predictor: Predictor, training: Training) -> Model:
        from fairpromote.plugins.mitigations.alternative_search import variants
        from fairpromote.plugins.mitigations.alternative_search.trials import Trials

        options, inner = self.options, getattr(predictor, "inner", predictor)
        features = list(training.features)
        drops = variants.droppable(inner, features, options.drop)
        weightings = list(variants.reweighted(inner, options.step))
        others = [variants.with_options(inner, changes) for changes in options.variants or inner.variants()]
        most_dropped = min(options.max_dropped, len(drops), len(features) - 1)
        if not (weightings or others or most_dropped):
            raise InputError(
                "alternative_search has nothing to vary. Give it `variants` or features to `drop`, or write "
                "the score as its parts, such as {Written: 0.6, Oral: 0.4}."
            )

        trials = Trials(self.setting, training, options.folds)
        stated = trials.run(variants.Variant(variants.AS_STATED, inner))
        tried = latest = [stated, *map(trials.run, (*others, *weightings))]
        # Greedily: one more feature goes from the best of the last round, for as long as nothing passes.
        for _ in range(most_dropped):
            best = min(latest, key=lambda trial: trial.rank(stated)).variant
            latest = [trials.run(best.without(name)) for name in drops if name not in best.dropped]
            tried = tried + latest
            if any(trial.verdict == "pass" for trial in tried):
                break

        winner = min(tried, key=lambda trial: trial.rank(stated))
        note = f"The best that met the policy in fitting was: {winner.variant.label}."
        if winner.verdict != "pass":
            kind = "weighting" if len(tried) == len(weightings) + 1 else "alternative"
            note = f"No {kind} met the policy in fitting, of {len(tried)} tried. The nearest was used."
        table = [
            {
                "label": t.variant.label,
                "verdict": t.verdict,
                "worst_ratio": t.worst_ratio,
                "accuracy": t.accuracy,
            }
            for t in tried
        ]
        return _Winner(winner.variant.fit(training), [note], {"chosen": winner.variant.label, "tried": table})


@hookimpl
def fairpromote_mitigations() -> list[type[Mitigation]]:
    return [AlternativeSearch]

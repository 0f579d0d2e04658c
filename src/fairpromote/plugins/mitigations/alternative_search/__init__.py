"""The search for a less discriminatory alternative, among systems that never read a person's group."""

from dataclasses import dataclass
from typing import Any

from fairpromote import FittingMitigation, Mitigation, Model, People, Predictor, Proposal, Training, hookimpl
from fairpromote.plugins.mitigations.alternative_search.options import AlternativeSearchOptions
from fairpromote.plugins.mitigations.alternative_search.search import search


@dataclass(frozen=True)
class _Winner:
    model: Any
    notes: list[str]
    details: dict[str, Any]

    def predict(self, people: People) -> Any:
        return self.model.predict(people)

    def contributions(self, people: People) -> Any:
        return self.model.contributions(people)


class AlternativeSearch(FittingMitigation):
    """Tries fewer features, other settings and other weights, and keeps the best that meets the policy."""

    name = "alternative_search"
    Options = AlternativeSearchOptions
    options: AlternativeSearchOptions
    group_aware = False
    refits = False
    reads_outcome = False

    def fit(self, predictor: Predictor, training: Training) -> Model:
        found = search(predictor, training, self.options, self.setting)
        chosen = found.winner.variant
        details = {"chosen": chosen.label, "tried": [each.summary for each in found.tried]}
        return _Winner(chosen.predictor.fit(training), found.notes, details)

    def propose(self, predictor: Predictor, training: Training) -> Proposal:
        found = search(predictor, training, self.options, self.setting)
        chosen = found.winner.variant
        # A feature that the predictor does not list cannot be struck from its policy text.
        can_be_written = found.winner.will_do and set(chosen.dropped) <= set(predictor.spare_features)
        policy = {"predictor": chosen.predictor.as_policy()} if can_be_written else {}
        return Proposal(policy=policy, meets_policy=found.winner.will_do, notes=found.notes)


@hookimpl
def fairpromote_mitigations() -> list[type[Mitigation]]:
    return [AlternativeSearch]

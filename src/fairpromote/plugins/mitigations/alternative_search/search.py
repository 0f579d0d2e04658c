"""Trying a predictor's variations within the training people alone, as the run will judge the winner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairpromote import Cost, InputError, Predictor, Setting, Training, Trial
from fairpromote.plugins.mitigations.alternative_search import variants
from fairpromote.plugins.mitigations.alternative_search.options import AlternativeSearchOptions
from fairpromote.plugins.mitigations.alternative_search.variants import Variant

_OBJECTIONS = {
    "lottery": "leave over a tenth of the seats to a lottery",
    "extreme": "select almost nobody or almost everybody",
    "cost": "give up more of the successes than `max_cost`",
}


@dataclass(frozen=True)
class Tried:
    variant: Variant
    summary: dict[str, Any]
    drawbacks: tuple[Any, ...]
    """The weightiest first, so that the best has the least."""

    @property
    def will_do(self) -> bool:
        return self.summary["verdict"] == "pass" and not self.summary["ruled_out"]


@dataclass(frozen=True)
class Found:
    winner: Tried
    tried: list[Tried]
    kind: str

    @property
    def notes(self) -> list[str]:
        if self.winner.will_do and len(self.tried) == 1:
            return ["The system as stated met the policy in fitting, so nothing was changed."]
        if self.winner.will_do:
            return [f"The best that met the policy in fitting was: {self.winner.variant.label}."]
        objections = {each.summary["ruled_out"] for each in self.tried if each.summary["verdict"] == "pass"}
        but = " or ".join(words for objection, words in _OBJECTIONS.items() if objection in objections)
        tried = f"of {len(self.tried)} tried" + (f", except those that {but}" if but else "")
        label = self.winner.variant.label
        nearest = (
            "None of the others came nearer." if label == variants.AS_STATED else f"The nearest was: {label}."
        )
        return [f"No {self.kind} met the policy in fitting, {tried}. {nearest}"]


def search(
    predictor: Predictor, training: Training, options: AlternativeSearchOptions, setting: Setting
) -> Found:
    features = list(training.features)
    drops = variants.droppable(predictor, features, options.drop)
    weightings = list(variants.reweighted(predictor, options.step))
    others = [variants.with_options(predictor, each) for each in options.variants or predictor.variants()]
    most_dropped = min(options.max_dropped, len(drops), len(features) - 1)
    if not (weightings or others or most_dropped):
        raise InputError(
            "alternative_search has nothing to vary. Give it `variants` or features to `drop`, or write "
            "the score as its parts, such as {Written: 0.6, Oral: 0.4}."
        )
    trials = setting.trials(training, options.folds)

    def judge(one: Predictor) -> Trial:
        return trials.judge(trials.held_out(one.fit) if one.learns else one.fit(training).predict(training))

    stated = judge(predictor)
    draws_lots = bool(setting.selection and setting.selection.ties == "lottery")

    def weigh(variant: Variant, trial: Trial | None = None) -> Tried:
        return _weighed(variant, trial or judge(variant.predictor), stated, options.max_cost, draws_lots)

    tried = [weigh(Variant(variants.AS_STATED, predictor), stated)]
    if not tried[0].will_do:
        tried = latest = [*tried, *map(weigh, (*others, *weightings))]
        # Greedily: one more feature goes from the best of the last round, for as long as nothing will do.
        for _ in range(most_dropped):
            best = min(latest, key=lambda each: each.drawbacks).variant
            latest = [weigh(best.without(name)) for name in drops if name not in best.dropped]
            tried = tried + latest
            if any(each.will_do for each in tried):
                break
    kind = "alternative" if others or most_dropped else "weighting"
    return Found(min(tried, key=lambda each: each.drawbacks), tried, kind)


def _weighed(variant: Variant, trial: Trial, stated: Trial, max_cost: float, draws_lots: bool) -> Tried:
    own, theirs = (draws_lots * each.tied_seats / max(each.selected.sum(), 1) for each in (trial, stated))
    observed, standing = trial.audit.observed, trial.audit.on_estimates
    cost = Cost.of(observed, stated.audit.observed, (own, theirs))
    summary = {
        "label": variant.label,
        "verdict": standing.verdict,
        "worst_ratio": standing.worst_ratio,
        "accuracy": float(np.mean(trial.selected == observed.outcome.positive)) if observed.outcome else None,
        "success_cost": cost.success_cost,
        "ruled_out": cost.objection(max_cost),
    }
    drawbacks = (
        bool(summary["ruled_out"]),
        ("pass", "inconclusive", "fail").index(standing.verdict),
        standing.miss,
        cost.seats_differ,
        cost.success_cost or 0,
        np.count_nonzero(trial.selected != stated.selected),
    )
    return Tried(variant, summary, drawbacks)

"""One system's decisions: its selection rule, then any mitigation that acts on scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats
from fairpromote.errors import InputError, PluginError, blame
from fairpromote.host.guard import checked_adjustment
from fairpromote.host.mitigation import Adjustment, DecisionMitigation, Round, Rule
from fairpromote.host.predictor import Scores
from fairpromote.host.seats import Filled
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.parallel import run_fits
from fairpromote.pipeline.planning.plan import System
from fairpromote.pipeline.select import Contest, at_cutoff, youden_cutoff
from fairpromote.pipeline.split import Fold, rejoined


@dataclass(frozen=True)
class Decisions:
    filled: Filled
    rules: list[Rule] = field(default_factory=list)
    """What the mitigation fitted, for each fold."""


@dataclass(frozen=True)
class Examples:
    """People with outcomes and held-out scores, to fit cutoffs on."""

    contest: Contest
    score: Floats
    folds: list[Fold]
    """For each fit: the examples that it learns from, and the people whom it then decides about."""


def make_decisions(
    system: System,
    contest: Contest | None,
    scores: Scores,
    examples_for: Callable[[Contest], Examples],
    options: RunOptions,
) -> Decisions:
    """No decision is fitted to the outcome of the person it is about. `examples_for` is called only at need."""
    if scores.selected is not None:
        if contest and contest.seats is not None:
            raise _ignores_seats(system.mitigation or system.predictor)
        return Decisions(_as_filled(scores.selected))
    if contest is None or scores.score is None:
        raise PluginError(f"The {system.predictor} says that it gives decisions, but returned none.")

    score, mitigation, examples = scores.score, system.mitigation, cache(partial(examples_for, contest))
    filled = _by_youden(score, examples()) if contest.selection.rule == "youden" else contest.fill(score)
    if not isinstance(mitigation, DecisionMitigation):
        return Decisions(filled)
    people = contest.round(score, filled)
    if mitigation.reads_outcome:
        rules, adjustment = _cross_fit(mitigation, contest, people, examples(), options)
    else:
        rules = [fit_rule(mitigation, people)]
        adjustment = apply_rule(mitigation, rules[0], people)
    return Decisions(settle(contest, people, adjustment, mitigation), rules)


def _by_youden(score: Floats, examples: Examples) -> Filled:
    outcome, cutoff = examples.contest.people.outcome, np.empty(len(score))
    assert outcome is not None
    for learn, served in examples.folds:
        cutoff[served] = youden_cutoff(examples.score[learn], outcome.positive[learn])
    return at_cutoff(score, cutoff)


def _cross_fit(
    mitigation: DecisionMitigation, contest: Contest, people: Round, examples: Examples, options: RunOptions
) -> tuple[list[Rule], Adjustment]:
    known = people if examples.contest is contest else examples.contest.round(examples.score)

    def gather(fold: Fold) -> Callable[[], Rule]:
        return partial(fit_rule, mitigation, known.take(fold[0]))

    rules = run_fits(f"Fitting {mitigation.name}", gather, examples.folds, options)
    served = [rows for _, rows in examples.folds]
    parts = [
        apply_rule(mitigation, rule, people.take(rows)) for rule, rows in zip(rules, served, strict=True)
    ]
    return rules, rejoined(parts, served, mitigation)


def fit_rule(mitigation: DecisionMitigation, people: Round) -> Rule:
    with blame(mitigation):
        return mitigation.fit(people if mitigation.reads_outcome else replace(people, outcome=None))


def apply_rule(mitigation: DecisionMitigation, rule: Rule, people: Round) -> Adjustment:
    """Apply a rule, showing it no outcome, and no group unless it is declared group-aware."""
    shown = replace(people, outcome=None, attributes=people.attributes if mitigation.group_aware else {})
    with blame(mitigation):
        adjustment = checked_adjustment(rule.apply(shown), len(people), str(mitigation))
    # A rule may have ties in some folds only.
    return (
        replace(adjustment, tied=np.zeros(len(people), dtype=bool)) if adjustment.tied is None else adjustment
    )


def settle(contest: Contest, people: Round, adjustment: Adjustment, culprit: object = "mitigation") -> Filled:
    """The decisions that an adjustment comes to. Where there are seats to fill, cutoffs act as offsets."""
    if adjustment.selected is not None:
        selected = adjustment.selected & (people.score > -np.inf)
        change = np.bincount(contest.races.codes, selected.astype(float) - people.selected)
        if contest.seats is not None and change.any():
            raise _ignores_seats(culprit)
        return _as_filled(selected, adjustment.tied)
    stated: Any = adjustment.cutoff
    cutoff = np.where(np.isnan(stated), people.cutoff, stated)
    if contest.seats is None:
        return at_cutoff(people.score, cutoff)
    # Brought in from infinity, so that people under such a cutoff keep their order and seats still fill.
    far = 4 * max(np.abs(values[np.isfinite(values)]).max(initial=1) for values in (people.score, cutoff))
    offset = np.clip(cutoff, -far, far)
    filled = contest.fill(people.score - offset)
    return replace(filled, cutoff=np.where(cutoff == np.inf, np.inf, filled.cutoff + offset))


def _as_filled(selected: Bools, tied: Bools | None = None) -> Filled:
    """Decisions that no cutoff made."""
    tied = np.zeros(len(selected), dtype=bool) if tied is None else tied
    no_cutoff = np.broadcast_to(np.nan, selected.shape)
    return Filled(selected, no_cutoff, tied, int(np.count_nonzero(tied & selected)))


def _ignores_seats(culprit: object) -> InputError:
    return InputError(f"The {culprit} cannot fill a set number of seats. Select by `cutoff` or `rule`.")

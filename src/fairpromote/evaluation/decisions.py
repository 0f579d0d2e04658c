"""One system's decisions: its selection rule, then any mitigation that acts on scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.cohort.arrays import Floats, Ints
from fairpromote.errors import InputError, PluginError
from fairpromote.evaluation.fitting import Scorer
from fairpromote.evaluation.plan import System
from fairpromote.evaluation.selection import (
    above_median,
    at_cutoff,
    nearest_seats,
    pool_codes,
    seats_for,
    youden_cutoff,
)
from fairpromote.host import Adjustment, DecisionMitigation, Round, Rule
from fairpromote.host.guard import checked_adjustment
from fairpromote.host.plugin import blame
from fairpromote.host.seats import Filled, fill_seats
from fairpromote.policy.systems import Selection


@dataclass(frozen=True)
class Decisions:
    filled: Filled
    rules: list[Rule] = field(default_factory=list)
    """What the mitigation fitted, for each fold."""


def decide_held_out(system: System, scorer: Scorer) -> Decisions:
    """Decisions about the people judged, none of them fitted to that person's outcome."""
    scores = scorer.judged.scores
    if scores.selected is not None:
        return Decisions(replace(at_cutoff(np.zeros(len(scores.selected)), np.nan), selected=scores.selected))
    if system.selection is None or scores.score is None:
        raise PluginError(f"The {system.predictor} says that it gives decisions, but returned none.")
    selector = _Selector(system.selection, scorer, scores.score)
    if isinstance(system.mitigation, DecisionMitigation):
        return selector.mitigated(system.mitigation)
    return Decisions(selector.unmitigated)


def apply_rule(mitigation: DecisionMitigation, rule: Rule, people: Round) -> Adjustment:
    """Apply a rule, showing it no outcome, and no group unless it is declared group-aware."""
    shown = replace(people, outcome=None, attributes=people.attributes if mitigation.group_aware else {})
    with blame(mitigation):
        return checked_adjustment(rule.apply(shown), len(people), str(mitigation))


def adjusted(people: Round, adjustment: Adjustment, selection: Selection, seats: Ints | None) -> Filled:
    """The decisions that an adjustment comes to. Under a quota, cutoffs act as offsets."""
    if adjustment.selected is not None:
        return replace(at_cutoff(people.score, np.nan), selected=adjustment.selected)
    cutoff: Any = adjustment.cutoff
    cutoff = np.where(np.isnan(cutoff), people.cutoff, cutoff)
    if seats is None:
        return at_cutoff(people.score, cutoff)
    # Brought in from infinity, so that people under such a cutoff keep their order and seats still fill.
    far = 4 * max(np.abs(values[np.isfinite(values)]).max(initial=1) for values in (people.score, cutoff))
    lead = people.score - np.clip(cutoff, -far, far)
    return fill_seats(lead, pool_codes(people.pools, len(people))[0], seats, people.lottery, selection.ties)


@dataclass
class _Selector:
    selection: Selection
    scorer: Scorer
    score: Floats

    def __post_init__(self) -> None:
        self.study = self.scorer.study

    @cached_property
    def seats(self) -> Ints | None:
        if not self.selection.is_quota:
            return None
        judged = self.study.judged
        seats = seats_for(self.selection, judged.pools, len(judged))
        holdout = self.study.policy.validation.holdout
        if holdout and self.study.history is None and self.selection.seats is not None:
            return nearest_seats(
                seats, Fraction(str(holdout))
            )  # a part of the people gets that part of the seats
        return seats

    @cached_property
    def unmitigated(self) -> Filled:
        if self.selection.rule != "youden":
            return self._select(
                self.score, self.study.judged.pools, self.seats, self.study.of_judged(self.study.lottery)
            )
        cutoff = np.empty(len(self.score))
        for learn, score, rows in self._tunings():
            outcome: Any = self.study.cohort.outcome
            cutoff[rows] = youden_cutoff(score, outcome.positive[learn])
        return at_cutoff(self.score, cutoff)

    def _select(self, score: Floats, pools: Any, seats: Ints | None, lottery: Any) -> Filled:
        if seats is not None:
            return fill_seats(score, pool_codes(pools, len(score))[0], seats, lottery, self.selection.ties)
        if self.selection.cutoff is not None:
            return at_cutoff(score, self.selection.cutoff)
        return above_median(score, pools)

    def _tunings(self) -> Iterator[tuple[Ints, Floats, Ints]]:
        """For each fold: who may be learnt from, their held-out scores, and which of the judged it serves."""
        study = self.study
        if study.held_out is None:
            for train, test in study.folds:
                yield train, self.score[train], test
        else:
            train, test = study.folds[0]
            score: Any = self.scorer.training_side.score
            yield train, score[np.argsort(np.argsort(train))], np.argsort(np.argsort(test))

    def _round(self, cohort: Any, lottery: Any, score: Floats, filled: Filled) -> Round:
        return Round(
            score=score,
            selected=filled.selected,
            cutoff=filled.cutoff,
            attributes=cohort.attributes,
            pools=cohort.pools,
            lottery=lottery,
            outcome=cohort.outcome,
            person=cohort.person,
        )

    def _training_round(self, rows: Ints, score: Floats) -> Round:
        """The training side of one split, selected as the judged side is."""
        cohort, lottery = self.study.cohort.take(rows), self.study.lottery.take(rows)
        if self.selection.rule == "youden":
            return self._round(cohort, lottery, score, at_cutoff(score, self.unmitigated.cutoff[0]))
        seats = self.seats
        if seats is not None:
            judged = pool_codes(self.study.judged.pools, len(self.score))[1]
            share = np.where(judged > 0, seats / np.maximum(judged, 1), self.unmitigated.selected.mean())
            seats = np.rint(share * pool_codes(cohort.pools, len(rows))[1]).astype(np.int64)
        return self._round(cohort, lottery, score, self._select(score, cohort.pools, seats, lottery))

    def mitigated(self, mitigation: DecisionMitigation) -> Decisions:
        study = self.study
        judged = self._round(study.judged, study.of_judged(study.lottery), self.score, self.unmitigated)
        if not mitigation.reads_outcome:
            with blame(mitigation):
                rule = mitigation.fit(replace(judged, outcome=None))
            return Decisions(
                adjusted(judged, apply_rule(mitigation, rule, judged), self.selection, self.seats), [rule]
            )

        rules, parts, served = [], [], []
        for done, (learn, score, rows) in enumerate(self._tunings()):
            self.scorer.options.progress(f"Fitting {mitigation.name}", done, len(study.folds))
            others = judged.take(learn) if study.held_out is None else self._training_round(learn, score)
            with blame(mitigation):
                rules.append(mitigation.fit(others))
            parts.append(apply_rule(mitigation, rules[-1], judged.take(rows)))
            served.append(rows)
        kinds = {"cutoff" if part.selected is None else "selected" for part in parts}
        if len(kinds) > 1:
            raise PluginError(f"The {mitigation} returned cutoffs in some folds and decisions in others.")
        if kinds == {"selected"} and self.seats is not None:
            raise InputError(
                f"The {mitigation} cannot fill a set number of seats. Select by `cutoff` or `rule`."
            )
        whole = Adjustment(
            **{kind: np.concatenate([getattr(part, kind) for part in parts]) for kind in kinds}
        )
        return Decisions(
            adjusted(judged, whole.take(np.argsort(np.concatenate(served))), self.selection, self.seats),
            rules,
        )

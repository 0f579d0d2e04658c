"""One system's decisions: its selection rule, then any mitigation that acts on scores."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.cohort.model import Cohort
from fairpromote.errors import InputError, PluginError, blame
from fairpromote.host import Adjustment, DecisionMitigation, Round, Rule, Scores
from fairpromote.host.guard import checked_adjustment, checked_array
from fairpromote.host.seats import Filled, Lottery, fill_seats
from fairpromote.pipeline.parallel import run_fits
from fairpromote.pipeline.planning.plan import System
from fairpromote.pipeline.score import Scorer
from fairpromote.pipeline.select import Quota, at_cutoff, pool_codes, select, youden_cutoff
from fairpromote.policy.systems import Selection


@dataclass(frozen=True)
class Decisions:
    filled: Filled
    rules: list[Rule] = field(default_factory=list)
    """What the mitigation fitted, for each fold."""


def decide_held_out(system: System, scorer: Scorer) -> Decisions:
    """Decisions about the people judged, none of them fitted to that person's outcome."""
    scores = scorer.judged.scores
    if made := already_made(system, scores):
        return made
    assert system.selection is not None
    assert scores.score is not None
    selector = _Selector(system.selection, scorer, scores.score)
    if isinstance(system.mitigation, DecisionMitigation):
        return selector.mitigated(system.mitigation)
    return Decisions(selector.unmitigated)


def already_made(system: System, scores: Scores) -> Decisions | None:
    """The decisions that came with the scores, if any did."""
    if scores.selected is not None:
        if system.selection and system.selection.is_quota:
            raise _ignores_seats(system.mitigation or system.predictor)
        return Decisions(_made(scores.selected))
    if system.selection is None or scores.score is None:
        raise PluginError(f"The {system.predictor} says that it gives decisions, but returned none.")
    return None


def _made(selected: Bools) -> Filled:
    return replace(at_cutoff(np.zeros(len(selected)), np.nan), selected=selected)


def _ignores_seats(culprit: object) -> InputError:
    return InputError(f"The {culprit} cannot fill a set number of seats. Select by `cutoff` or `rule`.")


def round_of(cohort: Cohort, lottery: Lottery, score: Floats, filled: Filled) -> Round:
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


def training_round(
    selection: Selection, cohort: Cohort, lottery: Lottery, score: Floats, quota: Quota | None, judged: Filled
) -> Round:
    """People to fit a rule on, selected as the people `judged` were."""
    if selection.rule == "youden":
        return round_of(cohort, lottery, score, at_cutoff(score, judged.cutoff[0]))
    seats = quota.among(cohort.pools, len(cohort)) if quota else None
    return round_of(cohort, lottery, score, select(selection, score, cohort.pools, seats, lottery))


def fit_rule(mitigation: DecisionMitigation, people: Round) -> Rule:
    with blame(mitigation):
        return mitigation.fit(people if mitigation.reads_outcome else replace(people, outcome=None))


def decide_by(
    mitigation: DecisionMitigation, fitted_on: Round, people: Round, selection: Selection, seats: Ints | None
) -> Decisions:
    rule = fit_rule(mitigation, fitted_on)
    return Decisions(
        _settled(mitigation, people, apply_rule(mitigation, rule, people), selection, seats), [rule]
    )


def _settled(
    mitigation: DecisionMitigation,
    people: Round,
    adjustment: Adjustment,
    selection: Selection,
    seats: Ints | None,
) -> Filled:
    filled = adjusted(people, adjustment, selection, seats)
    if adjustment.selected is not None and seats is not None:
        pool = pool_codes(people.pools, len(people))[0]
        now, due = (
            np.bincount(pool[who], minlength=len(seats)) for who in (filled.selected, people.selected)
        )
        if (now != due).any():
            raise _ignores_seats(mitigation)
    return filled


def apply_rule(mitigation: DecisionMitigation, rule: Rule, people: Round) -> Adjustment:
    """Apply a rule, showing it no outcome, and no group unless it is declared group-aware."""
    shown = replace(people, outcome=None, attributes=people.attributes if mitigation.group_aware else {})
    with blame(mitigation):
        returned = rule.apply(shown)
    checked = checked_adjustment(returned, len(people), str(mitigation))
    return replace(checked, tied=checked_array(returned.tied, bool, "ties", len(people), str(mitigation)))


def adjusted(people: Round, adjustment: Adjustment, selection: Selection, seats: Ints | None) -> Filled:
    """The decisions that an adjustment comes to. Under a quota, cutoffs act as offsets."""
    if adjustment.selected is not None:
        made, tied = _made(adjustment.selected & (people.score > -np.inf)), adjustment.tied
        return (
            made if tied is None else replace(made, tied=tied, tied_seats=int((tied & made.selected).sum()))
        )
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
        self.quota = self.scorer.quota(self.selection)
        self.seats = self.quota.seats if self.quota else None

    @cached_property
    def unmitigated(self) -> Filled:
        if self.selection.rule != "youden":
            return select(
                self.selection,
                self.score,
                self.study.judged.pools,
                self.seats,
                self.study.of_judged(self.study.lottery),
            )
        cutoff = np.empty(len(self.score))
        for learn, score, rows in self._tunings():
            outcome: Any = self.study.cohort.outcome
            cutoff[rows] = youden_cutoff(score, outcome.positive[learn])
        return at_cutoff(self.score, cutoff)

    def _tunings(self) -> Iterator[tuple[Ints, Floats, Ints]]:
        """For each fold: who may be learnt from, their held-out scores, and which of the judged it serves."""
        study = self.study
        score: Any = self.score if study.held_out is None else self.scorer.training_side.score
        for train, test in study.folds:
            yield train, score[study.places(train)], study.places(test)

    def mitigated(self, mitigation: DecisionMitigation) -> Decisions:
        study = self.study
        judged = round_of(study.judged, study.of_judged(study.lottery), self.score, self.unmitigated)
        if not mitigation.reads_outcome:
            return decide_by(mitigation, judged, judged, self.selection, self.seats)

        def gather(learn: Ints, score: Floats) -> Any:
            if study.held_out is None:
                return partial(fit_rule, mitigation, judged.take(learn))
            others = study.cohort.take(learn), study.lottery.take(learn), score
            return partial(
                fit_rule, mitigation, training_round(self.selection, *others, self.quota, self.unmitigated)
            )

        tunings = list(self._tunings())
        fits = [partial(gather, learn, score) for learn, score, _ in tunings]
        rules = run_fits(f"Fitting {mitigation.name}", fits, self.scorer.options)
        served = [rows for _, _, rows in tunings]
        parts = [
            apply_rule(mitigation, rule, judged.take(rows)) for rule, rows in zip(rules, served, strict=True)
        ]
        kinds = {"cutoff" if part.selected is None else "selected" for part in parts}
        if len(kinds) > 1:
            raise PluginError(f"The {mitigation} returned cutoffs in some folds and decisions in others.")
        whole = Adjustment(
            **{kind: np.concatenate([getattr(part, kind) for part in parts]) for kind in kinds}
        )
        whole = whole.take(np.argsort(np.concatenate(served)))
        return Decisions(_settled(mitigation, judged, whole, self.selection, self.seats), rules)

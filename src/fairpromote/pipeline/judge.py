"""The last step: one system's decisions, audited."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit.auditor import Audit
from fairpromote.audit.baseline import Baseline
from fairpromote.audit.observed import Observed, repeated
from fairpromote.cohort.model import Cohort
from fairpromote.host.guard import GuardedModel
from fairpromote.host.mitigation import FittingMitigation, Proposal
from fairpromote.host.plugin import Setting
from fairpromote.host.predictor import Scores, Training
from fairpromote.host.seats import Filled
from fairpromote.pipeline.mitigate import Decisions
from fairpromote.pipeline.notes import CutoffOutsideScores, GivesGroupAway, MitigationSaid, SystemNote, Ties
from fairpromote.pipeline.planning.plan import System
from fairpromote.pipeline.results import SystemResult
from fairpromote.pipeline.split import Study
from fairpromote.policy.systems import Selection


def audit_of(
    setting: Setting, people: Cohort | Training, scores: Scores, selected: Bools, **more: Any
) -> Audit:
    """`more` holds the keywords of `Audit` that only a whole run knows."""
    person = repeated(people.person)
    observed = Observed(
        selected, scores.score, people.outcome, scores.prediction, scores.rank, person, scores.chance_below
    )
    more |= {"period": people.period, "controls": people.controls}
    return Audit(setting.requirements, observed, people.attributes, people.pools, **more)


def judge(
    system: System,
    setting: Setting,
    study: Study,
    models: Sequence[GuardedModel],
    scores: Scores,
    decisions: Decisions,
    giveaways: Sequence[GivesGroupAway],
    baseline: Baseline | None = None,
) -> SystemResult:
    people = study.judged
    mitigation, filled = system.mitigation, decisions.filled
    # What the mitigation fitted in each fold. A model may have the attributes of a `Rule`, and need not.
    fits: list[Any] = (
        [m.model for m in models] if isinstance(mitigation, FittingMitigation) else decisions.rules
    )
    audit = audit_of(
        setting,
        people,
        scores,
        filled.selected,
        by_construction=any(getattr(fit, "by_construction", False) for fit in fits),
        baseline=baseline,
        strata=study.of_judged(study.strata),
        funnel=study.funnel(filled.selected),
        whole=study.whole,
        outcome_is_held_out=system.predictor.outcome_is_held_out,
    )
    said = Counter(note for fit in fits for note in dict.fromkeys(getattr(fit, "notes", ())))
    notes: list[SystemNote] = [MitigationSaid(text, folds, len(fits)) for text, folds in said.items()]
    if system.selection:
        notes += _selection_notes(system.selection, scores, filled, system.predictor.lower_is_better)
    return SystemResult(
        label=system.label,
        role=system.role,
        predictor=system.predictor.name,
        mitigation=mitigation.name if mitigation else None,
        group_aware=bool(giveaways) or system.is_group_aware(people.table.columns),
        randomised=bool(mitigation and mitigation.randomised),
        audit=audit,
        table=people.table,
        feasible=all(getattr(fit, "feasible", True) for fit in fits),
        tied_seats=filled.tied_seats,
        max_cost=getattr(mitigation and mitigation.options, "max_cost", None),
        notes=[*giveaways, *notes],
        details=[dict(fit.details) for fit in fits if getattr(fit, "details", None)],
    )


def with_proposal(result: SystemResult, proposal: Proposal | None) -> SystemResult:
    """Beside the one system to adopt, what single folds came to would only confuse."""
    if proposal is None:
        return result

    def is_outdone(note: SystemNote) -> bool:
        if not isinstance(note, MitigationSaid):
            return False
        return note.text in proposal.notes or (note.folds < note.of and result.feasible)

    return replace(result, proposal=proposal, notes=[note for note in result.notes if not is_outdone(note)])


def _selection_notes(
    selection: Selection, scores: Scores, filled: Filled, negated: bool
) -> Iterator[SystemNote]:
    if filled.tied_seats:
        drawn_by_mitigation = np.isnan(filled.cutoff[0])
        settled_by = "lottery" if drawn_by_mitigation else selection.ties
        yield Ties(int(filled.tied.sum()), filled.tied_seats, settled_by)
    all_alike = filled.selected.all() or not filled.selected.any()
    if all_alike and selection.cutoff is not None and scores.score is not None:
        sign = -1.0 if negated else 1.0
        known = sign * scores.score[np.isfinite(scores.score)]
        if len(known):
            yield CutoffOutsideScores(sign * selection.cutoff, float(known.min()), float(known.max()))

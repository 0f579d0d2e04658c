"""`decide`: the gated system, fitted on all of the policy's data, applied to new people."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.audit.auditor import Audit
from fairpromote.audit.observed import Observed
from fairpromote.cohort.groups import Attribute
from fairpromote.errors import InputError, PolicyNotMet, blame
from fairpromote.host import DecisionMitigation, FittingMitigation, Scores
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.deciding.candidates import Candidates, read_candidates
from fairpromote.pipeline.deciding.table import decision_table
from fairpromote.pipeline.mitigate import Decisions, already_made, decide_by, round_of, training_round
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning import rules
from fairpromote.pipeline.planning.plan import Plan, System
from fairpromote.pipeline.results import Results
from fairpromote.pipeline.run import Runner, load_cohort, provenance_of, run_on, system_result
from fairpromote.pipeline.score import Scorer, barred, fit_model, in_proportion
from fairpromote.pipeline.select import Quota, at_cutoff, quota_for, select, youden_cutoff
from fairpromote.pipeline.split import Study, prepare_study
from fairpromote.pipeline.waivers import adopt
from fairpromote.policy.checks import Bounds, Check
from fairpromote.policy.model import Policy
from fairpromote.policy.systems import Selection, Validation
from fairpromote.tables.reading import TableLike


@dataclass(frozen=True)
class Decided:
    frame: pd.DataFrame
    results: Results
    """The audit of the new selection rates."""


def decide(
    plan: Plan, source: TableLike, data: TableLike | None, force: bool, seats: int | None, options: RunOptions
) -> Decided:
    system = _with_seats(plan.systems[0], seats)
    if system.predictor.gives_decisions and not system.predictor.learns:
        raise InputError(
            f"The {system.predictor} audits decisions already made. To decide, give it a `score`."
        )
    cohort = load_cohort(plan, data)
    if rules.lacks_basis(system.predictor, system.mitigation, cohort.table.columns):
        raise InputError(f"{system.label}: {rules.NEEDS_BASIS}")
    study = _training_study(prepare_study(plan.policy, cohort, system.predictor, deciding=True))
    group_aware = system.is_group_aware(cohort.table.columns)
    sets_own_rates = isinstance(system.mitigation, DecisionMitigation) and not system.mitigation.reads_outcome
    # Read first, so that their faults show at once.
    candidates = read_candidates(plan, source, study, needs_groups=group_aware or sets_own_rates)
    if not force:
        gated = run_on(
            Runner(replace(plan, systems=plan.systems[:1]), cohort, options), with_sections=False
        ).gated
        if gated.verdict != "pass":
            found = [f for f in gated.findings if f.gating and f.verdict == gated.verdict]
            where = dict.fromkeys(f"{f.metric} for {f.group or f.attribute or 'everybody'}" for f in found)
            _refuse(
                system,
                gated.verdict,
                [f"{gated.verdict}: {name}." for name in list(where)[:5]] or gated.notes,
            )

    decider = _Decider(system, study, candidates, options)
    scores, decisions = decider.scores, decider.decisions()
    fitted = decisions.rules or ([decider.model.model] if system.mitigation else [])
    results = _audit(plan, system, candidates, scores, decisions, fitted, group_aware)
    if not results.gated.feasible and not force:
        _refuse(system, "fail", results.gated.notes)
    if decider.quota and (empty := decider.quota.seats.sum() - decisions.filled.selected.sum()) > 0:
        results.notes.append(f"{empty:,} of {decider.quota.seats.sum():,} seats were not filled.")
    if force:
        results.notes.append("Forced: the system was not evaluated against its policy.")
    levels = study.cohort.outcome.levels if study.cohort.outcome else ()
    return Decided(decision_table(source, candidates, scores, decisions.filled, levels), results)


def _refuse(system: System, verdict: str, reasons: list[str]) -> None:
    state = "does not meet" if verdict == "fail" else "cannot be shown to meet"
    advice = "Run `fairpromote evaluate` for the findings, or pass --force to decide anyway."
    raise PolicyNotMet(
        "\n".join([f"{system.label} {state} the policy, so nothing was decided.", *reasons, advice]), verdict
    )


def _with_seats(system: System, seats: int | None) -> System:
    if seats is None:
        return system
    if isinstance(seats, bool) or not isinstance(seats, int | np.integer) or not 0 <= seats <= 10**12:
        raise InputError(f"`seats` is {seats!r}, and must be a whole number, zero or more.")
    if system.selection is None:
        raise InputError(
            f"The {system.predictor} makes the decisions itself, so it cannot fill a set number of seats."
        )
    selection, mitigation = Selection(seats=int(seats), ties=system.selection.ties), system.mitigation
    if mitigation:
        with blame(mitigation):
            mitigation = type(mitigation)(
                mitigation.options, replace(mitigation.setting, selection=selection)
            )
            if problem := next(iter(mitigation.problems()), None):
                raise InputError(f"--seats: {problem}")
    return replace(system, selection=selection, mitigation=mitigation)


def _training_study(study: Study) -> Study:
    """Everybody there is to learn from, in folds: no split is held back now."""
    policy = study.policy.model_copy(
        update={"validation": Validation(folds=study.policy.validation.folds or 5)}
    )
    if study.history is None:
        return replace(study, policy=policy)
    rows = np.flatnonzero(study.history)
    if not len(rows):
        raise InputError("The predictor found nobody to learn from in the policy's data.")
    training = study.training(rows)
    kept = None if study.barred is None else study.barred[rows]
    return Study(
        policy, study.cohort.take(rows), training.features, training.targets, kept, records=training.records
    )


@dataclass
class _Decider:
    system: System
    study: Study
    candidates: Candidates
    options: RunOptions

    @cached_property
    def quota(self) -> Quota | None:
        return quota_for(self.system.selection, self.candidates.cohort.pools, len(self.candidates.cohort))

    @cached_property
    def _fitting(self) -> FittingMitigation | None:
        return self.system.mitigation if isinstance(self.system.mitigation, FittingMitigation) else None

    @cached_property
    def model(self) -> Any:
        predictor = self.system.predictor
        self.options.progress(f"Fitting {predictor.name} on everybody", 0, 1)
        training = self.study.training(
            self.study.order if predictor.learns or self._fitting else np.arange(0)
        )
        return fit_model(predictor, in_proportion(self._fitting, self.quota, training), training)

    @cached_property
    def scores(self) -> Scores:
        return barred(self.model.predict(self.candidates.people), self.candidates.barred)

    @cached_property
    def _held_out(self) -> Any:
        """Cutoffs are fitted on scores from models that did not see the people scored."""
        return Scorer(self.study, self.system.predictor, self._fitting, self.options).judged.scores.score

    def decisions(self) -> Decisions:
        system, study, cohort = self.system, self.study, self.candidates.cohort
        if made := already_made(system, self.scores):
            return made
        selection: Any = system.selection
        score: Any = self.scores.score
        lottery, seats = Lottery({}, study.policy.seed), self.quota.seats if self.quota else None
        if selection.rule == "youden":
            outcome: Any = study.cohort.outcome
            filled = at_cutoff(score, youden_cutoff(self._held_out, outcome.positive))
        else:
            filled = select(selection, score, cohort.pools, seats, lottery)
        no_choice = seats is not None and filled.selected.sum() in (0, np.count_nonzero(score > -np.inf))
        if not isinstance(system.mitigation, DecisionMitigation) or no_choice:
            return Decisions(filled)
        people = fitted_on = round_of(cohort, lottery, score, filled)
        if system.mitigation.reads_outcome:
            fitted_on = training_round(
                selection, study.cohort, study.lottery, self._held_out, self.quota, filled
            )
        return decide_by(system.mitigation, fitted_on, people, selection, seats)


def _audit(
    plan: Plan,
    system: System,
    candidates: Candidates,
    scores: Scores,
    decisions: Decisions,
    fitted: list[Any],
    group_aware: bool,
) -> Results:
    policy, positions = _without_outcome(plan)
    cohort = candidates.cohort
    attributes = {name: _present(attribute) for name, attribute in cohort.attributes.items()}
    observed, pools = (
        Observed(decisions.filled.selected, scores.score),
        cohort.pools.present() if cohort.pools else None,
    )
    audit = Audit(policy, observed, attributes, pools, plan.metrics)
    results = Results(
        policy=policy,
        check_places=[plan.source.place("checks", at) for at in positions],
        account=cohort.account,
        systems=[system_result(system, audit, decisions, fitted, cohort.table.rows, group_aware)],
        outcome=None,
        provenance=provenance_of(plan, candidates.table.sheet),
        notes=list(candidates.notes),
    )
    adopt(results, None)
    return results


def _without_outcome(plan: Plan) -> tuple[Policy, list[int]]:
    """The policy's comparisons that need no outcome, and their positions. Failing any, four-fifths as a warning."""
    policy = plan.policy
    kept = {
        at: check.model_copy(update={"max_drop": None, "overall": None})
        for at, check in enumerate(policy.checks)
        if check.compares_groups and not plan.metrics[check.metric].needs
    } or {0: Check(metric="selection_rate", ratio=Bounds(min=0.8), against="best", severity="warn")}
    waivers = [
        waiver.model_copy(update={"check": list(kept).index(at)})
        for waiver in policy.waivers
        for at, _ in policy.checks_waived_by(waiver)
        if at in kept and kept[at].metric == waiver.metric
    ]
    return policy.model_copy(update={"checks": list(kept.values()), "waivers": waivers}), list(kept)


def _present(attribute: Attribute) -> Attribute:
    """Without the groups that no candidate is in, the reference aside."""
    groups = attribute.groups
    kept = (groups.sizes > 0) | (np.arange(len(groups.names)) == attribute.reference)
    codes = np.cumsum(kept) - 1
    reference = None if attribute.reference is None else int(codes[attribute.reference])
    names = [name for name, keep in zip(groups.names, kept, strict=True) if keep]
    return replace(attribute, groups=groups.recode(codes, names), reference=reference)

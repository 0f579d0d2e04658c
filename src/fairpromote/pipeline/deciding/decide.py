"""`decide`: the gated system, fitted on all of the policy's data, applied to new people."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairpromote.errors import InputError, PolicyNotMet, blame
from fairpromote.host.mitigation import DecisionMitigation
from fairpromote.host.predictor import Scores
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.deciding.alignment import without_absent
from fairpromote.pipeline.deciding.candidates import read_candidates
from fairpromote.pipeline.deciding.table import decision_table
from fairpromote.pipeline.judge import judge
from fairpromote.pipeline.mitigate import Examples, make_decisions
from fairpromote.pipeline.notes import Forced, MitigationSaid, SeatsUnfilled
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import Plan, System
from fairpromote.pipeline.provenance import Provenance
from fairpromote.pipeline.results import Results, SystemResult
from fairpromote.pipeline.run import Runner, load_cohort
from fairpromote.pipeline.score import Scorer, barring, score_of, under_selection
from fairpromote.pipeline.select import Contest
from fairpromote.pipeline.split import prepare_study
from fairpromote.policy.checks import Bounds, Check
from fairpromote.policy.model import Policy
from fairpromote.policy.systems import Selection
from fairpromote.tables.reading import TableLike

MOST_SEATS = 10**12
FINDINGS_NAMED = 5


def decide(
    plan: Plan, source: TableLike, data: TableLike | None, force: bool, seats: int | None, options: RunOptions
) -> tuple[pd.DataFrame, Results]:
    """The candidates with their decisions, and the audit of the new selection rates."""
    system = _with_seats(plan.systems[0], seats)
    predictor, mitigation = system.predictor, system.mitigation
    if predictor.gives_decisions and not predictor.learns:
        raise InputError(f"The {predictor} audits decisions already made. To decide, give it a `score`.")
    cohort = load_cohort(plan, data)
    study = prepare_study(plan.policy, cohort, predictor, predictor.prepare_to_decide).all_for_learning()
    fits_on_candidates = isinstance(mitigation, DecisionMitigation) and not mitigation.reads_outcome
    needs_groups = fits_on_candidates or system.is_group_aware(cohort.table.columns)
    candidates = read_candidates(
        plan, source, study, needs_groups
    )  # first, so that their faults show at once
    if not force and (gated := Runner(plan, cohort, options).judge(plan.systems[0])).verdict != "pass":
        raise _refusal(gated)

    # The candidates already stand in an order that does not depend on the file's.
    people, lottery = candidates.cohort, Lottery({}, plan.policy.seed)
    contest = Contest.of(people, system.selection, lottery) if system.selection else None
    scorer = Scorer(study, predictor, system.fitting_mitigation, options, contest)
    scores = barring(candidates.barred, scorer.on_everybody.predict(candidates.people))
    deciding = system if _leaves_a_choice(contest, scores) else replace(system, mitigation=None)
    decisions = make_decisions(deciding, contest, scores, partial(_examples, scorer), options)

    policy, positions = _without_outcome(plan)
    setting = replace(
        predictor.setting, policy=policy, requirements=replace(plan.requirements, policy=policy)
    )
    result = judge(system, setting, without_absent(people), [scorer.on_everybody], scores, decisions)
    if not result.feasible and not force:
        raise _refusal(result)
    results = Results(
        policy=policy,
        check_places=[plan.source.place("checks", at) for at in positions],
        account=people.account,
        systems=[result],
        outcome=None,
        provenance=Provenance.of(plan, candidates.table.sheet),
        notes=list(candidates.notes),
    )
    offered = 0 if contest is None or contest.seats is None else int(contest.seats.sum())
    if (unfilled := offered - int(decisions.filled.selected.sum())) > 0:
        results.notes.append(SeatsUnfilled(unfilled, offered))
    if force:
        results.notes.append(Forced())
    levels = study.cohort.outcome.levels if study.cohort.outcome else ()
    return decision_table(source, candidates, scores, decisions.filled, levels), results


def _with_seats(system: System, seats: int | None) -> System:
    if seats is None:
        return system
    if isinstance(seats, bool) or not isinstance(seats, int | np.integer) or not 0 <= seats <= MOST_SEATS:
        raise InputError(f"`seats` is {seats!r}, and must be a whole number, zero or more.")
    if system.selection is None:
        raise InputError(
            f"The {system.predictor} makes the decisions itself, so it cannot fill a set number of seats."
        )
    selection = Selection(seats=int(seats), ties=system.selection.ties)
    if system.mitigation is None:
        return replace(system, selection=selection)
    mitigation = under_selection(system.mitigation, selection)
    with blame(mitigation):
        for problem in mitigation.problems():
            raise InputError(f"--seats: {problem}")
    return replace(system, selection=selection, mitigation=mitigation)


def _refusal(result: SystemResult) -> PolicyNotMet:
    verdict = result.verdict
    found = dict.fromkeys(
        f"{verdict}: {finding.metric} for {finding.group or finding.attribute or 'everybody'}."
        for finding in (*result.audit.findings, *result.audit.gating_pool_findings)
        if finding.gating and finding.verdict == verdict
    )
    said = [] if result.feasible else [note.text for note in result.notes if isinstance(note, MitigationSaid)]
    state = "does not meet" if verdict == "fail" else "cannot be shown to meet"
    lines = [
        f"{result.label} {state} the policy, so nothing was decided.",
        *list(found)[:FINDINGS_NAMED],
        *said,
        "Run `fairpromote evaluate` for the findings, or pass --force to decide anyway.",
    ]
    return PolicyNotMet("\n".join(lines), verdict)


def _leaves_a_choice(contest: Contest | None, scores: Scores) -> bool:
    """With no seats, or a seat for everybody, there is nothing for a mitigation to move."""
    if contest is None or contest.seats is None or scores.score is None:
        return True
    able = np.bincount(contest.pool[scores.score > -np.inf], minlength=len(contest.seats))
    return bool(0 < np.minimum(contest.seats, able).sum() < able.sum())


def _examples(scorer: Scorer, contest: Contest) -> Examples:
    """All of the policy's data, with scores from models that did not see the people scored."""
    study = scorer.study
    everybody = np.arange(len(study.cohort)), np.arange(len(contest.people))
    return Examples(contest.among(study.cohort, study.lottery), score_of(scorer.judged.scores), [everybody])


def _without_outcome(plan: Plan) -> tuple[Policy, list[int]]:
    """The policy's comparisons that need no outcome, and their positions. Failing any, four-fifths as a warning."""
    policy = plan.policy
    kept = {
        at: check.model_copy(update={"max_drop": None, "overall": None})
        for at, check in enumerate(policy.checks)
        if check.compares_groups and not plan.requirements.metrics[check.metric].needs
    } or {0: Check(metric="selection_rate", ratio=Bounds(min=0.8), against="best", severity="warn")}
    waivers = [
        waiver.model_copy(update={"check": list(kept).index(at)})
        for waiver in policy.waivers
        for at in {each.check for each in plan.requirements if plan.requirements.fits(waiver, each)}
        if at in kept
    ]
    return policy.model_copy(update={"checks": list(kept.values()), "waivers": waivers}), list(kept)

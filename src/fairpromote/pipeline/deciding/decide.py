"""`decide`: the gated system, fitted on all of the policy's data, applied to new people."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairpromote.audit.summaries import overall_values
from fairpromote.errors import InputError, PolicyNotMet, blame
from fairpromote.host.plugin import Setting
from fairpromote.host.predictor import Scores
from fairpromote.pipeline.deciding.alignment import without_absent
from fairpromote.pipeline.deciding.candidates import open_candidates, read_candidates
from fairpromote.pipeline.deciding.reasons import Explanation
from fairpromote.pipeline.deciding.table import decision_table
from fairpromote.pipeline.giveaways import require_basis, vet_features
from fairpromote.pipeline.judge import judge
from fairpromote.pipeline.mitigate import Decisions, Examples, make_decisions
from fairpromote.pipeline.notes import FeaturesLeftOut, Forced, MitigationSaid, SeatsUnfilled
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import Plan, System
from fairpromote.pipeline.planning.rules import features_of
from fairpromote.pipeline.prepare import adding, prepare_study
from fairpromote.pipeline.provenance import Provenance
from fairpromote.pipeline.results import Results, SystemResult
from fairpromote.pipeline.run import Runner, load_cohort
from fairpromote.pipeline.score import Scorer, barring, score_of, under_selection
from fairpromote.pipeline.select import Contest
from fairpromote.policy.model import Policy
from fairpromote.policy.systems import Selection
from fairpromote.tables.reading import TableLike

MOST_SEATS = 10**12
FINDINGS_NAMED = 5
COST_METRICS = ("pa_r2", "auc")


def decide(
    plan: Plan, source: TableLike, data: TableLike | None, force: bool, seats: int | None, options: RunOptions
) -> tuple[pd.DataFrame, Results]:
    """The candidates with their decisions, and the audit of the new selection rates."""
    stated = plan.systems[0]
    if stated.predictor.gives_decisions and not stated.predictor.learns:
        advice = "To decide, give it a `score`."
        raise InputError(f"The {stated.predictor} audits decisions already made. {advice}")
    runner = Runner(plan, load_cohort(plan, data), options)
    opened = open_candidates(plan, source, runner.cohort.table)
    gated = _narrowed(stated, runner.cohort.table.columns, opened.columns)
    system, predictor = _with_seats(gated, seats), gated.predictor
    study = prepare_study(plan.policy, runner.cohort, predictor, predictor.prepare_to_decide)
    study = adding(study, system.added_features).all_for_learning()
    require_basis(system, giveaways := vet_features(study, predictor))
    # Read before the evaluation, so that their faults show at once.
    candidates = read_candidates(system, opened, study)
    if not force and (evaluated := runner.judge(gated)).verdict != "pass":
        raise _refusal(evaluated)

    contest = candidates.study.contest(system.selection, candidates.lottery)
    scorer = Scorer(study, predictor, system.fitting_mitigation, options, contest)
    model = scorer.on_everybody
    scores = barring(candidates.study.barred, model.predict(candidates.people))
    deciding = system if _leaves_a_choice(contest, scores) else replace(system, mitigation=None)
    decisions = make_decisions(deciding, contest, scores, partial(_examples, scorer), options)

    setting = _for_candidates(
        predictor.setting, candidates.study.policy, None if seats is None else system.selection
    )
    result = judge(system, setting, without_absent(candidates.study), [model], scores, decisions, giveaways)
    if not result.feasible and not force:
        raise _refusal(result)
    notes = [*candidates.notes, *_unfilled(contest, decisions), *([Forced()] if force else [])]
    if gated is not stated:
        notes.append(_cost_of_narrowing(runner, stated, gated))
    results = Results(
        policy=setting.policy,
        check_places=[plan.source.place("checks", at) for at in setting.requirements.origins or ()],
        account=candidates.study.whole.account,
        systems=[result],
        outcome=None,
        provenance=Provenance.of(plan, opened.sheet),
        notes=notes,
    )

    explained = {}
    if options.reasons and contest and scores.score is not None:
        why = Explanation(system, model, contest, candidates, scores.score, decisions, giveaways)
        explained = {"reasons": why.reasons.array, "short_by": why.short_by}
    levels = study.cohort.outcome.levels if study.cohort.outcome else ()
    sign = -1 if predictor.lower_is_better else 1
    return decision_table(source, candidates, scores, decisions.filled, levels, explained, sign), results


def _for_candidates(setting: Setting, policy: Policy, selection: Selection | None) -> Setting:
    """With the checks that need no outcome, and any `selection` that took the place of the policy's."""
    policy = policy.model_copy(update={"selection": selection or policy.selection})
    requirements = replace(setting.requirements, policy=policy).without_outcome()
    return replace(setting, policy=requirements.policy, requirements=requirements)


def _narrowed(system: System, columns: list[str], candidate_columns: list[str]) -> System:
    """The system as it can score these candidates. This is then the one that must pass."""
    with blame(system.predictor):
        changes = system.predictor.changes_for(columns, candidate_columns)
        return replace(system, predictor=system.predictor.with_options(changes)) if changes else system


def _cost_of_narrowing(runner: Runner, stated: System, narrowed: System) -> FeaturesLeftOut:
    columns = runner.cohort.table.columns
    full, kept = (features_of(system.predictor, columns) for system in (stated, narrowed))
    before, after = (overall_values(runner.judge(system).audit) for system in (stated, narrowed))
    costs = [
        (name, before[name], after[name]) for name in COST_METRICS if before.get(name) and after.get(name)
    ]
    return FeaturesLeftOut(tuple(name for name in full if name not in kept), tuple(costs))


def _unfilled(contest: Contest | None, decisions: Decisions) -> list[SeatsUnfilled]:
    offered = 0 if contest is None or contest.seats is None else int(contest.seats.sum())
    unfilled = offered - int(decisions.filled.selected.sum())
    return [SeatsUnfilled(unfilled, offered)] if unfilled > 0 else []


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
        f"{verdict}: {finding.metric} for {finding.group or finding.attribute or 'everybody'}"
        + (f" at {finding.stage}." if finding.stage else ".")
        for finding in (*result.audit.findings, *result.audit.gating_pool_findings)
        if finding.gating and finding.verdict == verdict
    )
    said = [] if result.feasible else [note.text for note in result.notes if isinstance(note, MitigationSaid)]
    if result.proposal and not result.proposal.meets_policy:
        said += result.proposal.notes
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
    able = np.bincount(contest.races.codes[scores.score > -np.inf], minlength=len(contest.seats))
    return bool(0 < np.minimum(contest.seats, able).sum() < able.sum())


def _examples(scorer: Scorer, contest: Contest) -> Examples:
    """All of the policy's data, with scores from models that did not see the people scored."""
    study = scorer.study
    everybody = np.arange(len(study.cohort)), np.arange(len(contest.people))
    return Examples(contest.among(study.cohort, study.lottery), score_of(scorer.judged.scores), [everybody])

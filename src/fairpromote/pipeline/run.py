"""One run: from a plan and a table to results."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.audit.auditor import Audit
from fairpromote.audit.observed import Observed
from fairpromote.cohort.building import build_cohort
from fairpromote.cohort.model import Cohort
from fairpromote.errors import InputError, PluginError, blame
from fairpromote.files import sha256_of
from fairpromote.host import Evidence, FittingMitigation, Mitigation, Predictor, Section
from fairpromote.pipeline.comparing.every_mitigation import judge_every_mitigation
from fairpromote.pipeline.comparing.systems import compare_systems
from fairpromote.pipeline.explaining.sections import explain
from fairpromote.pipeline.mitigate import Decisions, decide_held_out
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning import rules
from fairpromote.pipeline.planning.plan import Plan, System
from fairpromote.pipeline.provenance import Provenance
from fairpromote.pipeline.results import Results, SystemResult
from fairpromote.pipeline.score import Scorer
from fairpromote.pipeline.split import prepare_study
from fairpromote.pipeline.waivers import adopt
from fairpromote.policy.checks import Bounds, Check
from fairpromote.tables.reading import TableLike, read_table
from fairpromote.tables.sheet import Sheet


def load_cohort(plan: Plan, data: TableLike | None) -> Cohort:
    source = plan.policy.data.path if data is None else data
    if source is None:
        raise InputError("There is no data: give the policy a `data.path`, or pass --data.")
    return build_cohort(read_table(source, plan.policy.data, plan.source.words()), plan.policy)


def run(plan: Plan, data: TableLike | None, options: RunOptions) -> Results:
    return run_on(Runner(plan, load_cohort(plan, data), options))


def provenance_of(plan: Plan, sheet: Sheet) -> Provenance:
    files = {path: sha256_of(path) for path in plan.input_files if path.is_file()}
    return Provenance(plan.policy, plan.source.path, files, sheet)


def run_on(runner: "Runner", with_sections: bool = True) -> Results:
    plan, cohort, options = runner.plan, runner.cohort, runner.options
    gated = plan.systems[0]
    if rules.lacks_basis(gated.predictor, gated.mitigation, cohort.table.columns):
        raise InputError(f"{gated.label}: {rules.NEEDS_BASIS}")
    systems = [runner.judge(system) for system in plan.systems]
    further, skipped = judge_every_mitigation(plan, runner.judge) if options.all_mitigations else ([], {})
    systems += further
    scorer = runner.scorer(gated.predictor, None)
    results = Results(
        policy=plan.policy,
        check_places=[plan.source.place("checks", at) for at in range(len(plan.policy.checks))],
        account=scorer.study.cohort.account,
        systems=systems,
        outcome=_audit_outcome(systems[0].audit),
        provenance=provenance_of(plan, cohort.table.sheet),
        notes=list(cohort.table.sheet.notes),
        sections=runner.sections(gated, systems[0]) if with_sections else [],
    )
    if options.explain:
        results.sections += explain(scorer.study, systems[0].audit, options.progress)
    adopt(results, options.baseline)
    if len(systems) > 1 or skipped:
        results.extras["comparison"] = compare_systems(plan.policy, systems, skipped)
    return results


@dataclass
class Runner:
    """Judges systems on one cohort, fitting each model only once."""

    plan: Plan
    cohort: Cohort
    options: RunOptions
    _scorers: dict[tuple[Predictor, Mitigation | None], Scorer] = field(default_factory=dict)

    def scorer(self, predictor: Predictor, mitigation: Mitigation | None) -> Scorer:
        fitting = mitigation if isinstance(mitigation, FittingMitigation) else None
        if (predictor, fitting) not in self._scorers:
            study = (
                self.scorer(predictor, None).study
                if fitting
                else prepare_study(self.plan.policy, self.cohort, predictor)
            )
            self._scorers[predictor, fitting] = Scorer(study, predictor, fitting, self.options)
        return self._scorers[predictor, fitting]

    def judge(self, system: System) -> SystemResult:
        scorer = self.scorer(system.predictor, system.mitigation)
        judged, scores = scorer.study.judged, scorer.judged.scores
        decisions = decide_held_out(system, scorer)
        repeats = judged.person is not None and np.bincount(judged.person).max() > 1
        observed = Observed(
            decisions.filled.selected,
            scores.score,
            judged.outcome,
            scores.prediction,
            scores.rank,
            judged.person if repeats else None,
        )
        fitted: list[Any] = (
            [model.model for model in scorer.judged.models] if scorer.mitigation else decisions.rules
        )
        audit = Audit(self.plan.policy, observed, judged.attributes, judged.pools, self.plan.metrics)
        if system.role == "gated":
            audit.require_metrics()
        group_aware = system.is_group_aware(self.cohort.table.columns)
        return system_result(system, audit, decisions, fitted, judged.table.rows, group_aware)

    def sections(self, system: System, result: SystemResult) -> list[Section]:
        """What the predictor has to add to the report."""
        if type(system.predictor).sections is Predictor.sections:
            return []
        plain, own = self.scorer(system.predictor, None), self.scorer(system.predictor, system.mitigation)
        study = own.study
        scores = replace(own.judged.scores, extra=own.judged.scores.extra or plain.judged.scores.extra)
        evidence = Evidence(
            study.judged,
            study.of_judged(study.features),
            study.of_judged(study.targets),
            scores,
            result.audit.observed.selected,
            [model.model for model in plain.judged.models],
        )
        self.options.progress("Writing the report's sections", 0, 1)
        with blame(system.predictor):
            sections = list(system.predictor.sections(evidence))
        if not all(isinstance(section, Section) for section in sections):
            raise PluginError(f"The {system.predictor} returned a section that is not a Section.")
        return sections


def system_result(
    system: System, audit: Audit, decisions: Decisions, fitted: list[Any], rows: Ints, group_aware: bool
) -> SystemResult:
    """`fitted` holds what the mitigation fitted, for each fold."""
    audit.by_construction = any(getattr(part, "by_construction", False) for part in fitted)
    said = Counter(note for part in fitted for note in dict.fromkeys(getattr(part, "notes", ())))
    notes = [
        note if count == len(fitted) else f"In {count} of {len(fitted)} folds: {note}"
        for note, count in said.items()
    ]
    return SystemResult(
        label=system.label,
        role=system.role,
        predictor=system.predictor.name,
        mitigation=system.mitigation.name if system.mitigation else None,
        group_aware=group_aware,
        randomised=bool(system.mitigation and system.mitigation.randomised),
        audit=audit,
        rows=rows,
        feasible=all(getattr(part, "feasible", True) for part in fitted),
        tied_seats=decisions.filled.tied_seats,
        notes=[*notes, *_selection_notes(system, audit.observed, decisions)],
        details=[dict(part.details) for part in fitted if getattr(part, "details", None)],
    )


def _selection_notes(system: System, observed: Observed, decisions: Decisions) -> list[str]:
    notes, filled, selection = [], decisions.filled, system.selection
    if filled.tied_seats and selection:
        ties = "lottery" if np.isnan(filled.cutoff[0]) else selection.ties  # a mitigation's own draw
        fate = {
            "lottery": "a seeded lottery decided",
            "include": "all were selected",
            "exclude": "none was selected",
        }
        notes.append(
            f"{int(filled.tied.sum()):,} people tied for the last {filled.tied_seats:,} seats: {fate[ties]}."
        )
    if (
        selection
        and selection.cutoff is not None
        and observed.score is not None
        and np.ptp(filled.selected.view(np.int8)) == 0
    ):
        notes.append(
            f"Scores run from {observed.score.min():g} to {observed.score.max():g}, and the cutoff is {selection.cutoff:g}."
        )
    return notes


def _audit_outcome(gated: Audit) -> Audit | None:
    observed = gated.observed
    if observed.outcome is None:
        return None
    against = next(check.against for check in gated.policy.checks if check.compares_groups)
    rates = Check(metric="selection_rate", ratio=Bounds(min=0), against=against)
    policy = gated.policy.model_copy(update={"checks": [rates], "per_pool": False})
    return Audit(
        policy, Observed(observed.outcome.positive, person=observed.person), gated.attributes, gated.pools
    )

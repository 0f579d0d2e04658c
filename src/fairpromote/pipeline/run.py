"""One run: from a plan and a table to results."""

from dataclasses import dataclass, field, replace
from functools import partial

from fairpromote.audit.baseline import Baseline
from fairpromote.cohort.building import build_cohort
from fairpromote.cohort.controls import refuse_copies_of_decision
from fairpromote.cohort.model import Account, Cohort
from fairpromote.errors import InputError, PluginError, blame
from fairpromote.files import read_utf8
from fairpromote.host.mitigation import FittingMitigation
from fairpromote.host.predictor import Evidence, Predictor
from fairpromote.host.sections import Section
from fairpromote.pipeline.comparing.every_mitigation import judge_every_mitigation
from fairpromote.pipeline.comparing.systems import compare_systems
from fairpromote.pipeline.explaining.sections import explain
from fairpromote.pipeline.giveaways import require_basis, vet_features
from fairpromote.pipeline.judge import judge, with_proposal
from fairpromote.pipeline.mitigate import Examples, make_decisions
from fairpromote.pipeline.notes import GivesGroupAway, ReaderSaid
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning import rules
from fairpromote.pipeline.planning.plan import Plan, System
from fairpromote.pipeline.prepare import adding, prepare_study
from fairpromote.pipeline.provenance import Provenance
from fairpromote.pipeline.reasons.prospects import basis_of
from fairpromote.pipeline.results import Results, SystemResult
from fairpromote.pipeline.score import Scorer, score_of
from fairpromote.pipeline.select import Contest
from fairpromote.pipeline.split import Study
from fairpromote.tables.reading import TableLike, read_table


def load_cohort(plan: Plan, data: TableLike | None) -> Cohort:
    source, gated = plan.policy.data.path if data is None else data, plan.systems[0]
    if source is None:
        raise InputError("There is no data: give the policy a `data.path`, or pass --data.")
    table = read_table(source, plan.policy.data, plan.source.words())
    cohort = build_cohort(table, plan.policy, gated.predictor.merges_rows)
    if gated.lacks_basis(cohort.table.columns):
        raise InputError(f"{gated.label}: {rules.NEEDS_BASIS}")
    return cohort


def check_table(plan: Plan, data: TableLike | None) -> Account:
    """Read every column that the policy names as a run would, and fit nothing."""
    runner = Runner(plan, load_cohort(plan, data), RunOptions())
    for system in plan.systems:
        runner.giveaways(system)
        runner.study(system).contest(system.selection)
    return runner.study(plan.systems[0]).whole.account


def run(plan: Plan, data: TableLike | None, options: RunOptions) -> Results:
    earlier = options.baseline
    baseline = Baseline.parse(read_utf8(earlier).decode(), earlier.name) if earlier else None
    runner, gated = Runner(plan, load_cohort(plan, data), options, baseline), plan.systems[0]
    if options.cases:
        basis_of(runner.scorer(gated))
    systems = [runner.judge(system) for system in plan.systems]
    further, skipped = judge_every_mitigation(plan, runner.judge) if options.all_mitigations else ([], {})
    systems += further
    study, sheet = runner.study(gated), runner.cohort.table.sheet
    results = Results(
        policy=plan.policy,
        check_places=[plan.source.place("checks", at) for at in range(len(plan.policy.checks))],
        account=study.whole.account,
        systems=systems,
        outcome=systems[0].audit.of_outcome(),
        outcome_name=study.outcome_name,
        scorer=runner.scorer(gated),
        provenance=Provenance.of(plan, sheet, earlier),
        notes=[ReaderSaid(note) for note in sheet.notes],
        sections=runner.sections(gated, systems[0]),
    )
    if options.explain:
        results.sections += explain(study, systems[0].audit, options.progress)
    if len(systems) > 1 or skipped:
        results.extras["comparison"] = compare_systems(plan.policy, systems, skipped)
    return results


@dataclass
class Runner:
    """Takes systems through the pipeline on one cohort, fitting each model only once."""

    plan: Plan
    cohort: Cohort
    options: RunOptions
    baseline: Baseline | None = None
    _studies: dict[tuple[Predictor, tuple[str, ...]], Study] = field(default_factory=dict)
    _giveaways: dict[int, list[GivesGroupAway]] = field(default_factory=dict)
    _scorers: dict[tuple[Predictor, FittingMitigation | None], Scorer] = field(default_factory=dict)

    def judge(self, system: System) -> SystemResult:
        giveaways, scorer = self.giveaways(system), self.scorer(system)
        contest = scorer.study.contest(system.selection)
        study, models, scores = scorer.study, scorer.judged.models, scorer.judged.scores
        if scores.selected is not None and not system.predictor.learns:
            read = rules.features_of(system.predictor, self.cohort.table.columns)
            refuse_copies_of_decision(study.judged, scores.selected, read)
        decisions = make_decisions(system, contest, scores, partial(_examples, scorer), self.options)
        setting, baseline = system.predictor.setting, self.baseline if system.role == "gated" else None
        result = judge(system, setting, study, models, scores, decisions, giveaways, baseline)
        if system.role == "gated":
            result.audit.require_metrics()
        return with_proposal(result, scorer.proposal())

    def study(self, system: System) -> Study:
        predictor, added = system.predictor, system.added_features
        if (predictor, ()) not in self._studies:
            self._studies[predictor, ()] = prepare_study(self.plan.policy, self.cohort, predictor)
        if (predictor, added) not in self._studies:
            self._studies[predictor, added] = adding(self._studies[predictor, ()], added)
        return self._studies[predictor, added]

    def giveaways(self, system: System) -> list[GivesGroupAway]:
        study = self.study(system)
        if id(study) not in self._giveaways:
            self._giveaways[id(study)] = vet_features(study, system.predictor)
        require_basis(system, self._giveaways[id(study)])
        return self._giveaways[id(study)]

    def scorer(self, system: System) -> Scorer:
        predictor, fitting = system.predictor, system.fitting_mitigation
        if (predictor, fitting) not in self._scorers:
            contest = self.study(system).contest(system.selection) if fitting else None
            scorer = Scorer(self.study(system), predictor, fitting, self.options, contest)
            self._scorers[predictor, fitting] = scorer
        return self._scorers[predictor, fitting]

    def sections(self, system: System, result: SystemResult) -> list[Section]:
        """What the predictor has to add to the report."""
        predictor, study = system.predictor, self.study(system)
        if type(predictor).sections is Predictor.sections:
            return []
        plain, own = self.scorer(replace(system, mitigation=None)).judged, self.scorer(system).judged
        evidence = Evidence(
            study.judged,
            study.of_judged(study.features),
            study.of_judged(study.targets),
            replace(own.scores, extra=own.scores.extra or plain.scores.extra),
            result.audit.observed.selected,
            [model.model for model in plain.models],
            study.context,
        )
        self.options.progress("Writing the report's sections", 0, 1)
        with blame(predictor):
            sections = list(predictor.sections(evidence))
        if not all(isinstance(section, Section) for section in sections):
            raise PluginError(f"The {predictor} returned a section that is not a Section.")
        return sections


def _examples(scorer: Scorer, contest: Contest) -> Examples:
    """Under folds, the other folds of the people judged. Under one split, its training side."""
    study = scorer.study
    folds = [(study.places(learn), study.places(served)) for learn, served in study.folds]
    if study.held_out is None:
        return Examples(contest, score_of(scorer.judged.scores), folds)
    rows = study.training_side
    others = contest.among(study.cohort.take(rows), study.lottery.take(rows))
    return Examples(others, score_of(scorer.training_side), folds)

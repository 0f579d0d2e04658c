"""A policy held against its table, with nothing fitted."""

from pathlib import Path

from fairpromote.cohort.model import Account
from fairpromote.errors import InputError
from fairpromote.pipeline.planning import rules
from fairpromote.pipeline.planning.plan import Plan
from fairpromote.pipeline.run import load_cohort
from fairpromote.pipeline.select import seats_for
from fairpromote.pipeline.split import prepare_study


def check_table(plan: Plan, data: Path | None) -> Account:
    """Read every column that the policy names, as a run would."""
    cohort, gated = load_cohort(plan, data), plan.systems[0]
    if rules.lacks_basis(gated.predictor, gated.mitigation, cohort.table.columns):
        raise InputError(f"{gated.label}: {rules.NEEDS_BASIS}")
    predictors = dict.fromkeys(system.predictor for system in plan.systems)
    studies = {predictor: prepare_study(plan.policy, cohort, predictor) for predictor in predictors}
    for system in plan.systems:
        judged = studies[system.predictor].judged
        if system.selection and system.selection.is_quota:
            seats_for(system.selection, judged.pools, len(judged))
    return studies[gated.predictor].cohort.account

from fairpromote.cohort.building import build_cohort
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.tables.reading import read_table
from tests.helpers import decision_policy


def cohort_of(table, **keys):
    policy = load_plan(decision_policy(**keys)).policy
    return build_cohort(read_table(table, policy.data), policy)

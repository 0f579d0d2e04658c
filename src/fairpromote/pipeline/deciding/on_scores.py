"""A system's cutoffs fitted on bare scores and applied to others, for the scikit-learn-style estimators."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Floats
from fairpromote.cohort.groups import Attribute, read_attributes, read_pools
from fairpromote.cohort.model import Account, Cohort
from fairpromote.cohort.outcome import Outcome
from fairpromote.host.mitigation import DecisionMitigation, Rule
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.deciding.alignment import align_attributes, without_references
from fairpromote.pipeline.mitigate import apply_rule, fit_rule, settle
from fairpromote.pipeline.planning.plan import Plan
from fairpromote.pipeline.select import Contest
from fairpromote.tables.reading import read_table


@dataclass(frozen=True)
class FittedOnScores:
    mitigation: DecisionMitigation
    rule: Rule
    attributes: dict[str, Attribute]
    """The groups that were seen in fitting, with nobody in them."""

    def select(self, score: Floats, labels: pd.DataFrame) -> Bools:
        contest = _contest(self.mitigation, labels, self.attributes)
        people = contest.round(score)
        return settle(
            contest, people, apply_rule(self.mitigation, self.rule, people), self.mitigation
        ).selected


def fit_on_scores(plan: Plan, score: Floats, labels: pd.DataFrame, positive: Bools) -> FittedOnScores:
    """`labels` holds the columns of the policy's protected attributes and pools."""
    mitigation = plan.systems[0].mitigation
    assert isinstance(mitigation, DecisionMitigation)
    people = replace(_contest(mitigation, labels, None).round(score), outcome=Outcome(positive))
    return FittedOnScores(mitigation, fit_rule(mitigation, people), people.take(np.arange(0)).attributes)


def _contest(
    mitigation: DecisionMitigation, labels: pd.DataFrame, fitted: dict[str, Attribute] | None
) -> Contest:
    policy, selection, table = mitigation.setting.policy, mitigation.setting.selection, read_table(labels)
    assert selection is not None
    if fitted is None:
        attributes = read_attributes(table, policy)
    else:
        attributes = align_attributes(read_attributes(table, without_references(policy)), policy, fitted)
    people = Cohort(table, attributes, read_pools(table, policy.pools), None, None, Account(len(table)))
    lottery = Lottery({name: known.groups.codes for name, known in attributes.items()}, policy.seed)
    return Contest.of(people, selection, lottery)

"""What solvers and searches read of a policy must be what the audit judges."""

from dataclasses import FrozenInstanceError
from datetime import date

import numpy as np
import pytest

from fairpromote import PolicyError, evaluate
from fairpromote.audit.auditor import Audit
from fairpromote.audit.observed import Observed
from fairpromote.audit.requirements import Requirements
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.cohort.groups import Attribute
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions

WAIVER = {
    "metric": "selection_rate",
    "attribute": "group",
    "reason": "r",
    "owner": "o",
    "expires": "2030-01-01",
}
BOUNDS = [{"ratio": {"min": 0.75}}, {"ratio": {"min": 0.7, "max": 1.3}}, {"difference": {"max": 0.15}}]


def requirements(today=date(2030, 1, 1), **overrides):
    return Requirements(Policy.model_validate(decision_policy(**overrides)), today=today)


def random_audit(seed):
    random = np.random.default_rng(seed)
    named, pooled, per_pool, excludes, waives = random.random(5) < 0.5
    groups = Labels(random.choice(4, 240, p=[0.45, 0.3, 0.2, 0.05]), tuple("abcd"))
    asked = requirements(
        protected={"group": {"reference": "a" if named else None}},
        checks=[{"metric": "selection_rate", **BOUNDS[seed % 3]}],
        pools=["pool"] * int(pooled),
        per_pool=bool(pooled and per_pool),
        exclude_below={"count": 20} if excludes else None,
        waivers=[WAIVER | {"group": "d"}, WAIVER | {"group": "d", "pool": "y"}] * int(waives),
        decide_on="estimate",
    )
    pools = Labels(random.integers(2, size=240), ("x", "y")) if pooled else None
    attributes = {"group": Attribute("group", groups, 0 if named else None, 0.2)}
    return Audit(asked, Observed(random.random(240) < 0.5), attributes, pools)


def meets_inequalities(audit, requirement):
    parties = requirement.among(audit.attributes, audit.pools)
    cells = audit.cells("group", by_pool=requirement.each_pool or parties.weighs_pools)
    rates = cells.total(audit.observed.selected) / np.maximum(cells.sizes, 1)
    for row, own, other in zip(*parties.pairs(), strict=True):
        values = rates[row, [own, other]]
        if parties.weighs_pools:
            values = np.average(rates[:, [own, other]], 0, pool_weights(*cells.sizes[:, [own, other]].T))
        if any(values @ (i.own, i.other) + i.constant < -1e-12 for i in requirement.inequalities()):
            return False
    return True


def test_the_pairs_and_inequalities_are_what_the_audit_judges():
    audits = [audit for audit in map(random_audit, range(300)) if audit.verdict != "inconclusive"]
    assert 50 < sum(audit.verdict == "pass" for audit in audits) < len(audits) - 50
    for audit in audits:
        assert all(meets_inequalities(audit, each) for each in audit.requirements) == (
            audit.verdict == "pass"
        )


def test_the_cheap_judgement_is_the_verdict_on_the_estimate():
    for audit in map(random_audit, range(300)):
        assert audit.on_estimates.verdict == audit.verdict
        assert (audit.on_estimates.miss > 0) == (audit.verdict == "fail")


def test_a_waiver_counts_up_to_its_last_day():
    waivers = [WAIVER | {"group": "a"}]
    (live,), (expired,) = (requirements(date(2030, 1, day), waivers=waivers) for day in (1, 2))
    assert (len(live.waivers), len(expired.waivers)) == (1, 0)


def test_the_nearest_exclusion_wins():
    found = requirements(
        protected={"sex": {"exclude_below": {"count": 2}}, "age": {}},
        intersect_pairs=True,
        exclude_below={"count": 3},
        checks=[FOUR_FIFTHS, {**FOUR_FIFTHS, "attributes": "sex", "exclude_below": {"count": 1}}],
    )
    assert [each.exclude_below.count for each in found] == [2, 3, 3, 1]


def test_a_finding_cannot_be_changed():
    with pytest.raises(FrozenInstanceError):
        random_audit(0).findings[0].verdict = "pass"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"checks": [{"metric": "selection_rate", "ration": {"min": 0.8}}]}, "ration: unknown key.*'ratio'"),
        ({"checks": [{**FOUR_FIFTHS, "severty": None}]}, "severty: unknown key.*'severity'"),
        ({"waivers": [WAIVER | {"group": "a", "kind": "overall"}]}, "no kind of check on groups"),
    ],
)
def test_an_unknown_kind_is_refused(changes, message):
    with pytest.raises(PolicyError, match=message):
        evaluate(decision_policy(**changes), decisions(a=(1, 2), b=(1, 2)))

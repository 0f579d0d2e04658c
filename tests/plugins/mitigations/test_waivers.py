"""No mitigation repairs what the policy waives."""

import numpy as np
import pytest

import fairpromote
from fairpromote.host.registry import Registry
from tests.helpers import findings, model_policy, staff

WAIVER = {
    "metric": "selection_rate",
    "attribute": "group",
    "group": "c",
    "reason": "under review",
    "owner": "HR",
    "expires": "2999-01-01",
}
CHANGE_NOTHING = {"group_cutoffs", "alternative_search"}


def evaluated(method, groups, waivers, **options):
    """Only group c trails, and a feature would let a group-blind method lift it."""
    table = staff(1500, groups, gap=0)
    table["skill"] -= 1.2 * (table["group"] == "c")
    chance = 1 / (1 + np.exp(-1.5 * table["skill"] - table["effort"]))
    table["promoted"] = np.random.default_rng(1).random(len(table)) < chance
    policy = model_policy(
        protected={"group": {"reference": "a"}},
        checks=[{"metric": "selection_rate", "ratio": {"min": 0.7}}],
        alternatives=[{"name": method, **({"grid_size": 5} if method == "grid_search" else options)}],
        validation={"holdout": 0.5},
        waivers=waivers,
    )
    return fairpromote.evaluate(policy, table)


@pytest.mark.parametrize("groups", ["ac", "abc"])
@pytest.mark.parametrize("method", sorted(Registry().of_kind("mitigation")))
def test_the_only_failing_group_is_waived(method, groups):
    report = evaluated(method, groups, [WAIVER])
    was, now = (findings(report, system, group="c")[0]["ratio"] for system in (0, 1))
    assert report.verdict == "pass"
    assert max(was, now) < 0.6
    assert now < was + 0.1
    if method in CHANGE_NOTHING:
        assert report.to_dict()["comparison"]["systems"][1]["decisions_changed"] == 0


@pytest.mark.parametrize(
    ("method", "options"), [("group_cutoffs", {}), ("alternative_search", {"max_cost": 1})]
)
def test_an_expired_waiver_spares_nobody(method, options):
    report = evaluated(method, "ac", [WAIVER | {"expires": "2001-01-01"}], **options)
    assert findings(report, 1, group="c")[0]["ratio"] >= 0.7

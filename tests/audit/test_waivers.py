import pandas as pd
import pytest

from fairpromote import InputError, evaluate
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions, finding

GAP = decisions(a=(30, 100), b=(50, 100), c=(50, 100))
WAIVER = {
    "metric": "selection_rate",
    "attribute": "group",
    "group": "A",
    "reason": "New exam in June",
    "owner": "HR",
    "expires": "2999-01-01",
}


def waived(table=GAP, checks=(FOUR_FIFTHS,), **changes):
    return evaluate(decision_policy(waivers=[WAIVER | changes], checks=list(checks)), table)


def test_a_waived_finding_is_still_shown():
    report = waived()
    found = finding(report, group="a")
    assert (report.verdict, found["verdict"], found["waiver"]["owner"]) == ("pass", "fail", "HR")


@pytest.mark.parametrize(
    ("changes", "state"),
    [({"expires": "2020-01-01"}, "expired"), ({"group": "b"}, "unused"), ({"metric": "tpr"}, "unused")],
)
def test_a_waiver_that_does_not_count_is_reported(changes, state):
    document = waived(**changes).to_dict()
    assert (document["verdict"], document["waivers"][0]["state"]) == ("fail", state)
    assert state in " ".join(document["notes"])


def test_a_waiver_covers_one_group_and_one_check():
    assert waived(decisions(a=(30, 100), b=(30, 100), c=(50, 100))).verdict == "fail"
    checks = [FOUR_FIFTHS, {"metric": "selection_rate", "difference": {"max": 0.1}}]
    with pytest.raises(InputError, match="fits several"):
        waived(checks=checks)
    assert waived(checks=checks, kind="ratio").verdict == "fail"


@pytest.mark.parametrize("typed", ["a × north", "A x North", "a * north"])
def test_a_group_of_an_intersection_is_named_as_its_attribute_is(typed):
    table = pd.concat(
        [
            decisions(a=(30, 100), b=(50, 100)).assign(site="north"),
            decisions(a=(50, 100), b=(50, 100)).assign(site="south"),
        ]
    )
    policy = decision_policy(
        protected={"group": {}, "site": {}},
        intersect_pairs=True,
        waivers=[WAIVER | {"attribute": "group * site", "group": typed}],
    )
    document = evaluate(policy, table).to_dict()
    assert (document["verdict"], document["waivers"][0]["state"]) == ("pass", "applied")


def test_a_waiver_for_one_pool_covers_no_other_finding():
    table = pd.concat(
        [
            decisions(a=(500, 1000), b=(500, 1000)).assign(pool="big"),
            decisions(a=(10, 100), b=(50, 100)).assign(pool="small"),
        ]
    )
    verdicts = [
        evaluate(decision_policy(pools="pool", per_pool=True, waivers=[WAIVER | where]), table).verdict
        for where in ({"pool": "small"}, {"pool": "big"}, {})
    ]
    assert verdicts == ["pass", "fail", "fail"]

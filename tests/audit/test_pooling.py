import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import StratifiedTable

from fairpromote import evaluate
from tests.helpers import decision_policy, decisions, finding, findings, score_policy

NAMED = {"group": {"reference": "b"}}


def pooled(**pools):
    return pd.concat([decisions(**groups).assign(pool=name) for name, groups in pools.items()])


def run(table, **overrides):
    return evaluate(decision_policy(**{"pools": ["pool"], "protected": NAMED, **overrides}), table)


mixed = st.integers(2, 40).flatmap(lambda n: st.tuples(st.integers(1, n - 1), st.just(n)))


@settings(max_examples=25)
@given(st.lists(st.tuples(mixed, mixed), min_size=2, max_size=5))
def test_the_combined_finding_agrees_with_statsmodels(pools):
    peer = StratifiedTable([[[x, n - x] for x, n in pool] for pool in pools])
    found = finding(run(pooled(**{f"p{at}": {"a": a, "b": b} for at, (a, b) in enumerate(pools)})))
    assert found["ratio"] == pytest.approx(peer.riskratio_pooled)
    assert found["p_value"] == pytest.approx(peer.test_null_odds().pvalue, abs=1e-6)
    if abs(peer.oddsratio_pooled - 1) > 1e-6:  # where statsmodels divides by zero
        assert found["breslow_day_p"] == pytest.approx(peer.test_equal_odds().pvalue, abs=1e-6)


def test_one_pool_is_the_same_as_none():
    table = pooled(only={"a": (9, 27), "b": (41, 68)})
    assert finding(run(table))["interval"] == pytest.approx(finding(run(table, pools=[]))["interval"])


def test_pools_can_uncover_a_gap_or_explain_one_away():
    hidden = run(pooled(easy={"a": (48, 80), "b": (18, 20)}, hard={"a": (2, 20), "b": (24, 80)}))
    assert hidden.verdict == "fail"
    assert finding(hidden)["crude_ratio"] == pytest.approx(50 / 42)
    assert "reverse" in " ".join(finding(hidden)["notes"])
    invented = run(pooled(easy={"a": (16, 20), "b": (64, 80)}, hard={"a": (16, 80), "b": (4, 20)}))
    assert invented.verdict == "pass"
    assert "would fail" in " ".join(finding(invented)["notes"])


def test_a_pooled_ratio_on_its_bound_passes():
    assert run(pooled(x={"a": (8, 100), "b": (10, 100)}, y={"a": (24, 70), "b": (30, 70)})).verdict == "pass"


def test_each_pool_gates_only_when_asked():
    table = pooled(big={"a": (50, 100), "b": (50, 100)}, small={"a": (1, 10), "b": (5, 10)})
    assert run(table).verdict == "pass"
    assert finding(run(table), pool="small")["verdict"] == "fail"
    assert run(table, per_pool=True).verdict == "fail"


def test_pools_without_a_group_or_a_selection_are_shown():
    report = run(pooled(x={"a": (5, 10), "b": (5, 10)}, men={"b": (3, 9)}, frozen={"a": (0, 5), "b": (0, 5)}))
    assert (report.verdict, finding(report)["ratio"]) == ("pass", 1)
    assert {(f["pool"], f["ratio"]) for f in findings(report, group="a", verdict="inconclusive")} == {
        ("men", None),
        ("frozen", None),
    }


def test_a_group_mostly_in_pools_of_its_own_cannot_pass():
    report = run(pooled(shared={"a": (5, 10), "b": (5, 10)}, apart={"a": (0, 30)}))
    assert (report.verdict, finding(report)["comparable_share"]) == ("inconclusive", 0.25)
    segregated = pooled(x={"a": (1, 10)}, y={"b": (9, 10)})
    assert run(segregated).verdict == run(segregated, protected={"group": {}}).verdict == "inconclusive"


def test_against_the_best_each_group_meets_its_hardest_rival():
    table = pooled(
        x={"a": (10, 50), "b": (20, 50)}, y={"a": (45, 50), "c": (50, 50)}, z={"b": (5, 50), "c": (5, 50)}
    )
    found = finding(run(table, protected={"group": {}}), group="a")
    assert (found["reference"], found["ratio"], found["verdict"]) == ("b", 0.5, "fail")


def test_means_are_compared_within_pools_too():
    rows = (
        [("a", "easy", 60)] * 8 + [("b", "easy", 90)] * 2 + [("a", "hard", 20)] * 2 + [("b", "hard", 30)] * 8
    )
    table = pd.DataFrame(rows, columns=["group", "pool", "score"])
    policy = score_policy(
        outcome=None,
        protected=NAMED,
        pools=["pool"],
        selection={"cutoff": 50},
        checks=[{"metric": "mean_score", "ratio": {"min": 0.8}}],
    )
    found = finding(evaluate(policy, table))
    assert np.round([found["ratio"], found["crude_ratio"]], 3).tolist() == [0.667, 1.238]


def test_the_hardest_rival_depends_on_the_check():
    table = pooled(
        x={"a": (9, 200), "b": (10, 100)}, y={"a": (140, 200), "c": (90, 100)}, z={"b": (5, 50), "c": (5, 50)}
    )
    checks = [
        {"metric": "selection_rate", "ratio": {"min": 0.4}, "difference": {"max": 0.1}, "significance": {}}
    ]
    found = findings(run(table, protected={"group": {}}, checks=checks), group="a", pool=None)
    assert [(f["reference"], f["verdict"]) for f in found] == [("b", "pass"), ("c", "fail"), ("c", "fail")]


@pytest.mark.parametrize(
    "bound", [{"ratio": {"min": 0.8}}, {"difference": {"max": 0.1}}, {"significance": {}}]
)
def test_groups_that_share_no_pool_pass_no_check(bound):
    table = pooled(x={"a": (1, 10)}, y={"b": (9, 10)})
    assert (
        run(table, protected={"group": {}}, checks=[{"metric": "selection_rate", **bound}]).verdict
        == "inconclusive"
    )


def test_shared_pools_in_which_nobody_was_selected_prove_nothing():
    table = pooled(frozen={"a": (0, 20), "b": (0, 20)}, x={"a": (1, 10)}, y={"b": (9, 10)})
    assert run(table, protected={"group": {}}).verdict == "inconclusive"

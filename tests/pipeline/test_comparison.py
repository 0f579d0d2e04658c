import numpy as np
import pytest

import fairpromote
from tests.helpers import FOUR_FIFTHS, POLICIES, score_policy, staff


def comparison(table, all_mitigations=False, **stated):
    return (
        fairpromote.evaluate(score_policy(**stated), table, all_mitigations=all_mitigations)
        .to_dict()
        .get("comparison")
    )


def test_cost_interval_and_changes_equal_a_count_by_hand():
    table = staff(2000)
    row = comparison(table, alternatives=[{"label": "low", "selection": {"cutoff": 0.3}}])["systems"][1]
    was, now, y = table["score"] >= 0.5, table["score"] >= 0.3, table["promoted"] == 1
    harm = (was == y) * 1 - (now == y)
    assert row["accuracy_cost"] == pytest.approx(harm.mean())
    assert row["accuracy_cost_interval"] == pytest.approx(
        harm.mean() + np.array([-1.96, 1.96]) * harm.sem(), abs=2e-4
    )
    gained = (now & ~was).groupby(table["group"]).sum()
    assert row["changes"] == [
        {"attribute": "group", "group": g, "gained": gained[g], "lost": 0} for g in "ab"
    ]
    rates = now.groupby(table["group"]).mean()
    assert row["worst_ratio"] == pytest.approx(rates.min() / rates.max())


def test_systems_that_judge_different_people_are_paired_by_row():
    table = staff(300).assign(other=lambda t: t["score"].where(t.index % 3 > 0))
    other = {"predictor": {"name": "column", "score": "other", "missing": "drop"}}
    row = comparison(table, alternatives=[other])["systems"][1]
    assert (row["people_compared"], row["decisions_changed"], row["accuracy_cost"]) == (200, 0, 0)


def scored(column, **stated):
    return {"label": column, "predictor": {"name": "column", "score": column}, **stated}


def advice(found):
    return found["recommendation"]["label"], found["recommendation"]["why"]


@pytest.fixture(scope="module")
def rivals():
    """`score` fails. `even` passes at little cost, `effort` at much, and `tick` by lottery."""
    table = staff(3000, gap=0.5)
    even = 1.5 * (table["skill"] + 0.45 * (table["group"] == "b")) + table["effort"]
    return table.assign(even=even, tick=(even > even.quantile(0.65)) * 1)


@pytest.mark.parametrize("cutoff", [0.3, 0.5, 0.7])
def test_cost_is_the_successes_given_up_at_the_same_number_of_seats(rivals, cutoff):
    other = scored("effort", selection={"cutoff": rivals["effort"].quantile(cutoff)})
    row = comparison(rivals, alternatives=[other])["systems"][1]
    chosen = rivals[rivals["effort"] >= other["selection"]["cutoff"]]
    found, could = chosen["promoted"].sum(), rivals.nlargest(len(chosen), "score")["promoted"].sum()
    assert (row["selected"], row["successes_found"]) == (len(chosen), found)
    assert row["success_cost"] == pytest.approx(1 - found / could)
    assert 0 < row["success_cost_interval"][0] < row["success_cost"] < row["success_cost_interval"][1]


def test_the_cheapest_group_blind_system_is_recommended_even_with_a_basis(rivals):
    listed = ["group_cutoffs", scored("effort"), scored("even"), scored("tick")]
    found = comparison(rivals, selection={"share": 0.3}, alternatives=listed, group_aware_basis="test")
    assert [row["verdict"] for row in found["systems"]] == ["fail", *["pass"] * 4]
    assert [row["ruled_out"] for row in found["systems"]] == [None, None, "cost", None, "lottery"]
    assert advice(found) == ("even", "only_one")


def test_a_group_aware_system_is_recommended_only_with_a_basis_and_where_no_other_will_do(rivals):
    stated = {"selection": {"share": 0.3}, "alternatives": ["group_cutoffs", scored("effort")]}
    assert advice(comparison(rivals, **stated)) == (None, "needs_basis")
    assert advice(comparison(rivals, **stated, group_aware_basis="test")) == (
        "group_cutoffs",
        "group_aware_only",
    )


def test_nothing_is_recommended_that_is_ruled_out(rivals):
    found = comparison(rivals, selection={"share": 0.3}, alternatives=[scored("effort"), scored("tick")])
    assert advice(found) == (None, "all_ruled_out")
    found = comparison(rivals, alternatives=[{"selection": {"cutoff": 0.01}}])
    assert (advice(found), found["systems"][1]["ruled_out"]) == ((None, "all_ruled_out"), "extreme")


def test_a_lottery_that_the_baseline_has_too_rules_nothing_out(rivals):
    table = rivals.assign(score=(rivals["score"] > 0.5) * 1)
    found = comparison(table, selection={"share": 0.3}, alternatives=[scored("tick")])
    assert advice(found) == ("tick", "only_one")


def test_a_system_that_passes_is_not_given_up_for_a_gain_within_chance(rivals):
    table = rivals.assign(
        **{f"near{at}": rivals["even"] + 0.02 * np.sin(at * rivals.index) for at in range(1, 5)}
    )
    stated = {"predictor": {"name": "column", "score": "even"}, "selection": {"share": 0.3}}
    found = comparison(table, alternatives=[scored(f"near{at}") for at in range(1, 5)], **stated)
    assert min(row["success_cost"] for row in found["systems"]) < 0
    assert advice(found) == ("column", "as_it_is")


def test_a_model_that_explains_the_gap_in_rank_away_is_not_recommended():
    policy = {
        "data": {"path": POLICIES / "data" / "salaries.csv"},
        "outcome": {"column": "rank", "order": ["AsstProf", "AssocProf", "Prof"], "positive": "Prof"},
        "protected": {"sex": {"reference": "Male"}},
        "predictor": {"name": "rank", "features": ["yrs.since.phd", "yrs.service"]},
        "selection": {"cutoff": 0.5},
        "alternatives": [
            {"predictor": {"name": "rank", "features": ["yrs.since.phd", "yrs.service", "salary"]}}
        ],
        "pools": ["discipline"],
        "decide_on": "estimate",
        "checks": [{"metric": "under_ranked_rate", "ratio": {"max": 1.25}}],
    }
    found = fairpromote.evaluate(policy).to_dict()["comparison"]
    assert [(row["verdict"], row["ruled_out"]) for row in found["systems"]] == [
        ("fail", None),
        ("pass", "yardstick"),
    ]
    assert found["recommendation"]["label"] is None


def test_a_rescaled_score_that_selects_the_same_people_is_not_recommended(rivals):
    shifted = scored("shifted", selection={"cutoff": 10.5})
    checks = [{"metric": "mean_score", "ratio": {"min": 0.9}}]
    found = comparison(rivals.assign(shifted=rivals["score"] + 10), alternatives=[shifted], checks=checks)
    assert found["systems"][1]["ruled_out"] == "yardstick"


def test_the_frontier_holds_what_nothing_beats_on_both_counts():
    cutoffs = [{"label": str(cut), "selection": {"cutoff": cut}} for cut in (0.2, 0.35, 0.8)]
    found = comparison(staff(3000, gap=1), alternatives=cutoffs)
    assert [point["label"] for point in found["frontier"]] == ["column", "0.35", "0.2"]


def test_one_system_has_no_comparison_and_no_outcome_has_no_accuracy():
    assert comparison(staff()) is None
    found = fairpromote.evaluate(POLICIES / "ricci.yaml").to_dict()["comparison"]
    assert (found["frontier"], found["systems"][1]["accuracy_cost"]) == ([], None)
    assert [(c["gained"], c["lost"]) for c in found["systems"][1]["changes"]] == [(0, 7), (3, 0), (4, 0)]


def test_all_mitigations_tries_each_that_applies_and_says_why_not_the_rest():
    found = comparison(
        staff(300, "abc"), True, checks=[FOUR_FIFTHS], alternatives=["group_cutoffs"], validation={"folds": 2}
    )
    labels = [row["label"] for row in found["systems"]]
    assert labels == [
        "column",
        "group_cutoffs",
        "blind_optimization",
        "fairlearn_threshold",
        "single_cutoff",
        "threshold_optimization",
    ]
    reasons = {row["mitigation"]: row["reason"] for row in found["skipped"]}
    assert "exactly two groups" in reasons["reject_option"]
    assert "refits a model" in reasons["reweighing"]

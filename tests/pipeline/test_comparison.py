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


def test_a_group_aware_system_is_recommended_only_with_a_basis():
    table, low = staff(2000, gap=1), {"label": "low", "selection": {"cutoff": 0.05}}
    assert comparison(table, alternatives=["group_cutoffs"])["recommendation"]["label"] is None
    assert comparison(table, alternatives=["group_cutoffs", low])["recommendation"]["label"] == "low"
    found = comparison(table, alternatives=["group_cutoffs", low], group_aware_basis="test")
    assert found["recommendation"]["label"] == "group_cutoffs"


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
        "fairlearn_threshold",
        "single_cutoff",
        "threshold_optimization",
    ]
    reasons = {row["mitigation"]: row["reason"] for row in found["skipped"]}
    assert "exactly two groups" in reasons["reject_option"]
    assert "refits a model" in reasons["reweighing"]

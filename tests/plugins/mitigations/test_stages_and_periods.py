"""The cutoff methods aim at what the audit judges: the bottom line too, and each period's own seats."""

import numpy as np
import pytest

import fairpromote
from tests.helpers import findings, score_policy, staff

METHODS = ["group_cutoffs", "threshold_optimization"]


def staged(method, passing, **stated):
    """So large a share of group b gets through the screen, and all of group a."""
    table = staff(6000, gap=0.1)
    table["screened"] = (table["group"] == "a") | (np.random.default_rng(1).random(6000) < passing)
    policy = score_policy(
        protected={"group": {"reference": "a"}},
        stages=[{"name": "screen", "column": "screened"}],
        selection={"share": 0.3},
        alternatives=[method],
        decide_on="estimate",
        validation={"folds": 2},
        **stated,
    )
    report = fairpromote.evaluate(policy, table)
    ratios = [{f["stage"]: f["ratio"] for f in findings(report, at, group="b")} for at in (0, 1)]
    return ratios, report.to_dict()["systems"][1]


@pytest.mark.parametrize("method", METHODS)
def test_the_bottom_line_is_repaired_where_each_step_passes(method):
    (was, now), system = staged(method, 0.83)
    assert was[None] < 0.8 <= min(was["screen"], was["decision"])
    assert system["verdict"] == "pass"
    assert 0.8 <= now[None] < (0.803 if method == "group_cutoffs" else 1)


@pytest.mark.parametrize("method", METHODS)
def test_a_stage_that_excludes_is_not_made_up_for_by_a_gap_the_other_way(method):
    (_, now), system = staged(method, 0.4)
    assert 0.8 <= now["decision"] <= 1.25
    assert system["verdict"] == "fail"
    assert any("bottom line" in note for note in system["notes"])


@pytest.mark.parametrize("stated", [{}, {"pools": ["team"]}, {"pools": ["team"], "per_pool": True}])
@pytest.mark.parametrize("method", METHODS)
def test_each_period_keeps_its_seats(method, stated):
    table = staff(9000, gap=0.8).assign(year=2020 + np.arange(9000) % 3)
    table["score"] += (table["year"] - 2020) / 4
    policy = score_policy(
        period="year",
        validation={"folds": 2},
        selection={"seats": 250},
        alternatives=[method],
        decide_on="estimate",
        **stated,
    )
    before, after = fairpromote.evaluate(policy, table).results.systems
    assert (before.verdict, after.verdict) == ("fail", "pass")
    seats = table[after.audit.observed.selected].groupby(["year", *stated.get("pools", [])]).size()
    assert set(seats) == {250}


@pytest.mark.parametrize("method", METHODS)
def test_the_aim_is_the_bound_and_not_a_gap_within_chance(method):
    table = staff(150, gap=0.6, seed=2)
    report = fairpromote.evaluate(score_policy(alternatives=[method], within_chance="warn"), table)
    was, now = (row["worst_ratio"] for row in report.to_dict()["comparison"]["systems"])
    assert report.verdict == "pass"
    assert was < 0.8 <= now + 1e-12

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from fairpromote import InputError, evaluate
from fairpromote.host.seats import Lottery, fill_seats
from fairpromote.pipeline.select import youden_cutoff
from tests.helpers import findings, model_policy, score_policy, staff


def selected(table, selection, **overrides):
    report = evaluate(score_policy(selection=selection, **overrides), table)
    return report.results.gated.audit.observed.selected


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from([-np.inf, 0, 1, 2])), min_size=1),
    st.tuples(*[st.integers(0, 6)] * 3),
)
def test_seats_go_to_the_top_of_each_pool(people, seats):
    pool, score = np.array([p for p, _ in people]), np.array([s for _, s in people], dtype=float)
    chosen = fill_seats(score, pool, np.array(seats), Lottery({}, 0)).selected
    for code in range(3):
        able = sorted(score[(pool == code) & (score > -np.inf)], reverse=True)
        assert sorted(score[chosen & (pool == code)], reverse=True) == able[: seats[code]]


def test_each_rule():
    table = staff(101)
    assert (selected(table, {"cutoff": table.score[0]}) == (table.score >= table.score[0])).all()
    assert (selected(table, {"rule": "above_median"}) == (table.score > table.score.median())).all()
    assert (selected(table, {"seats": 7}) == (table.score.rank(ascending=False) <= 7)).all()
    assert selected(table, {"share": 0.5}).sum() == 51
    assert selected(staff(90), {"share": 0.35}).sum() == 32  # 31.5, though 31.499999999999996 in floats


def test_rules_apply_within_each_pool():
    table = staff(100)
    by_team = table.groupby("team").score
    assert (selected(table, {"seats": 3}, pools=["team"]) == (by_team.rank(ascending=False) <= 3)).all()
    assert (
        selected(table, {"rule": "above_median"}, pools=["team"])
        == (table.score > by_team.transform("median"))
    ).all()
    seats = {"north": 4, "south": 0, "west": 1}
    assert (
        table.assign(chosen=selected(table, {"seats": seats}, pools=["team"]))
        .groupby("team")
        .chosen.sum()
        .to_dict()
        == seats
    )
    with pytest.raises(InputError, match="no number for 'west'"):
        selected(table, {"seats": {"north": 4, "south": 0}}, pools=["team"])


@pytest.mark.parametrize("data", [{}, {"id": "id"}])
def test_constant_scores_are_drawn_by_a_lottery_that_ignores_row_order(data):
    table = staff(1000).assign(score=0.5).sort_values("group")
    policy = score_policy(
        selection={"seats": 300}, data=data, checks=[{"metric": "tpr", "ratio": {"min": 0.7}}]
    )
    report = evaluate(policy, table)
    system = report.to_dict()["systems"][0]
    assert (system["overall"]["selected"], system["tied_seats"], report.verdict) == (300, 300, "pass")
    assert findings(evaluate(policy, table.iloc[::-1])) == findings(report)
    assert findings(evaluate({**policy, "seed": 1}, table)) != findings(report)


@pytest.mark.parametrize(("ties", "expected"), [("lottery", 3), ("include", 5), ("exclude", 2)])
def test_a_tie_for_the_last_seat(ties, expected):
    table = staff(7).assign(score=[9, 8, 5, 5, 5, 2, 1])
    chosen = selected(table, {"seats": 3, "ties": ties})
    assert (chosen.sum(), chosen[:2].all(), chosen[5:].any()) == (expected, True, False)


def test_a_blank_score_counted_as_negative_never_takes_a_seat():
    table = staff(6).assign(score=[-3, -2, None, None, None, -1])
    predictor = {"name": "column", "score": "score", "missing": "negative"}
    assert selected(table, {"seats": 5}, predictor=predictor).tolist() == table.score.notna().tolist()


def test_a_composite_score_reaches_its_cutoff():
    table = staff(4).assign(written=[63, 70, 69.9, 90], oral=[80.5, 70, 70, 90])
    predictor = {"name": "column", "score": {"written": 0.6, "oral": 0.4}}
    assert selected(table, {"cutoff": 70}, predictor=predictor).tolist() == [True, True, False, True]


@pytest.mark.parametrize("seed", range(5))
def test_youdens_cutoff_agrees_with_the_roc_curve(seed):
    table = staff(200, seed=seed).round(2)
    chosen = table.score >= youden_cutoff(table.score.to_numpy(), table.promoted.to_numpy() == 1)
    fpr, tpr, _ = roc_curve(table.promoted, table.score)
    assert chosen[table.promoted == 1].mean() - chosen[table.promoted == 0].mean() == pytest.approx(
        (tpr - fpr).max()
    )


def test_youdens_cutoff_finds_no_skill_in_noise():
    def skill(seed):
        table = staff(60, seed=seed).assign(score=np.random.default_rng(seed + 99).random(60))
        chosen = pd.Series(selected(table, {"rule": "youden"}))
        return chosen[table.promoted == 1].mean() - chosen[table.promoted == 0].mean()

    assert (
        np.mean([skill(seed) for seed in range(30)]) < 0.05
    )  # fitted on the people judged, it is about 0.16


def test_a_holdout_gets_its_share_of_the_seats_and_a_later_year_all_of_them():
    table = staff(400).assign(year=[2015, 2016] * 200)
    for validation, size, seats in (
        ({"holdout": 0.25}, 100, 10),
        ({"time": "year", "test_from": 2016}, 200, 40),
    ):
        overall = evaluate(model_policy(selection={"seats": 40}, validation=validation), table).to_dict()[
            "systems"
        ][0]["overall"]
        assert (overall["size"], overall["selected"]) == (size, seats)
    assert selected(table, {"rule": "youden"}, validation={"holdout": 0.25}).mean() == pytest.approx(
        0.5, abs=0.25
    )


def test_cutoffs_are_fitted_across_a_split_in_time_that_people_straddle():
    table = staff(900).assign(id=np.arange(900) // 3, year=np.arange(900) % 3)
    split = {
        "validation": {"time": "year", "test_from": 2},
        "data": {"id": "id"},
        "selection": {"rule": "youden"},
    }
    for policy in (score_policy, model_policy):
        report = evaluate(policy(**split, alternatives=["threshold_optimization"]), table, explain=True)
        for system in report.to_dict()["systems"]:
            assert system["overall"]["size"] == 300
            assert system["overall"]["accuracy"] > 0.7

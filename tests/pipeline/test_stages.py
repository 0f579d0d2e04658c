"""Stages and periods, from the table to the findings and to `decide`."""

import numpy as np
import pandas as pd
import pytest

import fairpromote
from fairpromote import DataError, evaluate
from tests.helpers import decision_policy, finding, findings, model_policy, score_policy, staff

pytestmark = pytest.mark.filterwarnings("ignore:The audit of the new selection rates")
STAGES = [{"name": "nominated", "column": "nomination", "withdrawn": ["withdrew"]}]


def staged(people=1200, seed=0):
    """Group b is nominated half as often. Cells after a person's last stage are blank."""
    table, random = staff(people, seed=seed, gap=0), np.random.default_rng(seed + 1)
    passed = random.random(people) < np.where(table["group"] == "a", 0.7, 0.35)
    table["nomination"] = np.where(passed, "yes", np.where(random.random(people) < 0.1, "withdrew", "no"))
    table.loc[~passed, ["skill", "effort", "score", "promoted"]] = np.nan
    return table


def counts(report, stage, **wanted):
    found = finding(report, stage=stage, group="b", **{"period": None, **wanted})
    return [
        found[name] for name in ("numerator", "denominator", "reference_numerator", "reference_denominator")
    ]


def against_a(policy, **overrides):
    return policy(stages=STAGES, protected={"group": {"reference": "a"}}, **overrides)


def test_teal(acceptance):
    report = evaluate(acceptance / "teal.yaml")
    exam, decision, bottom = (
        finding(report, stage=stage, group="Black") for stage in ("exam", "decision", None)
    )
    assert report.verdict == "fail"
    assert [(f["numerator"], f["denominator"]) for f in (exam, decision, bottom)] == [
        (26, 48),
        (11, 26),
        (11, 48),
    ]
    assert [f["ratio"] for f in (exam, decision, bottom)] == pytest.approx([0.6810, 2.4901, 1.6958], abs=1e-4)
    assert exam["p_value"] == pytest.approx(0.0004, abs=5e-5)


def test_hiring_stages(acceptance):
    report = evaluate(acceptance / "hiring-stages.yaml")
    *steps, bottom = (
        finding(report, stage=s, group="Woman") for s in ("screening", "tests", "decision", None)
    )
    assert [(f["denominator"], f["reference_denominator"]) for f in steps] == [
        (311, 291),
        (152, 145),
        (7, 15),
    ]
    assert [f["ratio"] for f in (*steps, bottom)] == pytest.approx([0.981, 0.445, 0.536, 0.234], abs=1e-3)
    assert np.prod([f["ratio"] for f in steps]) == pytest.approx(bottom["ratio"])


@pytest.mark.parametrize("policy", [score_policy, model_policy])
def test_the_system_acts_as_if_the_finalists_were_everybody(policy):
    table, stated = staged(), {"selection": {"share": 0.3}, "data": {"id": "id"}}
    finalists = table[table["nomination"] == "yes"]
    report, alone = evaluate(against_a(policy, **stated), table), evaluate(policy(**stated), finalists)
    selected = alone.results.gated.audit.observed.selected
    assert (report.results.gated.audit.observed.selected == selected).all()
    chosen, stayed = finalists["group"][selected], table["group"][table["nomination"] != "withdrew"]
    assert counts(report, None) == [(who == group).sum() for group in "ba" for who in (chosen, stayed)]
    assert (report.verdict, report.to_dict()["rows"]["people"]) == ("fail", 1200)


def test_a_selection_out_of_turn_is_refused():
    table = staged()
    table.loc[table.index[table["nomination"] == "no"][:2], "promoted"] = 1
    with pytest.raises(DataError, match="2 people pass here without passing the stage 'nominated'"):
        evaluate(against_a(decision_policy, predictor={"name": "column", "decision": "promoted"}), table)


def test_a_finalist_whom_the_predictor_drops_still_passed_the_stage():
    table = staged()
    whole = evaluate(against_a(score_policy), table)
    table.loc[table.index[(table["nomination"] == "yes") & (table["group"] == "b")][:10], "score"] = np.nan
    dropping = {"name": "column", "score": "score", "missing": "drop"}
    report = evaluate(against_a(score_policy, predictor=dropping), table)
    assert counts(report, "nominated") == counts(whole, "nominated")
    assert counts(report, None)[1] == counts(whole, None)[1] - 10


@pytest.mark.parametrize("validation", [{"holdout": 0.25}, {"time": "year", "test_from": 2023}])
def test_one_split_takes_the_like_part_of_those_who_fell(validation):
    table = staged(2000).assign(year=2020 + np.arange(2000) % 4)
    policy = against_a(model_policy, validation=validation)
    report, whole = evaluate(policy, table), evaluate(against_a(model_policy), table)
    expected = np.array(counts(whole, "nominated")) / 4
    if "time" in validation:
        expected = counts(evaluate(against_a(score_policy), table[table["year"] == 2023]), "nominated")
    assert counts(report, "nominated") == pytest.approx(expected, abs=2)
    assert findings(evaluate(policy, table.sample(frac=1, random_state=0))) == findings(report)


def test_decide_leaves_out_those_who_fell_and_audits_the_stage():
    new, policy = staged(seed=5).drop(columns="promoted"), against_a(model_policy, selection={"share": 0.5})
    decided = fairpromote.decide(policy, new, staged(), force=True)
    why = {"yes": "", "no": "did not pass nominated", "withdrew": "withdrew at nominated"}
    assert decided["left_out"].fillna("").tolist() == new["nomination"].map(why).tolist()
    assert decided["selected"].sum() == round((new["nomination"] == "yes").sum() / 2 + 0.1)
    assert decided["reasons"].isna().equals(decided["left_out"].notna())
    assert decided.attrs["audit"]["verdict"] == "fail"

    finalists = new[new["nomination"] == "yes"].drop(columns="nomination")
    again = fairpromote.decide(policy, finalists, staged(), force=True)
    assert again["selected"].equals(decided["selected"][finalists.index])
    assert any("nomination" in note for note in again.attrs["audit"]["notes"])


def yearly(people=900):
    """Scores drift upward, so that seats filled over all years would go to the last."""
    table = staff(people, gap=1).assign(year=2020 + np.arange(people) % 3)
    return table.assign(score=table["score"] + (table["year"] - 2020) / 2)


@pytest.mark.parametrize("mitigation", [None, "group_cutoffs", "threshold_optimization"])
@pytest.mark.parametrize("seats", [20, {"north": 10, "south": 20, "west": 30}])
def test_seats_fill_in_each_pool_and_period(mitigation, seats):
    table = yearly()
    stated = {"selection": {"seats": seats}, "mitigation": mitigation, "group_aware_basis": "test"}
    policy = score_policy(period="year", pools="team", **stated)
    judged = evaluate(policy, table).results.gated.audit.observed.selected
    decided = fairpromote.decide(policy, table, table, force=True)["selected"]
    for selected in (judged, decided):
        filled = pd.Series(selected).groupby([table["team"], table["year"]]).sum()
        assert filled.tolist() == [seats if seats == 20 else seats[team] for team, _ in filled.index]


def test_a_share_and_a_median_are_of_each_period():
    table = yearly()
    place = table.groupby("year")["score"].rank(ascending=False)
    for selection, most in (({"share": 0.1}, 30), ({"rule": "above_median"}, 150)):
        report = evaluate(score_policy(period="year", selection=selection), table)
        assert (report.results.gated.audit.observed.selected == (place <= most)).all()


def test_candidates_need_no_period_and_may_stand_once_in_each():
    table = yearly()
    policy = score_policy(period="year", selection={"seats": 5}, data={"id": "id"})
    assert fairpromote.decide(policy, table.drop(columns="year"), table, force=True)["selected"].sum() == 5
    returning = table.assign(id=np.arange(len(table)) // 3)
    assert fairpromote.decide(policy, returning, table, force=True)["selected"].sum() == 15
    with pytest.raises(DataError, match="there twice"):
        fairpromote.decide(policy, returning.assign(year=2024), table, force=True)


def test_a_predictors_own_strata_and_periods_reach_the_audit():
    class ByGrade(fairpromote.Predictor):
        name, learns, gives_decisions = "by_grade", False, True

        def prepare(self, cohort):
            table = cohort.table
            return fairpromote.Preparation(
                features=pd.DataFrame({" rose": table.numbers("rose") > 0}),
                strata=table.labels("grade"),
                period=table.labels("round"),
            )

        def fit(self, training):
            return self

        def predict(self, people):
            return fairpromote.Scores(selected=people.features[" rose"].to_numpy())

    # Each grade treats the groups alike, and group b is mostly in the grade that few rise from.
    cells = [("a", "low", 300, 0.5), ("b", "low", 100, 0.5), ("a", "high", 100, 0.1), ("b", "high", 300, 0.1)]
    rows = [(g, grade, int(at < size * rate), at % 2) for g, grade, size, rate in cells for at in range(size)]
    table = pd.DataFrame(rows, columns=["group", "grade", "rose", "round"])
    policy = decision_policy(predictor="by_grade", protected={"group": {"reference": "a"}})
    report = evaluate(policy, table, plugins=[ByGrade])
    assert finding(report, group="b", period=None)["ratio"] == pytest.approx(1)
    assert {found["period"] for found in findings(report)} == {None, "0", "1"}

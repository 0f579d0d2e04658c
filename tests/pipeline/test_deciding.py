import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairpromote
from fairpromote import DataError, InputError, PolicyNotMet
from tests.helpers import decision_policy, decisions, model_policy, score_policy, staff

pytestmark = pytest.mark.filterwarnings("ignore:The audit of the new selection rates")
LOPSIDED = "id,group,score\n" + "".join(f"a{at},a,0.9\nb{at},b,0.1\n" for at in range(20))
AWARE = {"group_aware_basis": "test"}


def candidates(people=100, **options):
    return staff(people, seed=7, **options).drop(columns="promoted")


def forced(policy, new, data=None, **options):
    return fairpromote.decide(policy, new, staff() if data is None else data, force=True, **options)


@pytest.fixture
def command(cli, tmp_path):
    """Decide from files, on a policy that is met unless `gap` is large."""

    def run(text, *options, gap=0, out="out.csv", **stated):
        staff(gap=gap).to_csv(tmp_path / "staff.csv", index=False)
        (tmp_path / "policy.yaml").write_text(
            json.dumps(score_policy(data={"path": "staff.csv", "id": "id"}, **stated))
        )
        (tmp_path / "new.csv").write_text(text)
        return cli(
            "decide",
            tmp_path / "policy.yaml",
            "--candidates",
            tmp_path / "new.csv",
            "--out",
            tmp_path / out,
            *options,
        )

    return run


def test_scores_come_from_a_model_fitted_on_everybody():
    table, new = staff(gap=0), candidates(gap=0).drop(columns="score").set_index("id")[::-1]
    decided = fairpromote.decide(model_policy(validation={"holdout": 0.5}), new, table)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(
        table[["skill", "effort"]], table["promoted"]
    )
    expected = model.predict_proba(new[["skill", "effort"]])[:, 1]
    assert decided["score"].to_numpy() == pytest.approx(expected, abs=1e-4)
    assert (decided["selected"] == (decided["score"] >= 0.5)).all()
    pd.testing.assert_frame_equal(decided[new.columns], new)


def test_the_file_keeps_what_was_typed_and_runs_no_formula(command, tmp_path):
    ran = command(
        "id,group,score,note\n007,a,0.90,=1+1\n010,b,.8,-5\n011,a,0.1,\n012,b,0.2,x\n", "--no-reasons"
    )
    assert ran.code == 0
    assert (tmp_path / "out.csv").read_text().splitlines()[:3] == [
        "id,group,score_input,note,score,selected,tied,left_out",
        "007,a,0.90,'=1+1,0.9,True,False,",
        "010,b,.8,-5,0.8,True,False,",
    ]


@pytest.mark.parametrize("ending", ["tsv", "parquet", "jsonl"])
def test_other_formats_read_back(command, tmp_path, ending):
    command("id,group,score\n007,a,0.9\n010,b,0.1\n", out=f"out.{ending}")
    from fairpromote.tables.reading import read_table

    table = read_table(tmp_path / f"out.{ending}")
    assert (table.ids("id").tolist(), table.numbers("score").tolist()) == (["007", "010"], [0.9, 0.1])


def test_a_failing_system_writes_nothing_unless_forced(command, tmp_path):
    (out := tmp_path / "out.csv").write_text("last year")
    text = "id,group,score\n1,a,0.9\n2,b,0.9\n3,a,0.1\n4,b,0.1\n"
    ran = command(text, gap=2)
    assert (ran.code, out.read_text()) == (1, "last year")
    assert "nothing was decided" in ran.err
    ran = command(text, "--force", gap=2)
    assert (ran.code, len(pd.read_csv(out))) == (0, 4)
    assert "Forced" in ran.out


def test_the_new_selection_rates_are_audited(command, tmp_path):
    assert command(LOPSIDED).code == 1
    assert command("id,score\n1,0.9\n2,0.1\n").code == 3
    assert pd.read_csv(tmp_path / "out.csv")["selected"].tolist() == [True, False]
    with pytest.warns(UserWarning, match="says fail"):
        forced(score_policy(), candidates(gap=3))


def test_with_only_checks_on_outcomes_four_fifths_sets_the_exit_code(command):
    assert command(LOPSIDED, "--force", checks=[{"metric": "tpr", "ratio": {"min": 0.8}}]).code == 1


def test_a_ranking_is_cut_and_shown_in_its_own_numbers():
    ranking = {"name": "column", "score": "place", "lower_is_better": True}
    table = staff(10).assign(place=range(1, 11))
    decided = forced(score_policy(predictor=ranking, selection={"cutoff": 3}), table, table)
    assert decided["selected"].tolist() == [True] * 3 + [False] * 7
    assert (decided["score"].tolist(), decided["short_by"].iloc[4]) == (list(range(1, 11)), 2)


def test_a_trained_model_decides_and_is_never_ignored():
    table, new = staff(gap=0), candidates(gap=0)
    model = LogisticRegression().fit(table[["skill", "effort"]], table["promoted"])
    decided = forced(score_policy(predictor="fitted"), new, table, model=model)
    assert decided["score"].to_numpy() == pytest.approx(model.predict_proba(new[["skill", "effort"]])[:, 1])
    with pytest.raises(InputError, match=r"would not use it. Set the policy's `predictor` to 'fitted'"):
        fairpromote.evaluate(model_policy(), table, model=model)


def test_the_model_that_is_judged_is_the_one_that_the_candidates_allow():
    class Narrowing(fairpromote.EstimatorPredictor):
        name = "narrowing"

        def estimator(self):
            return LogisticRegression()

        def changes_for(self, columns, candidate_columns):
            return {"features": [name for name in self.options.features if name in candidate_columns]}

    checks = [
        {"metric": "selection_rate", "ratio": {"min": 0.5}},
        {"metric": "auc", "overall": {"min": 0.78}},
    ]
    policy = model_policy(predictor={"name": "narrowing", "features": ["skill", "effort"]}, checks=checks)
    table, new = staff(2000, gap=0), candidates(gap=0)
    fairpromote.decide(policy, new, table, plugins=[Narrowing])
    with pytest.raises(PolicyNotMet, match="auc"):
        fairpromote.decide(policy, new.drop(columns="skill"), table, plugins=[Narrowing])
    notes = forced(policy, new.drop(columns="skill"), table, plugins=[Narrowing]).attrs["audit"]["notes"]
    assert any("skill" in note for note in notes)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,group,score\n1,a,0.9\n1,b,0.1\n", {}, "there twice"),
        ("id,group,score\n1,a,\n2,b,0.1\n", {}, "line 2"),
        ("id,group\n1,a\n", {}, "no column 'score'"),
        ("id,group,score\n1,a,0.9\n", {"out": "new.csv"}, "this run reads that file"),
        ("id,group,score\n1,a,0.9\n", {"out": "out.docx"}, "written as"),
    ],
)
def test_bad_input_exits_2(command, text, options, message):
    ran = command(text, **options)
    assert ran.code == 2
    assert message in ran.err


@pytest.mark.parametrize("data", [{"id": "id"}, {}])
def test_ties_are_flagged_and_do_not_follow_row_order(data):
    new = candidates(40).assign(score=[0.9] * 5 + [0.5] * 20 + [0.1] * 15)
    one, other = (
        forced(score_policy(data=data), rows, seats=12) for rows in (new, new.sample(frac=1, random_state=0))
    )
    assert one["selected"].equals(other["selected"].sort_index())
    assert (one["selected"].sum(), one["tied"].tolist()) == (12, (new["score"] == 0.5).tolist())


def test_people_left_out_are_kept_and_marked():
    new = pd.DataFrame(
        {"group": list("abab"), "team": ["north", "north", "west", "north"], "score": [0.9, None, 0.9, 0.2]}
    )
    stated = {
        "data": {"where": {"team": ["north", "south"]}},
        "predictor": {"name": "column", "score": "score", "missing": "drop"},
    }
    decided = forced(score_policy(**stated), new)
    assert decided["left_out"].fillna("").tolist() == ["", "blank score", "outside data.where", ""]
    assert decided["selected"].tolist() == [True, False, False, False]


def test_groups_and_pools_are_matched_by_name():
    table = staff(3000, "abc", gap=1.5)
    policy = score_policy(
        mitigation="threshold_optimization", protected={"group": {"reference": "a"}}, **AWARE
    )
    new = candidates(groups="abc").query("group == 'c'").assign(group="C")
    decided = forced(policy, new, table)
    cutoffs = decided.attrs["audit"]["systems"][0]["details"][0]["cutoffs"]
    assert cutoffs["c"] < cutoffs["a"] - 0.1
    assert (decided["selected"] == (new["score"] >= cutoffs["c"])).all()
    seats = score_policy(pools=["team"], selection={"seats": {"north": 1, "south": 2, "west": 3}})
    decided = forced(seats, candidates().query("team != 'north'"))
    assert decided.groupby("team")["selected"].sum().to_dict() == {"south": 2, "west": 3}


@pytest.mark.parametrize("method", ["threshold_optimization", "group_cutoffs"])
def test_seats_are_filled_within_the_bounds(method):
    policy = model_policy(mitigation=method, selection={"rule": "youden"}, **AWARE)
    decided = forced(policy, candidates(4000, gap=1), staff(2000, gap=1), seats=1000)
    assert (decided["selected"].sum(), decided.attrs["audit"]["verdict"]) == (1000, "pass")


def test_features_are_read_as_they_were_in_fitting():
    table = staff().assign(
        grade=lambda t: np.where(t["promoted"] == 1, "1", np.where(t["effort"] > 0, "2", "x"))
    )
    table["grade"] = table["grade"].where(table.index % 2 == 0, "y")
    policy = model_policy(predictor={"name": "tabular", "features": ["grade", "skill"]})
    everybody = forced(policy, table, table)
    ones = forced(policy, table[table["grade"] == "1"], table)
    assert ones["score"].equals(everybody["score"][ones.index])
    with pytest.raises(DataError, match="'high' is text"):
        forced(policy, table.assign(skill="high"), table)
    with pytest.raises(DataError, match="not like the numbers"):
        forced(policy, table.assign(skill="2020-01-01"), table)


def test_with_history_it_learns_from_that_alone():
    class Past(fairpromote.Predictor):
        name = "past"

        def prepare(self, cohort):
            features = pd.DataFrame({"x": np.r_[np.zeros(len(cohort)), np.ones(50)]})
            return fairpromote.Preparation(features=features, history=np.arange(50))

        def fit(self, training):
            self.seen = len(training), training.features["x"].min()
            return self

        def predict(self, people):
            return fairpromote.Scores(
                people.features["x"].to_numpy(), extra={"seen": np.full(len(people), sum(self.seen))}
            )

    decided = forced(model_policy(predictor="past"), candidates(), plugins=[Past])
    assert (set(decided["score"]), set(decided["seen"])) == ({0}, {51})


def test_what_cannot_decide_is_refused():
    with pytest.raises(InputError, match="group_aware_basis"):
        forced(score_policy(mitigation="group_cutoffs"), candidates())
    with pytest.raises(InputError, match="already made"):
        forced(decision_policy(), candidates(), decisions(a=(1, 2), b=(1, 2)))
    with pytest.raises(InputError, match="cannot fill seats"):
        forced(score_policy(mitigation="reject_option", **AWARE), candidates(), seats=5)
    with pytest.raises(PolicyNotMet):
        fairpromote.decide(score_policy(), candidates(), staff(gap=2))

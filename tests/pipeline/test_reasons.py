"""The `reasons` and `short_by` of `decide`."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairpromote
from tests.helpers import model_policy, score_policy, staff

pytestmark = pytest.mark.filterwarnings("ignore:The audit of the new selection rates")
AWARE = {"group_aware_basis": "test"}
POINTS = {"name": "column", "score": {"skill": 2, "effort": 1}}


def decide(policy, new, data=None, **options):
    return fairpromote.decide(policy, new, new if data is None else data, force=True, **options)


def effects(text):
    """Each reason's first word, and its effect."""
    return {found[1]: float(found[2]) for found in re.finditer(r"[:;] (\w+)[^;]*?\(([-+][\d.e-]+)\)", text)}


def test_reasons_are_in_the_columns_own_words_and_units():
    table = pd.DataFrame(
        {
            "group": list("abab"),
            "Rating": [5, 4, 2, 4],
            "Degree": ["PhD", "MSc", "BSc", "MSc"],
            "Led a team": ["yes", "yes", "no", "yes"],
            "Absences": [0, 3, 1, 10],
        }
    )
    score = {"Rating": 10, "Degree": {"BSc": 0, "MSc": 2, "PhD": 5}, "Led a team": 4, "Absences": -0.5}
    policy = score_policy(predictor={"name": "column", "score": score}, selection={"seats": 2}, outcome=None)
    decided, against = decide(policy, table), "Against the last person selected: "
    assert decided["reasons"].tolist() == [
        against
        + "Rating is 5 against 4 (+10); Degree is PhD against MSc (+3); Absences is 0 against 3 (+1.5).",
        "The last person selected.",
        against
        + "Rating is 2 against 4 (-20); Led a team is no against yes (-4); Degree is BSc against MSc (-2).",
        against + "Absences is 10 against 3 (-3.5).",
    ]
    assert decided["short_by"].fillna(0).tolist() == [0, 0, 25, 3.5]


@pytest.mark.parametrize(
    "stated",
    [
        {"selection": {"cutoff": 0.5}},
        {"selection": {"share": 0.3}, "pools": "team"},
        {"selection": {"rule": "above_median"}},
        {"selection": {"rule": "youden"}},
        {"selection": {"share": 0.3}, "mitigation": "group_cutoffs"},
        {"selection": {"seats": 6}, "mitigation": "threshold_optimization"},
        {"selection": {"cutoff": 0.5}, "mitigation": "threshold_optimization"},
    ],
    ids=str,
)
def test_scoring_again_confirms_short_by(stated):
    policy, past, new = score_policy(**stated, **AWARE), staff(300, gap=1.5), staff(20, seed=3, gap=1.5)
    decided = decide(policy, new, past)
    assert decided["short_by"].isna().equals(decided["selected"])
    for row in decided.index[~decided["selected"]][:4]:
        for margin, is_selected in ((1e-9, True), (-1e-9, False)):
            raised = new["score"] + (new.index == row) * (decided["short_by"][row] + margin)
            assert (
                decide(policy, new.assign(score=raised), past, reasons=False)["selected"][row] == is_selected
            )


@pytest.mark.parametrize("model", [None, "linear", "xgboost", "tree", "mlp"])
def test_the_parts_add_up_to_the_gap(model):
    predictor = {"name": "tabular", "model": model, "features": ["skill", "effort"]} if model else POINTS
    table = staff(600).round(1)
    decided = decide(model_policy(predictor=predictor, selection={"share": 0.4}, pools="team"), table)
    gaps = decided["score"] - decided["score"].where(decided["selected"]).groupby(table["team"]).transform(
        "min"
    )
    complete = 0
    for text, gap in zip(decided["reasons"], gaps, strict=True):
        parts = effects(text)
        assert all(np.sign(part) == np.sign(gap) for part in parts.values() if gap)
        assert not re.search(r"is (\S+) against \1 ", text)
        if {"skill", "effort"} <= parts.keys() and model != "xgboost":
            complete += 1
            assert sum(parts.values()) == pytest.approx(gap, rel=0.01)
        elif parts:  # the parts that pull the other way are not listed
            assert abs(sum(parts.values())) >= 0.98 * abs(gap)
    assert complete > 20 or model == "xgboost"


def test_a_linear_models_parts_follow_its_coefficients():
    table = staff(200)
    model = LogisticRegression().fit(table[["skill", "effort"]], table["promoted"])
    decided = decide(score_policy(predictor="fitted", selection={"seats": 100}), table, model=model)
    last, worst = decided[decided["selected"]]["score"].idxmin(), (table["skill"] + table["effort"]).idxmin()
    odds = model.coef_[0] * (table.loc[worst, ["skill", "effort"]] - table.loc[last, ["skill", "effort"]])
    expected = odds / odds.sum() * (decided["score"][worst] - decided["score"][last])
    assert effects(decided["reasons"][worst]) == pytest.approx(expected[expected < 0].to_dict(), rel=0.01)


def test_scores_that_crowd_near_one_still_get_reasons():
    table = staff(100)
    model = LogisticRegression().fit(table[["skill", "effort"]], table["promoted"])
    model.intercept_ += 10
    decided = decide(score_policy(predictor="fitted", selection={"seats": 10}), table, model=model)
    assert decided["reasons"].str.startswith("Against").sum() == 99


def test_no_more_than_four_are_given_and_the_largest_first():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 8)), columns=list("stuvwxyz"))
    points = {"name": "column", "score": dict.fromkeys(table, 1)}
    policy = score_policy(predictor=points, selection={"seats": 50}, outcome=None)
    sizes = [
        list(map(abs, effects(text).values()))
        for text in decide(policy, table.assign(group=["a", "b"] * 100))["reasons"]
    ]
    assert max(map(len, sizes)) == 4
    assert all(each == sorted(each, reverse=True) for each in sizes)


@pytest.mark.parametrize(
    "stated",
    [
        {"predictor": {"name": "tabular", "features": ["effort", "group"]}},
        {"predictor": {"name": "tabular", "model": "tree", "features": ["effort", "title"]}},
        {"mitigation": "threshold_optimization"},
        {"mitigation": "group_cutoffs"},
    ],
    ids=str,
)
def test_a_group_aware_adjustment_is_stated_and_no_group_is_named(stated):
    table = staff(1000, gap=1.5)
    table = table.assign(title=table["group"].map({"a": "Mr", "b": "Ms"}))
    reasons = decide(model_policy(**stated, **AWARE, selection={"share": 0.3}), table)["reasons"]
    assert reasons.str.contains("a person's group counts").all()
    assert reasons.str.contains("a group-aware adjustment").any()
    assert not reasons.str.contains("group is|title|Mr|Ms").any()


def test_an_internal_feature_is_named_only_by_the_predictors_words():
    class Derived(fairpromote.Predictor):
        name, learns = "derived", False

        def prepare(self, cohort):
            features = {"x0": cohort.table.numbers("skill"), "x1": cohort.table.numbers("effort")}
            return fairpromote.Preparation(features=pd.DataFrame(features))

        def words_for(self, feature):
            return {"x0": "ability"}.get(feature)

        def fit(self, training):
            return self

        def predict(self, people):
            return people.features.sum(axis=1).to_numpy()

    reasons = " ".join(decide(score_policy(predictor="derived"), staff(50), plugins=[Derived])["reasons"])
    assert ("ability is" in reasons, "the rest of the record" in reasons) == (True, True)
    assert not re.search("x0|x1", reasons)


def test_those_with_nobody_to_be_set_against_are_told_so():
    table = pd.DataFrame({"group": list("ababab"), "team": list("xxxyyz"), "score": [3, 3, None, 5, 4, 1]})
    predictor = {"name": "column", "score": "score", "missing": "negative"}

    def reasons(selection):
        decided = decide(
            score_policy(predictor=predictor, selection=selection, pools="team", outcome=None), table
        )
        return decided["reasons"].tolist(), decided["short_by"].fillna(-1).tolist()

    texts, short_by = reasons({"seats": {"x": 1, "y": 0, "z": 1}})
    assert texts[1:4] == [
        "Tied for the last seats, which a lottery gave out.",
        "Cannot be selected.",
        texts[4],
    ]
    assert (texts[4], sorted(short_by)) == ("There are no seats in this pool.", [-1] * 5 + [0])
    texts, short_by = reasons({"cutoff": 3.5})
    assert texts[5].startswith("Nobody in this pool was selected")
    assert short_by == [0.5, 0.5, -1, -1, -1, 2.5]
    assert reasons({"cutoff": 9})[0][0] == "The score is below the cutoff, and nobody was selected."


@pytest.mark.parametrize("data", [{"id": "id"}, {}])
def test_reasons_do_not_follow_the_order_of_the_rows(data):
    table = staff(300).round()
    policy = score_policy(predictor=POINTS, selection={"share": 0.3}, pools="team", data=data)
    one, other = (decide(policy, rows, table) for rows in (table, table.sample(frac=1, random_state=0)))
    pd.testing.assert_frame_equal(one, other.sort_index(), check_index_type=False)

import numpy as np
import pandas as pd
import pytest

import fairpromote
from fairpromote import InputError, Labels, evaluate
from fairpromote.pipeline.giveaways import errors_removed
from tests.helpers import decision_policy, decisions, model_policy, score_policy, staff


def reading(feature, **overrides):
    return model_policy(predictor={"name": "tabular", "features": ["skill", feature]}, **overrides)


@pytest.mark.parametrize(
    "leak",
    [
        lambda t: 4 + t["promoted"],
        lambda t: t["effort"] - 20 * t["promoted"],
        lambda t: np.where(t["promoted"] == 1, t["team"], "unchanged"),
        lambda t: t["effort"].where(t["promoted"] == 1),
        lambda t: t["promoted"].mask(t.index < 3, 1 - t["promoted"]),
        lambda t: t["effort"] + np.where(t["promoted"] == 1, 0, np.where(t.index % 2, 20, -20)),
    ],
    ids=["grade", "pay", "category", "filled in afterwards", "with typing errors", "a range in the middle"],
)
def test_a_feature_that_gives_the_outcome_is_refused_until_vouched_for(leak):
    table = staff().assign(later=leak)
    with pytest.raises(InputError, match=r"'later' by itself gives the outcome.*known_beforehand"):
        evaluate(reading("later"), table)
    with pytest.raises(InputError, match="gives the outcome"):
        fairpromote.decide(reading("later"), table, table, force=True)
    evaluate(reading("later", known_beforehand=["Later"]), table)


@pytest.mark.parametrize("people", [400, 20_000])
def test_a_feature_that_gives_a_group_makes_the_system_group_aware(people):
    table = staff(people)
    table["title"] = table["group"].map({"a": "Mr", "b": "Ms"}).mask(table.index % 20 == 0, "Dr")
    with pytest.raises(InputError, match=r"'title' by itself gives a person's group.*allowed_proxies"):
        evaluate(reading("title"), table)

    def group_aware(policy):
        return [system["group_aware"] for system in evaluate(policy, table).to_dict()["systems"]]

    assert group_aware(reading("title", group_aware_basis="test")) == [True]
    assert group_aware(reading("title", allowed_proxies=["title"])) == [False]
    assert group_aware(model_policy(alternatives=[{"predictor": reading("title")["predictor"]}])) == [
        False,
        True,
    ]


@pytest.mark.parametrize("people", [600, 20_000])
def test_titles_give_the_group_though_most_people_are_doctors(people):
    table = staff(people)
    table["title"] = table["group"].map({"a": "Mr", "b": "Ms"}).mask(table.index % 10 < 6, "Dr")
    with pytest.raises(InputError, match="'title' by itself gives a person's group"):
        evaluate(reading("title"), table)


def test_jobs_that_one_group_mostly_holds_do_not_give_it():
    table, random = staff(600), np.random.default_rng(0)
    side = (table["group"] == "a") ^ (random.random(600) < 0.15)
    table["job"] = [f"job {number}" for number in side * 20 + random.integers(20, size=600)]
    assert not evaluate(reading("job"), table).to_dict()["systems"][0]["group_aware"]


def test_a_part_of_a_points_scheme_and_an_added_column_are_held_to_it_too():
    table = staff().assign(code=lambda t: (t["group"] == "a") * 1)
    scheme = score_policy(predictor={"name": "column", "score": {"skill": 1, "code": 0.1}})
    for policy in (scheme, model_policy(mitigation={"name": "blind_optimization", "may_add": ["code"]})):
        with pytest.raises(InputError, match="'code' by itself gives"):
            evaluate(policy, table)


def test_a_round_that_parts_the_groups_fails_and_is_not_refused():
    assert evaluate(decision_policy(), decisions(a=(50, 50), b=(0, 50))).verdict == "fail"
    assert (
        evaluate(score_policy(), staff().assign(score=lambda t: (t["group"] == "a") * 1.0)).verdict == "fail"
    )


def test_what_is_steady_over_a_persons_rows_is_no_proxy():
    table = pd.concat([staff(40).assign(office=lambda t: "room " + t["id"], year=year) for year in range(8)])
    evaluate(reading("office", data={"id": "id"}), table)


def test_chance_and_merely_strong_features_give_nothing():
    random = np.random.default_rng(0)
    for people in [20, 30, 100] * 100:
        classes = Labels(random.permutation(people) % 2, ("a", "b"))
        for values in (random.normal(size=people), random.integers(people // 2, size=people).astype(str)):
            assert errors_removed(pd.Series(values), classes) < 0.85
    member = random.random(5000) < 0.1
    strong = pd.Series(random.normal(size=5000) + 2.5 * member)  # an AUC of 0.96
    assert 0.3 < errors_removed(strong, Labels(member * 1, ("no", "yes"))) < 0.7


@pytest.mark.parametrize("seed", range(10))
def test_the_best_range_agrees_with_trying_each(seed):
    random = np.random.default_rng(seed)
    member = random.random(200) < random.uniform(0.2, 0.8)
    values = random.normal(size=200) + random.normal(scale=2) * member
    inside = (values >= values[:, None, None]) & (values <= values[None, :, None])
    wrong = (inside != member).sum(axis=2)
    fewest = np.minimum(wrong, 200 - wrong).min()
    blind = min(member.sum(), (~member).sum())
    assert errors_removed(pd.Series(values), Labels(member * 1, ("no", "yes"))) == pytest.approx(
        1 - fewest / blind
    )

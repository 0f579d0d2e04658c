import numpy as np
import pandas as pd
import pytest

import fairpromote
from fairpromote import InputError
from tests.helpers import FOUR_FIFTHS, POLICIES, model_policy, score_policy, staff


def searched(policy, table, **options):
    policy = policy | {"mitigation": {"name": "alternative_search", **options}}
    return fairpromote.evaluate(policy, table).to_dict()["systems"][0]


def test_no_weighting_of_the_ricci_exam_passes():
    table = pd.read_csv(POLICIES / "data" / "ricci.csv")
    for written in np.linspace(0, 1, 21):
        rates = (
            (written * table["Written"] + (1 - written) * table["Oral"] >= 70).groupby(table["Race"]).mean()
        )
        assert rates.min() < 0.8 * rates.max()
    exam = {"name": "column", "score": {"Written": 0.6, "Oral": 0.4}}
    found = searched(
        {"protected": {"Race": {}}, "predictor": exam, "selection": {"cutoff": 70}, "checks": [FOUR_FIFTHS]},
        table,
    )
    assert found["verdict"] == "fail"
    assert found["proposal"]["notes"][0].startswith("No weighting met the policy in fitting, of 21 tried")
    assert not found["proposal"]["policy"]


def test_the_least_costly_weighting_that_passes_is_chosen_and_fills_the_seats():
    composite = {"name": "column", "score": {"skill": 0.8, "effort": 0.2}}
    found = searched(
        score_policy(predictor=composite, selection={"seats": 600}, validation={"folds": 2}),
        staff(2000, gap=0.45),
        max_cost=0.3,
    )
    assert (found["overall"]["selected"], found["group_aware"]) == (600, False)
    for fold in found["details"]:
        passing = [trial for trial in fold["tried"] if trial["verdict"] == "pass"]
        chosen = next(trial for trial in passing if trial["label"] == fold["chosen"])
        assert chosen["success_cost"] == min(trial["success_cost"] for trial in passing)


def test_a_proxy_is_dropped():
    table = staff(1500, gap=0)
    table["club"] = np.where((table["group"] == "a") ^ (np.arange(1500) % 5 == 1), "golf", "chess")
    table["promoted"] &= (table["group"] == "a") | (np.arange(1500) % 2 > 0)
    features = {"name": "tabular", "features": ["skill", "effort", "club"]}
    found = searched(
        model_policy(predictor=features, validation={"holdout": 0.4}),
        table,
        variants=[{"settings": {"C": 10}}],
    )
    assert found["verdict"] == "pass"
    assert found["proposal"]["policy"]["predictor"]["features"] == ["skill", "effort"]


def test_the_winner_is_judged_on_people_it_was_not_picked_on():
    random = np.random.default_rng(0)
    parts = {f"part{at}": random.normal(size=200) for at in range(8)}
    table = staff(200).assign(**parts, promoted=random.integers(2, size=200))
    table["part0"] += 1.6 * (table["group"] == "a") - 0.8  # so that the scheme as stated fails
    loose = [{"metric": "selection_rate", "ratio": {"min": 0.6}}]
    composite = {"name": "column", "score": dict.fromkeys(parts, 1) | {"part0": 3}}
    found = searched(
        score_policy(predictor=composite, selection={"cutoff": 0}, checks=loose, validation={"folds": 2}),
        table,
        step=0.5,
        max_cost=1,
    )
    picked = [
        max(trial["accuracy"] for trial in fold["tried"] if trial["verdict"] == "pass")
        for fold in found["details"]
    ]
    assert found["overall"]["accuracy"] < min(picked) - 0.03


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        (score_policy, {}, "nothing to vary"),
        (model_policy, {"drop": ["skil"]}, "Did you mean 'skill'"),
        (model_policy, {"variants": [{"model": "oracle"}]}, "refuses"),
        (model_policy, {"variants": [{"features": ["group"]}]}, "changes what the predictor reads"),
    ],
)
def test_bad_options_are_named(policy, options, message):
    with pytest.raises(InputError, match=message):
        searched(policy(), staff(), **options)


def test_it_ends_in_one_predictor_that_passes_when_pasted():
    table, composite = staff(2000, gap=0.3), {"name": "column", "score": {"skill": 0.9, "effort": 0.1}}
    policy = score_policy(predictor=composite, selection={"share": 0.3})
    proposal = searched(policy, table)["proposal"]
    assert fairpromote.evaluate(policy, table).verdict == "fail"
    assert fairpromote.evaluate(policy | proposal["policy"], table).verdict == "pass"


def test_zeroing_the_test_and_drawing_lots_is_no_repair():
    table = staff(3000, gap=1.5).assign(tick=lambda t: (t["effort"] > -1) * 1)
    policy = score_policy(
        predictor={"name": "column", "score": {"skill": 1, "tick": 1}}, selection={"share": 0.2}
    )
    found = searched(policy, table, max_cost=1)
    passing = [trial for trial in found["details"][0]["tried"] if trial["verdict"] == "pass"]
    assert [trial["ruled_out"] for trial in passing] == ["lottery"]
    assert (found["verdict"], found["proposal"]["policy"]) == ("fail", {})
    assert "lottery" in found["proposal"]["notes"][0]


def test_a_weighting_that_costs_more_than_max_cost_is_not_taken():
    table = staff(2000, gap=1.5)
    policy = score_policy(
        predictor={"name": "column", "score": {"skill": 3, "effort": 2}}, selection={"share": 0.3}
    )
    assert searched(policy, table, max_cost=0.5)["verdict"] == "pass"
    assert "max_cost" in searched(policy, table)["proposal"]["notes"][0]

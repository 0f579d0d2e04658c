import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairpromote import InputError, decide, evaluate
from tests.helpers import FOUR_FIFTHS, POLICIES, findings

pytestmark = pytest.mark.filterwarnings("ignore:The audit of the new")
MEASURES = ["exam", "interview", "rating", "absences"]
PREDICTORS = {
    "points": {"name": "column", "score": {"exam": 3, "interview": 1, "rating": 1, "absences": -1}},
    "linear": {"name": "tabular", "features": [*MEASURES, "unit"]},
    "boosted": {
        "name": "tabular",
        "features": MEASURES,
        "model": "xgboost",
        "settings": {"n_estimators": 30},
    },
}


def company(people=1500, seed=0, real_gap=0.0):
    """The exam underrates the minority, and the interview women."""
    random = np.random.default_rng(seed)
    minority, woman = random.random((2, people)) < [[0.4], [0.5]]
    skill, noise = random.normal(size=people) - real_gap * minority, random.normal(size=(5, people))
    return pd.DataFrame(
        {
            "race": np.where(minority, "minority", "majority"),
            "sex": np.where(woman, "female", "male"),
            "unit": random.choice(["North", "South", "West"], people),
            "exam": 10 + skill + 0.6 * noise[0] - 1.1 * minority,
            "interview": 10 + skill + noise[1] - 0.6 * woman,
            "rating": 10 + skill + noise[2],
            "absences": 10 - skill + 1.5 * noise[3],
            "postcode": minority + 0.5 * noise[4],
            "succeeded": (1.5 * skill + random.logistic(size=people) > 0.5) * 1,
        }
    )


def policy(kind="points", options=(), **overrides):
    return {
        "outcome": {"column": "succeeded"},
        "protected": {"race": {}},
        "predictor": PREDICTORS[kind],
        "selection": {"share": 0.3},
        "mitigation": {"name": "blind_optimization", **dict(options)},
        "validation": {"folds": 3},
        "checks": [FOUR_FIFTHS],
        **overrides,
    }


def systems(stated, table):
    return evaluate(stated, table).to_dict()["systems"]


def proposal(stated, table):
    return systems(stated, table)[0]["proposal"]


def scores(stated, candidates, table):
    return decide(stated, candidates, table, force=True).score.to_numpy()


@pytest.mark.parametrize("kind", PREDICTORS)
def test_it_passes_held_out_at_a_small_cost(kind):
    repaired, stated = systems(policy(kind), company(3000))
    assert (repaired["verdict"], stated["verdict"], repaired["group_aware"]) == ("pass", "fail", False)
    assert repaired["overall"]["tpr"] > 0.92 * stated["overall"]["tpr"]


def test_it_meets_several_attributes_pools_and_error_rates_at_once():
    checks = [
        FOUR_FIFTHS,
        {"metric": "tpr", "ratio": {"min": 0.8}},
        {"metric": "fpr", "difference": {"max": 0.06}},
    ]
    seats = {"seats": {"North": 300, "South": 600, "West": 900}}
    stated = policy(protected={"race": {}, "sex": {}}, pools=["unit"], selection=seats, checks=checks)
    repaired, plain = systems(stated, company(6000))
    assert (repaired["verdict"], plain["verdict"], repaired["overall"]["selected"]) == ("pass", "fail", 1800)


def test_it_is_as_valid_as_the_best_weighting_found_by_brute_force():
    table, seats = company(6000), 1800
    records, minority = table[MEASURES].to_numpy() * [1, 1, 1, -1], (table.race == "minority").to_numpy()

    def standing(weights):
        chosen = np.zeros(len(table), bool)
        chosen[np.argpartition(-records @ weights, seats)[:seats]] = True
        return chosen[minority].mean() / chosen[~minority].mean(), table.succeeded.to_numpy()[chosen].sum()

    tried = [standing(weights) for weights in np.random.default_rng(0).dirichlet(np.ones(4), 1500)]
    ours = proposal(policy(options={"confidence": None}), table)["policy"]["predictor"]["score"]
    ratio, found = standing(np.abs([ours[name] for name in MEASURES]))
    assert ratio >= 0.8
    assert found >= 0.985 * max(found for ratio, found in tried if ratio >= 0.8)


def test_its_bounds_hold_on_new_people():
    everybody, held = company(30_000, seed=100), 0
    for seed in range(20):
        pasted = proposal(policy(validation={"folds": 2}), company(2000, seed))["policy"]
        held += evaluate(policy(**pasted), everybody).verdict == "pass"
    assert held >= 18


@pytest.mark.parametrize("kind", PREDICTORS)
@settings(max_examples=3)
@given(seed=st.integers(0, 10_000), real_gap=st.floats(0, 1))
def test_a_better_record_never_lowers_a_score_and_equal_people_score_alike(kind, seed, real_gap):
    table = company(700, seed, real_gap)
    some = table[:60]
    better = [
        some.assign(**{name: some[name] + step * (-1 if name == "absences" else 1)})
        for name in MEASURES
        for step in (0.1, 2)
    ]
    twins = some.assign(race=some.race.map({"minority": "majority", "majority": "minority"}))
    stated = policy(
        kind,
        {"max_cost": 0.5, "directions": {"absences": "down"}},
        checks=[{"metric": "selection_rate", "ratio": {"min": 0.95}}],
    )
    own, twin, *raised = scores(stated, pd.concat([some, twins, *better], ignore_index=True), table).reshape(
        -1, len(some)
    )
    assert (own == twin).all()
    assert (np.array(raised) >= own).all()


@pytest.mark.parametrize("kind", PREDICTORS)
@settings(max_examples=3)
@given(seed=st.integers(0, 10_000), real_gap=st.floats(0, 1), listed=st.booleans())
def test_a_pure_proxy_gets_no_weight(kind, seed, real_gap, listed):
    """The exam's bias makes the proxy a true help in foretelling success, and still it may not count."""
    table, predictor, options = (
        company(1500, seed, real_gap),
        PREDICTORS[kind],
        {"directions": {"postcode": "up"}},
    )
    if not listed:
        options["may_add"] = ["postcode"]
    elif kind == "points":
        predictor = predictor | {"score": predictor["score"] | {"postcode": 1}}
    else:
        predictor = predictor | {"features": [*predictor["features"], "postcode"]}
    candidates = pd.concat([table[:50], table[:50].assign(postcode=3.0)], ignore_index=True)
    own, moved = scores(policy(kind, options, predictor=predictor), candidates, table).reshape(2, -1)
    assert (own == moved).all()


def test_a_column_that_gains_weight_and_is_a_proxy_is_named():
    table = company(4000)
    table["service"] = table.pop("rating") + 1.5 * (table.race == "minority")
    predictor = {"name": "column", "score": {"exam": 2, "interview": 1}}
    found = proposal(policy(options={"may_add": ["service", "postcode"]}, predictor=predictor), table)
    assert found["policy"]["predictor"]["score"].keys() == {"exam", "interview", "service"}
    assert any("'service' gains weight" in note and "proxy for race" in note for note in found["notes"])
    assert any("'postcode' gets no weight" in note for note in found["notes"])


@pytest.mark.parametrize(
    ("kind", "selection"),
    [
        ("points", {"cutoff": 41}),
        ("points", {"seats": 400}),
        ("linear", {"cutoff": 0.5}),
        ("linear", {"share": 0.3}),
    ],
)
def test_the_pasted_formula_makes_the_same_decisions(kind, selection):
    table = company()
    if kind == "linear":
        table.loc[::11, "rating"], table.loc[::13, "unit"] = None, None
    stated = policy(kind, selection=selection)
    pasted = stated | proposal(stated, table)["policy"]
    by_method, by_formula, plain = (
        decide(each, table, table, force=True).selected
        for each in (stated, pasted, stated | {"mitigation": None})
    )
    assert by_method.equals(by_formula)
    assert abs(by_formula.sum() - plain.sum()) <= 4
    assert evaluate(pasted, table).verdict == "pass"


def test_a_ranking_keeps_its_order_and_its_cutoff():
    table = company()
    penalties = {name: -points for name, points in PREDICTORS["points"]["score"].items()}
    upside_down = {"name": "column", "score": penalties, "lower_is_better": True}
    stated = policy(predictor=upside_down, selection={"cutoff": -41})
    assert proposal(stated, table)["policy"] == proposal(policy(selection={"cutoff": 41}), table)["policy"]


def test_with_no_outcome_it_stays_near_the_stated_scheme():
    table = company(3000).drop(columns="succeeded")
    found = proposal(policy(options={"max_cost": 0.2}, outcome=None), table)
    stated, repaired = (
        table[MEASURES] @ pd.Series(part["score"])
        for part in (PREDICTORS["points"], found["policy"]["predictor"])
    )
    assert found["meets_policy"]
    assert np.corrcoef(stated, repaired)[0, 1] > 0.85


def test_a_score_that_meets_the_policy_is_left_alone():
    repaired, stated = systems(
        policy(protected={"sex": {}}, checks=[{"metric": "selection_rate", "ratio": {"min": 0.5}}]), company()
    )
    assert repaired["findings"] == stated["findings"]
    assert "left as it is" in repaired["proposal"]["notes"][0]


def test_it_spends_no_more_than_max_cost_and_says_what_passing_would_take():
    table, stated = company(6000, real_gap=0.35), policy("linear", {"max_cost": 0.002})
    repaired = systems(stated, table)[0]
    assert (repaired["verdict"], repaired["proposal"]["meets_policy"]) == ("fail", False)
    assert "No group-blind score meets" in repaired["proposal"]["notes"][0]
    assert "would give up about" in repaired["proposal"]["notes"][1]
    pasted = stated | {"mitigation": None} | repaired["proposal"]["policy"]
    tpr, was = (systems(each, table)[0]["overall"]["tpr"] for each in (pasted, stated | {"mitigation": None}))
    assert tpr >= 0.99 * was


def test_no_weighting_repairs_ricci():
    stated = {
        "protected": {"Race": {}},
        "predictor": {"name": "column", "score": {"Written": 0.6, "Oral": 0.4}},
        "selection": {"cutoff": 70},
        "mitigation": "blind_optimization",
        "checks": [FOUR_FIFTHS],
    }
    report = evaluate(stated, POLICIES / "data" / "ricci.csv")
    assert report.verdict == "fail"
    assert findings(report, group="H")[0]["ratio"] < 0.8
    nearest = report.to_dict()["systems"][0]["proposal"]
    assert "No group-blind score meets" in nearest["notes"][0]
    assert nearest["policy"]["predictor"]["score"].keys() == {"Written", "Oral"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"may_add": ["race"]}, "is protected"),
        ({"may_add": ["succeeded"]}, "outcome"),
        ({"may_add": ["tenure"]}, "no column 'tenure'"),
        ({"directions": {"exams": "up"}}, "Did you mean 'exam'"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(policy(options=options), company(300))


def test_it_aims_at_the_bottom_line_of_stages():
    table = company(8000)
    table["nominated"] = np.random.default_rng(9).random(len(table)) < np.where(
        table.race == "minority", 0.75, 0.85
    )
    repaired, stated = systems(policy(stages=[{"name": "nomination", "column": "nominated"}]), table)
    assert (repaired["verdict"], stated["verdict"]) == ("pass", "fail")


def test_it_aims_at_an_adjusted_bound_in_each_periods_seats():
    """The minority is the better qualified, so that even rates would still be a gap among equals."""
    table = company(8000, real_gap=-0.4).assign(year=lambda table: 2020 + table.index % 4)
    checks = [{"metric": "selection_rate", "ratio": {"min": 0.85}, "adjusted": True}]
    stated = policy(controls=["rating"], period="year", selection={"seats": 600}, checks=checks)
    repaired, plain = systems(stated, table)
    assert (repaired["verdict"], plain["verdict"], repaired["overall"]["selected"]) == ("pass", "fail", 2400)

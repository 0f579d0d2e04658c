import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import fairpromote
from fairpromote import DataError, PolicyError, PolicyNotMet, SingleCutoffOptimizer, ThresholdOptimizer
from tests.helpers import FOUR_FIFTHS, POLICIES, score_policy, staff

TPR = {"metric": "tpr", "ratio": {"min": 0.9}}
EQUAL = [{"metric": metric, "ratio": {"min": 0.98}} for metric in ("tpr", "ppv")]


def fitted(table, checks=TPR, **options):
    return ThresholdOptimizer(checks, **options).fit(table["score"], table["promoted"], groups=table["group"])


def ratio(table, chosen, among=None):
    rates = pd.Series(chosen)[slice(None) if among is None else among == 1].groupby(table["group"]).mean()
    return rates.min() / rates.max()


def system(table, method="threshold_optimization", **stated):
    return fairpromote.evaluate(score_policy(alternatives=[method], **stated), table).to_dict()["systems"][1]


def test_the_margin_makes_the_bound_hold_on_new_people():
    population = staff(50_000, seed=999, gap=1)
    held = {}
    for confidence in (0.95, None):
        optimizers = (fitted(staff(1000, seed=seed, gap=1), confidence=confidence) for seed in range(20))
        chosen = (o.predict(population["score"], groups=population["group"]) for o in optimizers)
        held[confidence] = sum(ratio(population, c, population["promoted"]) >= 0.9 for c in chosen)
    assert held[0.95] >= 17 > held[None]


def test_a_margin_that_costs_too_much_is_kept_as_far_as_it_is_affordable():
    table = staff(150, gap=1)
    plain = fitted(table, confidence=None).details_["accuracy"]
    kept = []
    for budget in (0.01, 0.04, 0.08):
        optimizer = fitted(table, max_margin_cost=budget)
        assert optimizer.details_["margin"] == "partial"
        assert "could not be had" in optimizer.notes_[0]
        assert plain - optimizer.details_["accuracy"] <= budget + 1e-9
        kept.append(optimizer.details_["standard_errors"])
    assert 0 < kept[0] < kept[1] < kept[2] < 1.645


def test_a_partial_margin_holds_more_often_than_none():
    population = staff(50_000, seed=999, gap=1)
    held = {}
    for confidence in (0.95, None):
        optimizers = (fitted(staff(250, seed=seed, gap=1), confidence=confidence) for seed in range(20))
        chosen = (o.predict(population["score"], groups=population["group"]) for o in optimizers)
        held[confidence] = sum(ratio(population, c, population["promoted"]) >= 0.9 for c in chosen)
    assert held[0.95] >= held[None] + 5


def underrated(people, share):
    """Group b trails on the score and not on the outcome, so accuracy alone would lift it far past a."""
    table = staff(people, gap=0).assign(group=np.where(np.arange(people) < share * people, "b", "a"))
    table.loc[(table["group"] == "b") & (table.index % 2 == 0), "promoted"] = 1
    return table.assign(score=table["score"] ** np.where(table["group"] == "b", 2, 1))


@pytest.mark.parametrize("confidence", [0.95, None])
@pytest.mark.parametrize("selection", [{"share": 0.2}, {"cutoff": 0.7}])
def test_no_gap_is_opened_the_other_way(selection, confidence):
    table = underrated(2000, 0.1)
    optimizer = fitted(table, FOUR_FIFTHS, reference="a", confidence=confidence, **selection)
    rates = pd.Series(optimizer.predict(table["score"], groups=table["group"])).groupby(table["group"]).mean()
    assert 0.8 <= rates["b"] / rates["a"] <= 1.25


def test_a_gap_the_other_way_that_was_there_already_is_left():
    table = staff(2000, gap=1)
    optimizer = fitted(table, FOUR_FIFTHS, reference="b", share=0.3)
    was = table["score"] >= table["score"].nlargest(600).min()
    assert (optimizer.predict(table["score"], groups=table["group"]) == was).all()


@pytest.mark.parametrize("seed", range(4))
def test_among_near_equal_answers_the_fewest_decisions_change(seed):
    table = staff(2000, seed=seed, gap=0.5).assign(promoted=np.random.default_rng(9).integers(2, size=2000))
    was = table["score"] >= table["score"].nlargest(400).min()
    optimizer = fitted(table, FOUR_FIFTHS, share=0.2, confidence=None)
    changed = (optimizer.predict(table["score"], groups=table["group"]) != was).sum()
    fewest = 2 * np.ceil(
        0.8 * 400 * (table["group"] == "b").sum() / (table["group"].map({"a": 1, "b": 0.8}).sum())
        - was[table["group"] == "b"].sum()
    )
    assert fewest <= changed <= 1.5 * fewest


def test_people_of_unknown_group_neither_gain_nor_lose_seats():
    table = staff(2000, gap=1)
    table.loc[:999, ["group", "promoted"]] = None, 0  # accuracy would take every seat from them
    chosen = fitted(table, FOUR_FIFTHS, share=0.2).predict(table["score"], groups=table["group"])
    assert (chosen[:1000] == (table["score"] >= table["score"].nlargest(400).min())[:1000]).all()


def test_conflicting_bounds_are_named_with_the_nearest_that_can_be_met():
    table, harmless = staff(3000, gap=1.5), {"metric": "accuracy", "ratio": {"min": 0.3}}
    optimizer = fitted(table, [harmless, *EQUAL], share=0.5)
    assert optimizer.details_["conflict"] == [
        "tpr ratio at least 0.98 by group",
        "ppv ratio at least 0.98 by group",
    ]
    nearest = {said.split()[0]: float(said.split()[-3]) for said in optimizer.details_["nearest"]}
    for tighter, feasible in ((0, True), (0.01, False)):
        checks = [{"metric": metric, "ratio": {"min": bound + tighter}} for metric, bound in nearest.items()]
        assert fitted(table, checks, share=0.5, confidence=None).feasible_ == feasible
    with pytest.raises(PolicyNotMet, match="these bounds together"):
        optimizer.predict(table["score"], groups=table["group"])


def test_a_system_whose_bounds_conflict_does_not_pass_unless_they_only_warn():
    table, stated = staff(1000, gap=1.5), {"selection": {"share": 0.5}, "validation": {"folds": 2}}
    assert system(table, checks=EQUAL, **stated)["feasible"] is False
    lenient = system(
        table, checks=[FOUR_FIFTHS, *({**check, "severity": "warn"} for check in EQUAL)], **stated
    )
    assert (lenient["feasible"], lenient["verdict"]) == (True, "pass")
    assert any("only warn" in note for note in lenient["notes"])


def test_selecting_almost_everybody_is_said():
    table = staff(2000, gap=2)
    checks = {"metric": "selection_rate", "ratio": {"min": 0.95}}
    optimizer = SingleCutoffOptimizer(checks, confidence=None).fit(
        table["score"], table["promoted"], groups=table["group"]
    )
    assert optimizer.predict(table["score"]).mean() > 0.9
    assert "almost everybody" in optimizer.notes_[-1]


@pytest.mark.parametrize("pools", [[], ["team"]])
@pytest.mark.parametrize("validation", [{"folds": 3}, {"holdout": 0.5}])
def test_seats_are_filled_and_the_gap_narrowed_on_held_out_people(pools, validation):
    report = fairpromote.evaluate(
        score_policy(
            selection={"seats": 300 if pools else 900},
            pools=pools,
            validation=validation,
            alternatives=["threshold_optimization"],
        ),
        staff(3000, "abc", gap=1),
    ).to_dict()
    before, after = report["systems"]
    # One held-out sample can miss the bound by chance; how often it holds is tested on a population above.
    was, now = (row["worst_ratio"] for row in report["comparison"]["systems"])
    assert now > was + 0.1
    assert {fold["margin"] for fold in after["details"]} <= {"all comparisons", "each comparison"}
    assert after["overall"]["selected"] == before["overall"]["selected"]


def test_outcomes_of_the_people_judged_are_never_seen():
    table = staff(600, "abcdef").assign(promoted=np.random.default_rng(1).integers(2, size=600))
    loose = {"metric": "selection_rate", "ratio": {"min": 0.1}}
    found = system(table, {"name": "threshold_optimization", "confidence": None}, checks=[loose])
    assert found["overall"]["accuracy"] < min(fold["accuracy"] for fold in found["details"]) - 0.02


def test_row_order_has_no_say():
    table = staff(500, "abc", gap=1).round({"score": 2})
    one, other = (system(t, selection={"share": 0.3}) for t in (table, table.sample(frac=1, random_state=1)))
    assert one["findings"] == other["findings"]


def test_unknown_people_keep_the_cutoff_and_the_barred_are_never_selected():
    table = staff(1000, gap=1.5)
    table.loc[:20, "score"] = -np.inf
    optimizer = fitted(table, FOUR_FIFTHS, cutoff=0.6)
    assert optimizer.cutoffs_["b"] < 0.5
    assert optimizer.predict([0.59, 0.6, 0.5, -np.inf], groups=[None, None, "B ", "b"]).tolist() == [
        0,
        1,
        1,
        0,
    ]


def test_an_unseen_group_is_an_error():
    with pytest.raises(DataError, match="nothing fitted for 'z'"):
        fitted(staff()).predict([0.9, 0.9], groups=["a", "z"])


@pytest.mark.parametrize(
    "stated",
    [
        {"decide_on": "interval"},
        {"checks": [{"metric": "selection_rate", "significance": {}}]},
        {"selection": {"rule": "above_median"}, "pools": ["team"]},
    ],
)
def test_other_kinds_of_gate_are_met(stated):
    assert system(staff(3000, gap=1), **stated)["verdict"] == "pass"


def test_estimators_clone_and_pickle():
    table = staff(800, gap=1)
    groups = table[["group", "team"]]
    optimizer = clone(ThresholdOptimizer(FOUR_FIFTHS, seats=200, confidence=None)).fit(
        table[["score"]], table["promoted"], groups=groups
    )
    chosen = pickle.loads(pickle.dumps(optimizer)).predict(table["score"], groups=groups)
    assert (chosen.sum(), len(optimizer.cutoffs_)) == (200, 6)
    assert ratio(table, chosen) >= 0.8
    single = SingleCutoffOptimizer(TPR).fit(table["score"], table["promoted"], groups=table["group"])
    assert (
        pickle.loads(pickle.dumps(single)).predict(table["score"]) == (table["score"] >= single.cutoff_)
    ).all()


@pytest.mark.parametrize(
    ("scores", "y", "message"),
    [
        ([0.1, np.nan], [0, 1], "NaN"),
        ([[0.1, 0.9], [0.2, 0.8]], [0, 1], "one score"),
        ([0.1, 0.2], [1, 2], "0 or 1"),
        ([0.1, 0.2], [1, 1], "both outcomes"),
    ],
)
def test_estimators_refuse_bad_input(scores, y, message):
    with pytest.raises(DataError, match=message):
        ThresholdOptimizer().fit(scores, y, groups=["a", "b"])


def test_with_no_outcome_the_single_cutoff_is_the_nearest_that_passes():
    table = pd.read_csv(POLICIES / "data" / "ricci.csv")
    policy = {
        "protected": {"Race": {}},
        "predictor": {"name": "column", "score": "Combine"},
        "checks": [FOUR_FIFTHS],
    }
    found = fairpromote.evaluate(
        policy | {"selection": {"cutoff": 70}, "mitigation": "single_cutoff"}, table
    ).to_dict()
    rates = {cut: (table["Combine"] >= cut).groupby(table["Race"]).mean() for cut in table["Combine"]}
    passing = [
        (table["Combine"] >= cut).sum() for cut, rate in rates.items() if rate.min() >= 0.8 * rate.max()
    ]
    assert found["systems"][0]["overall"]["selected"] == min(passing, key=lambda count: abs(count - 56))
    with pytest.raises(PolicyError, match="already fix the common cutoff"):
        fairpromote.evaluate(policy | {"selection": {"seats": 9}, "mitigation": "single_cutoff"}, table)


def test_the_solver_prints_nothing_into_a_json_report(capfd):
    report = fairpromote.evaluate(
        score_policy(alternatives=["threshold_optimization"]), staff(600, "abcd", gap=1)
    )
    assert json.dumps(report.to_dict(), allow_nan=False)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("shuffled", ["score", "promoted", "group", "team"])
def test_estimators_refuse_series_whose_indexes_disagree(shuffled):
    table = staff()
    given = {
        name: table[name].sample(frac=1, random_state=0) if name == shuffled else table[name]
        for name in table
    }
    with pytest.raises(DataError, match="different indexes"):
        ThresholdOptimizer().fit(
            given["score"], given["promoted"], groups=given["group"], pools=given["team"]
        )


def test_predict_refuses_them_too_and_takes_one_shared_index_of_any_order():
    table = staff(gap=1).sample(frac=1, random_state=0)
    optimizer = fitted(table)
    assert optimizer.cutoffs_ == fitted(table.sort_index()).cutoffs_
    with pytest.raises(DataError, match="different indexes"):
        optimizer.predict(table["score"], groups=table["group"].sort_index())


@pytest.mark.parametrize(("library", "convert"), [("pyarrow", "table"), ("polars", "from_pandas")])
def test_estimators_take_polars_and_arrow(library, convert):
    table = staff(gap=1)
    other = getattr(pytest.importorskip(library), convert)(table)
    for groups in (other["group"], other.select(["group"])):
        optimizer = ThresholdOptimizer(TPR).fit(other["score"], other["promoted"], groups=groups)
        assert optimizer.cutoffs_ == fitted(table).cutoffs_


def test_a_combination_unseen_in_fitting_gets_the_mean_of_its_groups_cutoffs():
    table = staff(900, gap=1).query("group == 'a' or team != 'west'")
    optimizer = ThresholdOptimizer().fit(table["score"], table["promoted"], groups=table[["group", "team"]])
    cutoffs = (table["group"] + " × " + table["team"]).map(optimizer.cutoffs_)
    expected = (cutoffs[table["group"] == "b"].mean() + cutoffs[table["team"] == "west"].mean()) / 2
    new = pd.DataFrame({"group": "b", "team": ["west"] * 2})
    assert optimizer.predict([expected - 1e-6, expected + 1e-6], groups=new).tolist() == [0, 1]


def test_a_margin_that_is_bought_with_many_more_selections_says_so():
    table = staff(2000, gap=0).assign(score=lambda t: t["score"] ** 5)
    table["promoted"] = (np.random.default_rng(1).random(2000) < table["score"]) * 1
    wide, plain = (fitted(table, confidence=confidence) for confidence in (0.95, None))
    counts = [each.predict(table["score"], groups=table["group"]).sum() for each in (wide, plain)]
    assert counts[0] > 1.25 * counts[1]
    assert ["many more people" in " ".join(each.notes_) for each in (wide, plain)] == [True, False]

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


def test_a_margin_that_cannot_be_had_is_given_up_aloud():
    table = staff(60, gap=1)
    optimizer = fitted(table)
    assert optimizer.details_["margin"] == "none"
    assert "could not be had" in optimizer.notes_[0]
    assert optimizer.cutoffs_ == fitted(table, confidence=None).cutoffs_


def test_conflicting_bounds_are_named_with_the_nearest_that_can_be_met():
    table, harmless = staff(3000, gap=1.5), {"metric": "accuracy", "ratio": {"min": 0.3}}
    optimizer = fitted(table, [harmless, *EQUAL], share=0.5)
    assert optimizer.details_["conflict"] == [
        "tpr ratio at least 0.98 by group",
        "ppv ratio at least 0.98 by group",
    ]
    nearest = float(optimizer.details_["nearest"][0].split()[-3])
    for bound, feasible in ((nearest, True), (nearest + 0.01, False)):
        checks = [{**check, "ratio": {"min": bound}} for check in EQUAL]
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

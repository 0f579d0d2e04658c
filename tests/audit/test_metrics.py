from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import fairpromote
from fairpromote import evaluate
from fairpromote.audit.metrics import METRICS
from fairpromote.audit.observed import Cells, Observed
from fairpromote.audit.stats.estimates import estimate
from fairpromote.cohort.outcome import Outcome
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from tests.helpers import finding, findings, score_policy, staff

BINARY = [name for name, metric in METRICS.items() if not {"prediction", "rank"} & set(metric.needs)]


def all_checks(names=BINARY, **extra):
    return [{"metric": name, "ratio": {"min": 0.8, "max": 1.25}, **extra} for name in names]


def test_group_values_agree_with_fairlearn():
    from fairlearn import metrics as fl

    table = staff(groups="abc").round({"score": 1})
    report = evaluate(score_policy(checks=all_checks()), table)
    on_decisions = {
        "selection_rate": fl.selection_rate,
        "tpr": fl.true_positive_rate,
        "fpr": fl.false_positive_rate,
        "tnr": fl.true_negative_rate,
        "fnr": fl.false_negative_rate,
        "ppv": sk.precision_score,
        "npv": partial(sk.precision_score, pos_label=0),
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "f1": sk.f1_score,
    }
    on_scores = {
        "auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
        "brier": sk.brier_score_loss,
        "mean_score": fl.mean_prediction,
    }
    overall = report.to_dict()["systems"][0]["overall"]
    for peers, predicted in ((on_decisions, (table.score >= 0.5).astype(int)), (on_scores, table.score)):
        frame = fl.MetricFrame(
            metrics=peers, y_true=table.promoted, y_pred=predicted, sensitive_features=table.group
        )
        for name in peers:
            found = findings(report, metric=name)
            assert {f["group"]: f["value"] for f in found} == pytest.approx(frame.by_group[name].to_dict())
            assert min(min(f["ratio"], 1 / f["ratio"]) for f in found) == pytest.approx(frame.ratio()[name])
            assert overall[name] == pytest.approx(frame.overall[name])


def test_gaps_agree_with_aif360():
    with quietly():
        from aif360.sklearn import metrics as aif

    table = staff()
    report = evaluate(score_policy(protected={"group": {"reference": "a"}}, checks=all_checks()), table)
    truth = table.set_index("group").promoted
    arguments = {"y_true": truth, "y_pred": (table.score >= 0.5).astype(int).to_numpy(), "priv_group": "a"}
    rate = finding(report, metric="selection_rate")
    assert rate["ratio"] == pytest.approx(aif.disparate_impact_ratio(**arguments))
    assert rate["difference"] == pytest.approx(aif.statistical_parity_difference(**arguments))
    assert finding(report, metric="tpr")["difference"] == pytest.approx(
        aif.equal_opportunity_difference(**arguments)
    )


def measure(name, observed):
    return estimate(METRICS[name], Cells(observed, np.zeros(len(observed), dtype=int), (1, 1)))


def test_forecast_and_rank_metrics():
    random = np.random.default_rng(0)
    today = random.poisson(5, 200) * 1.0
    value = today + random.poisson(2, 200)
    forecast = value + random.normal(0.2, 1, 200)
    level, rank = random.integers(4, size=(2, 200))
    outcome = Outcome(value > 7, value, 7, today, level)
    observed = Observed(forecast > 7, forecast, outcome, forecast, rank)
    expected = {
        "r2": sk.r2_score(value, forecast),
        "pa_r2": sk.r2_score(value - today, forecast - today),
        "rmse": sk.root_mean_squared_error(value, forecast),
        "mae": sk.mean_absolute_error(value, forecast),
        "mean_error": forecast.mean() - value.mean(),
        "rank_accuracy": sk.accuracy_score(level, rank),
        "rank_deviation": sk.mean_absolute_error(level, rank),
        "under_ranked_rate": np.triu(sk.confusion_matrix(level, rank), 1).sum() / 200,
    }
    assert {name: measure(name, observed).value.item() for name in expected} == pytest.approx(expected)


def test_auc_has_delongs_variance():
    table = staff(4000).round({"score": 1})
    score, positive = table.score.to_numpy(), table.promoted.to_numpy() == 1
    wins = (np.sign(score[positive][:, None] - score[~positive]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    found = measure("auc", Observed(score > 0.5, score, Outcome(positive)))
    assert (found.value * (1 - found.value) / found.effective).item() == pytest.approx(variance, rel=0.005)


def test_every_metric_has_three_intervals():
    checks = all_checks(difference={"max": 0.1}, overall={"min": 0.01, "max": 0.99})
    for found in findings(
        evaluate(score_policy(protected={"group": {"reference": "a"}}, checks=checks), staff())
    ):
        pairs = (
            [("value", "interval")]
            if found["kind"] == "overall"
            else [("ratio", "interval"), ("difference", "difference_interval")]
        )
        for number, interval in pairs:
            assert found[interval][0] < found[number] < found[interval][1], found["metric"]


def numbers(report, rename=str):
    fields = (
        "value",
        "ratio",
        "interval",
        "simultaneous_interval",
        "p_value",
        "p_holm",
        "difference_interval",
    )
    return {
        (f["metric"], f["pool"], rename(f["group"]), field, at): number
        for f in findings(report)
        for field in fields
        for at, number in enumerate(np.ravel(np.array(f[field], dtype=float)))
    }


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([[], ["team"]]))
def test_row_order_and_group_names_change_nothing(seed, pools):
    table, policy = (
        staff(300, "abc", seed),
        score_policy(checks=all_checks(["selection_rate", "fpr", "auc", "brier"]), pools=pools),
    )
    expected = pytest.approx(numbers(evaluate(policy, table)), nan_ok=True)
    assert numbers(evaluate(policy, table.sample(frac=1, random_state=seed))) == expected
    renamed = table.assign(group=table.group.map({"a": "z", "b": "y", "c": "x"}))
    assert numbers(evaluate(policy, renamed), {"z": "a", "y": "b", "x": "c"}.get) == expected


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([{"cutoff": 0.5}, {"share": 0.3}]))
def test_counted_rows_equal_expanded_rows(seed, selection):
    table = staff(300, "abc", seed).round({"score": 1})
    counted = table.groupby(["group", "score", "promoted"]).size().reset_index(name="people")
    policy = score_policy(checks=all_checks(), selection=selection)
    expected = pytest.approx(numbers(evaluate(policy, table)), nan_ok=True)
    assert numbers(evaluate({**policy, "data": {"count": "people"}}, counted)) == expected


@pytest.mark.parametrize("pools", [[], ["team"]])
def test_repeating_a_persons_row_adds_no_certainty(pools):
    table = staff(600)
    checks = all_checks(["selection_rate", "tpr", "f1", "balanced_accuracy", "auc", "mean_score"])
    policy = score_policy(
        protected={"group": {"reference": "a"}},
        checks=checks,
        data={"id": "id", "duplicates": "keep"},
        pools=pools,
    )
    once, repeated = (findings(evaluate(policy, rows), pool=None) for rows in (table, pd.concat([table] * 5)))
    for single, fivefold in zip(once, repeated, strict=True):
        assert fivefold["interval"] == pytest.approx(single["interval"], abs=0.005), single["metric"]
        assert np.log(fivefold["p_value"]) == pytest.approx(np.log(single["p_value"]), rel=0.1, abs=0.2)


def test_custom_metrics_are_checked_like_any_other():
    table = staff()
    wasted = fairpromote.Rate("wasted_seats", lambda c: (c.fp, c.selected), lower_is_better=True)
    median = fairpromote.Statistic("median_score", lambda people: np.median(people.score), needs=("score",))
    report = evaluate(
        score_policy(checks=all_checks(["wasted_seats", "median_score"])), table, plugins=[wasted, median]
    )
    group = table[table.group == "b"]
    assert finding(report, metric="wasted_seats", group="b")["value"] == pytest.approx(
        1 - group.promoted[group.score >= 0.5].mean()
    )
    assert finding(report, metric="median_score", group="b")["value"] == pytest.approx(group.score.median())

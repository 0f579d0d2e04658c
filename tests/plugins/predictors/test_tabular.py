import warnings
from typing import get_args

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.utils.validation import has_fit_parameter

from fairpromote import InputError, decide, evaluate
from fairpromote.host import estimator, families
from tests.helpers import findings, model_policy, staff

FAMILIES = get_args(families.ModelFamily)
WEIGHTED = [name for name in FAMILIES if name != "mlp" or has_fit_parameter(MLPClassifier, "sample_weight")]


def policy(model="linear", features=("skill", "effort", "team"), settings=(), **overrides):
    predictor = {"name": "tabular", "model": model, "features": list(features), "settings": dict(settings)}
    return model_policy(**{"predictor": predictor, "validation": {"folds": 2}, **overrides})


def overall(report, system=0):
    return report.to_dict()["systems"][system]["overall"]


@pytest.fixture(scope="module")
def gappy():
    table = staff(400)
    table["output"] = 1000 + 100 * (table.skill + table.effort)
    table.loc[::17, "skill"] = None
    table.loc[::13, "team"] = None
    table.loc[5, "team"] = "only one"
    return table


@pytest.mark.parametrize("model", WEIGHTED)
def test_each_model_learns_from_text_and_gaps_with_or_without_weights(model, gappy):
    report = evaluate(policy(model, alternatives=["reweighing"]), gappy)
    assert min(overall(report)["auc"], overall(report, 1)["auc"]) > 0.7
    assert overall(report)["mean_score"] != overall(report, 1)["mean_score"]


@pytest.mark.parametrize("model", [family for family in WEIGHTED if family != "logistic"])
def test_each_model_forecasts_a_number(model, gappy):
    stated = policy(
        model,
        outcome={"column": "output", "above_quantile": 0.5},
        selection={"share": 0.5},
        mitigation="reweighing",
    )
    assert overall(evaluate(stated, gappy))["r2"] > 0.7


@pytest.mark.parametrize("outcome", [{"column": "promoted"}, {"column": "output", "above": 1000}])
def test_the_svm_for_large_tables(monkeypatch, gappy, outcome):
    monkeypatch.setattr(families, "EXACT_SVM_ROWS", 100)
    stated = policy(
        "svm",
        outcome=outcome,
        selection={"share": 0.5},
        mitigation="reweighing",
        settings={"n_components": 50},
    )
    assert overall(evaluate(stated, gappy))["auc"] > 0.75


def test_a_model_that_memorises_gains_nothing_from_repeated_people():
    table = staff(150).assign(promoted=np.random.default_rng(1).integers(2, size=150))
    repeated = table.loc[table.index.repeat(4)]
    memorising = policy(
        "tree",
        settings={"max_depth": None, "min_samples_leaf": 1},
        data={"id": "id", "duplicates": "keep"},
        validation={"folds": 5},
    )
    assert overall(evaluate(memorising, repeated))["auc"] < 0.6


@pytest.mark.parametrize("data", [{}, {"id": "id"}])
def test_shuffled_rows_give_the_same_findings(data):
    table = staff(200).round(1)
    stated = policy(
        "random_forest",
        settings={"n_estimators": 5},
        selection={"share": 0.3},
        data=data,
        checks=[{"metric": "tpr", "ratio": {"min": 0.8}}],
    )
    assert findings(evaluate(stated, table.sample(frac=1, random_state=0))) == findings(
        evaluate(stated, table)
    )


def test_one_fit_serves_every_cutoff(monkeypatch):
    fits = []
    monkeypatch.setattr(estimator, "make_estimator", lambda *a: fits.append(a) or families.make_estimator(*a))
    evaluate(policy(alternatives=["group_cutoffs", {"selection": {"rule": "youden"}}]), staff())
    assert len(fits) == 2


def test_a_passing_alternative_does_not_turn_the_gate_green():
    document = evaluate(policy(alternatives=["group_cutoffs"]), staff(gap=2)).to_dict()
    assert [document["verdict"], *(system["verdict"] for system in document["systems"])] == [
        "fail",
        "fail",
        "pass",
    ]


@pytest.mark.parametrize(
    ("settings", "cause"), [({"max_dept": 2}, "'max_depth'"), ({"max_depth": "deep"}, "refused")]
)
def test_bad_settings_are_the_policys_fault(settings, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(policy("tree", settings=settings), staff())


def test_one_positive_is_too_few_to_learn_from():
    with pytest.raises(InputError, match="nothing to learn"):
        evaluate(policy(), staff(20).assign(promoted=[1] + [0] * 19))


@pytest.mark.parametrize("model", FAMILIES)
def test_order_holds_at_the_very_top(model):
    def careers(people, seed):
        random = np.random.default_rng(seed)
        today = random.lognormal(1, 0.8, people)
        return staff(people, seed=seed).assign(today=today, later=1.3 * today + random.normal(size=people))

    candidates = careers(300, 1).drop(columns="later")
    candidates.loc[:5, "today"] = [60, 75, 90, 110, 130, 160]  # beyond anybody that the model has seen
    stated = policy(
        model,
        ("today", "effort"),
        outcome={"column": "later", "above_quantile": 0.75},
        selection={"seats": 3},
    )
    with warnings.catch_warnings(action="ignore"):
        decided = decide(stated, candidates, careers(600, 0), force=True)
    assert decided.index[decided.selected].tolist() == [3, 4, 5]
    assert not decided.tied.any()

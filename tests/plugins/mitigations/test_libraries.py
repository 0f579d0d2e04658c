"""The libraries' methods, each against the library called directly."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import fairpromote
from fairpromote import InputError, PolicyError
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.reweighing import balancing_weights
from fairpromote.tables.labels import Labels
from tests.helpers import findings, model_policy, score_policy, staff

ON_SCORES = ["fairlearn_threshold", "calibrated_equalized_odds", "reject_option"]
RANDOMISED = ["exponentiated_gradient", "fairlearn_threshold", "calibrated_equalized_odds"]
PARITY = [{"metric": "selection_rate", "difference": {"max": 0.1}}]


def evaluate(method, table, **stated):
    policy = score_policy if method in ON_SCORES else model_policy
    return fairpromote.evaluate(policy(alternatives=[method], validation={"holdout": 0.5}, **stated), table)


def decided(method, table, policy=model_policy, **stated):
    policy = policy(mitigation=method, group_aware_basis="test", **stated)
    with quietly():
        return fairpromote.decide(policy, table, table, force=True)


def test_reweighing_equals_aif360_on_plain_rows():
    table = staff(500, "abc")
    with quietly():
        from aif360.sklearn.preprocessing import Reweighing

        indexed = table.set_index("group")
        _, expected = Reweighing("group").fit_transform(indexed, indexed["promoted"])
    codes, positive = pd.factorize(table["group"])[0], table["promoted"].to_numpy() == 1
    weights = balancing_weights(Labels(np.append(codes, -1), tuple("abc")), np.append(positive, True))
    assert weights == pytest.approx([*expected, 1])
    features = scale(table[["skill", "effort"]])
    model = LogisticRegression().fit(features, positive, sample_weight=expected)
    assert decided("reweighing", table)["score"].to_numpy() == pytest.approx(
        model.predict_proba(features)[:, 1], abs=1e-4
    )


def test_correlation_remover_centres_each_group():
    table = staff(500, "abc", gap=2)
    columns = table[["skill", "effort"]]
    features = scale(columns - columns.groupby(table["group"]).transform("mean"))
    expected = LogisticRegression().fit(features, table["promoted"]).predict_proba(features)[:, 1]
    assert decided("correlation_remover", table)["score"].to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "method", ["exponentiated_gradient", "grid_search", "fairlearn_threshold", "reject_option"]
)
def test_the_tolerance_comes_from_the_policy(method):
    table = staff(1500, gap=1)
    table["effort"] += 0.5 * (table["group"] == "b")  # gives a group-blind model something to work with
    gaps = []
    for most in (0.05, 0.6):
        checks = [{"metric": "selection_rate", "difference": {"max": most}}]
        chosen = decided(method, table, score_policy if method in ON_SCORES else model_policy, checks=checks)
        gaps.append(np.ptp(chosen.groupby("group")["selected"].mean()))
    assert gaps[0] < 0.08 < 0.15 < gaps[1]


def test_calibrated_equalized_odds_replaces_the_share_that_equalises_the_cost():
    table = staff(2000, gap=0.5)
    checks = [{"metric": "tpr", "difference": {"max": 0.05}}]
    details = decided("calibrated_equalized_odds", table, score_policy, checks=checks).attrs["audit"][
        "systems"
    ][0]["details"][0]
    cost = 1 - table[table["promoted"] == 1].groupby("group")["score"].mean()
    trivial = 1 - table[table["group"] == "a"]["promoted"].mean()
    assert details["share_replaced"] == pytest.approx(
        {"a": (cost["b"] - cost["a"]) / (trivial - cost["a"]), "b": 0}
    )


@pytest.mark.parametrize("method", RANDOMISED)
def test_randomised_methods_are_labelled_and_seeded(method):
    table, state = staff(400, gap=1), np.random.get_state()[1].copy()
    one, other = (evaluate(method, t, checks=PARITY) for t in (table, table[::-1]))
    assert one.to_dict()["systems"][1]["randomised"]
    assert findings(one, 1) == findings(other, 1)
    assert (np.random.get_state()[1] == state).all()


@pytest.mark.parametrize("method", [*ON_SCORES, "exponentiated_gradient"])
def test_methods_that_cannot_fill_seats_are_refused(method):
    with pytest.raises(PolicyError, match="cannot fill seats"):
        evaluate(method, staff(), selection={"seats": 10})


@pytest.mark.parametrize("method", ON_SCORES[1:])
def test_aif360_is_never_shown_a_third_group(method):
    with pytest.raises(InputError, match="exactly two groups"):
        evaluate(method, staff(groups="abc"))


@pytest.mark.parametrize("method", ON_SCORES)
def test_unknown_and_barred_people_keep_their_decision(method):
    table = staff(400, gap=1)
    table.loc[:39, "group"], table.loc[40:49, "score"] = None, np.nan
    chosen = decided(
        method, table, score_policy, predictor={"name": "column", "score": "score", "missing": "negative"}
    )
    assert (chosen["selected"][:50] == (table["score"][:50] >= 0.5)).all()


def test_a_plugin_that_ignores_the_seats_is_stopped():
    class Everybody(fairpromote.FittingMitigation):
        name, group_aware = "everybody", False

        def fit(self, predictor, training):
            return self

        def predict(self, people):
            return fairpromote.Scores(np.ones(len(people)), selected=np.ones(len(people), dtype=bool))

    with pytest.raises(InputError, match="cannot fill a set number of seats"):
        fairpromote.evaluate(
            model_policy(mitigation="everybody", selection={"seats": 5}), staff(), plugins=[Everybody]
        )

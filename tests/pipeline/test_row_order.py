"""Shuffling a table changes no finding, in the corners where ties and rounding could let it."""

import numpy as np
import pytest

from fairpromote import evaluate
from tests.helpers import FOUR_FIFTHS, decision_policy, findings, score_policy, staff


def shuffles(table):
    return [table.sample(frac=1, random_state=seed) for seed in range(3)]


@pytest.mark.parametrize("seed", range(3))
def test_cutoffs_fitted_on_tied_points(seed):
    table = staff(300, seed=seed).round({"skill": 0, "effort": 0}).drop(columns="id")
    policy = score_policy(
        predictor={"name": "column", "score": {"skill": 1, "effort": 1}},
        selection={"share": 0.25},
        alternatives=["threshold_optimization"],
    )
    first, *others = (evaluate(policy, each).to_dict()["systems"][1] for each in shuffles(table))
    assert all((each["details"], each["groups"]) == (first["details"], first["groups"]) for each in others)


def test_nobody_selected_and_nobody_expected_is_no_ratio():
    table = staff(400, "abc").assign(team=np.arange(400) // 5, chosen=lambda t: t["promoted"])
    policy = decision_policy(
        controls=["skill"], pools="team", period="year", checks=[FOUR_FIFTHS | {"adjusted": True}]
    )
    for each in shuffles(table.head(150).assign(year=2020 + np.arange(150) % 2)):
        adjusted = [found["adjusted"] for found in findings(evaluate(policy, each)) if found.get("adjusted")]
        expected = np.array([pair["expected"] for pair in adjusted], dtype=float)
        assert (expected == 0).any()
        assert not ((expected > 0) & (expected < 1e-12)).any()

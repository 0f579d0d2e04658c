import numpy as np
import pytest

from fairpromote import evaluate
from tests.helpers import decision_policy, decisions, score_policy, staff


def tables(policy, table):
    sections = evaluate(policy, table, explain=True).to_dict()["sections"]
    return {part["title"]: part["rows"] for section in sections for part in section["tables"]}


def test_a_linear_scores_gap_is_split_exactly_and_its_proxy_is_found():
    table = staff(3000, gap=1.5)
    predictor = {"name": "column", "score": {"skill": 2, "effort": 3}}
    found = tables(score_policy(predictor=predictor, protected={"group": {"reference": "a"}}), table)
    gap = table.groupby("group")[["skill", "effort"]].mean().diff().loc["b"] * [2, 3]
    expected = {**gap, "(whole gap)": gap.sum(), "(unexplained)": 0}
    assert {row[1]: row[2] for row in found["Gap in mean score from a"]} == pytest.approx(expected, abs=1e-4)
    # Two normal curves 1.5 apart have an AUC of 0.856.
    assert dict(found["Proxies for group"]) == pytest.approx({"skill": 0.856, "effort": 0.5}, abs=0.03)


def test_calibration_shows_a_group_that_is_scored_too_low():
    table = staff(6000)
    table["score"] *= np.where(table.group == "b", 0.7, 1)
    rows = tables(score_policy(), table)["Outcome by band of score"]
    for group in "ab":
        own, people = [row for row in rows if row[0] == group], table[table.group == group]
        assert sum(row[2] for row in own) == len(people)
        excess = np.average([row[4] - row[3] for row in own], weights=[row[2] for row in own])
        assert excess == pytest.approx((people.promoted - people.score).mean())


def test_bare_decisions_have_nothing_to_explain():
    assert tables(decision_policy(), decisions(a=(1, 4), b=(2, 4))) == {}

import numpy as np
import pandas as pd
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
    expected = {**gap, "(whole gap)": gap.sum(), "(error of the fit)": 0}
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


def test_the_reference_is_the_verdicts_and_never_an_excluded_group():
    table = staff(900, gap=1.5)
    table.loc[table.skill.nlargest(5).index, "group"] = "tiny"
    predictor = {"name": "column", "score": {"skill": 2, "effort": 3}}
    found = tables(score_policy(predictor=predictor, exclude_below={"count": 10}), table)
    assert [title for title in found if title.startswith("Gap")] == ["Gap in mean score from a"]
    assert {row[0] for row in found["Gap in mean score from a"]} == {"b"}


def test_a_gap_is_split_within_pools():
    table = staff(3000, gap=0)
    table.loc[(table.group == "b") & (table.index % 2 == 0), "team"] = "south"
    table["skill"] += 3 * (table.team == "south") - 0.5 * (table.group == "b")
    policy = score_policy(predictor={"name": "column", "score": {"skill": 1, "effort": 1}}, pools=["team"])
    gaps = {row[1]: row[2] for row in tables(policy, table)["Gap in mean score from a"]}
    assert gaps["skill"] == pytest.approx(-0.5, abs=0.1)


def test_decisions_are_explained_by_their_controls():
    table = staff(30_000, gap=1).rename(columns={"promoted": "chosen"})
    found = tables(decision_policy(controls=["skill", "effort", "team"]), table)
    shares = {row[2]: row[4] for row in found["Selections short of the rival's rate"]}
    expected = {"(whole gap)": 1, "skill": 1, "effort": 0, "team": 0, "(left, like for like)": 0}
    assert shares == pytest.approx(expected, abs=0.12)
    counted = pd.crosstab(table.team, table.group, table.chosen, aggfunc="sum").stack()
    assert {(row[0], row[1]): row[3] for row in found["Selection by team"]} == counted.to_dict()
    assert found["Proxies for group"][0][0] == "skill"


def test_bands_with_a_small_cell_are_withheld():
    table = staff(600).assign(chosen=lambda people: people.promoted)
    table.loc[:2, "team"] = "east"
    found = tables(decision_policy(controls=["team", "effort"], suppress_below=10), table)
    assert ("Selection by team" in found, "Selection by effort" in found) == (False, True)
    assert "Outcome by band of score" not in tables(score_policy(suppress_below=30), staff(200))

from itertools import product

import numpy as np
import pandas as pd
import pytest

import fairpromote
from fairpromote.audit.auditor import Audit
from fairpromote.audit.observed import Observed
from tests.helpers import FOUR_FIFTHS, POLICIES, findings, staff


def policy(**stated):
    usual = {
        "protected": {"group": {}},
        "predictor": {"name": "column", "score": "score"},
        "checks": [FOUR_FIFTHS],
    }
    return usual | {"selection": {"cutoff": 0.5}, "alternatives": ["group_cutoffs"]} | stated


def test_ricci():
    report = fairpromote.evaluate(POLICIES / "ricci.yaml")
    assert {f["group"]: f["numerator"] for f in findings(report, 1)} == {
        "White": 34,
        "Black": 12,
        "Hispanic": 10,
    }
    assert all(f["met_by_construction"] and f["verdict"] == "pass" for f in findings(report, 1))


CASES = {
    "three groups": ("abc", {}),
    "named reference": (
        "abc",
        {
            "protected": {"group": {"reference": "b"}},
            "checks": [{"metric": "selection_rate", "ratio": {"min": 0.7, "max": 1.3}}],
        },
    ),
    "difference": ("abc", {"checks": [{"metric": "selection_rate", "difference": {"max": 0.15}}]}),
    "significance": ("ab", {"checks": [{"metric": "selection_rate", "significance": {"alpha": 0.3}}]}),
    "significance among three": (
        "abc",
        {"checks": [{"metric": "selection_rate", "significance": {"alpha": 0.5}}]},
    ),
    "significance over pools": (
        "ab",
        {"pools": ["team"], "checks": [{"metric": "selection_rate", "significance": {"alpha": 0.3}}]},
    ),
    "two attributes": ("ab", {"protected": {"group": {}, "team": {}}}),
    "intersection": (
        "ab",
        {
            "protected": {"group": {}, "team": {}},
            "intersect_pairs": True,
            "checks": [{"metric": "selection_rate", "ratio": {"min": 0.6}}],
        },
    ),
    "pools": ("ab", {"pools": ["team"], "selection": {"seats": 4}}),
    "each pool": (
        "ab",
        {
            "pools": ["team"],
            "per_pool": True,
            "checks": [{"metric": "selection_rate", "ratio": {"min": 0.6}}],
        },
    ),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("case", CASES)
def test_the_fewest_changes_equal_brute_force(case, seed):
    groups, stated = CASES[case]
    table = staff(24, groups, seed, gap=1.5).round({"score": 1})
    table["team"] = np.where(np.arange(24) % 5 < 2, "north", "south")
    table.loc[:1, "group"] = None
    before, after = (s.audit for s in fairpromote.evaluate(policy(**stated), table).results.systems)
    was, now, score = before.observed.selected, after.observed.selected, table["score"].to_numpy()
    by = ["group", "team"] if "pools" in stated or "team" in stated.get("protected", ()) else ["group"]
    cells = [rows[np.lexsort((~was[rows], -score[rows]))] for rows in table.groupby(by).indices.values()]
    cells = [rows for rows in cells if table["group"][rows].notna().all()]
    pool = (table["team"] == "north").to_numpy() & ("pools" in stated)

    allocations = []
    for counts in product(*(range(len(rows) + 1) for rows in cells)):
        chosen = was.copy()
        for rows, count in zip(cells, counts, strict=True):
            chosen[rows] = np.arange(len(rows)) < count
        if chosen.sum() == was.sum() and chosen[pool].sum() == was[pool].sum():
            allocations.append(chosen)
    allocations.sort(key=lambda chosen: (chosen != was).sum())
    passing = (
        c
        for c in allocations
        if Audit(before.requirements, Observed(c), before.attributes, before.pools).on_estimates.verdict
        == "pass"
    )
    best = next(passing, None)

    assert (after.on_estimates.verdict == "pass") == (best is not None)
    assert (now != was).sum() == (0 if best is None else (best != was).sum())
    assert (now[:2] == was[:2]).all()
    assert now[pool].sum() == was[pool].sum()
    for rows in cells:
        assert score[rows][now[rows]].min(initial=9) >= score[rows][~now[rows]].max(initial=-9)


def test_ties_are_reported_and_do_not_follow_row_order():
    table = pd.DataFrame(
        {"id": range(20), "group": ["a"] * 10 + ["b"] * 10, "score": [0.9] * 10 + [0.1] * 10}
    )
    chosen = []
    for rows in (table, table[::-1]):
        system = fairpromote.evaluate(policy(data={"id": "id"}), rows).results.systems[1]
        chosen.append(set(rows["id"][system.audit.observed.selected]))
        assert system.tied_seats == 10
    assert chosen[0] == chosen[1]


def test_it_meets_the_bound_exactly_among_many_people():
    report = fairpromote.evaluate(
        policy(pools=["team"], selection={"share": 0.1}), staff(100_000, "abcdef", gap=1)
    )
    assert 0.8 <= min(f["ratio"] for f in findings(report, 1, pool=None)) < 0.802


def test_stated_cutoffs_apply_to_their_groups_alone():
    table = staff()
    report = fairpromote.evaluate(
        policy(alternatives=[{"name": "group_cutoffs", "cutoffs": {"B": 0.3}}]), table
    )
    expected = table["score"] >= np.where(table["group"] == "b", 0.3, 0.5)
    assert (report.results.systems[1].audit.observed.selected == expected).all()


def test_a_warning_that_cannot_be_met_gives_way():
    exact = {"metric": "selection_rate", "difference": {"max": 0}, "severity": "warn"}
    table = pd.DataFrame({"group": ["a"] * 11 + ["b"] * 13, "score": np.linspace(1, 0, 24)})
    assert (
        fairpromote.evaluate(policy(checks=[FOUR_FIFTHS, exact]), table).results.systems[1].verdict == "pass"
    )


def test_a_significant_gap_is_closed_until_the_audit_accepts_it_and_no_further():
    checks = [{"metric": "selection_rate", "significance": {}}]
    report = fairpromote.evaluate(policy(checks=checks), staff(2000, gap=1))
    assert findings(report, 0, group="b")[0]["p_holm"] < 1e-10
    assert 0.05 <= findings(report, 1, group="b")[0]["p_holm"] < 0.065


def test_no_gap_is_opened_the_other_way():
    table = pd.DataFrame({"group": ["a"] * 98 + ["b"] * 2, "score": np.linspace(1, 0, 100)})
    report = fairpromote.evaluate(
        policy(protected={"group": {"reference": "a"}}, selection={"seats": 20}), table
    )
    assert findings(report, 1, group="b")[0]["numerator"] == 0
    assert "the other way" in report.to_dict()["systems"][1]["notes"][0]


@pytest.mark.parametrize("seed", range(3))
def test_many_small_cells_are_reallocated_the_same_way_each_time(seed):
    table, random = staff(500, "abcd", seed, gap=1), np.random.default_rng(9)
    table = table.assign(sex=random.choice(["f", "m"], 500), team=random.integers(8, size=500))
    stated = policy(
        data={"id": "id"},
        protected={"group": {}, "sex": {}},
        intersect_pairs=True,
        pools=["team"],
        selection={"share": 0.25},
    )
    chosen = []
    for rows in (table, table[::-1]):
        before, after = (system.audit for system in fairpromote.evaluate(stated, rows).results.systems)
        assert (before.on_estimates.verdict, after.on_estimates.verdict) == ("fail", "pass")
        assert sorted(rows["team"][after.observed.selected]) == sorted(rows["team"][before.observed.selected])
        chosen.append(set(rows["id"][after.observed.selected]))
    assert chosen[0] == chosen[1]


@pytest.mark.parametrize("pools", [3, 20])
def test_the_repair_is_shared_among_the_pools(pools):
    table = staff(12_000, gap=1).assign(team=np.arange(12_000) % pools)
    system = fairpromote.evaluate(policy(pools=["team"], selection={"share": 0.3}), table).results.systems[1]
    rates = table.assign(chosen=system.audit.observed.selected).pivot_table("chosen", "team", "group")
    assert system.verdict == "pass"
    assert (rates["b"] / rates["a"]).between(0.6, 1).all()


@pytest.mark.parametrize(
    "method",
    [
        {"name": "group_cutoffs", "cutoffs": {"a": 100, "b": 200}},
        "group_cutoffs",
        "single_cutoff",
        "threshold_optimization",
    ],
)
def test_cutoffs_on_a_ranking_are_stated_and_reported_as_places(method):
    table = staff(gap=0.8).assign(place=lambda t: t["score"].rank(ascending=False))
    ranking = {"name": "column", "score": "place", "lower_is_better": True}
    stated = policy(
        predictor=ranking, selection={"cutoff": 120}, alternatives=[method], validation={"holdout": 0.5}
    )
    stated |= {"outcome": {"column": "promoted"}} if method == "threshold_optimization" else {}
    system = fairpromote.evaluate(stated, table).results.systems[1]
    judged, cutoffs = table.iloc[system.rows], system.details[0]["cutoffs"]
    faced = cutoffs.get("everybody") or judged["group"].map(cutoffs)
    assert system.audit.observed.selected.any()
    assert (system.audit.observed.selected == (judged["place"] <= faced)).all()

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable

from fairpromote import evaluate
from fairpromote.audit.notes import (
    LittleOverlap,
    NeverCompared,
    PoolsDisagree,
    PoolsGiveDecision,
    PoolsOutOfBounds,
    PoolsReverseAnswer,
)
from fairpromote.audit.stats.stratified import Tables
from tests.audit.helpers import notes_of, table_of
from tests.helpers import decision_policy, decisions, finding, findings, score_policy

NAMED = {"group": {"reference": "b"}}


def pooled(**pools):
    return pd.concat([decisions(**groups).assign(pool=name) for name, groups in pools.items()])


def run(table, **overrides):
    return evaluate(decision_policy(**{"pools": ["pool"], "protected": NAMED, **overrides}), table)


mixed = st.integers(15, 40).flatmap(lambda n: st.tuples(st.integers(1, n - 1), st.just(n)))


@settings(max_examples=25)
@given(st.lists(st.tuples(mixed, mixed), min_size=2, max_size=5))
def test_the_combined_finding_agrees_with_statsmodels(pools):
    peer = StratifiedTable([[[x, n - x] for x, n in pool] for pool in pools])
    found = finding(run(pooled(**{f"p{at}": {"a": a, "b": b} for at, (a, b) in enumerate(pools)})))
    assert found["ratio"] == pytest.approx(peer.riskratio_pooled)
    assert found["z"] ** 2 == pytest.approx(peer.test_null_odds().statistic, abs=1e-6)
    if abs(peer.oddsratio_pooled - 1) > 1e-6:  # where statsmodels divides by zero
        assert found["breslow_day_p"] == pytest.approx(peer.test_equal_odds().pvalue, abs=1e-6)


def test_one_pool_is_the_same_as_none():
    table = pooled(only={"a": (9, 27), "b": (41, 68)})
    assert finding(run(table))["interval"] == pytest.approx(finding(run(table, pools=[]))["interval"])


def test_pools_can_uncover_a_gap_or_explain_one_away():
    hidden = run(pooled(easy={"a": (48, 80), "b": (18, 20)}, hard={"a": (2, 20), "b": (24, 80)}))
    assert hidden.verdict == "fail"
    assert finding(hidden)["crude_ratio"] == pytest.approx(50 / 42)
    assert "reverse" in " ".join(finding(hidden)["notes"])
    invented = run(pooled(easy={"a": (16, 20), "b": (64, 80)}, hard={"a": (16, 80), "b": (4, 20)}))
    assert invented.verdict == "pass"
    assert "would fail" in " ".join(finding(invented)["notes"])


def test_a_pooled_ratio_on_its_bound_passes():
    assert run(pooled(x={"a": (8, 100), "b": (10, 100)}, y={"a": (24, 70), "b": (30, 70)})).verdict == "pass"


def test_each_pool_gates_only_when_asked():
    table = pooled(big={"a": (50, 100), "b": (50, 100)}, small={"a": (1, 10), "b": (5, 10)})
    assert run(table).verdict == "pass"
    assert finding(run(table), pool="small")["verdict"] == "inconclusive"
    assert run(table, per_pool=True).verdict == "inconclusive"
    assert run(table, per_pool=True, decide_on="estimate").verdict == "fail"


def test_pools_without_a_group_or_a_selection_are_shown():
    report = run(pooled(x={"a": (5, 10), "b": (5, 10)}, men={"b": (3, 9)}, frozen={"a": (0, 5), "b": (0, 5)}))
    assert (report.verdict, finding(report)["ratio"]) == ("pass", 1)
    assert {(f["pool"], f["ratio"]) for f in findings(report, group="a", verdict="inconclusive")} == {
        ("men", None),
        ("frozen", None),
    }


def test_a_group_mostly_in_pools_of_its_own_cannot_pass():
    report = run(pooled(shared={"a": (5, 10), "b": (5, 10)}, apart={"a": (0, 30)}))
    assert (report.verdict, finding(report)["comparable_share"]) == ("inconclusive", 0.25)
    segregated = pooled(x={"a": (1, 10)}, y={"b": (9, 10)})
    assert run(segregated).verdict == run(segregated, protected={"group": {}}).verdict == "inconclusive"


def test_against_the_best_each_group_meets_its_hardest_rival():
    table = pooled(
        x={"a": (10, 50), "b": (20, 50)}, y={"a": (45, 50), "c": (50, 50)}, z={"b": (5, 50), "c": (5, 50)}
    )
    found = finding(run(table, protected={"group": {}}, decide_on="estimate"), group="a")
    assert (found["reference"], found["ratio"], found["verdict"]) == ("b", 0.5, "fail")


def test_means_are_compared_within_pools_too():
    rows = (
        [("a", "easy", 60)] * 8 + [("b", "easy", 90)] * 2 + [("a", "hard", 20)] * 2 + [("b", "hard", 30)] * 8
    )
    table = pd.DataFrame(rows, columns=["group", "pool", "score"])
    policy = score_policy(
        outcome=None,
        protected=NAMED,
        pools=["pool"],
        selection={"cutoff": 50},
        checks=[{"metric": "mean_score", "ratio": {"min": 0.8}}],
    )
    found = finding(evaluate(policy, table))
    assert np.round([found["ratio"], found["crude_ratio"]], 3).tolist() == [0.667, 1.238]


def test_the_hardest_rival_depends_on_the_check():
    table = pooled(
        x={"a": (9, 200), "b": (10, 100)}, y={"a": (140, 200), "c": (90, 100)}, z={"b": (5, 50), "c": (5, 50)}
    )
    checks = [
        {"metric": "selection_rate", "ratio": {"min": 0.4}, "difference": {"max": 0.1}, "significance": {}}
    ]
    found = findings(run(table, protected={"group": {}}, checks=checks), group="a", pool=None)
    assert [(f["reference"], f["verdict"]) for f in found] == [("b", "pass"), ("c", "fail"), ("c", "fail")]


@pytest.mark.parametrize(
    "bound", [{"ratio": {"min": 0.8}}, {"difference": {"max": 0.1}}, {"significance": {}}]
)
def test_groups_that_share_no_pool_pass_no_check(bound):
    table = pooled(x={"a": (1, 10)}, y={"b": (9, 10)})
    assert (
        run(table, protected={"group": {}}, checks=[{"metric": "selection_rate", **bound}]).verdict
        == "inconclusive"
    )


def test_shared_pools_in_which_nobody_was_selected_prove_nothing():
    table = pooled(frozen={"a": (0, 20), "b": (0, 20)}, x={"a": (1, 10)}, y={"b": (9, 10)})
    assert run(table, protected={"group": {}}).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("pools", "two_sided", "one_sided"),
    [
        ([((0, 7), (4, 20)), ((0, 7), (4, 17)), ((0, 8), (2, 15))], 0.056255, 0.025662),
        # The rabbits in the manual of R's mantelhaen.test.
        (
            [((0, 5), (0, 6)), ((0, 6), (3, 6)), ((2, 6), (6, 6)), ((6, 6), (5, 6)), ((5, 5), (2, 2))],
            0.039945,
            0.019972,
        ),
    ],
)
def test_small_pools_get_the_published_exact_p(pools, two_sided, one_sided):
    found = finding(run(pooled(**{f"p{at}": {"a": a, "b": b} for at, (a, b) in enumerate(pools)})))
    assert found["p_value"] == pytest.approx(two_sided, abs=1e-6)
    assert found["beyond_chance"] == (two_sided < 0.05)
    tables = Tables.informative(
        *np.array(pools, dtype=float).reshape(-1, 4).T, np.zeros(len(pools), dtype=int), 1
    )
    assert sum(tables.exact(0)[1:]) == pytest.approx(one_sided, abs=1e-6)


def test_the_exact_test_is_the_sum_over_every_way_to_fill_the_seats():
    random = np.random.default_rng(0)
    for _ in range(12):
        sizes = random.integers(1, 4, (6, 2))
        hits = random.binomial(sizes, [0.3, 0.6])
        laws = [stats.hypergeom.pmf(range(4), sum(n), sum(x), n[0]) for x, n in zip(hits, sizes, strict=True)]
        ways = np.array(list(itertools.product(range(4), repeat=6)))
        chances = np.bincount(
            ways.sum(axis=1), np.prod([law[ways[:, at]] for at, law in enumerate(laws)], axis=0)
        )
        pools = {
            f"p{at}": {"a": (x[0], n[0]), "b": (x[1], n[1])}
            for at, (x, n) in enumerate(zip(hits, sizes, strict=True))
        }
        expected = chances[chances <= chances[hits[:, 0].sum()] * (1 + 1e-7)].sum()
        assert finding(run(pooled(**pools)))["p_value"] == pytest.approx(expected)


def teams_of_six(seed, teams=60, share=0.5):
    random = np.random.default_rng(seed)
    people = 6 * teams
    columns = {
        "group": np.where(random.random(people) < share, "a", "b"),
        "chosen": (random.random(people) < 0.3) * 1,
    }
    return pd.DataFrame(columns).assign(pool=np.arange(people) // 6)


def test_even_handed_teams_of_six_are_judged_and_seldom_said_to_differ():
    reports = [run(teams_of_six(seed)) for seed in range(60)]
    assert sum(bool(notes_of(report, PoolsDisagree)) for report in reports) <= 6
    assert not any(notes_of(report, LittleOverlap) for report in reports)


def test_a_small_minority_in_teams_of_six_is_judged_against_the_best():
    assert not notes_of(run(teams_of_six(0, 300, share=0.1), protected={"group": {}}), LittleOverlap)


def test_small_teams_that_do_differ_are_said_to():
    table = teams_of_six(0, 100)
    table["chosen"] = ((table.group == "a") == (table.pool % 2 == 0)) * table.chosen
    assert notes_of(run(table), PoolsDisagree)


@pytest.mark.parametrize("protected", [NAMED, {"group": {}}])
def test_token_members_make_no_comparison_and_a_tie_keeps_its_notes(protected):
    table = pooled(
        x={"a": (4, 8), "b": (4, 8)}, y={"a": (0, 300), "b": (0, 2)}, z={"a": (2, 2), "b": (300, 300)}
    )
    report = run(table, protected=protected)
    found = finding(report, group="a")
    assert (report.verdict, found["reference"], found["ratio"]) == ("inconclusive", "b", 1)
    assert found["comparable_share"] < 0.1
    assert notes_of(report, PoolsReverseAnswer)


def test_lopsided_departments_are_still_compared():
    assert (
        run(pooled(x={"a": (90, 900), "b": (10, 100)}, y={"a": (50, 100), "b": (450, 900)})).verdict == "pass"
    )


@pytest.mark.parametrize("bridge", [{}, {"c": (0, 1)}])
def test_two_circles_of_groups_that_never_meet_do_not_pass(bridge):
    table = pooled(x={"a": (10, 200), "b": (10, 200), **bridge}, y={"c": (60, 200), "d": (60, 200)})
    report = run(table, protected={"group": {}}, within_chance="warn")
    assert (report.verdict, len(notes_of(report, NeverCompared))) == ("inconclusive", 4)


@pytest.mark.parametrize(("size", "verdict"), [(1, "inconclusive"), (100, "pass")])
def test_a_third_group_links_two_circles_only_if_it_is_no_token(size, verdict):
    low, high = ({"e": (round(rate * size), size)} for rate in (0.05, 0.3))
    table = pooled(x={"a": (10, 200), "b": (10, 200), **low}, y={"c": (60, 200), "d": (60, 200), **high})
    assert run(table, protected={"group": {}}, within_chance="warn").verdict == verdict


OPPOSITE = pooled(x={"a": (20, 200), "b": (70, 200)}, y={"a": (70, 200), "b": (20, 200)})


def test_gaps_that_cancel_between_pools_are_named_unless_per_pool_is_stated():
    report = run(OPPOSITE, protected={"group": {}})
    assert report.verdict == "inconclusive"
    assert [note.pools for note in notes_of(report, PoolsOutOfBounds)] == [("x",), ("y",)]
    assert [run(OPPOSITE, per_pool=stated).verdict for stated in (False, True)] == ["pass", "fail"]
    assert run(OPPOSITE, within_chance="warn").verdict == "inconclusive"


def test_a_waiver_for_that_pool_settles_it():
    waiver = {"metric": "selection_rate", "attribute": "group", "group": "a", "pool": "x"}
    document = run(
        OPPOSITE, waivers=[waiver | {"reason": "r", "owner": "o", "expires": "2999-01-01"}]
    ).to_dict()
    assert (document["verdict"], document["waivers"][0]["state"]) == ("pass", "applied")


def test_one_bad_pool_is_found_among_a_thousand_and_leads_them():
    random = np.random.default_rng(1)
    rows = [(f"p{at}", group, random.binomial(40, 0.3), 40) for at in range(1000) for group in "ab"]
    table = table_of([*rows, ("bad", "a", 2, 60), ("bad", "b", 40, 60)], "pool", "group")
    report = run(table, data={"count": "people"})
    assert [note.pools for note in notes_of(report, PoolsOutOfBounds)] == [("bad",)]
    leading = report.results.gated.audit.leading_pool_findings(3)
    assert [(f.pool == "bad", f.beyond_chance) for f in leading] == [
        (True, True),
        (False, False),
        (False, False),
    ]
    listed = {f.pool: f for f in report.results.gated.audit.other_pool_findings()}
    for found in leading:
        whole = listed[found.pool]
        assert (found.verdict, found.notes[1:]) == (whole.verdict, whole.notes[1:])
        assert (found.p_value, *found.interval) == pytest.approx((whole.p_value, *whole.interval))


def test_a_pool_with_a_gap_only_among_like_people_is_found():
    rows = [(f"p{at}", group, level, 6 * level, 30) for at in range(40) for group in "ab" for level in (1, 4)]
    # Here the plain rates are equal, but group a has the better records.
    rows += [
        ("bad", "a", 1, 0, 20),
        ("bad", "a", 4, 38, 100),
        ("bad", "b", 1, 20, 100),
        ("bad", "b", 4, 18, 20),
    ]
    checks = [{"metric": "selection_rate", "ratio": {"min": 0.8}, "adjusted": True}]
    table = table_of(rows, "pool", "group", "level")
    report = run(table, data={"count": "people"}, controls=["level"], checks=checks)
    assert [note.pools for note in notes_of(report, PoolsOutOfBounds)] == [("bad",)]


@pytest.mark.parametrize("stray", [0, 5])
@pytest.mark.parametrize("protected", [NAMED, {"group": {}}])
def test_pools_that_follow_from_the_decision_explain_no_gap_away(protected, stray):
    table = pooled(raised={"a": (150, 150), "b": (400, 400)}, kept={"a": (stray, 850), "b": (stray, 600)})
    report = run(table, protected=protected)
    assert (report.verdict, len(notes_of(report, PoolsGiveDecision))) == ("inconclusive", 1)


def test_a_metric_taken_over_the_whole_cohort_does_not_fail_for_the_mix_of_pools():
    random = np.random.default_rng(0)
    rich, in_a = (
        np.repeat([0, 0, 1, 1], [3200, 800, 800, 3200]),
        np.repeat([1, 0, 1, 0], [3200, 800, 800, 3200]),
    )
    score = random.beta(1 + 3 * rich, 4 - 3 * rich)
    table = pd.DataFrame(
        {
            "group": np.where(in_a, "a", "b"),
            "pool": rich,
            "score": score,
            "promoted": random.random(8000) < score,
        }
    )
    policy = score_policy(pools="pool", checks=[{"metric": "f1", "ratio": {"min": 0.9}}])
    unfair = table.assign(score=np.where(in_a & (random.random(8000) < 0.4), 0, score))
    assert [evaluate(policy, each).verdict for each in (table, unfair)] == ["inconclusive", "fail"]

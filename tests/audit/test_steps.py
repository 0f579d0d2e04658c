"""Stages, periods and controls, from the audit's side."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.contingency_tables import StratifiedTable

from fairpromote import PolicyError, evaluate
from fairpromote.audit import notes
from tests.audit.helpers import WAIVER, notes_of, table_of
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions, finding, findings

NAMED = {"group": {"reference": "b"}}
STAGES = [{"name": "exam", "positive": "yes", "negative": "no", "withdrawn": "left"}]
ADJUSTED = [{**FOUR_FIFTHS, "adjusted": True}]


def run(table, **keys):
    return evaluate(decision_policy(**{"data": {"count": "people"}, "protected": NAMED, **keys}), table)


def funnel(**groups):
    """From each group's numbers who withdrew, failed the exam, passed it, and were then selected."""
    rows = [
        row
        for group, (left, failed, passed, chosen) in groups.items()
        for row in ((group, "left", 0, left), (group, "no", 0, failed), (group, "yes", chosen, passed))
    ]
    return table_of(rows, "group", "exam")


def test_an_even_bottom_line_is_no_defence_and_a_waiver_names_its_stage():
    table = funnel(a=(0, 120, 80, 40), b=(0, 40, 160, 40))
    report = run(table, stages=STAGES)
    assert [(f["stage"], f["ratio"], f["verdict"]) for f in findings(report)] == [
        ("exam", 0.5, "fail"),
        ("decision", 2, "pass"),
        (None, 1, "pass"),
    ]
    verdicts = [
        run(table, stages=STAGES, waivers=[WAIVER | where]).verdict for where in ({}, {"stage": "Exam"})
    ]
    assert verdicts == ["fail", "pass"]
    with pytest.raises(PolicyError, match="Did you mean 'exam'"):
        run(table, stages=STAGES, waivers=[WAIVER | {"stage": "exams"}])


def test_two_passable_steps_can_fail_the_bottom_line_and_share_its_shortfall():
    report = run(funnel(a=(0, 6000, 4000, 1700), b=(0, 5000, 5000, 2500)), stages=STAGES)
    assert [f["verdict"] for f in findings(report)] == ["pass", "pass", "fail"]
    # Of 800 people short, 500 would have come from the 1,000 lost at the exam.
    assert [f["shortfall_share"] for f in findings(report)] == [
        pytest.approx(5 / 8),
        pytest.approx(3 / 8),
        None,
    ]


def test_a_stage_that_passes_everybody_or_leaves_a_group_nobody_is_no_doubt():
    assert run(funnel(a=(0, 0, 100, 50), b=(0, 0, 100, 50)), stages=STAGES).verdict == "pass"
    report = run(funnel(a=(0, 100, 0, 0), b=(0, 50, 50, 25), c=(0, 50, 50, 25)), stages=STAGES)
    assert [(f["gating"], f["shortfall_share"]) for f in findings(report, group="a")] == [
        (True, 1),
        (False, 0),
        (True, None),
    ]


def test_the_stages_share_one_allowance_for_chance():
    report = run(funnel(a=(0, 66, 34, 17), b=(0, 50, 50, 25)), stages=STAGES)
    assert finding(report, stage="exam")["p_value"] < 0.05
    assert (report.verdict, notes_of(report, notes.WithinChance)[0].needed) == (
        "inconclusive",
        pytest.approx(0.05 / 3),
    )


def test_those_who_withdraw_are_not_rejected_but_a_rush_of_them_is_stated():
    report = run(funnel(a=(100, 50, 50, 25), b=(0, 50, 50, 25)), stages=STAGES)
    assert (report.verdict, finding(report, stage=None)["denominator"]) == ("pass", 100)
    assert notes_of(report, notes.WithdrawsMoreOften) == [notes.WithdrawsMoreOften(0.5, 0)]


def test_chance_is_drawn_through_the_stages():
    random, draws = np.random.default_rng(0), 20_000
    passed = random.hypergeometric(100, 100, 100, draws)
    chosen = random.hypergeometric(passed, 100 - passed, 50)
    ratios = (
        passed / (100 - passed),
        chosen / passed / ((50 - chosen) / (100 - passed)),
        chosen / (50 - chosen),
    )
    audit = run(funnel(a=(0, 50, 50, 25), b=(0, 50, 50, 25)), stages=STAGES).results.gated.audit
    assert audit.chance.out_of_bounds == pytest.approx((np.min(ratios, axis=0) < 0.8 - 1e-9).mean(), abs=0.02)


def years(**groups):
    rows = [
        (2020 + at, group, *counts)
        for group, each in groups.items()
        for at, counts in enumerate(each)
        if counts
    ]
    return table_of(rows, "year", "group")


def test_small_rounds_gain_power_together_and_only_the_combination_gates():
    report = run(
        years(a=[(6, 40), (3, 20), (9, 60), (5, 40)], b=[(12, 40), (12, 40), (9, 30), (13, 40)]),
        period="year",
    )
    each = report.results.gated.audit.period_findings
    assert [(f.period, f.verdict, f.gating) for f in each] == [
        (str(y), "inconclusive", False) for y in range(2020, 2024)
    ]
    peer = StratifiedTable(
        [
            [
                [f.numerator, f.denominator - f.numerator],
                [f.reference_numerator, f.reference_denominator - f.reference_numerator],
            ]
            for f in each
        ]
    )
    assert (report.verdict, finding(report, period=None)["ratio"]) == (
        "fail",
        pytest.approx(peer.riskratio_pooled),
    )


def test_each_period_keeps_the_rival_of_the_whole():
    table = years(a=[(30, 100), (30, 100)], b=[(60, 100), (35, 100)], c=[(35, 100), (50, 100)])
    each = run(table, period="year", protected={"group": {}}).results.gated.audit.period_findings
    assert {f.reference for f in each} == {"b"}
    assert [f.ratio for f in each if f.group == "c"] == pytest.approx([35 / 60, 50 / 35])


@pytest.mark.parametrize("protected", [NAMED, {"group": {}}])
def test_an_earlier_bad_period_is_named_and_the_latest_keeps_a_pass_from_standing(protected):
    even, bad, rival = [(104, 200)] * 15, [(50, 200)], [(100, 200)] * 16
    mended, slipped = (
        run(years(a=a, b=rival), period="year", protected=protected) for a in (bad + even, even + bad)
    )
    assert (mended.verdict, notes_of(mended, notes.PeriodsOutOfBounds)[0].periods) == ("pass", ("2020",))
    assert (slipped.verdict, notes_of(slipped, notes.LatestPeriodOutOfBounds)[0].period) == (
        "inconclusive",
        "2035",
    )


def test_the_trend_agrees_with_a_log_binomial_model_and_counts_a_missing_year():
    table = years(
        a=[(100, 1000), (118, 1000), None, (140, 1000), (171, 1000)],
        b=[(200, 1000), (210, 1000), None, (190, 1000), (205, 1000)],
    )
    trend = finding(run(table, period="year"), period=None)["trend"]
    in_a = (table.group == "a") * 1.0
    terms = pd.get_dummies(table.year, dtype=float).assign(a=in_a, slope=in_a * (table.year - 2020))
    family = sm.families.Binomial(sm.families.links.Log())
    with pytest.warns(Warning, match="Log link"):
        model = sm.GLM(table.chosen, terms, family=family, freq_weights=table.people)
    peer = model.fit()
    assert trend["ratio_per_period"] == pytest.approx(np.exp(peer.params["slope"]), abs=0.002)
    assert trend["interval"] == pytest.approx(np.exp(peer.conf_int().loc["slope"]).tolist(), abs=0.005)
    assert np.log(trend["p_value"]) == pytest.approx(np.log(peer.pvalues["slope"]), rel=0.1)


def test_one_period_has_no_trend():
    assert finding(run(years(a=[(5, 10)], b=[(5, 10)]), period="year"), period=None)["trend"] is None


def test_a_pools_own_finding_compares_within_periods():
    rows = [
        (2020, "x", "a", 90, 900),
        (2020, "x", "b", 10, 100),
        (2021, "x", "a", 50, 100),
        (2021, "x", "b", 450, 900),
    ]
    rows += [(year, "y", group, 30, 100) for year in (2020, 2021) for group in "ab"]
    report = run(table_of(rows, "year", "pool", "group"), period="year", pools="pool", per_pool=True)
    own = finding(report, pool="x")
    assert (report.verdict, own["ratio"], own["crude_ratio"]) == (
        "pass",
        pytest.approx(1),
        pytest.approx(140 / 460),
    )


def graded(**groups):
    return table_of(
        [(group, level, *counts) for group, each in groups.items() for level, counts in each.items()],
        "group",
        "level",
    )


def test_adjusted_gates_on_the_gap_among_like_people():
    table = graded(a={1: (40, 400), 2: (50, 100)}, b={1: (10, 100), 2: (200, 400)})
    reports = [run(table, controls="level", checks=checks) for checks in ([FOUR_FIFTHS], ADJUSTED)]
    assert [report.verdict for report in reports] == ["fail", "pass"]
    for found in map(finding, reports):
        assert (found["ratio"], found["adjusted"]["ratio"]) == pytest.approx((90 / 210, 1), abs=0.01)


def test_the_group_with_the_best_raw_rate_can_fail_among_like_people():
    table = graded(a={1: (5, 100), 2: (120, 400)}, b={1: (40, 400), 2: (60, 100)})
    report = run(table, controls="level", checks=ADJUSTED, protected={"group": {}})
    found = finding(report, group="a")
    assert (report.verdict, found["reference"], found["ratio"]) == ("fail", "b", 1.25)


@pytest.mark.parametrize("protected", [NAMED, {"group": {}}])
@pytest.mark.parametrize("chosen", [2, 30])
def test_too_little_overlap_decides_nothing(protected, chosen):
    table = graded(a={"low": (20, 400), "mid": (chosen, 60)}, b={"mid": (30, 60), "high": (200, 400)})
    report = run(table, controls="level", checks=ADJUSTED, protected=protected, within_chance="warn")
    assert report.verdict == "inconclusive"


@pytest.mark.parametrize(("protected", "noise"), [(NAMED, 1), ({"group": {}}, 0.1)])
def test_a_control_that_gives_the_decision_away_lets_no_gap_pass(protected, noise):
    random, table = np.random.default_rng(0), decisions(a=(60, 400), b=(160, 400))
    table["rise"] = table.chosen * 8 + noise * random.normal(size=800)
    keys = {"data": {}, "controls": "rise", "checks": ADJUSTED, "protected": protected}
    report = run(table, **keys)
    assert (report.verdict, notes_of(report, notes.ControlsGiveDecision)[0].controls) == (
        "inconclusive",
        ("rise",),
    )
    assert run(table, **keys, known_beforehand=["rise"]).verdict == "pass"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"checks": ADJUSTED}, "no `controls`"),
        (
            {"controls": "level", "checks": [{"metric": "tpr", "ratio": {"min": 0.8}, "adjusted": True}]},
            "selection_rate",
        ),
    ],
)
def test_adjusted_needs_controls_and_a_ratio_of_selection_rates(keys, message):
    with pytest.raises(PolicyError, match=message):
        run(graded(a={1: (1, 2)}, b={1: (1, 2)}), **keys)

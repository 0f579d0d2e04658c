"""Cases in which a wrong pass is easy."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairpromote import PolicyError, PolicyNotMet, evaluate
from tests.helpers import (
    FOUR_FIFTHS,
    decision_policy,
    decisions,
    finding,
    findings,
    model_policy,
    score_policy,
    staff,
)


def verdict(table, **overrides):
    return evaluate(decision_policy(**{"decide_on": "estimate", **overrides}), table).verdict


def test_exactly_four_fifths_passes():
    assert 0.08 / 0.1 < 0.8
    assert verdict(decisions(a=(8, 100), b=(10, 100))) == "pass"
    assert verdict(decisions(a=(7999, 100_000), b=(10, 100))) == "fail"


@given(st.integers(1, 30), st.integers(0, 30), st.integers(1, 30), st.integers(1, 30))
def test_the_verdict_is_that_of_whole_number_arithmetic(x1, rest1, x2, rest2):
    n1, n2 = x1 + rest1, x2 + rest2
    meets = 5 * min(x1 * n2, x2 * n1) >= 4 * max(x1 * n2, x2 * n1)
    assert verdict(decisions(a=(x1, n1), b=(x2, n2))) == ("pass" if meets else "fail")


def test_a_difference_on_its_bound_passes_either_way():
    checks = [{"metric": "selection_rate", "difference": {"max": 0.1}}]
    for chosen, expected in ((70, "pass"), (90, "pass"), (69, "fail"), (91, "fail")):
        assert (
            verdict(
                decisions(a=(chosen, 100), b=(80, 100)),
                checks=checks,
                protected={"group": {"reference": "b"}},
            )
            == expected
        )


def test_the_guidelines_example_flags_only_the_lowest_rate():
    report = evaluate(
        decision_policy(decide_on="estimate"), decisions(a=(45, 100), b=(48, 100), c=(51, 100), d=(60, 100))
    )
    assert [f["group"] for f in findings(report, verdict="fail")] == ["a"]


def test_a_group_with_no_positives_is_undefined_not_zero():
    table = staff()
    table.loc[table.group == "b", "promoted"] = 0
    report = evaluate(score_policy(checks=[{"metric": "tpr", "ratio": {"min": 0.8}}]), table)
    found = finding(report, group="b")
    assert (found["value"], found["ratio"], found["verdict"], report.verdict) == (
        None,
        None,
        "inconclusive",
        "inconclusive",
    )


def test_a_group_of_four_with_nobody_selected_does_not_pass():
    report = evaluate(decision_policy(), decisions(a=(0, 4), b=(50, 100), c=(50, 100)))
    assert (finding(report, group="a")["ratio"], report.verdict) == (0, "inconclusive")


@pytest.mark.parametrize("chosen", [0, 10])
@pytest.mark.parametrize(
    "bound", [{"ratio": {"min": 0.8}}, {"difference": {"max": 0.1}}, {"significance": {}}]
)
def test_selecting_nobody_or_everybody_never_passes(chosen, bound):
    assert (
        verdict(decisions(a=(chosen, 10), b=(chosen, 10)), checks=[{"metric": "selection_rate", **bound}])
        == "inconclusive"
    )


@pytest.mark.parametrize("protected", [{}, {"reference": "a"}])
def test_one_group_is_inconclusive(protected):
    assert verdict(decisions(a=(5, 10)), protected={"group": protected}) == "inconclusive"


def test_a_ratio_against_zero_fails_an_upper_bound_and_meets_no_lower_one():
    table, named = decisions(a=(5, 10), b=(0, 10)), {"group": {"reference": "b"}}
    assert verdict(table, protected=named) == "inconclusive"
    assert (
        verdict(table, protected=named, checks=[{"metric": "selection_rate", "ratio": {"max": 1.25}}])
        == "fail"
    )


def test_a_ratio_against_zero_can_be_too_uncertain_to_fail():
    checks = [{"metric": "selection_rate", "ratio": {"max": 1.25}, "decide_on": "interval"}]
    assert (
        verdict(decisions(a=(1, 10), b=(0, 10)), protected={"group": {"reference": "b"}}, checks=checks)
        == "inconclusive"
    )


def test_against_best_overrides_a_named_reference():
    table, named = decisions(a=(90, 100), b=(50, 100)), {"group": {"reference": "b"}}
    assert verdict(table, protected=named) == "pass"
    assert verdict(table, protected=named, checks=[{**FOUR_FIFTHS, "against": "best"}]) == "fail"


def test_for_an_error_the_best_is_the_lowest():
    report = evaluate(
        score_policy(checks=[{"metric": "fnr", "ratio": {"max": 1.01}}], decide_on="estimate"),
        staff(groups="abc"),
    )
    assert all(f["reference_value"] == min(g["value"] for g in findings(report)) for f in findings(report))
    assert report.verdict == "fail"


def test_negative_r2_gives_no_ratio():
    table = staff(60).assign(noise=range(60))
    policy = model_policy(
        outcome={"column": "noise", "above": 30},
        predictor={
            "name": "tabular",
            "features": ["effort"],
            "model": "tree",
            "settings": {"min_samples_leaf": 1},
        },
        selection={"share": 0.5},
        checks=[{"metric": "r2", "ratio": {"min": 0.1}}],
    )
    assert {(f["value"] < 0, f["ratio"], f["verdict"]) for f in findings(evaluate(policy, table))} == {
        (True, None, "inconclusive")
    }


def test_people_of_unknown_group_are_counted_and_not_compared():
    table = decisions(a=(20, 40), b=(20, 40), blank=(10, 20)).replace("blank", None)
    report = evaluate(decision_policy(), table)
    assert (report.verdict, [f["group"] for f in findings(report)]) == ("pass", ["a", "b"])
    assert [g["size"] for g in report.to_dict()["systems"][0]["groups"] if g["group"] is None] == [20]
    one_more = pd.concat([table, table.tail(1)])
    assert verdict(one_more) == "inconclusive"
    assert verdict(one_more, protected={"group": {"max_unknown": 0.3}}) == "pass"


def test_a_small_group_is_left_out_only_on_request_and_is_never_the_best():
    table = decisions(a=(45, 100), b=(50, 100), tiny=(3, 3))
    assert verdict(table) == "fail"
    report = evaluate(decision_policy(exclude_below={"count": 4}), table)
    assert (report.verdict, finding(report, group="tiny")["verdict"]) == ("pass", "excluded")
    assert verdict(table, exclude_below={"count": 3}) == "fail"
    assert verdict(table, exclude_below={"count": 500}) == "inconclusive"


def test_a_group_that_was_dropped_whole_does_not_vanish():
    table = decisions(a=(5, 10), b=(5, 10), c=(0, 10)).astype({"chosen": float})
    table.loc[table.group == "c", "chosen"] = None
    assert (
        verdict(table, predictor={"name": "column", "decision": "chosen", "missing": "drop"})
        == "inconclusive"
    )


def test_a_warning_is_shown_and_does_not_gate():
    report = evaluate(
        decision_policy(
            checks=[{**FOUR_FIFTHS, "severity": "warn"}, {"metric": "selection_rate", "ratio": {"min": 0.1}}]
        ),
        decisions(a=(10, 100), b=(50, 100)),
    )
    assert (report.verdict, finding(report, group="a", check=0)["verdict"]) == ("pass", "fail")


def test_a_policy_in_which_no_comparison_gates_is_refused():
    checks = [{**FOUR_FIFTHS, "severity": "warn"}, {"metric": "selection_rate", "overall": {"min": 0.1}}]
    with pytest.raises(PolicyError, match=r"only warns.*waivers"):
        verdict(decisions(a=(1, 10), b=(5, 10)), checks=checks)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        ((9, 20), (10, 20), "inconclusive"),
        ((5, 20), (10, 20), "inconclusive"),
        ((950, 2000), (1000, 2000), "pass"),
        ((500, 2000), (1000, 2000), "fail"),
    ],
)
def test_deciding_on_the_interval(low, high, expected):
    assert verdict(decisions(a=low, b=high), decide_on="interval") == expected


def test_the_simultaneous_interval_is_wider_and_decides():
    table = decisions(a=(440, 1000), **{name: (490 + at, 1000) for at, name in enumerate("bcdefg")})
    report = evaluate(decision_policy(decide_on="interval"), table)
    found = finding(report, group="a")
    assert found["simultaneous_interval"][0] < 0.8 < found["interval"][0]
    assert found["simultaneous_interval"][1] > found["interval"][1]
    assert found["verdict"] == "inconclusive"


def test_the_people_needed_would_about_settle_it():
    policy = decision_policy(protected={"group": {"reference": "b"}})
    needed = finding(evaluate(policy, decisions(a=(45, 100), b=(50, 100))))["people_needed"]
    half = needed // 2
    scaled = decisions(a=(round(0.45 * half), half), b=(round(0.5 * half), half))
    assert finding(evaluate(policy, scaled))["interval"][0] == pytest.approx(0.8, abs=0.01)


def test_a_significant_gap_within_bounds_is_flagged():
    found = finding(evaluate(decision_policy(), decisions(a=(4500, 10_000), b=(5000, 10_000))), group="a")
    assert (found["verdict"], found["significant"]) == ("pass", True)


def test_a_failing_report_raises_and_is_false():
    report = evaluate(decision_policy(), decisions(a=(1, 10), b=(5, 10)))
    assert not report
    with pytest.raises(PolicyNotMet):
        report.raise_for_verdict()

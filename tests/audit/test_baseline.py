import json

import pytest

from fairpromote import InputError, evaluate
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions, finding

GAP = decisions(a=(30, 100), b=(50, 100), c=(50, 100))


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "earlier.json"
    path.write_text(json.dumps(evaluate(decision_policy(), decisions(a=(48, 100), b=(50, 100))).to_dict()))
    return path


@pytest.mark.parametrize(("chosen", "expected"), [(43, "pass"), (42, "fail"), (50, "pass")])
def test_max_drop_fails_a_slide_that_is_still_within_bounds(earlier, chosen, expected):
    policy = decision_policy(checks=[{**FOUR_FIFTHS, "max_drop": 0.1}])
    report = evaluate(policy, decisions(a=(chosen, 100), b=(50, 100)), baseline=earlier)
    assert (report.verdict, finding(report, group="a")["baseline_value"]) == (expected, 0.96)
    assert report.to_dict()["baseline"]["moved"] == 1


@pytest.mark.parametrize(
    ("changes", "loosened"),
    [
        ({}, []),
        ({"checks": [{"metric": "selection_rate", "ratio": {"min": 0.9}}]}, []),
        (
            {"checks": [{"metric": "selection_rate", "ratio": {"min": 0.7}}]},
            ["at least 0.8 became at least 0.7"],
        ),
        ({"checks": [{**FOUR_FIFTHS, "severity": "warn"}]}, ["severity is now warn"]),
        ({"checks": [{"metric": "selection_rate", "difference": {"max": 0.1}}]}, ["the check is gone"]),
        ({"exclude_below": {"count": 5}}, ["exclude_below leaves more groups out"]),
    ],
)
def test_loosened_bounds_are_listed(earlier, changes, loosened):
    document = evaluate(decision_policy(**changes), GAP, baseline=earlier).to_dict()
    assert document["baseline"]["loosened"] == [
        f"selection_rate ratio by group: {change}." for change in loosened
    ]


@pytest.mark.parametrize("content", ["{", "[]", '{"schema_version": 2}'])
def test_a_baseline_that_is_no_report_is_refused(tmp_path, content):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=r"bad\.json"):
        evaluate(decision_policy(), GAP, baseline=tmp_path / "bad.json")

"""The fixtures were written by version 1. Never regenerate them: later releases must still open them."""

import json
from pathlib import Path

import pytest

import fairpromote

FIXTURES = Path(__file__).with_name("fixtures")


def test_a_version_1_policy_runs_against_its_version_1_report():
    now = fairpromote.evaluate(FIXTURES / "policy-v1.yaml", baseline=FIXTURES / "report-v1.json").to_dict()
    assert now["baseline"] == {"file": "report-v1.json", "verdict": "fail", "moved": 0, "loosened": []}


def test_every_field_of_version_1_is_still_written():
    then = json.loads((FIXTURES / "report-v1.json").read_text("utf-8"))
    now = fairpromote.evaluate(FIXTURES / "policy-v1.yaml").to_dict()
    assert then.keys() <= now.keys()
    assert then["rows"].items() <= now["rows"].items()
    for old, new in zip(then["systems"], now["systems"], strict=True):
        assert old.keys() <= new.keys()
        for before, after in zip(old["findings"], new["findings"], strict=True):
            assert before.keys() <= after.keys()
            assert (after["group"], after["verdict"]) == (before["group"], before["verdict"])
            assert after["ratio"] == pytest.approx(before["ratio"])

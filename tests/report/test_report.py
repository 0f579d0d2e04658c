import json

import pytest

import fairpromote
from tests.helpers import decision_policy, decisions


@pytest.fixture
def report(tmp_path):
    decisions(a=(9, 10), b=(0, 10)).to_csv(tmp_path / "people.csv", index=False)
    return fairpromote.evaluate(
        decision_policy(protected={"group": {"reference": "b"}}), tmp_path / "people.csv"
    )


def test_the_dict_the_frame_and_the_file_agree(report, tmp_path):
    report.save(tmp_path / "out.json")
    document = report.to_dict()
    assert json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail) == document
    assert document["systems"][0]["findings"][0]["ratio"] is None  # against a rate of zero
    assert report.to_frame()[["system", "group", "numerator"]].to_numpy().tolist() == [["column", "a", 9]]


def test_saving_never_replaces_the_data(report, tmp_path):
    before = (tmp_path / "people.csv").read_bytes()
    with pytest.raises(fairpromote.InputError, match="reads that file"):
        report.save(tmp_path / "fine.md", tmp_path / "people.csv")
    assert (tmp_path / "people.csv").read_bytes() == before
    assert not (tmp_path / "fine.md").exists()


def test_saving_never_replaces_the_baseline(report, tmp_path):
    report.save(tmp_path / "before.json")
    later = fairpromote.evaluate(
        decision_policy(), tmp_path / "people.csv", baseline=tmp_path / "before.json"
    )
    with pytest.raises(fairpromote.InputError, match="reads that file"):
        later.save(tmp_path / "before.json")


def test_the_exception_says_why(report):
    assert not report
    with pytest.raises(fairpromote.PolicyNotMet, match=r"INCONCLUSIVE.*9 of 10.*is zero"):
        report.raise_for_verdict()

"""Real data against answers worked out with statsmodels, SciPy and scikit-learn."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from fairpromote import evaluate
from tests.helpers import POLICIES, finding, findings


def test_ricci(cli):
    ran = cli("evaluate", POLICIES / "ricci.yaml", "--format", "json")
    gated, alternative = json.loads(ran.out)["systems"]
    found = {f["group"]: f for f in gated["findings"]}
    assert ran.code == 1
    for group, expected in {
        "Black": (9, 27, 0.5528, 0.3001, 0.9155, 0.0230),
        "Hispanic": (6, 23, 0.4327, 0.203, 0.807, 0.0072),
    }.items():
        f = found[group]
        assert (f["numerator"], f["denominator"], f["ratio"], *f["interval"], f["p_value"]) == pytest.approx(
            expected, abs=5e-4
        )
    assert alternative["verdict"] == "pass"
    assert {f["group"]: f["numerator"] for f in alternative["findings"]} == {
        "White": 34,
        "Black": 12,
        "Hispanic": 10,
    }


def test_the_demo_passes_only_with_its_mitigation():
    systems = evaluate(POLICIES / "salaries.yaml").to_dict()["systems"]
    assert [(s["role"], s["verdict"]) for s in systems[:2]] == [("gated", "pass"), ("baseline", "fail")]


def test_ricci_by_position(acceptance):
    report = evaluate(acceptance / "ricci-pools.yaml")
    assert report.verdict == "fail"
    for group, expected in {"B": (0.5575, 0.0207, 0.988), "H": (0.4347, 0.0051, 0.568)}.items():
        f = finding(report, group=group)
        assert (f["ratio"], f["p_value"], f["breslow_day_p"]) == pytest.approx(expected, abs=5e-4)


def test_the_local_law_144_worked_example(acceptance, validation_data):
    printed = pd.read_csv(validation_data / "ll144_example.csv")
    report = evaluate(acceptance / "ll144.yaml")
    ratios = {f["group"]: round(f["ratio"], 3) for f in findings(report, attribute="sex × race")}
    assert ratios == dict(zip(printed.sex + " × " + printed.race, printed.printed_impact_ratio, strict=True))
    smallest = "Female × Native American or Alaska Native"
    assert [f["group"] for f in findings(report, verdict="fail")] == [smallest]
    lenient = evaluate({"extends": str(acceptance / "ll144.yaml"), "exclude_below": {"share": 0.02}})
    assert (lenient.verdict, finding(lenient, group=smallest)["numerator"]) == ("pass", 7)


def test_the_company_wide_model(acceptance):
    report = evaluate(acceptance / "hr.yaml")
    document = report.to_dict()
    assert document["rows"]["used"] == 54_808
    assert {system["overall"]["selected"] for system in document["systems"]} == {4659}
    assert document["systems"][0]["overall"]["auc"] >= 0.88
    for system in (0, 1):
        assert finding(report, system, metric="tpr", group="<40")["ratio"] == pytest.approx(0.79, abs=0.05)


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("evaluate", "sklearn xgboost fairlearn aif360 statsmodels scipy.stats torch duckdb matplotlib"),
        ("validate", "pandas scipy pyarrow sklearn"),
    ],
)
def test_heavy_libraries_stay_unloaded(command, unwanted):
    arguments = [sys.executable, "-X", "importtime", "-m", "fairpromote", command, POLICIES / "ricci.yaml"]
    ran = subprocess.run(arguments, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode in (0, 1)
    assert "pluggy" in imported
    assert not imported & set(unwanted.split())

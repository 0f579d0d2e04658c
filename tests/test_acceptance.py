"""Real data against answers worked out with statsmodels, SciPy and scikit-learn."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fairpromote import evaluate
from fairpromote.audit.stats.stratified import Tables
from tests.audit.helpers import table_of
from tests.helpers import POLICIES, decision_policy, finding, findings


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


def test_the_shortlist_of_real_faculty_fails_and_cutoffs_by_sex_would_pass():
    verdicts = {s["label"]: s["verdict"] for s in evaluate(POLICIES / "salaries.yaml").to_dict()["systems"]}
    assert (verdicts["tabular"], verdicts["group_cutoffs"]) == ("fail", "pass")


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


def test_connecticut_v_teal(acceptance):
    report = evaluate(acceptance / "teal.yaml")
    found = {f["stage"]: (f["numerator"], f["denominator"], round(f["ratio"], 4)) for f in findings(report)}
    assert found == {"exam": (26, 48, 0.681), "decision": (11, 26, 2.4901), None: (11, 48, 1.6958)}
    assert (report.verdict, round(finding(report, stage="exam")["p_value"], 4)) == ("fail", 0.0004)


def test_hiring_in_three_rounds(acceptance):
    found = findings(evaluate(acceptance / "hiring-stages.yaml"))
    assert [f["ratio"] for f in found] == pytest.approx([0.981, 0.445, 0.536, 0.234], abs=5e-4)
    assert [f["denominator"] for f in found] == [311, 152, 7, 311]


def test_full_professors_like_with_like(acceptance):
    found = finding(evaluate(acceptance / "adjusted.yaml"))
    assert (found["ratio"], found["adjusted"]["ratio"]) == (
        pytest.approx(0.6663, abs=5e-4),
        pytest.approx(0.83, abs=0.03),
    )


@pytest.mark.parametrize(
    ("name", "counts", "ratio"),
    [("waiting", (100, 1327, 447, 4765), 0.824), ("quarters", (179, 2444, 381, 3676), 0.72)],
)
def test_promotions_over_time(acceptance, name, counts, ratio):
    found = finding(evaluate(acceptance / f"{name}.yaml"), period=None)
    assert (
        tuple(found[side + part] for side in ("", "reference_") for part in ("numerator", "denominator"))
        == counts
    )
    assert found["ratio"] == pytest.approx(ratio, abs=0.005)


def test_hires_over_eight_exams(validation_data):
    exams = pd.read_csv(validation_data / "blackhire.csv")
    rows = [(e.exam, e.race, e.hired, e.applicants) for e in exams.itertuples()]
    policy = decision_policy(
        data={"count": "people"}, pools="exam", protected={"group": {"reference": "white"}}
    )
    found = finding(evaluate(policy, table_of(rows, "exam", "group")))
    assert (found["ratio"], found["z"], 306 + found["shortfall"]) == pytest.approx(
        (0.5007, -12.0764, 551.3953), abs=1e-4
    )
    assert 3.305e-38 <= found["p_value"] <= 2 * 3.305e-38
    black, white = (
        exams[exams.race == race][["hired", "applicants"]].to_numpy(float).T for race in ("black", "white")
    )
    tables = Tables.informative(*black, *white, np.zeros(8, dtype=int), 1)
    assert sum(tables.exact(0)[1:]) == pytest.approx(3.305e-38, rel=1e-3, abs=0)

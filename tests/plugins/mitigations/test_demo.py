import json
import runpy
import shutil

import pandas as pd

import fairpromote
from tests.helpers import POLICIES


def test_the_points_scheme_fails_and_the_blind_repair_passes(cli, tmp_path):
    ran = cli("evaluate", POLICIES / "company.yaml", "--report", tmp_path / "demo.html", "--format", "json")
    assert ran.code == 0
    assert "synthetic" in (tmp_path / "demo.html").read_text(encoding="utf-8")
    gated, baseline = json.loads(ran.out)["systems"]
    assert (gated["verdict"], gated["group_aware"], baseline["verdict"]) == ("pass", False, "fail")
    pasted = {"extends": str(POLICIES / "company.yaml"), **gated["proposal"]["policy"]}
    assert fairpromote.evaluate(pasted).verdict == "pass"


def test_the_company_is_what_its_script_writes(tmp_path):
    runpy.run_path(shutil.copy(POLICIES / "data" / "company.py", tmp_path))
    pd.testing.assert_frame_equal(
        *(pd.read_csv(folder / "company.csv") for folder in (tmp_path, POLICIES / "data"))
    )


def test_no_shipped_policy_gates_on_a_group_aware_method():
    package = POLICIES.parent / "src" / "fairpromote"
    for path in (
        *POLICIES.glob("*.yaml"),
        *package.rglob("*.yaml"),
        *(POLICIES.parent / "docs").rglob("*.yaml"),
    ):
        assert "\ngroup_aware_basis" not in path.read_text(encoding="utf-8"), path

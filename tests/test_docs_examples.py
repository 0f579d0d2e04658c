import json
import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest

import fairpromote
from fairpromote.testing import synthetic_staff
from tests.helpers import ROOT

EXAMPLES = ROOT / "docs/examples"


def test_the_tutorial_installs_and_runs(tmp_path):
    source, site = shutil.copytree(EXAMPLES / "tutorial", tmp_path / "tutorial"), tmp_path / "site"
    offline = ["--quiet", "--no-index", "--no-build-isolation", "--no-deps", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, source], check=True)
    synthetic_staff(1200).to_csv(tmp_path / "staff.csv", index=False)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            [sys.executable, "-m", *arguments], cwd=source, env=environment, capture_output=True, text=True
        )

    ran = python("fairpromote", "evaluate", "policy.yaml", "--data=../staff.csv", "--format=json")
    document = json.loads(ran.stdout)
    assert [(system["label"], system["verdict"]) for system in document["systems"]] == [
        ("scorecard + drop_proxies", "pass"), ("scorecard", "fail"),
    ]  # fmt: skip
    assert document["systems"][0]["notes"][0] == "Left out exam."
    assert document["systems"][0]["findings"][1]["metric"] == "missed_rate"
    assert document["sections"][0]["title"] == "The scorecard"
    assert "3 passed" in python("pytest", "-q", "-p", "no:cacheprovider", "tests").stdout


def test_ones_own_model_is_gated_in_under_15_lines(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "own-model", tmp_path / "own"))
    synthetic_staff(400).to_csv("staff.csv", index=False)
    assert all(
        len((EXAMPLES / "own-model" / name).read_text().splitlines()) < 15
        for name in ("gate.py", "my_model.py")
    )
    with pytest.raises(fairpromote.PolicyNotMet, match="does not meet the policy"):
        runpy.run_path("gate.py")
    assert cli("evaluate", "policy.yaml", "--data=staff.csv", "--plugin=my_model.py").code == 1


@pytest.mark.parametrize("page", ["plugins.md", "ci.md"])
def test_listings_in_the_docs_are_the_files_that_are_tested(page):
    listings = re.findall(
        r"\]\((examples/[^)]+)\):\n\n```\w+\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S
    )
    assert listings
    for path, listing in listings:
        assert listing == (ROOT / "docs" / path).read_text("utf-8"), path

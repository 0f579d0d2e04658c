import os
import shlex
import subprocess
import sys

from ruamel.yaml import YAML

from tests.helpers import ROOT, decision_policy, decisions

ACTION = YAML(typ="safe").load(ROOT / "action.yml")


def write_policies(folder):
    (folder / "policies").mkdir()
    for name, selected in (("good one", 5), ("bad", 1)):
        decisions(a=(5, 10), b=(selected, 10)).to_csv(folder / f"{name}.csv", index=False)
        policy = decision_policy(name=name, data={"path": f"../{name}.csv"})
        YAML(pure=True).dump(policy, folder / "policies" / f"{name}.yaml")


def test_inputs_reach_the_scripts_only_through_the_environment():
    steps = ACTION["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert all(f"inputs.{name} " in str(steps) for name in ACTION["inputs"])


def test_the_gate_step(tmp_path):
    write_policies(tmp_path)
    program = tmp_path / "fairpromote/bin/fairpromote"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m fairpromote "$@"\n')
    program.chmod(0o755)
    step = ACTION["runs"]["steps"][-1]
    inputs = {
        "POLICIES": "policies/*.yaml\n",
        "REPORTS": "my report.xml\n$(touch made).json",
        "SUMMARY": "true",
    }
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
    environment = os.environ | dict.fromkeys(step["env"], "") | inputs | runner

    ran = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]], cwd=tmp_path, env=environment, capture_output=True
    )

    assert ran.returncode == 1
    assert (tmp_path / "outputs").read_text() == "verdict=fail\nexit-code=1\n"
    assert 'PASS: the system meets the policy "good one"' in (tmp_path / "summary").read_text("utf-8")
    assert (tmp_path / "my report.xml").exists()
    assert (tmp_path / "$(touch made).json").exists()
    assert not (tmp_path / "made").exists()


def test_the_gitlab_recipe_writes_the_artifacts_that_it_names(cli, tmp_path, monkeypatch):
    write_policies(tmp_path)
    monkeypatch.chdir(tmp_path)
    job = YAML(typ="safe").load(ROOT / "docs/examples/gitlab-ci.yml")["fairness"]
    words = [
        path
        for word in job["script"][-1].split()[1:]
        for path in (tmp_path.glob(word) if "*" in word else [word])
    ]
    assert cli(*words).code == 1
    assert all(
        (tmp_path / name).exists()
        for name in (*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"])
    )

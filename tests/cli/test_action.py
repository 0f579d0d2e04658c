import os
import shlex
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.helpers import ROOT, decision_policy, decisions

ACTION = YAML(typ="safe").load(ROOT / "action.yml")


def write_policies(folder):
    (folder / "policies").mkdir()
    for name, selected in (("good one", 50), ("bad", 10)):
        decisions(a=(50, 100), b=(selected, 100)).to_csv(folder / f"{name}.csv", index=False)
        policy = decision_policy(name=name, data={"path": f"../{name}.csv"})
        YAML(pure=True).dump(policy, folder / "policies" / f"{name}.yaml")


def test_inputs_reach_the_scripts_only_through_the_environment():
    steps = ACTION["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert all(f"inputs.{name} " in str(steps) for name in ACTION["inputs"])


def run_step(name, folder, **inputs):
    """Run a step's script as a runner would, with `folder` as the workspace."""
    (step,) = (step for step in ACTION["runs"]["steps"] if step.get("name") == name)
    runner = {
        "RUNNER_TEMP": str(folder),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_OUTPUT": "outputs",
        "GITHUB_STEP_SUMMARY": "summary",
    }
    environment = os.environ | dict.fromkeys(step["env"], "") | inputs | runner
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def installed(folder, name, script):
    program = folder / "fairpromote/bin" / name
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return str(program)


def test_the_install_is_pinned_and_its_cache_follows_the_pins(tmp_path):
    (tmp_path / "my needs.txt").write_text("lightgbm\n")
    for inputs in ({}, {"REQUIREMENTS": "my needs.txt"}, {"CONSTRAINTS": "my needs.txt"}):
        assert run_step("Find the pinned versions", tmp_path, **inputs).returncode == 0
    values = [line.partition("=")[2] for line in (tmp_path / "outputs").read_text().splitlines()]
    assert values[::2] == [str(ROOT / "constraints.txt")] * 2 + ["my needs.txt"]
    assert len(set(values[1::2])) == 3
    assert run_step("Find the pinned versions", tmp_path, CONSTRAINTS="absent.txt").returncode != 0

    python = installed(tmp_path, "python", 'printf "%s|" "$@"')
    ran = run_step("Install fairpromote", tmp_path, PYTHON=python, CONSTRAINTS="a b", REQUIREMENTS="c d")
    assert f"--cache-dir|{tmp_path}/fairpromote-pip|--constraint|a b|--requirement|c d|" in ran.stdout


@pytest.mark.parametrize("trusted", [False, True])
def test_a_model_is_passed_on_and_trusted_only_when_told(trusted, tmp_path):
    installed(tmp_path, "fairpromote", 'printf "%s|" "$@"')
    ran = run_step(
        "Evaluate", tmp_path, POLICIES="p.yaml", MODEL="my model.pkl", TRUST_MODEL=str(trusted).lower()
    )
    assert "|--model=my model.pkl|" in ran.stdout
    assert ("|--trust-model|" in ran.stdout) == trusted
    assert ACTION["inputs"]["trust-model"]["default"] == "false"


def test_the_example_workflow_is_the_manuals_and_uses_real_inputs():
    example = ROOT / "docs/examples/github-workflow.yml"
    job = YAML(typ="safe").load(example)["jobs"]["fairness"]
    assert example.read_text() in (ROOT / "docs/ci.md").read_text("utf-8")
    assert job["permissions"] == {"contents": "read", "security-events": "write", "actions": "read"}
    assert job["steps"][1]["with"].keys() <= ACTION["inputs"].keys()


def test_the_gate_step(tmp_path):
    write_policies(tmp_path)
    installed(tmp_path, "fairpromote", f'exec {shlex.quote(sys.executable)} -m fairpromote "$@"')
    reports = "my report.xml\n$(touch made).json"

    ran = run_step("Evaluate", tmp_path, POLICIES="policies/*.yaml\n", REPORTS=reports, SUMMARY="true")

    assert ran.returncode == 1
    assert (tmp_path / "outputs").read_text() == "verdict=fail\nexit-code=1\n"
    assert "good one" in (tmp_path / "summary").read_text("utf-8")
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

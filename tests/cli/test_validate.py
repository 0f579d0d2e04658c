import re
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.helpers import POLICIES, ROOT, decision_policy


def test_every_policy_is_checked_and_the_table_only_on_request(cli, tmp_path):
    good, bad, worse = (tmp_path / f"{name}.yaml" for name in ("good", "bad", "worse"))
    for path, extra in ((good, {}), (bad, {"sead": 1}), (worse, {"checks": []})):
        YAML(pure=True).dump(decision_policy(data={"path": "people.csv"}, **extra), path)
    ran = cli("validate", bad, good, worse)
    assert ran.code == 2
    assert f"{good}: valid" in ran.out
    assert "Did you mean 'seed'" in ran.err
    assert "worse.yaml" in ran.err

    assert cli("validate", good).code == 0
    (tmp_path / "people.csv").write_text("group,chosen\na,1\nb,\n")
    ran = cli("validate", good, "--with-data")
    assert (ran.code, "line 3" in ran.err) == (2, True)


@pytest.mark.parametrize("arguments", [["--help"], ["validate", str(POLICIES / "salaries.yaml")]])
def test_it_starts_without_the_heavy_libraries(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "fairpromote", *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not {"pandas", "scipy", "matplotlib", "sklearn"} & {
        line.split()[-1] for line in ran.stderr.splitlines()
    }


def test_the_pre_commit_hook(cli):
    (hook,) = YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")
    names = [
        "policy.yaml",
        "hr/senior.policy.yml",
        "policies/a.yaml",
        "policies/data/b.yaml",
        "network-policy.yaml",
    ]
    assert [name for name in names if re.search(hook["files"], name)] == names[:3]
    assert cli(*hook["entry"].split()[1:], *POLICIES.glob("*.yaml")).code == 0


@pytest.mark.parametrize("command", ["evaluate", "init", "validate", "schema"])
def test_help_has_examples(cli, command):
    assert f"  fairpromote {command} " in cli(command, "--help").out


def test_the_shell_completes_example_names(cli, monkeypatch):
    monkeypatch.setenv("_FAIRPROMOTE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "fairpromote init --example mo")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert cli().out.split() == ["model"]

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from tests.helpers import decision_policy, decisions

CRASHING = """
import fairpromote

class Crash(fairpromote.Predictor):
    name, learns, gives_decisions = "crash", False, True

    def fit(self, training):
        raise ZeroDivisionError

def fairpromote_predictors():
    return [Crash]
"""


@pytest.fixture(autouse=True)
def policies(tmp_path, monkeypatch):
    """Each is named for its exit code."""
    monkeypatch.chdir(tmp_path)
    for code, selected in {0: (5, 5), 1: (9, 1), 3: (10, 10)}.items():
        decisions(Zoë=(selected[0], 10), 東京=(selected[1], 10)).to_csv(f"{code}.csv", index=False)
    for code in range(5):
        policy = decision_policy(
            data={"path": f"{code % 4}.csv"}, **{"predictor": "crash"} if code == 4 else {}
        )
        YAML(pure=True).dump(policy, Path(f"{code}.yaml"))
    Path("crash.py").write_text(CRASHING)


@pytest.mark.parametrize(
    ("codes", "worst"), [("03", 3), ("310", 1), ("123", 2), ("241", 4), ("24", 4), ("00", 0)]
)
def test_the_worst_policy_decides(cli, codes, worst):
    assert cli("evaluate", *(f"{code}.yaml" for code in codes), "--plugin", "crash.py").code == worst


def test_a_policy_that_gave_no_verdict_is_in_every_report(cli):
    kinds = ("html", "md", "xml", "sarif", "csv")
    ran = cli("evaluate", "0.yaml", "2.yaml", "--format=json", *(f"--report=out.{kind}" for kind in kinds))
    document = json.loads(ran.out)
    assert (document["verdict"], document["reports"][0]["verdict"]) == ("error", "pass")
    assert document["errors"][0]["file"] == "2.yaml"
    assert ElementTree.parse("out.xml").getroot().get("errors") == "1"
    assert (
        json.loads(Path("out.sarif").read_text())["runs"][0]["invocations"][0]["executionSuccessful"] is False
    )
    assert all("2.yaml" in Path(f"out.{kind}").read_text("utf-8") for kind in kinds)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--report=nowhere/out.html"], "cannot write there"),
        (["--report=out.pdf"], "must end in one of"),
        (["--report=0.csv"], "reads that file"),
        (["--report=link.csv"], "reads that file"),
        (["--data=1.csv", "--report=1.csv"], "reads that file"),
        (["--data=1.csv", "--report=0.csv"], "reads that file"),
        (["--baseline=old.json", "--report=old.json"], "reads that file"),
        (["--cases=0.csv"], "reads that file"),
        (["--report=out.md", "--report=./out.md"], "named twice"),
        (["--baseline=old.json"], "not one policy's JSON report"),
        (["0.yaml", "--baseline=old.json"], "for one policy"),
        (["missing.yaml", "--report=1.csv"], "may be the data of a policy that did not load"),
    ],
)
def test_bad_outputs_are_refused_before_the_work_starts(cli, arguments, message):
    Path("link.csv").symlink_to("0.csv")
    Path("old.json").write_text("{}")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ran = cli("evaluate", "4.yaml", "--plugin=crash.py", *arguments)  # it would exit 4 if it ran
    assert (ran.code, message in ran.err) == (2, True), ran.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_write_that_fails_half_way_leaves_the_earlier_report(cli, monkeypatch):
    Path("out.md").write_text("earlier")

    def disk_full(batch, kind):
        yield b"half"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("fairpromote.report.formats.pieces", disk_full)
    assert cli("evaluate", "0.yaml", "--report=out.md").code == 2
    assert [path.read_text() for path in Path().glob("*out.md")] == ["earlier"]


def test_a_plugin_that_did_not_load_is_mentioned_once(cli):
    Path("broken.py").write_text("import no_such_library")
    ran = cli("evaluate", "0.yaml", "1.yaml", "--plugin=broken.py")
    assert (ran.code, ran.err.count("broken.py did not load: ModuleNotFoundError")) == (1, 1)


def test_an_ascii_terminal_changes_no_exit_code_and_text_needs_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "fairpromote", "evaluate", "3.yaml"]
    ran = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert ran.returncode == 3
    assert "Zo\\xeb" in ran.stdout
    assert not {"matplotlib", "jinja2", "sklearn", "scipy.stats"} & {
        line.split()[-1] for line in ran.stderr.splitlines()
    }


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_a_closed_pipe_changes_no_exit_code(output_format):
    reading, writing = os.pipe()
    os.close(reading)
    command = [
        sys.executable,
        "-m",
        "fairpromote",
        "evaluate",
        "3.yaml",
        f"--format={output_format}",
        "--report=out.md",
    ]
    assert subprocess.run(command, stdout=writing, stderr=writing).returncode == 3
    os.close(writing)
    assert Path("out.md").read_text("utf-8").startswith("## INCONCLUSIVE")

"""Each page's examples run, in order, in a copy of the clone. A command exits 0 unless its comment says."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.policy.model import Policy
from fairpromote.testing import synthetic_staff
from tests.helpers import ROOT, score_policy

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"([^\n]*)\n\n```(\w+)\n(.*?)```", re.S)
# These need the network or change the machine; tests of their own cover them.
NOT_RUN = re.compile(r"openalex|fairpromote fields|pip install")


def page_id(page):
    return page.name


def run_commands(cli, block):
    """Yields what each command printed."""
    for line in block.splitlines():
        words = [
            found
            for word in shlex.split(line.partition(" > ")[0], comments=True)
            for found in sorted(glob.glob(word)) or [word]
        ]
        stated = re.search(r"# exits (\d)$", line)
        ran = cli(*words[1:])
        assert words[0] == "fairpromote"
        assert ran.code == (int(stated[1]) if stated else 0), f"{line}\n{ran.err}"
        yield ran.out


def check_policy(block, introduction):
    """A named policy is saved for the commands that follow; a fragment is checked within a whole one."""
    if named := re.search(r"as `(\S+\.yaml)`", introduction):
        Path(named[1]).write_text(block)
        return
    stated = YAML(typ="safe").load(block) or {}
    if stated.keys() & Policy.model_fields.keys():
        whole = score_policy(protected={"group": {}, "age": {"bins": [40]}}) | stated
        if "elected" in whole["predictor"]:  # that predictor derives its own outcome
            del whole["outcome"]
        assert load_plan(whole).systems


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "plugins.md"], ids=page_id)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "policies", "policies", ignore=shutil.ignore_patterns("sample"))
    if page.name in ("starting.md", "ci.md"):
        synthetic_staff(400).to_excel("staff.xlsx", index=False)
    if page.name == "ci.md":
        shutil.copy("staff.xlsx", "this-round.xlsx")
        assert cli("init", "staff.xlsx").code == 0
        for name in ("impact", "fellow"):  # their own pages make their data
            Path(f"policies/{name}.yaml").unlink()
    printed = ""
    for introduction, language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "sh" and not NOT_RUN.search(block):
            printed = " ".join(" ".join(run_commands(cli, block)).split())
        elif language == "text" and page.name in ("README.md", "tutorial.md"):
            for excerpt in block.split("…"):
                assert " ".join(excerpt.split()) in printed
        elif language == "yaml":
            check_policy(block, introduction)
        elif language == "python":
            exec(block, {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]

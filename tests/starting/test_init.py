import json
from pathlib import Path

import pandas as pd
import pytest

from fairpromote.starting.examples import EXAMPLES
from fairpromote.testing import synthetic_staff
from tests.helpers import POLICIES, decisions


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drafted(cli, table, *arguments):
    """What `init` said, and the report of the policy that it wrote."""
    if isinstance(table, pd.DataFrame):
        table.to_csv("table.csv", index=False)
    ran = cli("init", "table.csv" if isinstance(table, pd.DataFrame) else table, *arguments)
    assert ran.code == 0, ran.err
    return ran.out, json.loads(cli("evaluate", "policy.yaml", "--format=json").out)


def counts(document):
    return {row["group"]: (row["selected"], row["size"]) for row in document["systems"][0]["groups"]}


def test_a_spreadsheet_becomes_a_page_in_two_commands(cli):
    staff = synthetic_staff(200).rename(
        columns={"gender": "Gender", "promoted": "Promoted?", "id": "Employee ID"}
    )
    staff.to_excel("staff.xlsx", index=False, startrow=2)
    said, document = drafted(cli, "staff.xlsx")
    women = staff[staff["Gender"] == "female"]["Promoted?"] == "yes"
    assert counts(document)["female"] == (women.sum(), len(women))
    assert counts(document)["<40"][1] == (staff["age"] < 40).sum()
    assert "These are guesses" in said
    assert said.endswith("Next: fairpromote evaluate policy.yaml --report report.html\n")
    assert cli("evaluate", "policy.yaml", "--report", "report.html").code == 1
    assert "staff (draft, with guessed columns)" in Path("report.html").read_text("utf-8")


def test_what_is_stated_is_not_guessed(cli):
    said, document = drafted(
        cli, POLICIES / "data/ricci.csv", "--protected=race", "--score=Combine", "--cutoff=70"
    )
    assert "guess" not in said + document["name"]
    assert counts(document) == {"B": (9, 27), "H": (6, 23), "W": (41, 68)}


def test_a_table_of_counts_with_a_totals_row(cli):
    table = pd.DataFrame(
        {"Sex": ["Male", "Female", "Total"], "Applicants": [80, 40, 120], "Hired": [48, 12, 60]}
    )
    assert counts(drafted(cli, table)[1]) == {"Female": (12, 40), "Male": (48, 80)}


def test_messy_values_are_settled_and_each_settlement_is_said(cli):
    table = pd.DataFrame(
        {
            "sex": ["F", "female", "M", "male", "male", "declined", "female", "male"],
            "manager_gender": "male",
            "decision": [
                "Promoted",
                "Not promoted",
                "Promoted",
                "Deferred",
                "",
                "Promoted",
                "n/a",
                "promoted",
            ],
        }
    )
    said, document = drafted(cli, table)
    assert counts(document) == {"female": (1, 2), "male": (2, 3), None: (1, 1)}
    for guess in (
        "'F' under 'sex' is 'female'",
        "'declined' under",
        "all mean not selected",
        "2 rows with a blank",
    ):
        assert guess in said


def test_ticks_and_blanks(cli):
    table = pd.DataFrame({"gender": list("ffmm"), "promoted": ["x", "", "x", "x"]})
    assert counts(drafted(cli, table)[1]) == {"f": (1, 2), "m": (2, 2)}


@pytest.mark.parametrize(
    "header", ['a: {b} # "c" \\', "*x &y !!z", "null", "2024", "größe\x7f\x9b", "- x\nseed: 5"]
)
def test_headers_and_values_stay_text(cli, header):
    table = decisions(a=(3, 4), b=(1, 4)).rename(columns={"group": header})
    table["chosen"] = table["chosen"].map({1: "[ok]: #", 0: "no"})
    _, document = drafted(cli, table, f"--protected={header}", "--decision=chosen", "--positive=[ok]: #")
    assert document["systems"][0]["groups"][0]["attribute"] == header
    assert counts(document) == {"a": (3, 4), "b": (1, 4)}


def test_a_wild_guess_is_called_one(cli):
    said, _ = drafted(cli, pd.DataFrame({"colour": ["red", "blue"] * 3, "x": range(6)}))
    assert "nothing marks it as such" in said
    assert "being the last column of numbers" in said


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("gender,city\nf,Rome\nm,Oslo\n", [], "--decision or --score"),
        ("x,score\n1,2\n3,4\n", [], "--protected"),
        ("gender,decision\nf,up\nm,stay\n", [], "--positive"),
        ("gender,score\nf,1\nm,2\nf,absent\n", [], "line 4"),
        ("gender,score\nf,1\nm,2\n", ["--protected=gendr"], "Did you mean 'gender'"),
        ("gender,score\nf,1\nm,2\n", ["--share=25"], "0.25"),
        ("gender,score\nf,1\nm,2\n", ["--out=table.csv"], "stays as it is"),
        ("gender,score\nf,1\nm,2\n", ["--example=model"], "its own table"),
        ("gender,score\n", [], "no rows"),
    ],
)
def test_when_it_cannot_it_says_why_and_writes_nothing(cli, text, arguments, message):
    Path("table.csv").write_text(text)
    ran = cli("init", "table.csv", *arguments)
    assert (ran.code, message in ran.err) == (2, True), ran.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"table.csv": text}


def test_the_table_is_found_from_wherever_the_policy_is(cli):
    Path("policies").mkdir()
    Path("t.csv").write_text("gender,score\nf,1\nm,2\n")
    assert cli("init", "t.csv", "--out=policies/p.yaml").code == 0
    assert cli("validate", "policies/p.yaml", "--with-data").code == 0


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_runs_and_is_labelled_synthetic(cli, name):
    assert cli("init", "--example", name).code == 0
    ran = cli("evaluate", f"{name}-example/policy.yaml", "--format=json")
    assert ran.code in (0, 1), ran.err
    assert "(synthetic data)" in json.loads(ran.out)["name"]
    assert cli("init", "--example", name).code == 2
    assert [path.name for path in Path().iterdir()] == [f"{name}-example"]

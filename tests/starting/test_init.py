import io
import json
import shlex
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from fairpromote.starting.examples import EXAMPLES
from fairpromote.starting.synthetic import synthetic_round, synthetic_years
from fairpromote.testing import synthetic_staff
from tests.helpers import POLICIES, decisions


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def asked(cli, table, *arguments):
    """The questions, and the flags of the command that takes each guess."""
    table.to_csv("table.csv", index=False)
    ran = cli("init", "table.csv", *arguments)
    assert (ran.code, Path("policy.yaml").exists()) == (2, False), ran.out
    return ran.err, shlex.split(ran.err.splitlines()[-1].partition("init table.csv")[2])


def drafted(cli, table, *arguments):
    """What `init` said, and the report of the policy that it wrote."""
    if isinstance(table, pd.DataFrame):
        table.to_csv("table.csv", index=False)
    ran = cli("init", "table.csv" if isinstance(table, pd.DataFrame) else table, *arguments)
    assert ran.code == 0, ran.err
    return ran.out, json.loads(cli("evaluate", "policy.yaml", "--format=json").out)


def written():
    return YAML(typ="safe").load(Path("policy.yaml"))


def counts(document):
    return {row["group"]: (row["selected"], row["size"]) for row in document["systems"][0]["groups"]}


def round_of(**groups):
    table = decisions(**groups).rename(columns={"group": "sex", "chosen": "promoted"})
    return table.assign(promoted=table.promoted.map({1: "yes", 0: "no"}))


UNEVEN = round_of(f=(20, 200), m=(60, 200))
EVEN = round_of(f=(60, 200), m=(60, 200))


def test_a_clear_spreadsheet_becomes_a_page_in_two_commands(cli):
    staff = synthetic_staff(400).rename(
        columns={"gender": "Gender", "promoted": "Promoted?", "id": "Employee ID"}
    )
    staff.to_excel("staff.xlsx", index=False, startrow=2)
    said, document = drafted(cli, "staff.xlsx")
    women = staff[staff["Gender"] == "female"]["Promoted?"] == "yes"
    assert counts(document)["female"] == (women.sum(), len(women))
    assert counts(document)["<40"][1] == (staff["age"] < 40).sum()
    assert said.endswith("Next: fairpromote evaluate policy.yaml --report report.html\n")
    for column in staff:
        assert f"\n  {column} " in said
        assert f"\n#   {column} " in Path("policy.yaml").read_text()


def test_what_is_stated_is_not_asked(cli):
    document = drafted(cli, POLICIES / "data/ricci.csv", "--score=Combine", "--cutoff=70")[1]
    assert counts(document) == {"B": (9, 27), "H": (6, 23), "W": (41, 68)}


def test_a_table_of_counts_with_a_totals_row(cli):
    table = pd.DataFrame(
        {"Sex": ["Male", "Female", "Total"], "Applicants": [80, 40, 120], "Hired": [48, 12, 60]}
    )
    assert counts(drafted(cli, table)[1]) == {"Female": (12, 40), "Male": (48, 80)}


TALLY = UNEVEN.value_counts().reset_index()
BY_SEX = pd.DataFrame({"sex": ["f", "m"], "Antall": [200, 200], "Opprykk": [20, 60]})
MISLEADING = {
    "counts under any header": TALLY.rename(columns={"count": "Anzahl"}),
    "two counts under any headers": BY_SEX,
    "counts whose departments are gone": pd.concat([TALLY.assign(Anzahl=TALLY["count"] // 2)] * 2).drop(
        columns="count"
    ),
    "counts beside row numbers": TALLY.assign(id=range(4)),
    "an earlier step under the decision's header": UNEVEN.assign(
        promoted=UNEVEN.promoted.map({"yes": "Nominated", "no": "Not nominated"})
    ),
    "a negated header": UNEVEN.assign(promoted=UNEVEN.promoted == "no").rename(
        columns={"promoted": "Passed over"}
    ),
    "one and two": UNEVEN.assign(promoted=UNEVEN.promoted.map({"yes": 2, "no": 1})),
    "last year's round": UNEVEN.rename(columns={"promoted": "promoted last year"}),
    "two rounds": UNEVEN.assign(**{"promoted 2025": ["yes", "no"] * 200}),
    "a qualified yes": UNEVEN.assign(promoted=UNEVEN.promoted.mask(UNEVEN.index < 9, "Promoted (acting)")),
    "blanks for the rejected": UNEVEN.assign(
        promoted=UNEVEN.promoted.mask(UNEVEN.index.isin(range(60, 200)))
    ),
    "repeated rows": pd.concat([UNEVEN.assign(id=range(400)), *[UNEVEN.assign(id=range(400))[:20]] * 2]),
}


@pytest.mark.parametrize("name", MISLEADING)
def test_what_could_pass_if_misread_is_asked_and_the_flags_settle_it(cli, name):
    flags = asked(cli, MISLEADING[name])[1]
    if name == "two counts under any headers":
        assert flags == ["--count", "Antall", "--selected-count", "Opprykk"]
    document = drafted(cli, MISLEADING[name], *flags)[1]
    assert (document["verdict"], counts(document)) == ("fail", {"f": (20, 200), "m": (60, 200)})


def test_a_ranking_is_asked_about_whatever_its_header(cli):
    table = pd.DataFrame({"sex": ["m"] * 100 + ["f", "m"] * 50 + ["f"] * 50, "score": range(1, 251)})
    flags = asked(cli, table, "--score=score", "--share=0.2")[1]
    assert counts(drafted(cli, table, *flags)[1]) == {"f": (0, 100), "m": (50, 150)}


def test_an_unused_column_is_put_to_the_user_only_if_selection_differs_across_it(cli):
    table = EVEN.assign(coin=["heads", "tails"] * 200, kategori=np.where(EVEN.index % 200 < 90, "A", "B"))
    questions, flags = asked(cli, table)
    assert "'coin'" not in questions
    assert flags == ["--protected", "kategori"]
    said, document = drafted(cli, table, *flags)
    assert (document["verdict"], list(written()["protected"])) == ("fail", ["kategori", "sex"])
    assert "no more than by chance" in said


AGES = np.where(EVEN.index % 200 < 90, 22 + EVEN.index % 18, 40 + EVEN.index % 25)


@pytest.mark.parametrize(
    "column",
    [
        {"Alter": AGES},
        {"years": AGES},
        {"band": np.where(AGES < 40, "22-39", "40 and over")},
        {"Jahrgang": date.today().year - AGES},
        {"Geboren": [f"{date.today().year - age}-01-01" for age in AGES]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_age_is_known_by_its_values(cli, column):
    table, as_of = EVEN.assign(**column), f"--as-of={date.today()}"
    flags = asked(cli, table, as_of)[1]
    assert flags[-2:] == ["--protected", *column]
    document = drafted(cli, table, *flags)[1]
    assert document["verdict"] == "fail"
    assert {(120, 180), (0, 220)} < set(counts(document).values())


def test_codes_in_the_range_of_ages_stay_groups(cli):
    codes = [21, 22, 29, 31, 32, 33, 34, 39, 41, 42, 43, 49, 50, 80]
    drafted(cli, EVEN.assign(herkunft=np.resize(codes, 400)), "--protected=herkunft")
    assert written()["protected"]["herkunft"] == {}


def test_what_could_be_age_is_left_out_where_selection_does_not_differ_by_it(cli):
    assert drafted(cli, EVEN.assign(hours=20 + EVEN.index % 30))[1]["verdict"] == "pass"


def test_a_decision_that_may_be_of_another_process_is_set_beside_one_that_parts_the_groups(cli):
    table = EVEN.rename(columns={"promoted": "hired"}).assign(moved_up=UNEVEN.promoted)
    assert "--decision moved_up" in asked(cli, table)[0]
    assert drafted(cli, table.assign(moved_up=["yes", "no"] * 200))[1]["verdict"] == "pass"


def test_a_header_with_a_strange_word_may_be_read_either_way(cli):
    table = UNEVEN.assign(promotion_vetoed=(UNEVEN.promoted == "no") * 1).drop(columns="promoted")
    assert "--decision promotion_vetoed --positive 0" in asked(cli, table)[0]


def test_a_header_that_only_sounds_like_a_control_is_asked_about(cli):
    table = EVEN.assign(**{"Military service": np.where(EVEN.index % 200 < 90, "N", "Y")})
    assert "--protected 'Military service'" in asked(cli, table)[0]


def test_faults_in_a_column_that_is_left_out_do_not_matter(cli):
    assert (
        drafted(cli, EVEN.assign(pay=["tbc", *range(399)], bonus=[f"{at},500" for at in range(1, 401)]))[1][
            "verdict"
        ]
        == "pass"
    )


def test_a_gap_at_every_level_is_no_pass(cli):
    levels = {"L1": round_of(f=(270, 900), m=(60, 100)), "L2": round_of(f=(5, 100), m=(180, 900))}
    table = pd.concat(part.assign(grade=name) for name, part in levels.items())
    assert drafted(cli, table)[1]["verdict"] == "fail"


def test_those_who_declined_are_unknown_and_none_is_an_answer(cli):
    table = round_of(f=(6, 20), m=(6, 20), **{"I don't wish to answer": (4, 4)})
    drafted(cli, table.assign(religion=["None", "Hindu"] * 22))
    assert written()["protected"] == {
        "sex": {"unknown": ["I don't wish to answer"]},
        "religion": {"groups": {"Hindu": ["Hindu"], "None": ["None"]}},
    }


def test_spellings_are_joined_and_each_is_said(cli):
    table = pd.DataFrame(
        {"sex": ["F", "female", "M", "male"], "manager_gender": "male", "promoted": ["x", "", "x", "x"]}
    )
    said, document = drafted(cli, table)
    assert counts(document) == {"female": (1, 2), "male": (2, 2)}
    assert "'F' is 'female'" in said


def test_a_birth_date_gives_age_on_the_day_that_is_asked_for(cli):
    table = EVEN.assign(**{"Date of Birth": ["1986-04-01", "1986-04-02"] * 200})
    assert "--as-of YYYY-MM-DD" in asked(cli, table)[0]
    assert counts(drafted(cli, table, "--as-of=2026-04-01")[1])[">=40"] == (60, 200)


def test_stages_and_controls_are_found(cli):
    drafted(cli, synthetic_round(800))
    policy = written()
    assert [(stage["name"], stage.get("withdrawn")) for stage in policy["stages"]] == [
        ("eligible", None),
        ("nomination", ["withdrew"]),
    ]
    assert (policy["predictor"]["decision"], policy["controls"]) == ("promoted", ["years_in_level", "rating"])


def test_people_by_year_get_their_ranks_in_the_order_in_which_they_rise(cli):
    table = synthetic_years(300).replace({"L3": "zinc", "L4": "bronze", "L5": "silver", "L6": "gold"})
    drafted(cli, table, *asked(cli, table)[1])
    assert (written()["period"], written()["predictor"]["order"]) == (
        "year",
        ["zinc", "bronze", "silver", "gold"],
    )


def test_in_a_terminal_it_asks_and_offers_its_guess(cli, monkeypatch):
    monkeypatch.setattr("fairpromote.cli.commands.init.in_a_terminal", lambda: True)
    UNEVEN.assign(points=np.linspace(0.5, 99, 400)).drop(columns="promoted").to_csv("table.csv", index=False)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    assert (cli("init", "table.csv").code, Path("policy.yaml").exists()) == (2, False)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n9\n3\n25\n0.25\n"))
    ran = cli("init", "table.csv")
    assert "Type a number from 1 to 4" in ran.out
    assert (written()["predictor"]["score"], written()["selection"]) == ("points", {"share": 0.25})


@pytest.mark.parametrize(
    "header", ['a: {b} # "c" \\', "*x &y !!z", "null", "2024", "größe\x7f\x9b", "- x\nseed: 5"]
)
def test_headers_and_values_stay_text(cli, header):
    table = decisions(a=(3, 4), b=(1, 4)).rename(columns={"group": header})
    table["chosen"] = table["chosen"].map({1: "[ok]: #", 0: "no"})
    _, document = drafted(cli, table, f"--protected={header}", "--decision=chosen", "--positive=[ok]: #")
    assert document["systems"][0]["groups"][0]["attribute"] == header
    assert counts(document) == {"a": (3, 4), "b": (1, 4)}


SCORED = ["--score=score", "--cutoff=2", "--best=highest"]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("gender,city\nf,Rome\nm,Oslo\n", [], "--decision or --score"),
        ("x,score\n1,2\n3,4\n5,6\n", SCORED, "--protected"),
        ("gender,decision\nf,up\nm,stay\n", [], "--positive"),
        ("gender,score\nf,1\nm,2\nf,absent\n", SCORED, "line 4"),
        ("gender,score\nf,1\nm,2\nf,absent\n", SCORED, "`--blank`"),
        ("gender,hired,share\nf,yes,0.1\nf,no,0.9\nm,yes,0.5\nm,no,0.5\n", [], "looks like a summary"),
        ("gender,hired\nf,yes\nm,yes\nm,yes\n", [], "everybody is selected"),
        ("gender,Hired,Not hired\nf,10,90\nm,20,80\n", [], "their sum"),
        ("gender,score\nf,1\nm,2\n", ["--protected=gendr"], "Did you mean 'gender'"),
        ("gender,score\nf,1\nm,2\n", ["--pool=score", "--score=score"], "named twice"),
        ("gender,score\nf,1\nm,2\n", ["--encoding=klingon"], "--encoding: 'klingon'"),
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
    Path("t.csv").write_text("gender,hired\nf,yes\nm,no\n")
    assert cli("init", "t.csv", "--out=policies/p.yaml").code == 0
    assert cli("validate", "policies/p.yaml", "--with-data").code == 0


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_runs_and_is_labelled_synthetic(cli, name):
    assert cli("init", "--example", name).code == 0
    ran = cli("evaluate", f"{name}-example/policy.yaml", "--format=json")
    # Each has a planted gap. Eighty Fellows are too few to put it beyond chance.
    assert ran.code == (3 if name == "fellow" else 1), ran.err
    assert "(synthetic data)" in json.loads(ran.out)["name"]
    assert cli("init", "--example", name).code == 2
    assert [path.name for path in Path().iterdir()] == [f"{name}-example"]

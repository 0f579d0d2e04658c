import re

import pandas as pd
import pytest

from fairpromote.bibliometrics.columns import CORPUS_FEATURES, EXPORT_FEATURES, KEY_FEATURES
from fairpromote.bibliometrics.sources import table_views
from tests.bibliometrics.export_files import (
    Author,
    Paper,
    openalex,
    random_papers,
    scopus,
    wos_tabs,
    wos_tagged,
)

NAIVE, PAPERS = random_papers(3)
EXPECTED = NAIVE.features(2008, 0)
FORMATS = [(scopus, ".csv"), (openalex, ".csv"), (wos_tagged, ".txt"), (wos_tabs, ".txt")]
every_format = pytest.mark.parametrize(("write", "suffix"), FORMATS)
ANN = Author(1, "Ames, Ann")


def saved(folder, name, text, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def assert_as_the_reference(table, expected=EXPECTED):
    table = table.rename(lambda id: "a" + str(int(re.search(r"\d+", id)[0]) % 1000)).sort_index()
    pd.testing.assert_frame_equal(
        table,
        expected[table.columns],
        check_dtype=False,
        check_names=False,
        check_index_type=False,
        atol=1e-6,
    )


@every_format
def test_an_export_gives_what_its_totals_can(write, suffix, features, tmp_path):
    table = features(saved(tmp_path, f"export{suffix}", write(PAPERS)), as_of=2008, strict=True)
    assert tuple(table) == EXPORT_FEATURES
    assert_as_the_reference(table)


@every_format
def test_overlapping_batches_count_each_paper_once(write, suffix, features, tmp_path, monkeypatch):
    monkeypatch.setattr(table_views, "STREAM_FROM_BYTES", 0)
    folder, older = tmp_path / "batches", max(PAPERS, key=lambda paper: paper.cited)
    stale = Paper(older.number, older.year, older.authors, 1, older.venue)
    withdrawn = [Paper(900, 2001, [ANN], 50, retracted=retracted) for retracted in (False, True)]
    saved(folder, f"papers{suffix}", write([stale, withdrawn[0], *PAPERS[:25]]), "utf-8-sig")
    saved(folder, f"savedrecs (1){suffix}", write([*PAPERS[20:], withdrawn[1]]), "utf-16")
    saved(folder, "README.txt", "Exported by the library, in May, by hand.\nAsk them.\n")
    table = features(folder, as_of=2008)
    assert_as_the_reference(table)
    assert "1 retracted papers" in table.attrs["said"]
    assert "not read: 'README.txt'" in table.attrs["said"]


@every_format
def test_an_earlier_year_or_a_target_would_leak(write, suffix, refusal, tmp_path):
    export = saved(tmp_path, f"export{suffix}", write(PAPERS))
    assert "leak later citations into features as of 2007" in refusal(export, as_of=2007)
    assert "leak" in refusal(export, "--horizon", 1, as_of=2008)
    assert "Give the year in which it was made" in refusal(export, as_of=2999)


def test_an_exports_own_year(features, refusal, cli, tmp_path):
    dated = saved(tmp_path, "wos.txt", wos_tagged(PAPERS, made=2011))
    assert "as of 2011" in features(dated, as_of=None).attrs["said"]
    assert "it was made in 2011" in refusal(dated, as_of=2008)
    undated = saved(tmp_path, "scopus.csv", scopus(PAPERS))
    assert "may have been made later" in refusal(undated, as_of=None)
    assert features(undated, as_of=2011).idle_years.min() == 3
    assert "--citations" in cli("features", dated, "--yearly", "--out", tmp_path / "yearly").err


def test_a_table_of_citations_gives_an_export_its_history(features, refusal, tmp_path):
    export = saved(tmp_path / "in", "scopus.csv", scopus(PAPERS)).parent
    counts = pd.DataFrame(
        [
            (f"2-s2.0-{id[1:]}", year, NAIVE.cited(id, year) - NAIVE.cited(id, year - 1))
            for id in NAIVE.papers
            for year in range(2000, 2009)
        ],
        columns=["paper_id", "year", "citations"],
    )
    counts.to_csv(export / "citations.csv", index=False)
    table = features(export, "--horizon", 3, as_of=2005, strict=True)
    assert_as_the_reference(table, NAIVE.features(2005, 3))
    assert {"projected_h_index", "future_h_index"} <= set(table)
    assert not {*CORPUS_FEATURES, *KEY_FEATURES} & set(table)
    counts[counts.year > 2006].to_csv(tmp_path / "recent.csv", index=False)
    assert "covers every paper and year" in refusal(
        export, "--citations", tmp_path / "recent.csv", as_of=2008
    )


GOOD = [Paper(1, 2007, [ANN], 1234), Paper(2, 2008, [ANN, Author(2, "Bell, Bo")], 2)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.csv",
            scopus(GOOD).replace('"57000000001",', "5.7E+10,"),
            "'5.7E+10' is not a list of Scopus ids",
        ),
        ("a.csv", scopus(GOOD).replace("Cited by", "Volume"), "it has no 'Cited by'"),
        ("a.csv", scopus(GOOD).replace("1234", "12.5"), "'12.5' is not a number of citations"),
        ("a.csv", openalex(GOOD).replace("1234", ""), "'cited_by_count' is blank"),
        ("a.txt", wos_tagged(GOOD).removesuffix("ER\n\nEF"), "cut short"),
        ("a.txt", wos_tagged(GOOD).replace("\n   Bell", "\nBell"), "'Bell, Bo' has no tag"),
        ("a.txt", wos_tabs(GOOD)[:-30], "line 3: 9 cells, but the header has 10"),
        ("a.txt", wos_tabs(GOOD).replace("\t\r", "\r").replace(" words", "\twords"), "line 2: 11 cells"),
        ("a.txt", "", "the file is empty"),
        ("a.csv", "name,gender\nAnn,f\n", "no publication records"),
    ],
    ids=range(10),
)
def test_a_damaged_export_is_refused(name, text, message, refusal, tmp_path):
    assert message in refusal(saved(tmp_path / "in", name, text), as_of=2008)


def test_the_output_may_lie_beside_the_batches_but_never_replace_one(cli, tmp_path):
    saved(tmp_path, "a.csv", scopus(GOOD))
    runs = [
        cli("features", tmp_path, "--as-of", 2008, "--out", tmp_path / name)
        for name in ("b.csv", "b.csv", "a.csv")
    ]
    assert [ran.code for ran in runs] == [0, 0, 2]


@pytest.mark.parametrize("write", [wos_tagged, wos_tabs])
def test_batches_joined_into_one_file(write, features, tmp_path):
    text = "".join(f"\ufeff{write(papers).rstrip(chr(10))}\n" for papers in (PAPERS[:20], PAPERS[20:]))
    assert_as_the_reference(features(saved(tmp_path, "all.txt", text), as_of=2008))


def test_two_databases_are_not_mixed(refusal, tmp_path):
    saved(tmp_path / "in", "a.csv", scopus(GOOD))
    assert "could count twice" in refusal(
        saved(tmp_path / "in", "b.txt", wos_tagged(GOOD)).parent, as_of=2008
    )


def test_other_ways_of_writing_an_export(features, tmp_path):
    old_scopus = (
        "Authors,Author(s) ID,Year,Cited by,EID\n"
        '"Ames A., Bell B.",11111;22222;,2008,"1,234",e1\n[No author name available],[No author id available],2008,,e2\n'
    )
    (tmp_path / "staff.csv").write_text("name\nAnn Ames\n")
    table = features(saved(tmp_path, "old.csv", old_scopus), "--people", tmp_path / "staff.csv", as_of=2008)
    assert (table.citations.to_dict(), "venues" in table) == ({"Ann Ames": 1234}, False)
    early = wos_tagged(GOOD).replace("PY 2008", "EA FEB 2008")
    assert features(saved(tmp_path, "early.txt", early), as_of=2008).papers_this_year.sum() == 2
    sheet = {"Author Full Names": "Ames, Ann; Bell, Bo", "Times Cited, WoS Core": 7, "Publication Year": 2008}
    pd.DataFrame([sheet | {"UT (Unique WOS ID)": "WOS:1"}]).to_excel(tmp_path / "wos.xlsx", index=False)
    assert features(tmp_path / "wos.xlsx", as_of=2008).citations.to_dict() == {"Ames, Ann": 7, "Bell, Bo": 7}


def test_a_name_is_one_author_however_it_is_encoded(features, tmp_path):
    names = ["Müller, Jo", "Mu\u0308ller, Jo", "Müller,\xa0Jo"]
    text = "Saved in May\n" + wos_tabs([Paper(at, 2008, [Author(1, name)]) for at, name in enumerate(names)])
    assert features(saved(tmp_path, "wos.txt", text), as_of=2008).papers.to_dict() == {"Müller, Jo": 3}


def test_real_exports(features, validation_data, tmp_path):
    folder = validation_data / "exports"
    for name, authors, cited, separator in (
        ("scopus.csv", "Author(s) ID", "Cited by", "; "),
        ("openalex.csv", "authorships.author.id", "cited_by_count", "|"),
    ):
        rows = pd.read_csv(folder / name)
        rows = rows.assign(
            id=rows[authors].str.replace("https://openalex.org/", "").str.split(separator, regex=False)
        )
        expected = rows.explode("id").groupby("id")[cited].sum().to_dict()
        assert features(folder / name, as_of=2026).citations.to_dict() == expected
    (tmp_path / "staff.csv").write_text(
        "id,orcid,researcher id\nx,0000-0002-7401-8575,\ny,0000-0002-6221-347X,\nz,,LLK-6351-2024\n"
    )
    table = features(folder / "wos.txt", "--people", tmp_path / "staff.csv", as_of=None)
    assert (table.papers.tolist(), table.citations["x"], table.recent_coauthors["z"]) == ([1, 1, 1], 8858, 7)

"""Source tables as people save them, through the general reader and through DuckDB's streaming one."""

import pandas as pd
import pytest

from fairpromote.bibliometrics.sources import table_views
from tests.bibliometrics.naive import random_records

RECORDS = random_records(2)


@pytest.fixture(params=["whole", "streamed"])
def source(request, tmp_path, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(table_views, "STREAM_FROM_BYTES", 0)
    return RECORDS.write(tmp_path / "in")


def _with_gaps(frame):
    lines = frame.to_csv(index=False).splitlines()
    empty = "," * (frame.shape[1] - 1)
    return "\n".join([*lines[:3], "", empty, *lines[3:], empty, ""]).encode()


def _untidy(frame):
    frame = frame.map(lambda cell: f" {cell}\xa0" if isinstance(cell, str) else cell)
    return (
        frame.iloc[:, ::-1]
        .rename(columns=lambda name: f" {name.upper().replace('_', ' ')} ")
        .to_csv(index=False)
        .encode()
    )


SAVED = {
    "semicolons, BOM and CRLF": lambda f: f.to_csv(index=False, sep=";", lineterminator="\r\n").encode(
        "utf-8-sig"
    ),
    "title rows": lambda f: b"Export, 2026\n\nResearch office\n" + f.to_csv(index=False).encode(),
    "empty rows": _with_gaps,
    "case, spaces, column order and years as floats": _untidy,
    "UTF-16 with tabs": lambda f: f.to_csv(index=False, sep="\t").encode("utf-16"),
    "quotes and an extra column": lambda f: (
        f.assign(note='a "b",\nc').to_csv(index=False, quoting=1).encode()
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_same_features(form, source, features):
    clean = features(source)
    for name, frame in RECORDS.frames().items():
        (source / f"{name}.csv").write_bytes(SAVED[form](frame))
    untidy = features(source)
    pd.testing.assert_frame_equal(untidy, clean, check_exact=True)
    assert untidy.attrs == clean.attrs


def test_numeric_ids_match_across_formats(features, tmp_path):
    source = RECORDS.write(tmp_path / "in")
    clean, frames = features(source), RECORDS.frames()
    for name, frame in frames.items():
        (source / f"{name}.csv").unlink()
        for column in {"paper_id", "citing_id", "cited_id"} & set(frame):
            frame[column] = frame[column].str[1:].astype(int if name == "authorships" else float)
    frames["papers"].to_excel(source / "papers.xlsx", index=False)
    frames["authorships"].to_csv(source / "Authorships.CSV", index=False)
    frames["citations"].to_parquet(source / "citations.parquet")
    pd.testing.assert_frame_equal(features(source), clean)


@pytest.mark.parametrize("year", ["2003.0", '"2,003"', "2003-07-01", "01/07/2003"])
def test_years_as_spreadsheets_write_them(year, source, features):
    (source / "papers.csv").write_text(f"paper_id,year\np0,{year}\np1,2005\np2,n/a\n")
    assert features(source).career_age["a0"] == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("papers", "paper_id,year\np0,20055\n", "paper 'p0', column 'year': '20055' is not a year"),
        ("papers", "paper_id,published\np0,2005\n", "no column 'year'"),
        ("papers", "paper_id,year,Year\np0,2005,2005\n", "columns 2 and 3"),
        ("papers", "paper_id,year\n", "no paper with an id and a year"),
        ("papers", "paper_id,year\np0,2005\np1,2004\np2,2003,x\n", "4"),
        ("papers", 'paper_id,year,title\np0,2005,"open\np1,2004,x\n', "quot"),
        ("authorships", "paper_id,author_id\nP-0,a\n", "ids written the same way"),
        ("citations", "citing_id,cited_id\nP-1,P-0\n", "ids written the same way"),
        ("citations", "citing_id,cited_id,is_key\np1,p0,maybe\n", "'maybe' is neither yes nor no"),
        ("people", "author_id,gender\na0,female\na0,male\n", "line 3"),
        ("people", "author_id,H_Index\na0,3\n", "the name of a computed column"),
        ("people", "author_id,gender\nnobody,female\n", "none of these people"),
    ],
)
def test_faults_name_the_file_and_the_cause(name, text, message, source, refusal):
    (source / f"{name}.csv").write_text(text)
    error = refusal(source, "--allow-lost-citations")
    assert f"{name}.csv" in error
    assert message in error.rpartition(f"{name}.csv")[2]


def test_a_missing_doubled_or_broken_table_is_refused(refusal, tmp_path):
    source = RECORDS.write(tmp_path / "in")
    (source / "citations.parquet").write_text("not Parquet")
    assert "could each be the citations" in refusal(source)
    (source / "citations.csv").unlink()
    assert "citations.parquet: cannot be read" in refusal(source)
    (source / "citations.parquet").unlink()
    assert "no citations.csv" in refusal(source)
    assert "no such file or folder" in refusal(tmp_path / "absent")


@pytest.mark.parametrize("separator", ["; ", "|", ", "])
def test_several_authors_in_a_cell_are_several_authors(separator, features, tmp_path):
    source = RECORDS.write(tmp_path / "in")
    clean = features(source)
    teams = RECORDS.frames()["authorships"].groupby("paper_id").author_id.agg(separator.join)
    teams.to_csv(source / "authorships.csv")
    pd.testing.assert_frame_equal(features(source), clean)


def test_people_are_carried_over_as_text(features, tmp_path):
    source = RECORDS.write(tmp_path / "in")
    with (source / "authorships.csv").open("a") as file:
        file.write("p0,@home\n")
    rows = [
        'Author_ID;it\'s "x" --;=head;fte;offset',
        "a0;=1+1;x;0,5;-3",
        "a0;=1+1;x;0,5;-3",
        ";;;;",
        "@home;b;;1;2",
    ]
    (source / "people.csv").write_text("\n".join(rows))
    table = features(source)
    assert table.loc["a0"].iloc[-4:].to_dict() == {
        'it\'s "x" --': "'=1+1",
        "'=head": "x",
        "fte": 0.5,
        "offset": -3,
    }
    assert table.fte["'@home"] == 1
    assert "1 duplicate people" in table.attrs["said"]
    assert f"{len(table) - 2} authors who are not in people.csv" in table.attrs["said"]

import gzip
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.bibliometrics.openalex_records import as_works, authorship, numbered_records

RECORDS = numbered_records(4)
WORKS = as_works(RECORDS)


def lines(works):
    return "\n".join(map(json.dumps, works))


def save_pages(folder):
    for start in range(0, len(WORKS), 20):
        page = {"meta": {"count": len(WORKS)}, "results": WORKS[start : start + 20], "group_by": []}
        (folder / f"page{start}.json").write_text(json.dumps(page, indent=2))
    (folder / "last.json").write_text('{"meta": {}, "results": []}')
    (folder / "single.json").write_text(json.dumps(WORKS[0]))
    return folder


def save_lines(folder):
    (folder / "works.jsonl").write_text(lines(WORKS))
    return folder / "works.jsonl"


def save_array(folder):
    (folder / "works.json").write_text(json.dumps(WORKS))
    return folder


def save_snapshot(
    folder,
    write=lambda path, works: path.with_suffix(".gz").write_bytes(gzip.compress(lines(works).encode())),
):
    outdated = WORKS[0] | {"updated_date": "2020-01-01T00:00:00", "authorships": [authorship("A777")]}
    for day, works in (("2020-01-01", [outdated]), ("2026-01-01", WORKS)):
        (folder / f"updated_date={day}").mkdir()
        write(folder / f"updated_date={day}" / "part_000.parquet", works)
    (folder / "manifest.json").write_text('{"entries": []}')
    return folder


def save_parquet_snapshot(folder):
    return save_snapshot(
        folder, lambda path, works: pyarrow.parquet.write_table(pa.Table.from_pylist(works), path)
    )


@pytest.mark.parametrize("save", [save_pages, save_lines, save_array, save_snapshot, save_parquet_snapshot])
def test_works_give_the_same_features_as_tables(save, features, tmp_path):
    (folder := tmp_path / "works").mkdir()
    expected = features(RECORDS.write(tmp_path / "tables"), "--horizon", 3)
    pd.testing.assert_frame_equal(features(save(folder), "--horizon", 3), expected)


def test_placeholders_and_null_authors_get_no_row(features, tmp_path):
    signed = [authorship(author) for author in ("A1", None, "A9999999999", "A5317838346")]
    (tmp_path / "w.jsonl").write_text(
        lines([WORKS[0] | {"authorships": signed, "primary_location": None}, {"id": "A1"}])
    )
    (tmp_path / "staff.csv").write_text("author_id,gender\nhttps://openalex.org/A1,female\n")
    table = features(tmp_path / "w.jsonl", "--people", tmp_path / "staff.csv", as_of=2000)
    assert table.gender.to_dict() == {"A1": "female"}
    assert "3 authorships of a blank or placeholder" in table.attrs["said"]
    assert "1 records that are not works" in table.attrs["said"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(WORKS)[:-40], "cannot be read"),
        ('{"error": "Invalid filter"}', "no OpenAlex works"),
        (
            lines({k: v for k, v in work.items() if k != "referenced_works"} for work in WORKS),
            "no `referenced_works`",
        ),
    ],
    ids=["cut short", "an error page", "saved without references"],
)
def test_broken_works_are_refused(text, message, refusal, tmp_path):
    (tmp_path / "works.jsonl").write_text(text)
    assert message in refusal(tmp_path / "works.jsonl")


def test_recorded_responses(features, validation_data):
    folder = validation_data / "openalex"
    bodies = [json.loads(path.read_text()) for path in folder.glob("*.json")]
    works = {work["id"]: work for body in bodies for work in body.get("results", [body])}.values()
    year = max(work["publication_year"] for work in works)
    ids = [signed["author"]["id"] for work in works for signed in work["authorships"]]
    expected = pd.Series([id.rpartition("/")[2] for id in ids if id]).value_counts()
    assert features(folder, as_of=year).papers.to_dict() == expected.to_dict()


def test_works_saved_without_those_that_cite_them_are_refused(refusal, tmp_path):
    (tmp_path / "w.jsonl").write_text(lines([WORKS[0] | {"cited_by_count": 40, "referenced_works": []}]))
    assert "counts 40 citations of these authors' papers, and only 0" in refusal(
        tmp_path / "w.jsonl", as_of=2000
    )


def test_xpac_retracted_and_paratext_works_count_for_nobody(features, tmp_path):
    article = WORKS[0] | {"authorships": [authorship("A1")], "referenced_works": [], "cited_by_count": 0}
    older = article | {"publication_year": 1972, "referenced_works": [article["id"]]}
    marks = [{"is_xpac": True}, {"is_retracted": True}, {"is_paratext": True}, {"type": "erratum"}]
    others = [older | mark | {"id": f"W90{at}"} for at, mark in enumerate(marks)]
    (tmp_path / "w.jsonl").write_text(lines([article | {"is_xpac": False}, *others]))
    table = features(tmp_path / "w.jsonl", as_of=2000, strict=True)
    assert table.loc["A1", ["papers", "career_age", "citations"]].tolist() == [1, 0, 0]
    assert "4 retracted, paratext and xpac works" in table.attrs["said"]

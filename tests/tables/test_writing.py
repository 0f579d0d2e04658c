import csv

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from fairpromote.errors import InputError
from fairpromote.tables.writing import write_table

CELLS = {
    "=1+1": "'=1+1",
    " @SUM(A1)": "' @SUM(A1)",
    "\u00a0-2+cmd": "'\u00a0-2+cmd",
    "\tx": "'\tx",
    "-1,5": "-1,5",
    "+3%": "+3%",
    'say "no",\nthen go': 'say "no",\nthen go',
    "a\x1b[2J\x00\x9b": "a\\x1b[2J\\x00\\x9b",
    "Łódź": "Łódź",
}
FORMS = [lambda f: f, pa.Table.from_pandas, lambda f: pa.Table.from_pandas(f).to_reader(2)]


def lines(path, separator=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_text_stays_text_in_a_spreadsheet(tmp_path, form, name, separator):
    frame = pd.DataFrame({"=head": list(CELLS), "kind": pd.Categorical(list(CELLS))})
    assert write_table(form(frame), tmp_path / name) == len(CELLS)
    assert lines(tmp_path / name, separator) == [["'=head", "kind"], *([c, c] for c in CELLS.values())]


def test_gaps_are_blank_and_long_ids_keep_their_digits(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [123456789012345.0, np.nan],
            "score": [-0.1, np.inf],
            "mixed": ["a", None],
            "chosen": [True, False],
            "day": pd.to_datetime(["2026-01-02", None]),
        }
    )
    write_table(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == (
        "id,score,mixed,chosen,day\n123456789012345,-0.1,a,True,2026-01-02\n,,,False,\n"
    )


@pytest.mark.parametrize("form", FORMS)
def test_other_formats_keep_cells_as_they_are(tmp_path, form):
    frame = pd.DataFrame({"text": list(CELLS), "number": range(len(CELLS))})
    write_table(form(frame), tmp_path / "out.parquet")
    write_table(form(frame), tmp_path / "out.jsonl")
    for read in (pd.read_parquet(tmp_path / "out.parquet"), pd.read_json(tmp_path / "out.jsonl", lines=True)):
        assert read.to_dict("list") == frame.to_dict("list")


def test_a_refused_table_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="two columns are headed 'a'"):
        write_table(pd.DataFrame([[1, 2]], columns=["a", "a"]), tmp_path / "out.parquet")
    with pytest.raises(InputError, match="Use one of these endings"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "out.doc")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", FORMS)
def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path, form):
    texts = ["=1+1", "{=A1}", "https://example.org", "007", "<r><t>x</t></r>", "a\x1bb", None]
    frame = pd.DataFrame(
        {"=text": texts, "score": [0.5, np.inf, *[np.nan] * 5], "id": [1, *[10**17 + 1] * 6]}
    )
    frame = frame.assign(chosen=True, day=pd.Timestamp("2026-01-02"))
    assert write_table(form(frame), tmp_path / "out.xlsx") == 7
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["A"]] == ["=text", *texts[:5], "a\\x1bb", None]
    assert {cell.data_type for cell in sheet["A"][:-1]} == {"s"}
    assert [cell.value for cell in sheet[2]][1:] == [0.5, 1, True, pd.Timestamp("2026-01-02")]
    assert [cell.value for cell in sheet[3]][1:3] == [None, str(10**17 + 1)]
    assert [path.name for path in tmp_path.iterdir()] == ["out.xlsx"]


@pytest.mark.parametrize("cells", [["x" * 40_000], np.zeros(1_048_576)])
def test_what_a_sheet_cannot_hold_is_refused_and_not_cut(tmp_path, cells):
    with pytest.raises(InputError, match=r"out\.xlsx: .*Write a \.csv"):
        write_table(pd.DataFrame({"a": cells}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())

import csv

import numpy as np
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

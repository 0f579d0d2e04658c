"""What HR systems and statistics programs export."""

import gzip
from datetime import date, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from fairpromote import InputError
from fairpromote.policy.data import Reading
from fairpromote.tables import reading
from fairpromote.tables.reading import read_table
from fairpromote.tables.yes_no import read_yes_no

STAFF = pd.DataFrame({"city": ["Łódź", "Kraków", "Łódź"], "rating": [3.6, 4.0, np.nan]})


def column_of(cells, **keys):
    return read_table(pd.DataFrame({"x": cells}), Reading(**keys))


def write_xls(path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("Staff")
    for row, cells in enumerate([STAFF.columns, *STAFF.to_numpy()]):
        for position, cell in enumerate(cells):
            sheet.write(row, position, None if pd.isna(cell) else cell)
    book.save(path)


WRITERS = {
    "t.xls": write_xls,
    "t.ods": lambda path: pytest.importorskip("odf") and STAFF.to_excel(path, index=False),
    "misnamed.xls": lambda path: (
        STAFF.to_excel(path.with_suffix(".xlsx"), index=False) or path.with_suffix(".xlsx").rename(path)
    ),
    "t.csv.gz": lambda path: STAFF.to_csv(path, index=False),
    "t.jsonl.gz": lambda path: STAFF.to_json(path, orient="records", lines=True),
    "t.dta": lambda path: STAFF.astype({"rating": "float32"}).to_stata(path, write_index=False, version=118),
    "t.sav": lambda path: pytest.importorskip("pyreadstat").write_sav(STAFF, str(path)),
    "t.parquet": lambda path: STAFF.astype({"rating": "float32"}).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_cells(tmp_path, name):
    WRITERS[name](tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.labels("city").texts().tolist() == STAFF.city.tolist()
    np.testing.assert_array_equal(table.numbers("rating"), STAFF.rating)


@pytest.mark.parametrize("name", ["t.xls", "t.xlsb", "t.ods", "t.sav", "t.dta", "t.csv.gz", "t.bin"])
def test_a_damaged_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match=r"not a readable|not text"):
        read_table(tmp_path / name)


def test_a_format_that_is_not_read_is_named(tmp_path):
    (tmp_path / "t.sas7bdat").write_bytes(b"a,b\n1,2")
    with pytest.raises(InputError, match="a SAS file, which is not read"):
        read_table(tmp_path / "t.sas7bdat")


def test_gzip_is_unpacked_only_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 1000))
    with pytest.raises(InputError, match="unpacks to over 1,000 bytes"):
        read_table(tmp_path / "t.csv.gz")


def test_another_code_page_is_read_when_named_and_hinted_at_when_not(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("city,n\nŁódź,1\n".encode("cp1250"))
    assert read_table(path, Reading(encoding="cp1250")).labels("city").names == ("Łódź",)
    assert "data.encoding" in read_table(path).sheet.notes[0]
    with pytest.raises(InputError, match="not text in utf-8"):
        read_table(path, Reading(encoding="utf-8"))


def test_value_labels_name_the_groups_and_keep_their_numbers(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 1], "rating": [1, 2, 3], "asked": [1, 9, 3]})
    labels = {"sex": {1: "Male", 2: "Female"}, "rating": {1: "Poor", 3: "Good"}, "asked": {9: "Don't know"}}
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, value_labels=labels)
    table = read_table(path)
    assert table.feature("sex").tolist() == ["Male", "Female", "Male"]
    assert table.feature("rating").tolist() == [1, 2, 3]
    with pytest.raises(InputError, match=r"Don't know.* is not a number"):
        table.numbers("asked")
    np.testing.assert_array_equal(
        read_table(path, Reading(blank="don't know")).numbers("asked"), [1, np.nan, 3]
    )


def test_a_hidden_sheet_is_read_only_when_named(tmp_path):
    book = openpyxl.Workbook()
    for sheet, header in ((book.active, "promoted"), (book.create_sheet("Round"), "Promoted 2026")):
        sheet.append(["sex", header])
        sheet.append(["f", "yes"])
    book.active, book["Sheet"].sheet_state = 1, "hidden"
    book.save(path := tmp_path / "t.xlsx")
    table = read_table(path, expected=["sex", "promoted"])
    assert table.sheet.worksheet == "Round"
    with pytest.raises(InputError, match=r"no column 'promoted'.*Hidden sheets"):
        table.column("promoted")
    assert "promoted" in read_table(path, Reading(sheet="sheet"))


def test_a_formula_needs_its_saved_value(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, "sex", "promoted"], [None, "f", "yes"], [None, "m", '=IF(1,"yes","no")']):
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert read_table(path).labels("sex").names == ("f", "m")
    with pytest.raises(InputError, match="'promoted': cell C4 holds a formula"):
        read_table(path).column("promoted")

    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["saved", "unsaved"])
        for row in (1, 2):
            sheet.write_formula(row, 0, "=ROW()-2", value=row - 1)
            sheet.write_formula(row, 1, "=ROW()")
    assert read_table(path).numbers("saved").tolist() == [0, 1]
    with pytest.raises(InputError, match="cell B2 holds a formula"):
        read_table(path).column("unsaved")


@pytest.mark.parametrize("dtype", ["float32", "float16", "Float32", "float32[pyarrow]"])
def test_a_narrow_float_is_the_number_that_was_typed(dtype):
    table = column_of(pd.Series([3.6, 0.1], dtype=dtype))
    assert (table.numbers("x").tolist(), table.labels("x").names) == ([3.6, 0.1], ("0.1", "3.6"))


@pytest.mark.parametrize("dtype", ["timedelta64[s]", "duration[ms][pyarrow]", object])
def test_a_duration_is_a_number_of_days(dtype):
    table = column_of(pd.Series([timedelta(days=400, hours=12), None], dtype=dtype))
    np.testing.assert_array_equal(table.feature("x"), [400.5, np.nan])


def test_a_labelled_rating_is_its_number():
    cells = ["4 - Exceeds", "3: Meets", "2 (Below)", "Outstanding (5)", "1. Poor", "3.5 – Meets+", "4", "n/a"]
    np.testing.assert_array_equal(column_of(cells).feature("x"), [4, 3, 2, 5, 1, 3.5, 4, np.nan])


@pytest.mark.parametrize("cell", ["0 - Not rated", "9 - Too new to rate", "4-Mar", "2 - 5 years", "0 - N/A"])
def test_what_only_looks_like_a_labelled_rating_is_no_number(cell):
    with pytest.raises(InputError, match="is not a number"):
        column_of(["4 - Exceeds", cell]).numbers("x")


def test_labelled_codes_stay_categories():
    assert column_of(["1 - Sales", "2 - Legal"]).feature("x").tolist() == ["1 - Sales", "2 - Legal"]


def test_dates_as_serial_numbers_or_with_short_years():
    days = [date(2023, 3, 15), date(2023, 3, 15), date(1968, 3, 15), date(2023, 3, 15)]
    cells = ["45000", "45000.75", "15/03/68", "20230315"]
    assert column_of(cells).dates("x").tolist() == [(day - date(1970, 1, 1)).days for day in days]


def test_a_column_of_one_and_two_asks_which_is_positive():
    with pytest.raises(InputError, match=r"holds '1', '2'\. Say which is the positive"):
        read_yes_no(column_of([1, 2]), "x", None, None, "outcome")
    assert read_yes_no(column_of([1, 2]), "x", ["2"], None, "outcome")[0].tolist() == [False, True]
    assert read_yes_no(column_of([1, 2]), "x", ["1"], None, "outcome")[0].tolist() == [True, False]


def test_thousands_stored_as_text_in_a_workbook_are_not_taken_for_decimals(tmp_path):
    frame = pd.DataFrame({"typed": ["48.567", "51.000"], "stored": [48.567, "n/a"]})
    frame.to_excel(path := tmp_path / "t.xlsx", index=False)
    assert read_table(path).numbers("stored")[0] == 48.567
    with pytest.raises(InputError, match="could hold thousands or decimals"):
        read_table(path).numbers("typed")
    assert read_table(path, Reading(decimal=",")).numbers("typed").tolist() == [48567, 51000]


def test_padding_with_nul_makes_no_new_category(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(b"team,n\nSales\0\0,1\nSales,2\n")
    assert read_table(path).labels("team").names == ("Sales",)


def test_a_formula_gives_the_number_that_the_spreadsheet_shows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["name", "score"])
        for row, value in enumerate([1.2 * 3, 0.1 + 0.2, 1 / 3], start=1):
            sheet.write(row, 0, "somebody")
            sheet.write_formula(row, 1, "=1", value=value)
    assert read_table(tmp_path / "t.xlsx", Reading()).numbers("score").tolist() == [
        3.6,
        0.3,
        0.333333333333333,
    ]

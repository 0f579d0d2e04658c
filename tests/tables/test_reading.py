"""A file as people save it gives the clean file's findings, or a message that names the cause."""

import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from fairpromote import InputError, evaluate
from fairpromote.policy.data import Reading
from fairpromote.tables import workbook
from fairpromote.tables.reading import read_table
from tests.helpers import findings, model_policy, staff

TABLE = (
    staff(60, groups=["Hélène", "Zoë"])
    .round(2)
    .assign(pay=lambda t: (t.effort * 1000 + 50_000).round() + 0.5)
)
POLICY = model_policy(
    data={"id": "id"},
    predictor={"name": "tabular", "features": ["skill", "score", "pay", "team"]},
    checks=[{"metric": name, "ratio": {"min": 0.8}} for name in ("tpr", "mean_score")],
)
CSV = TABLE.to_csv(index=False)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")


def outline(data):
    return [
        (f["group"].casefold(), f["size"], round(f["value"], 9), f["verdict"])
        for f in findings(evaluate(POLICY, data))
    ]


def changed(**columns):
    return TABLE.assign(**columns).to_csv(index=False).encode()


def spelt(yes, no):
    return changed(
        promoted=[(yes if value else no)[at % len(yes)] for at, value in enumerate(TABLE.promoted)]
    )


VARIANTS = {
    "clean.csv": CSV.encode(),
    "semicolons.csv": EUROPEAN.encode(),
    "excel-hint.csv": f"sep=;\n{EUROPEAN}".encode(),
    "tabs.tsv": TABLE.to_csv(index=False, sep="\t").encode(),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.txt": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CSV.replace("\n", "\r").encode(),
    "title.csv": f'Promotions, 2026\n"Exported by HR,\non Monday"\n\n{CSV}'.encode(),
    "padded-title.csv": f"Promotions,,,,,,,\n,,,,,,,\n{CSV}".encode(),
    "empty-rows.csv": CSV.replace("\ne000009", "\n\n,,,,,,,\n  \ne000009").encode() + b",,,,,,,\n\n",
    "spaces.csv": CSV.replace(",", " , ").encode(),
    "capitals.csv": CSV.upper().replace("\nE0", "\ne0").encode(),
    "mixed-case.csv": changed(group=[g.upper() if at % 3 else g for at, g in enumerate(TABLE.group)]),
    "yes-no.csv": spelt(["Yes", "Y", "TRUE", "1"], ["no", "n", "False", "0"]),
    "percent.csv": changed(score=TABLE.score.map("{:.0%}".format)),
    "thousands.csv": changed(pay=TABLE.pay.map("${:,.2f}".format)),
    "shuffled.csv": TABLE.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv().encode(),
    "notes.csv": changed(note='line one\nsaid "two", then three'),
    "lines.jsonl": TABLE.to_json(orient="records", lines=True).encode(),
    "typed.parquet": TABLE.astype({"group": "category", "promoted": bool}).to_parquet(),
}


@pytest.fixture(scope="module")
def expected():
    return outline(TABLE)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_findings(tmp_path, name, expected):
    (tmp_path / name).write_bytes(VARIANTS[name])
    assert outline(tmp_path / name) == expected


def test_a_frame_with_a_duplicated_index_or_nullable_types(expected):
    assert outline(TABLE.set_axis([7] * len(TABLE))) == expected
    assert outline(TABLE.convert_dtypes().set_index("id")) == expected
    assert outline(TABLE.astype(object)) == expected


def save_workbook(path, *sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name in sheets:
        sheet = book.create_sheet(name)
        for row in ([], ["Promotions"], [], list(TABLE.columns), *TABLE.to_numpy().tolist()):
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path, expected):
    assert outline(save_workbook(tmp_path / "staff.xlsx", "2026")) == expected


def test_two_likely_sheets_need_naming(tmp_path):
    path = save_workbook(tmp_path / "staff.xlsx", "2025", "2026")
    with pytest.raises(InputError, match=r"data\.sheet"):
        outline(path)
    with pytest.raises(InputError, match=r"\[2026\], row 5 .*'team'"):
        read_table(path, Reading(sheet=2026)).numbers("team")


def test_a_workbook_that_unpacks_too_large_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 20_000)
    with pytest.raises(InputError, match="unpacks to 20,000 bytes"):
        read_table(tmp_path / "big.xlsx")


def test_a_stray_cell_far_away_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", "oops"
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="XFD1048576"):
        read_table(tmp_path / "sparse.xlsx")


def test_merged_cells_speak_for_each_row_and_formula_errors_are_not_blanks(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], [None, "team", "x"], [None, "north", 1], [None, None, "#DIV/0!"], [None, None, 3]):
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "merged.xlsx")
    table = read_table(tmp_path / "merged.xlsx")
    assert table.labels("team").texts().tolist() == ["north", "north", None]
    with pytest.raises(InputError, match="row 4, column 'x': '#DIV/0!'"):
        table.numbers("x")


@pytest.mark.parametrize("line", ["{", "[1]", '{"x": 1, "x": 2}', '{"x": "tbc"}'])
def test_a_faulty_json_line_is_located(tmp_path, line):
    (tmp_path / "t.jsonl").write_text(f'{{"x": 1}}\n\n{line}\n')
    with pytest.raises(InputError, match="line 3"):
        read_table(tmp_path / "t.jsonl").numbers("x")


def table_of(tmp_path, text, /, **reading):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return read_table(tmp_path / "t.csv", Reading(**reading))


@pytest.mark.parametrize(
    ("text", "reading", "values"),
    [
        ("x;y\n1.234,5;a\n2.000;b", {}, [1234.5, 2000]),
        ("x;y\n1.234;0,5\n2;7", {}, [1234, 2]),
        ('x,y\n"1,234",0.5\n2,7', {}, [1234, 2]),
        ("x;y\n1.234;a\n2.5;b", {}, [1.234, 2.5]),
        ("x;y\n1 234,5;a\n−2;b", {}, [1234.5, -2]),
        ("x;y\n1.234;a\n2;b", {"decimal": ","}, [1234, 2]),
        ('x,y\n"1,234",a\n2,b', {"decimal": "."}, [1234, 2]),
        ('x,y\n"1,234",a\n"1,234,567",b', {}, [1234, 1234567]),
        ("x,y\n1.234,a\n70.1%,b", {"blank": ["1.234"]}, [None, 0.701]),
        ("x,y\nNA,a\n1e3,b", {}, [None, 1000]),
    ],
)
def test_numbers(tmp_path, text, reading, values):
    assert [None if pd.isna(v) else v for v in table_of(tmp_path, text, **reading).numbers("x")] == values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x;y\n2;a\n1.234;b", r"line 3, column 'x': '1.234' .*data\.decimal"),
        ('x,y\n"1,234",a\n2,b', r"data\.decimal"),
        ("x,y\n1,a\n\n2,b\nabsent,c", r"line 5, column 'x': 'absent' .*data\.blank"),
        ('x,y\n1.234,"0,5"\n2,7', r"data\.decimal"),
        ("x,y\n1,a\ninf,c", "'inf' is not a number"),
        ("x;y\n1,5;a\n2,5;a\n3.5;c", "'3.5' is not a number"),
        ("x,y\n85,a\n70%,c", "percentage"),
        ("x,y,X \n1,a,2", "columns 1 and 3"),
        ("x,y\n1,a\n2,5,b\n3,c", "line 3: 3 cells"),
        ('x,y\n1,"a\n2,b\n3,c\n', "line 2: a quotation mark"),
        ("xx,y\n1,a", "Did you mean 'xx'"),
        ("", "empty"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        table_of(tmp_path, text).numbers("x")


def test_ids_keep_their_leading_zeros(tmp_path):
    assert table_of(tmp_path, "id,y\n007,a\n7,b").ids("id").tolist() == ["007", "7"]


def test_dates(tmp_path):
    days = table_of(tmp_path, "d,y\n2026-02-01,a\n2026-03-13,b").feature("d").tolist()
    for text in ("01/02/2026,a\n13/03/2026,b", "2/1/2026,a\n3/13/2026,b", '1 Feb 2026,a\n"March 13, 2026",b'):
        assert table_of(tmp_path, f"d,y\n{text}").feature("d").tolist() == days
    with pytest.raises(InputError, match=r"data\.day_first"):
        table_of(tmp_path, "d,y\n01/02/2026,a").feature("d")
    assert table_of(tmp_path, "d,y\n01/02/2026,a", day_first=True).feature("d").tolist() == days[:1]


def test_a_stray_word_does_not_turn_a_numeric_feature_into_categories(tmp_path):
    text = "x,y\n1,a\n2,b\ntbc,c"
    with pytest.raises(InputError, match=r"data\.text"):
        table_of(tmp_path, text).feature("x")
    assert table_of(tmp_path, text, text=["x"]).feature("x").tolist() == ["1", "2", "tbc"]


def test_arrow_and_polars_tables_give_the_findings_of_a_data_frame(expected):
    assert outline(pa.Table.from_pandas(TABLE)) == expected
    assert outline(pa.Table.from_pandas(TABLE).to_reader(50)) == expected
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(TABLE).with_columns(polars.col("team").cast(polars.Categorical))
    assert outline(frame) == expected
    with pytest.raises(InputError, match="collect"):
        outline(frame.lazy())


def test_long_ids_beside_a_gap_keep_their_digits():
    table = read_table(pa.table({"id": [2**60, 2**60 + 1, None]}))
    assert table.labels("id").names == (str(2**60), str(2**60 + 1))


def test_later_edits_to_a_frame_do_not_reach_the_table():
    table = read_table(frame := pd.DataFrame({"x": [1.0, 2.0]}))
    frame.iloc[0, 0] = 9
    assert table.numbers("x").tolist() == [1, 2]

"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fairpromote.errors import DataError, listing, suggest
from fairpromote.names import find_name
from fairpromote.tables.formulas import column_number, unsaved_formulas
from fairpromote.tables.sheet import (
    HEADER_WITHIN,
    MAX_UNPACKED_BYTES,
    Marks,
    Sheet,
    find_header,
    header_score,
)
from fairpromote.tables.text import TEXT

MAX_CELLS = 100_000_000
_EXTENT = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,8})"')


def _refuse_oversized(path: Path) -> None:
    """Before reading: a sheet is held as one block, so a stray cell far away costs as much as a full sheet."""
    if not zipfile.is_zipfile(path):  # the old .xls, which holds few rows
        return
    with zipfile.ZipFile(path) as archive:
        if (unpacked := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED_BYTES:
            limit = f"the limit is {MAX_UNPACKED_BYTES:,}"
            raise DataError(f"{path}: it unpacks to {unpacked:,} bytes, and {limit}. Save the sheet as CSV.")
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as member:
                extent = _EXTENT.search(member.read(4096))
            width = column_number(extent[1]) if extent else 0
            if extent and width * int(extent[2]) > MAX_CELLS:
                raise DataError(
                    f"{path}: a sheet reaches to cell {(extent[1] + extent[2]).decode()}, and the limit is "
                    f"{MAX_CELLS:,} cells. Delete the stray rows and columns, or save the table as CSV."
                )


def read_workbook(path: Path, expected: Collection[str], wanted: str | None) -> Sheet:
    try:
        _refuse_oversized(path)
        # Opened by its content, since exports are often .xlsx under the name .xls, or the other way round.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names, hidden = _sheets_to_try(path, book, wanted)
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in names}
        tops = {name: _as_text(sheet.to_python(nrows=HEADER_WITHIN + 5)) for name, sheet in sheets.items()}
        name = _choose_sheet(path, {name: top for name, top in tops.items() if top}, expected)
        at = find_header(tops[name], expected)
        top, left = sheets[name].start or (0, 0)
        first_row = top + at + 2
        unsaved = unsaved_formulas(path, name, first_row)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, OSError, CalamineError, ParseError) as error:
        raise DataError(
            f"{path}: not a readable workbook: {error}. It may have a password, or be a web page or text under a "
            "workbook's name. Open it, and save it again as .xlsx."
        ) from None

    rows: list[list[Any]] = sheets[name].to_python(preserve_errors=True)[at + 1 :]
    with suppress(MergedCellsNotSupported):
        for (start, position), (end, _) in sheets[name].merged_cell_ranges:
            # A cell merged down several rows is stored in the first alone, but it speaks for them all.
            merged = rows[start + 1 - first_row : end + 2 - first_row] if start + 1 >= first_row else []
            for row in merged if 0 <= position - left < sheets[name].width else ():
                row[position - left] = merged[0][position - left]

    @cache
    def column(position: int) -> pd.Series:
        cells = [row[position] for row in rows]
        cells = [cell / timedelta(days=1) if type(cell) is timedelta else cell for cell in cells]
        if all(type(cell) is float or cell == "" for cell in cells):
            return pd.Series([None if cell == "" else _as_shown(cell) for cell in cells], dtype=float)
        return pd.Series(_as_text([cells])[0], dtype=TEXT)

    def marks(position: int) -> Marks:
        """A number that is stored as text was typed in somebody's own way, so 1.234 may be over a thousand."""
        return Marks(
            point_may_group=not any(type(row[position]) is float and row[position] % 1 for row in rows)
        )

    faults = {
        number - 1 - left: f"cell {cell} holds a formula whose value was never saved. Open the workbook in a "
        "spreadsheet program, and save it."
        for number, cell in unsaved.items()
    }
    notes = [f"Hidden sheets of {path.name} were not read: {listing(hidden)}."] if hidden else []
    return Sheet(
        f"{path} [{name}]",
        tops[name][at],
        len(rows),
        column,
        lambda row: f"row {first_row + row}",
        path,
        notes=notes,
        worksheet=name,
        own_marks=marks,
        faults=faults,
    )


def _sheets_to_try(path: Path, book: CalamineWorkbook, wanted: str | None) -> tuple[list[str], list[str]]:
    """Their names, and those of the hidden sheets passed over. A hidden one may be last year's, so it must be named."""
    grids = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in grids]
    if wanted is None:
        hidden = [sheet.name for sheet in grids if sheet.visible != SheetVisibleEnum.Visible]
        return [name for name in names if name not in hidden], hidden
    if (found := find_name(wanted, names)) is None:
        raise DataError(f"{path}: no sheet {wanted!r}. {suggest(wanted, names)}")
    return [found], []


def _as_shown(number: float) -> float:
    """A formula's 1.2 * 3 is stored a hair under 3.6. Spreadsheets show, compare and export 15 digits."""
    return number if number.is_integer() else float(f"{number:.15g}")


def _as_text(rows: list[list[Any]]) -> list[list[str]]:
    return [
        [f"{cell:.15g}" if type(cell) is float else str(getattr(cell, "value", cell)) for cell in row]
        for row in rows
    ]


def _choose_sheet(path: Path, tops: dict[str, list[list[str]]], expected: Collection[str]) -> str:
    if not tops:
        raise DataError(f"{path}: the sheet is empty.")
    scores = {name: header_score(top, find_header(top, expected), expected)[:2] for name, top in tops.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise DataError(
            f"{path}: the sheets {listing(best)} could each be the table. Name one in `data.sheet`."
        )
    return best[0]

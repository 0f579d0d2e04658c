"""Formulas that a workbook holds without their values, as when a script wrote it and nobody opened it.

The workbook library reads such a cell as a blank or as 0.
"""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

_FORMULA_CELL = re.compile(
    rb"""<(?:\w+:)?c\ (?P<attributes>[^>]*)>\s*
    <(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*
    (?P<saved><(?:\w+:)?v\b[^>]*>(?P<value>[^<]*))?""",
    re.VERBOSE,
)
_ADDRESS = re.compile(rb'\br="([A-Z]{1,3})(\d+)"')


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))


def unsaved_formulas(path: Path, sheet: str, first_row: int) -> dict[int, str]:
    """By the number of each column that has one from `first_row` down, the first such cell."""
    xml, never_calculated = _sheet_xml(path, sheet)
    if not re.search(rb"[<:]f[ >]", xml):
        return {}
    unsaved: dict[int, str] = {}
    only_zeros: dict[int, str | None] = {}
    for cell in _FORMULA_CELL.finditer(xml):
        address = _ADDRESS.search(cell["attributes"])
        if not address or int(address[2]) < first_row:
            continue
        number, name, value = (
            column_number(address[1]),
            (address[1] + address[2]).decode(),
            (cell["value"] or b"").strip(),
        )
        is_empty_text = cell["saved"] and b't="str"' in cell["attributes"]
        if not value and not is_empty_text:
            unsaved.setdefault(number, name)
        only_zeros[number] = only_zeros.get(number, name) if value == b"0" else None
    # Some libraries save 0 for every formula, and ask for the workbook to be calculated when it is opened.
    return {number: name for number, name in only_zeros.items() if name and never_calculated} | unsaved


def _sheet_xml(path: Path, sheet: str) -> tuple[bytes, bool]:
    """Empty for any format but .xlsx; and whether the workbook asks to be calculated on opening."""
    if not zipfile.is_zipfile(path):
        return b"", False
    with zipfile.ZipFile(path) as archive:
        members = set(archive.namelist())
        if not members >= {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"}:
            return b"", False
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        ids = [
            value
            for entry in book.iterfind(".//{*}sheet")
            for name, value in entry.items()
            if entry.get("name") == sheet and name.endswith("}id")
        ]
        target = next((link.get("Target", "") for link in links if link.get("Id") in ids), "")
        member = target[1:] if target.startswith("/") else f"xl/{target}"
        asks = any(entry.get("fullCalcOnLoad") in ("1", "true") for entry in book.iterfind("{*}calcPr"))
        return archive.read(member) if member in members else b"", asks

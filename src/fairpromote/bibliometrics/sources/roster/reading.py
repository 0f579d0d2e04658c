"""A staff list as one row for each person, with whatever identifies them among the authors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from fairpromote.bibliometrics.sources.cells import ID_SEPARATOR, IDS_WITH_COMMAS, ORCID, RESEARCHER_ID
from fairpromote.bibliometrics.sources.roster import headings
from fairpromote.bibliometrics.sources.roster.absences import Absences, read_absences
from fairpromote.bibliometrics.sources.roster.headings import headed
from fairpromote.bibliometrics.sources.table_views import read_records
from fairpromote.errors import DataError, listing
from fairpromote.names import NOT_AVAILABLE, key, spelling
from fairpromote.tables.numbers import Ambiguity
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT, as_text

ID = "author_id"
NOBODY = "none"
"""In place of a person's ids: none of the authors is this person."""
_ADDRESS = r"(?i)^(?:https?://)?(?:www\.)?(?:openalex\.org/(?:authors/)?|orcid\.org/|scopus\.com/.*authorId=|webofscience\.com/.*/)"


@dataclass(frozen=True)
class Columns:
    """The user's word on a roster's columns, where their headings do not tell."""

    id: str | None = None
    profiles: Sequence[str] = ()


@dataclass(frozen=True)
class Roster:
    path: Path
    people: pd.DataFrame
    """`author_id`, which is each person's id, and the columns to carry over. A `person` is a position in it."""
    identifiers: pd.DataFrame
    """`person`, `identifier`."""
    names: pd.DataFrame
    """`person`, `name`. A person may have several."""
    details: list[str]
    """The columns that may be groups."""
    absences: Absences
    is_keyed_by_author: bool
    """Whether it only adds details to the source's authors, who then all keep their rows."""
    irregular: dict[str, int] = field(default_factory=dict)


def read_roster(path: Path, stated: Columns, kind: str, taken: Collection[str] = ()) -> Roster:
    """`kind` is the source's, and `taken` are the columns that the output has of its own."""
    table = read_records(path, [*headings.USUAL, *filter(None, [stated.id]), *stated.profiles])
    if clashes := [name for name in table.columns if key(name) in taken]:
        raise DataError(
            f"{path}: column {clashes[0]!r} has the name of a computed column. Rename or remove it."
        )
    own = headed(headings.AUTHOR_ID, table.columns)[:1]
    id_column = _id_column(table, stated, own, kind)
    profile_columns = _profile_columns(table, stated, own, kind, id_column)
    is_keyed_by_author = id_column is None and profile_columns[:1] == own != [] and kind != "export"
    name_columns, names = _names(table)
    if not profile_columns and not name_columns:
        raise DataError(
            f"{path}: no column of author ids, ORCIDs or names is among {listing(table.columns)}. "
            "Head one `author_id`, `orcid` or `name`, or give the ids' column as --profiles."
        )
    identifiers = _stack([_identifiers(table, name, as_typed=kind == "tables") for name in profile_columns])
    ids = (
        table.ids(id_column)
        if id_column
        else _first_of(table, identifiers, names, [*profile_columns, *name_columns])
    )
    person, distinct = pd.factorize(ids)
    absences = read_absences(table, person)
    # The output's first column holds the ids, so the roster's own `author_id` goes, or moves if it is something else.
    carried = {name: spelling(name) for name in table.columns if name not in own}
    if own and id_column and key(id_column) != key(own[0]):
        carried[own[0]] = "author_profiles"
    people = pd.DataFrame({ID: ids} | {shown: _carried(table, name) for name, shown in carried.items()})
    listed = [
        carried[name] for name in (*profile_columns, *name_columns, *absences.columns) if name in carried
    ]
    if len(distinct) < len(table):
        people = _merged(table, people, person, listed, id_column or [*profile_columns, *name_columns][0])

    def by_person(cells: pd.Series, name: str) -> pd.DataFrame:
        frame = pd.DataFrame({"person": person[cells.index], name: cells.array})
        return frame if frame["person"].is_unique else frame.drop_duplicates()

    by_name = by_person(names, "name")
    namesakes = 0 if id_column else int(by_name["name"].str.lower().duplicated().sum())
    return Roster(
        path,
        people,
        by_person(identifiers, "identifier"),
        by_name,
        [name for name in people.columns[1:] if name not in listed and key(name) != key(id_column)],
        absences,
        is_keyed_by_author,
        {
            "duplicate people, counted once": len(table) - len(distinct),
            f"people in {path.name} with another's name, kept apart (to merge rows, name their id with --id)": namesakes,
        },
    )


def _id_column(table: Table, stated: Columns, own: list[str], kind: str) -> str | None:
    """The column that says which rows are one person. None if that is the author's id, or there is none."""
    if stated.id:
        table.column(stated.id)
        return None if key(stated.id) in map(key, own) else stated.id
    staff = headed(headings.STAFF_ID, table.columns)
    found = staff or headed(headings.PLAIN_ID, table.columns)
    if not found:
        return None
    if not own or kind == "export" or len(_text(table, own[0])) < len(table):
        return found[0]
    return staff[0] if staff and _text(table, staff[0]).duplicated().any() else None


def _profile_columns(
    table: Table, stated: Columns, own: list[str], kind: str, id_column: str | None
) -> list[str]:
    orcids = headed(headings.ORCIDS, table.columns)
    if stated.profiles:
        for name in stated.profiles:
            table.column(name)
        named = [name for name in table.columns if key(name) in map(key, stated.profiles)]
        return list(dict.fromkeys([*named, *orcids]))
    if own and kind == "tables" and len(_text(table, own[0])) == len(table):
        return own
    # The ids of plain tables may look like anything, so another database's could pass for them.
    found = own if own and kind == "tables" else [*own, *headed(headings.PROFILES, table.columns)]
    if not found and id_column and kind == "tables":
        found = [name for name in table.columns if key(name) == key(id_column)]
    return list(dict.fromkeys([*found, *orcids]))


def _text(table: Table, name: str) -> pd.Series:
    """The cells that hold something, by row."""
    cells = table.cells(name)
    text = as_text(cells).dropna().str.strip()
    if pd.api.types.is_float_dtype(cells.dtype):
        text = text.str.removesuffix(".0")
    return text[~text.str.lower().isin({"", *NOT_AVAILABLE} - {NOBODY})]


def _stack(parts: Sequence[pd.Series]) -> pd.Series:
    return pd.concat([pd.Series(dtype=TEXT, index=np.arange(0)), *parts]).sort_index(kind="stable")


def _split(cells: pd.Series) -> pd.Series:
    several = cells.str.contains(r"[;|\n,]")
    lists = cells[several]
    lists = lists.mask(lists.str.fullmatch(f"(?:{IDS_WITH_COMMAS})"), lists.str.replace(",", ";"))
    parts = as_text(lists.str.split(ID_SEPARATOR, regex=True).explode())
    return _stack([cells[~several], parts[parts != ""]])


def _identifiers(table: Table, name: str, as_typed: bool) -> pd.Series:
    """Each id in the column, by row. Addresses are cut to the id, unless the source may hold them whole."""
    ids = _split(_text(table, name))
    if (damaged := ids.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")).any():
        advice = "has lost digits in a spreadsheet. Format the column as text, and enter the id again."
        table.refuse(name, np.isin(np.arange(len(table)), ids.index[damaged]), advice)
    is_orcids = bool(headed(headings.ORCIDS, [name]))
    if as_typed and not is_orcids:
        return ids
    ids = ids.str.replace(_ADDRESS, "", regex=True).str.replace(
        r"^(\d+)(?:&.*|[.,]0+)$|/$", r"\1", regex=True
    )
    if is_orcids:
        ids = ids.str.replace(r"^(\d{4}) ?(\d{4}) ?(\d{4}) ?(\d{3}[\dXx])$", r"\1-\2-\3-\4", regex=True)
    ids = ids.mask(
        ids.str.upper().str.fullmatch(rf"(?:A\d+|{ORCID}|{RESEARCHER_ID}|WOS:\w+)"), ids.str.upper()
    )
    if not is_orcids:
        return ids.mask(ids.str.lower() == NOBODY, NOBODY)
    ids = ids[ids.str.lower() != NOBODY]
    if not (valid := ids.str.fullmatch(ORCID)).all():
        faulty = np.isin(np.arange(len(table)), ids.index[~valid])
        table.refuse(name, faulty, "is not an ORCID such as 0000-0002-1825-0097.")
    return ids


def _names(table: Table) -> tuple[list[str], pd.Series]:
    whole = headed(headings.NAMES, table.columns)
    given = headed(headings.GIVEN_NAME, table.columns)[:1]
    family = headed(f"{headings.FAMILY_NAME}|{headings.FORMER_FAMILY_NAME}", table.columns) if given else []
    parts = [_split(_text(table, name)) for name in whole]
    parts += [_text(table, name).str.cat(_text(table, given[0]), sep=", ", join="inner") for name in family]
    names = _stack(parts)
    return [*whole, *family, *(given if family else [])], names[names.str.lower() != NOBODY]


def _first_of(table: Table, identifiers: pd.Series, names: pd.Series, columns: list[str]) -> pd.Series:
    """An id for each row of a roster that has none of its own."""
    known = _stack([identifiers[identifiers != NOBODY], names])
    ids = known[~known.index.duplicated()].reindex(range(len(table)))
    if ids.isna().any():
        table.refuse(columns[0], ids.isna().to_numpy(), "is blank, and every row needs an id or a name.")
    return ids


def _merged(
    table: Table, rows: pd.DataFrame, person: np.ndarray, listed: list[str], id_column: str
) -> pd.DataFrame:
    """One row for each person. Their profiles, names and breaks add up, and the other details must agree."""
    people = rows.groupby(person).first()
    for name in rows.columns[1:]:
        cells = as_text(rows[name])
        differs = cells.str.lower().groupby(person).transform("nunique").to_numpy() > 1
        if differs.any() and name not in listed:
            later = differs & pd.Series(person).duplicated().to_numpy()
            advice = f"is listed twice, with different details in {name!r}. Make them agree, or give each person an id."
            table.refuse(id_column, later, advice)
        if differs.any():
            joined = cells[differs].groupby(person[differs]).agg(lambda own: "; ".join(own.dropna().unique()))
            people[name] = as_text(people[name])
            people.loc[joined.index, name] = joined
    return people


def _carried(table: Table, name: str) -> pd.Series:
    """The cells as they are, but for numbers that would read differently in a file separated by commas."""
    cells = table.cells(name)
    if not pd.api.types.is_string_dtype(cells.dtype):
        return cells
    cells = as_text(cells).str.strip()
    cells = cells.mask(cells == "")
    if table.sheet.marks.point_may_group and cells.str.contains("[.,]").any():
        numbers = table.column(name).numbers
        if isinstance(numbers, Ambiguity):
            advice = "could hold thousands or decimals. Save the column with no thousands separators."
            table.refuse(name, (cells == numbers.text.strip()).to_numpy(bool), advice)
        if not np.isinf(numbers[table.rows]).any():
            return pd.Series(numbers[table.rows])
    return cells

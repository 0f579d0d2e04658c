"""Which kind of source a path is, and which files belong to it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fairpromote.bibliometrics.database import Database
from fairpromote.bibliometrics.sources.cells import define_cell_readers
from fairpromote.bibliometrics.sources.exports.reading import SUFFIXES, open_export
from fairpromote.bibliometrics.sources.linked_tables import (
    CITATION_COLUMNS,
    add_citations,
    open_tables,
    table_files,
)
from fairpromote.bibliometrics.sources.openalex.works import find_works, open_works
from fairpromote.bibliometrics.sources.records import Source
from fairpromote.bibliometrics.sources.table_views import find_table
from fairpromote.errors import DataError


@dataclass(frozen=True)
class Inputs:
    path: Path
    kind: Literal["tables", "works", "export"]
    records: list[Path]
    """For an export, every file that may be a batch."""
    citations: Path | None
    people: Path | None

    def open(self, database: Database, identifiers: Collection[str] | None) -> Source:
        """Make the raw views. `identifiers` are the roster's, if it knows people by more than their ids."""
        define_cell_readers(database)
        if self.kind == "tables":
            source = open_tables(database, self.path)
        elif self.kind == "works":
            source = open_works(database, self.path, self.records, with_profiles=identifiers is not None)
        else:
            source = open_export(database, self.path, self.records, identifiers)
        if self.citations is None:
            return source
        return add_citations(database, source, self.citations, short_ids=self.kind != "tables")


def find_inputs(path: Path, citations: Path | None, people: Path | None) -> Inputs:
    """`citations` and `people` take the place of a folder's own."""
    if not path.exists():
        raise DataError(f"{path}: there is no such file or folder.")

    def beside(name: str) -> Path | None:
        return find_table(path, name) if path.is_dir() else None

    people = people or beside("people")
    if not beside("authorships") and not beside("papers") and (works := find_works(path)):
        return Inputs(path, "works", works, citations, people)
    citations = citations or beside("citations")
    if beside("authorships"):
        if citations is None:
            raise DataError(f"{path}: no citations.csv or citations.parquet. {CITATION_COLUMNS}")
        return Inputs(path, "tables", list(table_files(path).values()), citations, people)
    others = {other.resolve() for other in (citations, people) if other}
    files = [
        file
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if file.is_file() and file.suffix.lower() in SUFFIXES and file.resolve() not in others
    ]
    # Editors and other systems leave hidden copies and lock files beside the real ones.
    batches = [file for file in files if not any(part[0] in ".~" for part in file.relative_to(path).parts)]
    return Inputs(path, "export", batches, citations, people)

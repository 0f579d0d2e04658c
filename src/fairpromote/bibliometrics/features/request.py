"""From a source to files: the work of `fairpromote features`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from fairpromote.bibliometrics.columns import FEATURES, TARGETS
from fairpromote.bibliometrics.database import Database, one, open_database
from fairpromote.bibliometrics.features.authors import build_features
from fairpromote.bibliometrics.features.careers import build_yearly
from fairpromote.bibliometrics.features.corpus import Corpus, load_corpus
from fairpromote.bibliometrics.features.coverage import check_coverage
from fairpromote.bibliometrics.sources import linked_tables
from fairpromote.bibliometrics.sources.openalex import works
from fairpromote.bibliometrics.sources.roster import ID, read_people
from fairpromote.errors import DataError, InputError
from fairpromote.files import atomic_write, check_outputs, make_folder
from fairpromote.tables.text import TEXT
from fairpromote.tables.writing import write_rows

_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Request:
    source: Path
    as_of: int
    horizon: int | None = None
    people: Path | None = None
    """In place of the source folder's own."""
    max_team: int = 50
    memory: float = 4
    """In gigabytes."""
    progress: Callable[[str, int, int], None] = lambda task, done, total: None

    @property
    def people_file(self) -> Path | None:
        return self.people or (
            linked_tables.find_table(self.source, "people") if self.source.is_dir() else None
        )


@dataclass
class Summary:
    rows: dict[Path, int] = field(default_factory=dict)
    irregular: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def write_features(request: Request, out: Path) -> Summary:
    if out.suffix.lower() not in (".csv", ".parquet") and not out.is_dir():
        raise InputError(f"{out}: name a .csv or a .parquet file for --out.")
    with _loaded(request, [out], taken=(*FEATURES, *TARGETS)) as (corpus, summary):
        request.progress("Computing the features", 0, 1)
        build_features(corpus, request.horizon)
        query = f"""
            SELECT {ID}, features.* EXCLUDE (author) {_details(corpus.database)}
            FROM features JOIN authors USING (author) LEFT JOIN people USING ({ID}) ORDER BY features.author
        """
        summary.rows = _write(corpus.database, {out: query}, request)
    return summary


def write_yearly(request: Request, folder: Path) -> Summary:
    make_folder(folder)
    careers, coauthors, people = (folder / f"{name}.csv" for name in ("careers", "coauthors", "people"))
    with _loaded(request, [careers, coauthors, people], taken=()) as (corpus, summary):
        request.progress("Computing the careers", 0, 1)
        build_yearly(corpus)
        field_column = "field," if corpus.source.has_fields else ""
        queries = {
            careers: f"""
                SELECT {ID}, year, {field_column} papers, citations, h_index, i10
                FROM careers JOIN authors USING (author) ORDER BY author, year, careers.field
            """,
            coauthors: f"""
                SELECT one.{ID}, other.{ID} AS coauthor_id, year, papers
                FROM coauthors JOIN authors one USING (author) JOIN authors other ON coauthor = other.author
                WHERE one.is_subject OR other.is_subject ORDER BY one.author, coauthor, year
            """,
            people: f"""
                SELECT {ID} {_details(corpus.database)}
                FROM authors LEFT JOIN people USING ({ID}) WHERE authors.is_subject ORDER BY authors.author
            """,
        }
        summary.rows = _write(corpus.database, queries, request)
    return summary


def _details(database: Database) -> str:
    """The people's own columns, whose names never enter a query."""
    return f", people.* EXCLUDE ({ID})" if len(database.table("people").columns) > 1 else ""


@contextmanager
def _loaded(
    request: Request, outputs: Sequence[Path], taken: Sequence[str]
) -> Iterator[tuple[Corpus, Summary]]:
    if not request.source.exists():
        raise DataError(f"{request.source}: there is no such file or folder.")
    is_tables = linked_tables.holds_tables(request.source)
    inputs = (
        list(linked_tables.table_files(request.source).values())
        if is_tables
        else works.find_works(request.source)
    )
    people_file = request.people_file
    check_outputs(outputs, [*inputs, *filter(None, [people_file])])
    people, repeats = pd.DataFrame({ID: pd.Series(dtype=TEXT)}), 0
    if people_file:
        people, repeats = read_people(people_file, taken, short_ids=not is_tables)
    with open_database(request.memory) as database:
        request.progress("Reading the records", 0, 1)
        if is_tables:
            source = linked_tables.open_tables(database, request.source)
        else:
            source = works.open_works(database, request.source, inputs)
        corpus = load_corpus(database, source, request.as_of, request.max_team)
        notes = check_coverage(corpus, request.horizon)
        database.register("people", pa.Table.from_pandas(people, preserve_index=False))
        if people_file:
            corpus.count("duplicate people, counted once", repeats)
            _match_people(corpus, people_file, len(people))
        yield corpus, Summary(irregular=corpus.irregular, notes=notes)


def _match_people(corpus: Corpus, path: Path, listed: int) -> None:
    query = f"SELECT count(*), count(people.{ID}) FROM authors LEFT JOIN people USING ({ID}) WHERE authors.is_subject"
    authors, matched = one(corpus.database, query)
    if not matched:
        raise DataError(
            f"{path}: none of these people is among the authors. Are the ids written the same way?"
        )
    corpus.count(f"authors who are not in {path.name}, given blank details", authors - matched)
    corpus.count(f"people in {path.name} with no paper by {corpus.as_of}, given no row", listed - matched)


def _write(database: Database, queries: Mapping[Path, str], request: Request) -> dict[Path, int]:
    rows = {}
    database.execute("SET preserve_insertion_order = true")
    with ExitStack() as stack:  # the files change together or not at all
        for path, query in queries.items():
            request.progress(f"Writing {path.name}", 0, 1)
            batches = database.sql(query).to_arrow_reader(_ROWS_AT_ONCE)
            rows[path] = write_rows(batches, stack.enter_context(atomic_write(path)), shown_as=path)
    return rows

"""From a source and a roster to files: the work of `fairpromote features`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from fairpromote.bibliometrics.columns import FEATURES, TARGETS, YEARS_AWAY
from fairpromote.bibliometrics.database import Database, open_database, stream_rows
from fairpromote.bibliometrics.features.attendance import Attendance
from fairpromote.bibliometrics.features.authors import build_features
from fairpromote.bibliometrics.features.careers import build_yearly
from fairpromote.bibliometrics.features.corpus.authorships import Owners, load_authorships
from fairpromote.bibliometrics.features.corpus.citations import load_citations
from fairpromote.bibliometrics.features.corpus.coverage import check_citations, check_years, choose_year
from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.bibliometrics.features.corpus.papers import load_papers
from fairpromote.bibliometrics.sources.finding import Inputs, find_inputs
from fairpromote.bibliometrics.sources.roster.matching import Matches, match_roster, needs_profiles
from fairpromote.bibliometrics.sources.roster.reading import ID, Columns, Roster, read_roster
from fairpromote.errors import DataError, InputError
from fairpromote.files import atomic_write, check_outputs, make_folder
from fairpromote.tables.writing import check_format, write_rows, write_table


@dataclass(frozen=True)
class Request:
    source: Path
    as_of: int | None = None
    """An export has a year of its own."""
    horizon: int | None = None
    people: Path | None = None
    citations: Path | None = None
    """These two take the place of the source folder's own."""
    columns: Columns = field(default_factory=Columns)
    matches: Path | None = None
    """Where to write what became of each person on the roster."""
    skip_unsettled: bool = False
    allow_lost_citations: bool = False
    max_team: int = 50
    memory: float = 4
    """In gigabytes."""
    progress: Callable[[str, int, int], None] = lambda task, done, total: None


@dataclass
class Summary:
    as_of: int
    irregular: dict[str, int]
    notes: list[str]
    rows: dict[Path, int] = field(default_factory=dict)


def write_features(request: Request, out: Path) -> Summary:
    if not out.is_dir():
        check_format(out)
    with _loaded(request, [out], taken=(*FEATURES, *TARGETS, YEARS_AWAY)) as (corpus, roster, summary):
        request.progress("Computing the features", 0, 1)
        absences = roster.absences if roster and roster.absences.columns else None
        summary.notes += build_features(corpus, request.horizon, absences)
        summary.notes += roster.absences.notes if roster else []
        query = f"""
            SELECT authors.{ID}, features.* EXCLUDE (author) {_details(roster)}
            FROM features JOIN authors USING (author) {_join_people(roster)} ORDER BY features.author
        """
        summary.rows = _write(corpus.database, {out: query}, request)
    return summary


def write_yearly(request: Request, folder: Path) -> Summary:
    make_folder(folder)
    careers, coauthors, people = (folder / f"{name}.csv" for name in ("careers", "coauthors", "people"))
    with _loaded(request, [careers, coauthors, people], taken=()) as (corpus, roster, summary):
        if corpus.source.citations == "totals":
            raise DataError(
                f"{request.source}: an export does not say in which years its papers were cited, and --yearly needs "
                "that. Give a table of citations by paper and year as --citations."
            )
        request.progress("Computing the careers", 0, 1)
        build_yearly(corpus)
        if roster and roster.absences.schedules:
            summary.notes.append(
                "The yearly tables count calendar years: career breaks change nothing in them."
            )
        queries = {
            careers: f"""
                SELECT {ID}, year, {"field," if corpus.source.has_fields else ""} papers, citations, h_index, i10
                FROM careers JOIN authors USING (author) ORDER BY author, year, careers.field
            """,
            coauthors: f"""
                SELECT one.{ID}, other.{ID} AS coauthor_id, year, papers
                FROM coauthors JOIN distinctly one USING (author) JOIN distinctly other ON coauthor = other.author
                WHERE one.is_subject OR other.is_subject ORDER BY one.author, coauthor, year
            """,
            people: f"""
                SELECT authors.{ID} {_details(roster)} FROM authors {_join_people(roster)}
                WHERE authors.is_subject ORDER BY authors.author
            """,
        }
        summary.rows = _write(corpus.database, queries, request)
    return summary


def _details(roster: Roster | None) -> str:
    """The roster's own columns, whose names never enter a query."""
    return f", people.* EXCLUDE ({ID})" if roster and len(roster.people.columns) > 1 else ""


def _join_people(roster: Roster | None) -> str:
    return f"LEFT JOIN people ON authors.{ID} = people.{ID}" if roster else ""


@contextmanager
def _loaded(
    request: Request, outputs: list[Path], taken: Sequence[str]
) -> Iterator[tuple[Corpus, Roster | None, Summary]]:
    inputs = find_inputs(request.source, request.citations, request.people)
    outputs = [*outputs, *filter(None, [request.matches])]
    _check_request(request, inputs, outputs)
    roster = read_roster(inputs.people, request.columns, inputs.kind, taken) if inputs.people else None
    with open_database(request.memory) as database:
        request.progress("Reading the records", 0, 1)
        with_profiles = bool(roster and needs_profiles(roster, inputs.kind))
        identifiers = set(roster.identifiers["identifier"]) if roster and with_profiles else None
        corpus = Corpus(database, inputs.open(database, identifiers))
        check_outputs(outputs, corpus.source.batches)
        for description, number in (corpus.source.irregular | (roster.irregular if roster else {})).items():
            corpus.count(description, number)
        load_papers(corpus)
        corpus.as_of = choose_year(corpus, request.as_of, request.horizon)
        load_citations(corpus)
        if roster:
            notes = _load_people(
                corpus, roster, match_roster(database, corpus.source, roster, with_profiles), request
            )
        else:
            notes = _load_everybody(corpus, request)
        database.execute("ALTER TABLE papers DROP COLUMN paper_id")
        notes += check_years(corpus, request.horizon)
        notes += check_citations(corpus, request.horizon, request.allow_lost_citations)
        yield corpus, roster, Summary(corpus.as_of, corpus.irregular, notes)


def _check_request(request: Request, inputs: Inputs, outputs: list[Path]) -> None:
    if not inputs.people and (request.matches or request.columns != Columns()):
        raise InputError("--id, --profiles and --matches are about a roster. Name it with --people.")
    if request.matches:
        check_format(request.matches)
    # The last run's output may lie among an export's batches, which are known only once they are read.
    records = [] if inputs.kind == "export" else inputs.records
    check_outputs(outputs, [*records, *filter(None, [inputs.citations, inputs.people])])


def _load_everybody(corpus: Corpus, request: Request) -> list[str]:
    load_authorships(corpus, None, request.max_team)
    if not corpus.source.is_export:
        return []
    note = "Every author has a row, though an export holds only part of a co-author's record."
    if corpus.source.id_pattern is None:
        note += " Each spelling of a name is one author."
    return [f"{note} Name the people that it is about with --people."]


def _load_people(corpus: Corpus, roster: Roster, matches: Matches, request: Request) -> list[str]:
    settled = matches.owners[~np.isin(matches.owners["person"], list(matches.doubts))]
    profiles = settled.assign(author_id=roster.people[ID].array.take(settled["person"].to_numpy()))
    load_authorships(corpus, Owners(profiles, are_everybody=not roster.is_keyed_by_author), request.max_team)
    corpus.database.register("people", pa.Table.from_pandas(roster.people, preserve_index=False))
    attendance = Attendance(corpus, roster, matches)
    if request.matches:
        write_table(attendance.table(), request.matches)
    if not request.skip_unsettled:
        attendance.refuse_doubts()
    return attendance.notes()


def _write(database: Database, queries: Mapping[Path, str], request: Request) -> dict[Path, int]:
    rows = {}
    database.execute("SET preserve_insertion_order = true")
    with ExitStack() as stack:  # the files change together or not at all
        for path, query in queries.items():
            request.progress(f"Writing {path.name}", 0, 1)
            batches = stream_rows(database, query)
            rows[path] = write_rows(batches, stack.enter_context(atomic_write(path)), shown_as=path)
    return rows

"""A folder of papers, authorships and citations, which ids link."""

from dataclasses import replace
from pathlib import Path

from fairpromote.bibliometrics.database import Database
from fairpromote.bibliometrics.sources.records import Source
from fairpromote.bibliometrics.sources.table_views import find_table, open_view
from fairpromote.errors import DataError, listing

_REQUIRED = {"papers": ("paper_id", "year"), "authorships": ("paper_id", "author_id")}
_OPTIONAL = {"papers": ("venue", "field"), "authorships": ("author_name", "orcid")}
_LINKS, _COUNTS = ("citing_id", "cited_id", "citing_year", "is_key"), ("paper_id", "year", "citations")
CITATION_COLUMNS = (
    "It needs 'cited_id' with 'citing_id' or 'citing_year'; or 'paper_id', 'year' and 'citations'."
)


def table_files(folder: Path) -> dict[str, Path]:
    files = {}
    for name, columns in _REQUIRED.items():
        if (path := find_table(folder, name)) is None:
            raise DataError(
                f"{folder}: no {name}.csv or {name}.parquet. It needs the columns {listing(columns)}."
            )
        files[name] = path
    return files


def open_tables(database: Database, folder: Path) -> Source:
    files, present = table_files(folder), set()
    for name, path in files.items():
        found = open_view(database, f"listed_{name}", path, (*_REQUIRED[name], *_OPTIONAL[name]))
        if lacking := [column for column in _REQUIRED[name] if column not in found]:
            raise DataError(
                f"{path}: no column {lacking[0]!r}. It needs the columns {listing(_REQUIRED[name])}."
            )
        present |= found
    database.execute("""
        CREATE VIEW raw_papers AS SELECT *, NULL::VARCHAR AS total FROM listed_papers;
        CREATE VIEW raw_authorships AS SELECT paper_id, author_id FROM listed_authorships;
        CREATE VIEW raw_profiles AS
        SELECT author_id, coalesce(author_name, author_id) AS name, orcid_in(orcid) AS alias FROM listed_authorships;
    """)
    return Source(files, has_fields="field" in present)


def add_citations(database: Database, source: Source, path: Path, short_ids: bool) -> Source:
    """The source with its citations taken from a table of either shape."""
    found = open_view(database, "listed_citations", path, (*_LINKS, *_COUNTS))
    short = "short" if short_ids else ""
    source = replace(source, files={**source.files, "citations": path}, ids_must_match=True)
    if "cited_id" in found and found & {"citing_id", "citing_year"}:
        if "citations" in found:
            raise DataError(
                f"{path}: with 'cited_id' each row is one citation, but there is a column 'citations'. "
                "If it holds counts, head the columns 'paper_id', 'year' and 'citations'; if not, remove it."
            )
        database.execute(f"""
            CREATE OR REPLACE VIEW raw_citations AS
            SELECT {short}(citing_id) AS citing_id, {short}(cited_id) AS cited_id, citing_year, is_key
            FROM listed_citations
        """)
        return replace(source, citations="links", has_keys="is_key" in found)
    if not found.issuperset(_COUNTS):
        raise DataError(f"{path}: this is not a table of citations. {CITATION_COLUMNS}")
    database.execute(
        f"CREATE VIEW raw_counts AS SELECT {short}(paper_id) AS paper_id, year, citations FROM listed_citations"
    )
    return replace(source, citations="counts")

"""OpenAlex works as raw views: saved API pages, single works, JSON Lines or the snapshot."""

import glob
from collections.abc import Sequence
from pathlib import Path

from fairpromote.bibliometrics.database import Database, one, reading
from fairpromote.bibliometrics.sources.openalex.manifest import MANIFEST, Manifest
from fairpromote.bibliometrics.sources.openalex.schema import LIST_CAP, NOT_RESEARCH, WORK_FIELDS
from fairpromote.bibliometrics.sources.records import Source
from fairpromote.errors import DataError

_JSON = (".json", ".jsonl", ".ndjson", ".gz")
_STRUCT = f"STRUCT({', '.join(f'{name} {kind}' for name, kind in WORK_FIELDS.items())})"
_LARGEST_PAGE_BYTES = 48_000_000
_FROM_JSON = f"""
    SELECT unnest(coalesce(results, [struct_pack({", ".join(WORK_FIELDS)})]), max_depth := 2)
    FROM read_json($files, columns = $columns, format = 'auto', records = true, hive_partitioning = false,
        maximum_object_size = {_LARGEST_PAGE_BYTES})
"""
_NAMES_AND_ORCIDS = (
    "[signed.author.display_name FOR signed IN authorships], [signed.author.orcid FOR signed IN authorships]"
)
# The empty first part supplies any column that the files lack.
_FROM_PARQUET = f"""
    SELECT {", ".join(f"NULL AS {name}" for name in WORK_FIELDS)} WHERE false
    UNION ALL BY NAME
    SELECT COLUMNS('^({"|".join(WORK_FIELDS)})$')
    FROM read_parquet($files, union_by_name = true, hive_partitioning = false)
"""


def find_works(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source] if source.suffix.lower() in (*_JSON, ".parquet") else []
    return [
        path
        for path in sorted(source.rglob("*"))
        if path.is_file() and _holds_works(path.relative_to(source))
    ]


def _holds_works(path: Path) -> bool:
    beside = path.name == MANIFEST or path.stem.lower() in ("manifest", "people", "citations")
    hidden = any(part.startswith(".") for part in path.parts)
    return path.suffix.lower() in (*_JSON, ".parquet") and not beside and not hidden


def open_works(database: Database, source: Path, files: Sequence[Path], with_profiles: bool) -> Source:
    manifest = Manifest.read(source) if source.is_dir() else None
    if manifest and not manifest.complete:
        raise DataError(
            f"{source}: this fetch is unfinished. Run the same `fairpromote openalex` command again."
        )
    database.execute("""
        CREATE TABLE work_records (paper_id VARCHAR, year VARCHAR, updated VARCHAR, venue VARCHAR, field VARCHAR,
            authors VARCHAR[], cited VARCHAR[], cited_by BIGINT, is_left_out BOOLEAN, names VARCHAR[], orcids VARCHAR[]);
    """)
    for is_parquet in (False, True):
        if chosen := [path for path in files if (path.suffix.lower() == ".parquet") == is_parquet]:
            with reading(source, "Is it OpenAlex works, saved whole, in UTF-8?"):
                _insert(database, chosen, is_parquet, with_profiles)
    (others,) = one(
        database, r"DELETE FROM work_records WHERE NOT regexp_full_match(coalesce(paper_id, ''), 'W\d+')"
    )
    (repeats,) = one(database, _DROP_OLDER_COPIES)
    query = """
        SELECT count(*), count(field), count(*) - count(cited), count(*) - count(authors),
            count_if(len(authors) = $cap), max(try_cast(updated[:4] AS INTEGER))
        FROM work_records
    """
    total, with_field, no_references, no_authors, capped, updated = one(database, query, cap=LIST_CAP)
    if not total:
        raise DataError(
            f"{source}: no OpenAlex works are in it. For an export, use a folder with no JSON or Parquet."
        )
    for lacking, name in ((no_references, "referenced_works"), (no_authors, "authorships")):
        if lacking == total:
            raise DataError(
                f"{source}: the works have no `{name}`. Save them again with that field selected."
            )
    (left_out,) = one(database, "DELETE FROM work_records WHERE is_left_out")
    # A fetch holds every citing work of its subjects' works, and no total need be checked.
    database.execute(f"""
        CREATE VIEW raw_papers AS
        SELECT paper_id, year, venue, field, {"NULL" if manifest else "cited_by"}::VARCHAR AS total FROM work_records;
        CREATE VIEW raw_profiles AS SELECT author_id, name, orcid_in(orcid) AS alias FROM (
            SELECT DISTINCT unnest(authors) AS author_id, unnest(names) AS name, unnest(orcids) AS orcid FROM work_records
        );
        CREATE VIEW raw_authorships AS SELECT paper_id, unnest(authors) AS author_id FROM work_records;
        CREATE VIEW raw_citations AS
        SELECT paper_id AS citing_id, unnest(cited) AS cited_id, NULL::VARCHAR AS citing_year, NULL::VARCHAR AS is_key
        FROM work_records;
    """)
    irregular = {
        "records that are not works, left out": others,
        "retracted, paratext and xpac works and corrections, left out with their references": left_out,
        # A fetch meets a work once for each query that it answers.
        "duplicate works, counted once as last updated": 0 if manifest else repeats,
        "works with no `referenced_works` field, which cite nothing": no_references,
        f"works with exactly {LIST_CAP} authors, whose list may be cut short": 0 if manifest else capped,
    }
    return Source(
        dict.fromkeys(("papers", "authorships", "citations"), source),
        has_fields=bool(with_field),
        id_pattern=r"A\d+",
        ids_must_match=False,
        subjects=manifest.subjects if manifest else None,
        collected=manifest.started.year if manifest else updated,
        irregular=irregular,
    )


# A whole list of authors goes before a newer one that was cut short.
_DROP_OLDER_COPIES = f"""
    DELETE FROM work_records WHERE rowid IN (
        SELECT rowid FROM work_records
        SEMI JOIN (SELECT paper_id FROM work_records GROUP BY ALL HAVING count(*) > 1) USING (paper_id)
        QUALIFY row_number() OVER (
            PARTITION BY paper_id
            ORDER BY len(authors) IS NOT DISTINCT FROM {LIST_CAP}, updated DESC, year, venue, field, authors, cited
        ) > 1
    )
"""


def _insert(database: Database, files: Sequence[Path], is_parquet: bool, with_profiles: bool) -> None:
    parameters: dict[str, object] = {"files": [glob.escape(str(path.resolve())) for path in files]}
    if not is_parquet:
        parameters["columns"] = WORK_FIELDS | {"results": f"{_STRUCT}[]"}
    query = f"""
        INSERT INTO work_records
        SELECT short(id), publication_year, updated_date, short(primary_location.source.id),
            primary_topic.field.display_name,
            [short(signed.author.id) FOR signed IN authorships], [short(work) FOR work IN referenced_works],
            cited_by_count, is_retracted OR is_paratext OR is_xpac OR type IN {NOT_RESEARCH},
            {_NAMES_AND_ORCIDS if with_profiles else "NULL, NULL"}
        FROM (
            SELECT {", ".join(f"{name}::{kind} AS {name}" for name, kind in WORK_FIELDS.items())}
            FROM ({_FROM_PARQUET if is_parquet else _FROM_JSON})
        )
    """
    database.execute(query, parameters)

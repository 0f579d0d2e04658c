"""One file or a folder of batches, from any of the three databases, as raw views."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from fairpromote.bibliometrics.database import Database, fetch_table, one, reading
from fairpromote.bibliometrics.sources.exports import web_of_science
from fairpromote.bibliometrics.sources.exports.formats import (
    DESCRIBING,
    FORMATS,
    REQUIRED,
    SCOPUS,
    WEB_OF_SCIENCE,
    Format,
)
from fairpromote.bibliometrics.sources.records import Source
from fairpromote.bibliometrics.sources.table_views import AS_UTF8, DELIMITED, WORKBOOK, open_view
from fairpromote.errors import DataError, listing
from fairpromote.files import read_utf8
from fairpromote.names import key

SUFFIXES = {*DELIMITED, *WORKBOOK, *web_of_science.SUFFIXES}
_THINGS = sorted({thing for format in FORMATS for thing in format.headings})
_HEADINGS = sorted({key(name) for format in FORMATS for names in format.headings.values() for name in names})
_TAGS = [heading.upper() for heading in _HEADINGS if len(heading) == 2]
_TOP_BYTES = 20_000
_Batch = dict[str, pa.Array | pa.ChunkedArray]


def open_export(
    database: Database, source: Path, files: Sequence[Path], identifiers: Collection[str] | None
) -> Source:
    batches, skipped = [], []
    first_of: dict[str, tuple[Format, Path]] = {}
    for path in files:
        format, batch = _read_batch(database, path, described=identifiers is not None)
        if format:
            batches.append(pa.table({thing: cells.cast(pa.large_string()) for thing, cells in batch.items()}))
            first_of.setdefault(format.name, (format, path))
        else:
            skipped.append(path)
    if not batches:
        raise DataError(
            f"{source}: no publication records. Name a folder of papers, authorships and citations tables; an export "
            "of Scopus (CSV), Web of Science (plain text or tab-delimited) or OpenAlex (CSV); or OpenAlex works as JSON."
        )
    if len(first_of) > 1:
        kinds = " and ".join(f"{path.name} is from {name}" for name, (_, path) in first_of.items())
        raise DataError(
            f"{source}: {kinds}, so one paper could count twice. Give each database a folder of its own."
        )
    ((format, _),) = first_of.values()
    empty = pa.table(dict.fromkeys(_THINGS, pa.array([], pa.large_string())))
    database.register("batches", pa.concat_tables([empty, *batches], promote_options="default"))
    with reading(source):
        left_out = _make_views(database, format)
        if format.id_pattern is None and identifiers is not None:
            web_of_science.mark_namesakes(database, identifiers)
    database.execute(f"CREATE VIEW raw_profiles AS {format.profiles}")
    database.unregister("batches")
    query = r"""
        SELECT count(field), count(total), min(paper_id) FILTER (total IS NULL),
            max(try_cast(regexp_extract(exported_on, '[12]\d{3}') AS INTEGER))
        FROM exported
    """
    with_field, counted, uncounted, collected = one(database, query)
    # Only Scopus leaves the cell of an uncited paper blank.
    if uncounted and (format is not SCOPUS or not counted):
        heading = format.headings["total"][0]
        raise DataError(
            f"{source}, paper {uncounted!r}: {heading!r} is blank. Export it again with its citations."
        )
    return Source(
        dict.fromkeys(("papers", "authorships", "citations"), source),
        has_fields=bool(with_field),
        citations="totals",
        is_export=True,
        batches=[path for path in files if path not in skipped],
        id_pattern=format.id_pattern,
        collected=collected,
        irregular={
            f"files that are no export, not read: {listing(path.name for path in skipped)}": len(skipped),
            "retracted papers, corrections and other records that are not research, left out": left_out,
        },
    )


def _read_batch(database: Database, path: Path, described: bool) -> tuple[Format | None, _Batch]:
    tagged = web_of_science.read_text_export(path, _TAGS)
    if tagged is None and _is_prose(path):
        return None, {}
    columns = {key(tag): cells for tag, cells in (tagged or {}).items()}
    found = set(columns) if tagged is not None else open_view(database, "batch_file", path, _HEADINGS)
    signed = (format for format in FORMATS if found.intersection(map(key, format.signs)))
    format = WEB_OF_SCIENCE if tagged is not None else next(signed, None)
    if format is None:
        return None, {}
    chosen = _chosen_headings(path, format, found)
    chosen = {thing: heading for thing, heading in chosen.items() if described or thing not in DESCRIBING}
    if tagged is not None:
        return format, {thing: columns[heading] for thing, heading in chosen.items()}
    with reading(path, AS_UTF8):
        selection = ", ".join(f'"{heading}" AS {thing}' for thing, heading in chosen.items())
        table = fetch_table(database, f"SELECT {selection} FROM batch_file")
    return format, dict(zip(chosen, table.columns, strict=True))


def _is_prose(path: Path) -> bool:
    """A README beside the batches is no table at all. An empty file may be a download that failed."""
    if path.suffix.lower() != ".txt" or not (top := read_utf8(path)[:_TOP_BYTES].strip()):
        return False
    signs = "|".join(re.escape(sign) for format in FORMATS for sign in format.signs)
    return not re.search(rf"(?i)\b({signs})\b".encode(), top)


def _chosen_headings(path: Path, format: Format, found: Collection[str]) -> Mapping[str, str]:
    chosen = {}
    for thing, headings in format.headings.items():
        if present := [key(heading) for heading in headings if key(heading) in found]:
            chosen[thing] = present[0]
        elif thing in REQUIRED and not (thing == "year" and "ea" in found):
            raise DataError(
                f"{path}: this looks like an export of {format.name}, but it has no {headings[0]!r}. "
                "Export the records again with that field, or move the file away if it is something else."
            )
    return chosen


def _make_views(database: Database, format: Format) -> int:
    """Returns how many papers were left out. If any copy of a paper says that it is retracted, it is."""
    database.execute(rf"""
        CREATE TABLE exported AS
        SELECT * REPLACE ({format.authors} AS authors), coalesce({format.left_out}, false) AS is_left_out FROM (
            SELECT * REPLACE (
                short(paper_id) AS paper_id,
                coalesce(year, nullif(regexp_extract(early_access, '[12]\d{{3}}'), '')) AS year
            ) FROM (SELECT {", ".join(f"tidy({thing}) AS {thing}" for thing in _THINGS)} FROM batches)
        );

        CREATE VIEW raw_papers AS SELECT paper_id, year, venue, field, total FROM exported;
        CREATE VIEW raw_authorships AS
        SELECT paper_id, tidy(author) AS author_id FROM (SELECT paper_id, unnest(authors) AS author FROM exported);
    """)
    (left_out,) = one(database, "SELECT count(DISTINCT paper_id) FROM exported WHERE is_left_out")
    if left_out:
        database.execute(
            "DELETE FROM exported WHERE paper_id IN (SELECT paper_id FROM exported WHERE is_left_out)"
        )
    return left_out

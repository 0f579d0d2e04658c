"""Web of Science's two text formats, and the ORCIDs and ResearcherIDs that it lists apart from the authors."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairpromote.bibliometrics.database import Database
from fairpromote.bibliometrics.sources.cells import ORCID, RESEARCHER_ID
from fairpromote.errors import DataError
from fairpromote.files import read_utf8

SUFFIXES = (".txt", ".tsv", ".ciw")
_LISTS = ("AU", "AF")  # in these a new line is a new entry, and elsewhere it goes on with the last
_GOES_ON = b"\x1e"
# Batches that were joined into one file each start with a byte order mark.
_TAG = re.compile(rb"[A-Z][A-Z0-9][ \x1e]?|\xef\xbb\xbf|[\s\x1e]*")
_TAB_HEADER = re.compile(rb'(?im)^(?:[ "]*[A-Z][A-Z0-9][ "]*\t){3,}[ "]*[A-Z][A-Z0-9][\t "]*$')
_HEADER_WITHIN = 20_000
_AGAIN = "Export these records again."


def read_text_export(path: Path, tags: Collection[str]) -> dict[str, pa.Array] | None:
    """The columns under these tags, or None if the file is neither tagged nor Web of Science's tab-delimited."""
    if path.suffix.lower() not in SUFFIXES:
        return None
    text = read_utf8(path)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if header := _TAB_HEADER.search(text, 0, _HEADER_WITHIN):
        return _tab_delimited(path, text[header.start() :], text.count(b"\n", 0, header.start()), tags)
    text = text.lstrip()
    return _tagged(path, text, tags) if text.startswith((b"FN ", b"PT ")) else None


def _lines(text: bytes) -> pa.Array:
    return pc.split_pattern(pa.array([text], pa.large_binary()), "\n").flatten()


def _tagged(path: Path, text: bytes, tags: Collection[str]) -> dict[str, pa.Array]:
    lines = _lines(text.replace(b"\n   ", _GOES_ON))
    starts = pc.binary_slice(lines, 0, 3).dictionary_encode()
    codes, found = starts.indices.to_numpy(), starts.dictionary.to_pylist()
    for code, start in enumerate(found):
        if not _TAG.fullmatch(start):
            line = lines[int(np.argmax(codes == code))].as_py().decode()
            raise DataError(f"{path}: the line {line[:60]!r} has no tag and is not indented. {_AGAIN}")

    def tagged(tag: str) -> np.ndarray:
        return np.flatnonzero(np.array([start[:2] == tag.encode() for start in found])[codes])

    ends, columns = tagged("ER"), {}
    for tag in tags:
        if len(rows := tagged(tag)):
            record = np.searchsorted(ends, rows)
            if record[-1] == len(ends) or (np.diff(record) == 0).any():
                raise DataError(f"{path}: a record has no closing ER, so the file was cut short. {_AGAIN}")
            cells = pc.binary_replace_slice(lines.take(rows), 0, 3, "").cast(pa.large_string())
            cells = pc.replace_substring(cells, _GOES_ON, ";" if tag in _LISTS else " ")
            position = np.full(len(ends), -1)
            position[record] = np.arange(len(rows))
            columns[tag] = cells.take(pa.array(position, mask=position < 0))
    return columns


def _tab_delimited(path: Path, text: bytes, skipped: int, tags: Collection[str]) -> dict[str, pa.Array]:
    """Nothing in it is quoted, so a CSV reader would trip on a title that opens with a quotation mark."""
    lines = _lines(text).cast(pa.large_string())
    header = [tag.strip(' "').upper() for tag in lines[0].as_py().rstrip('\t "').split("\t")]
    # Batches that were joined into one file repeat the header.
    is_record = pc.and_(
        pc.invert(pc.ends_with(lines, lines[0].as_py())), pc.match_substring_regex(lines, r"\S")
    )
    records = lines.filter(is_record)
    rows = pc.split_pattern(records, "\t")
    widths = pc.list_value_length(rows).to_numpy()
    # Some versions end each record with a tab, so empty cells beyond the header's are no fault.
    trailing = pc.subtract(pc.binary_length(records), pc.binary_length(pc.ascii_rtrim(records, '\t"')))
    if (faulty := (widths < len(header)) | (widths - trailing.to_numpy() > len(header))).any():
        at = int(faulty.argmax())
        line = skipped + np.flatnonzero(is_record.to_numpy(zero_copy_only=False))[at] + 1
        raise DataError(
            f"{path}, line {line}: {widths[at]} cells, but the header has {len(header)}. {_AGAIN}"
        )
    # A spreadsheet that saves the file again puts quotation marks round some cells.
    return {tag: pc.utf8_trim(pc.list_element(rows, header.index(tag)), '"') for tag in tags if tag in header}


def mark_namesakes(database: Database, identifiers: Collection[str]) -> None:
    """Follow each name in raw_authorships with its ORCID and ResearcherID there, and the paper's id if a roster lists it.

    A paper's identifiers come in any order, under the names on their owners' profiles. Each goes to the
    author whose name is most like that. One that is like nobody's, as after a change of name, stands alone.
    """
    database.register("listed_ids", pa.table({"paper_id": pa.array(list(identifiers), pa.string())}))
    database.execute(rf"""
        CREATE MACRO words_in(name) AS
        regexp_extract_all(lower(strip_accents(name)), '[\pL\pN]+');

        CREATE MACRO family_and_initial(name) AS regexp_extract(lower(strip_accents(name)), '^[^,]*, ?.');

        CREATE TABLE identified AS
        SELECT paper_id, authors, nfc_normalize(trim(split_part(entry, '/', 1))) AS name,
            trim(split_part(entry, '/', 2)) AS alias,
            nullif(list_position(authors, name), 0) AS place
        FROM (SELECT *, unnest(string_split(concat_ws(';', orcids, researcher_ids), ';')) AS entry FROM exported)
        WHERE regexp_full_match(replace(alias, ' ', ''), '{ORCID}|{RESEARCHER_ID}');

        CREATE TABLE aliases AS
        SELECT paper_id, place, chr(31) || string_agg(DISTINCT replace(alias, ' ', ''), chr(31)) AS marks FROM (
            SELECT paper_id, alias, place FROM identified WHERE place IS NOT NULL
            UNION ALL
            SELECT paper_id, alias,
                arg_max(place, shared + jaro_winkler_similarity(lower(name), lower(author))) FILTER (shared >= 2 OR is_close)
            FROM (
                SELECT *, len(list_intersect(words_in(name), words_in(author))) AS shared,
                    nullif(family_and_initial(name), '') = family_and_initial(author) AS is_close
                FROM (
                    SELECT paper_id, name, alias, unnest(authors) AS author, generate_subscripts(authors, 1) AS place
                    FROM identified WHERE identified.place IS NULL
                )
            ) GROUP BY paper_id, alias
        ) GROUP BY paper_id, place;

        CREATE TABLE marked AS
        SELECT paper_id, concat(tidy(author), marks, chr(31) || listed_ids.paper_id) AS author_id
        FROM (SELECT paper_id, unnest(authors) AS author, generate_subscripts(authors, 1) AS place FROM exported)
        LEFT JOIN aliases USING (paper_id, place) LEFT JOIN listed_ids USING (paper_id) WHERE tidy(author) IS NOT NULL
        UNION ALL
        SELECT paper_id, marks FROM aliases WHERE place IS NULL;

        CREATE OR REPLACE VIEW raw_authorships AS FROM marked;
    """)

"""SQL macros that read a cell of text. `place` says where the cell is, should it be refused."""

from fairpromote.bibliometrics.database import Database
from fairpromote.names import NO, NOT_AVAILABLE, YES

ORCID = r"\d{4}-\d{4}-\d{4}-\d{3}[\dX]"
RESEARCHER_ID = r"[A-Z]{1,3}-\d{4}-\d{4}"
# Several ids in a cell. A comma parts only those that cannot be a name, or one number in thousands.
ID_SEPARATOR = r"\s*[;|\n]\s*"
_ID = r"(?:https?://[^\s,]+|[A-Za-z]{0,3}-?\d[\d-]*X?)"
IDS_WITH_COMMAS = rf"{_ID}(?:, +{_ID})+|[A-Za-z]?\d{{4,}}(?:,[A-Za-z]?\d{{4,}})+"

_NO_YEAR = ("0", "n.d.", "unknown", "forthcoming", "in press", *sorted(NOT_AVAILABLE))
# A year alone, as a spreadsheet may format it (2,005 or 2005.0), or at either end of a date.
_YEAR = (
    r"([12])[,.''\s\pZ’]?(\d{3})(?:[.,]0+)?|([12]\d{3})[-/.]\d\d?(?:\D.*)?|\d\d?[-/.]\d\d?[-/.]([12]\d{3})"
)
_COUNT = r"(\d{1,9}|\d{1,3}(?:[,.''\s\pZ’]\d{3}){1,2})(?:[.,]0{1,2})?"
_MACROS = rf"""
    -- `trim` decodes every character, which on every cell would add a third to a whole run.
    CREATE MACRO tidy(cell) AS CASE
        WHEN cell < '!' OR cell > '~' OR suffix(cell, ' ') OR suffix(cell, chr(160)) OR suffix(cell, chr(9))
        THEN nullif(trim(cell, ' ' || chr(160) || chr(9)), '') ELSE cell END;

    CREATE MACRO short(id) AS replace(id, 'https://openalex.org/', '');

    CREATE MACRO orcid_in(cell) AS nullif(regexp_extract(upper(cell), '{ORCID}'), '');

    CREATE MACRO ids_in(cell) AS CASE
        WHEN contains(cell, ';') OR contains(cell, '|') THEN [
            id FOR id IN regexp_split_to_array(cell, '{ID_SEPARATOR}') IF id <> '']
        WHEN contains(cell, ',') AND regexp_full_match(cell, '{IDS_WITH_COMMAS}')
        THEN regexp_split_to_array(cell, ', *') ELSE [cell] END;

    CREATE MACRO year_in(cell, place) AS CASE
        WHEN cell IS NULL THEN NULL
        WHEN strlen(cell) = 4 AND try_cast(cell AS SMALLINT) BETWEEN 1000 AND 2999 THEN cell::SMALLINT
        WHEN lower(cell) IN {_NO_YEAR} THEN NULL
        WHEN regexp_full_match(cell, '{_YEAR}') THEN regexp_replace(cell, '^(?:{_YEAR})$', '\1\2\3\4')::SMALLINT
        ELSE refuse(place, cell, 'is not a year. Write it with four digits, or leave the cell blank.') END;

    CREATE MACRO count_in(cell, place) AS CASE
        WHEN cell IS NULL THEN NULL
        WHEN strlen(cell) < 3 AND try_cast(cell AS UTINYINT)::VARCHAR = cell THEN cell::INTEGER
        WHEN regexp_full_match(cell, '{_COUNT}')
        THEN regexp_replace(regexp_extract(cell, '^{_COUNT}$', 1), '\D', '', 'g')::INTEGER
        ELSE refuse(place, cell, 'is not a number of citations.') END;

    CREATE MACRO yes_in(cell, place) AS CASE
        WHEN cell IS NULL THEN NULL
        WHEN lower(cell) IN {(*sorted(YES), "1.0")} THEN true
        WHEN lower(cell) IN {(*sorted(NO), "0.0")} THEN false
        ELSE refuse(place, cell, 'is neither yes nor no.') END;

    CREATE MACRO paper_cell(paper_id, heading) AS concat('paper ''', paper_id, ''', column ''', heading, '''');
"""


def define_cell_readers(database: Database) -> None:
    database.execute(_MACROS)

"""What each database calls its columns, and how it lists a paper's authors."""

from collections.abc import Mapping
from dataclasses import dataclass

from fairpromote.bibliometrics.sources.openalex.schema import NOT_RESEARCH


@dataclass(frozen=True)
class Format:
    name: str
    headings: Mapping[str, tuple[str, ...]]
    """For each thing that is read, its headings in order of preference."""
    signs: tuple[str, ...]
    """Headings that no other kind of file has."""
    id_pattern: str | None
    left_out: str
    """SQL for a record that is not research that stands: a retracted paper, a correction, a cover."""
    authors: str
    """SQL for the list of a paper's authors."""
    profiles: str
    """A query for raw_profiles."""


REQUIRED = ("paper_id", "year", "authors", "total")
DESCRIBING = ("names", "short_names", "orcids", "researcher_ids")
"""Read only for a roster that needs them."""

SCOPUS = Format(
    "Scopus",
    {
        "paper_id": ("EID",),
        "year": ("Year",),
        "authors": ("Author(s) ID", "Author Ids"),
        "total": ("Cited by",),
        "venue": ("Source title", "Abbreviated Source Title"),
        "kind": ("Document Type",),
        "names": ("Author full names",),
        "short_names": ("Authors",),
    },
    signs=("EID", "Cited by", "Author(s) ID"),
    id_pattern=r"\d+",
    left_out="lower(kind) IN ('retracted', 'erratum')",
    # A spreadsheet takes a lone id for a number, and may save it as 5.72E+10.
    authors=r"""CASE WHEN authors IS NULL OR prefix(authors, '[') THEN NULL
        WHEN regexp_full_match(authors, '[\d; ]+') THEN string_split(rtrim(replace(authors, ' ', ''), ';'), ';')
        WHEN regexp_full_match(authors, '\d+[.,]0+') THEN [regexp_extract(authors, '\d+')]
        ELSE refuse(paper_cell(paper_id, 'Author(s) ID'), authors,
            'is not a list of Scopus ids. A spreadsheet damages them: use the file as Scopus gave it.') END""",
    # Each full name ends in its id. Older exports have only short names, in the order of the ids.
    profiles=r"""
        SELECT regexp_extract(entry, '\((\d+)\)$', 1) AS author_id, regexp_replace(entry, ' *\(\d+\)$', '') AS name,
            NULL::VARCHAR AS alias
        FROM (SELECT DISTINCT unnest(string_split(names, '; ')) AS entry FROM exported)
        UNION ALL
        SELECT unnest(authors), unnest(listed), NULL FROM (
            SELECT authors, string_split(short_names, if(contains(short_names, ';'), '; ', '., ')) AS listed
            FROM exported WHERE names IS NULL
        ) WHERE len(listed) = len(authors)
    """,
)

OPENALEX = Format(
    "OpenAlex",
    {
        "paper_id": ("id",),
        "year": ("publication_year", "publication_date"),
        "authors": ("authorships.author.id",),
        "total": ("cited_by_count",),
        "venue": ("primary_location.source.id", "primary_location.source.display_name"),
        "field": ("primary_topic.field.display_name",),
        "kind": ("type",),
        "retracted": ("is_retracted",),
        "paratext": ("is_paratext",),
        "xpac": ("is_xpac",),
        "names": ("authorships.author.display_name",),
        "orcids": ("authorships.author.orcid",),
    },
    signs=("authorships.author.id", "authorships.author.display_name", "cited_by_count"),
    id_pattern=r"A\d+",
    left_out=f"""lower(kind) IN {NOT_RESEARCH}
        OR yes_in(retracted, paper_cell(paper_id, 'is_retracted'))
        OR yes_in(paratext, paper_cell(paper_id, 'is_paratext')) OR yes_in(xpac, paper_cell(paper_id, 'is_xpac'))""",
    authors="string_split(replace(short(authors), ' ', ''), '|')",
    # The lists are parallel only if none has dropped its gaps.
    profiles="""
        SELECT author_id, name, orcid_in(orcid) AS alias FROM (
            SELECT DISTINCT unnest(authors) AS author_id, unnest(names) AS name,
                unnest(if(len(orcids) = len(authors), orcids, [])) AS orcid
            FROM (SELECT authors, string_split(names, '|') AS names, string_split(orcids, '|') AS orcids FROM exported)
            WHERE names IS NULL OR len(names) = len(authors)
        )
    """,
)

WEB_OF_SCIENCE = Format(
    "Web of Science",
    {
        "paper_id": ("UT", "UT (Unique WOS ID)"),
        "year": ("PY", "Publication Year"),
        "early_access": ("EA", "Early Access Date"),
        "authors": ("AF", "Author Full Names", "AU", "Authors"),
        "total": ("TC", "Times Cited, WoS Core"),
        "venue": ("SO", "Source Title"),
        "kind": ("DT", "Document Type"),
        "orcids": ("OI", "ORCIDs"),
        "researcher_ids": ("RI", "Researcher Ids"),
        "exported_on": ("DA", "Date of Export"),
    },
    signs=("UT", "UT (Unique WOS ID)", "PY", "Times Cited, WoS Core"),
    id_pattern=None,
    left_out="regexp_matches(kind, '(?i)retract|withdraw|^correction')",
    authors="string_split(replace(replace(nfc_normalize(authors), chr(160), ' '), '; ', ';'), ';')",
    profiles="""
        SELECT author_id, split_part(author_id, chr(31), 1) AS name,
            unnest(string_split(author_id, chr(31))[2:] || [NULL]) AS alias
        FROM (SELECT DISTINCT author_id FROM raw_authorships)
    """,
)

FORMATS = (OPENALEX, WEB_OF_SCIENCE, SCOPUS)

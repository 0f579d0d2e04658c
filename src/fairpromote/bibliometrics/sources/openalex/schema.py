"""OpenAlex's ids, fields and limits."""

import re

ADDRESS = r"(?i)^https?://openalex\.org/"
OPENALEX_PLACEHOLDERS = ("A9999999999", "A5317838346")
LIST_CAP = 100
"""The API's lists name no more authors than this for a work."""

WORK_FIELDS = {
    "id": "VARCHAR",
    "publication_year": "VARCHAR",
    "updated_date": "VARCHAR",
    "authorships": "STRUCT(author STRUCT(id VARCHAR, display_name VARCHAR, orcid VARCHAR))[]",
    "primary_location": "STRUCT(source STRUCT(id VARCHAR))",
    "primary_topic": "STRUCT(field STRUCT(display_name VARCHAR))",
    "referenced_works": "VARCHAR[]",
    "cited_by_count": "BIGINT",
    "type": "VARCHAR",
    "is_retracted": "BOOLEAN",
    "is_paratext": "BOOLEAN",
    "is_xpac": "BOOLEAN",
}
"""The parts of a work that the features need, with their DuckDB types."""
NOT_RESEARCH = ("paratext", "erratum", "retraction")
"""Types of work that count for nobody."""


def short_id(id: str) -> str:
    return re.sub(ADDRESS, "", id)

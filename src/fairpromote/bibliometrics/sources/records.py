"""What every reader hands over: a `Source`, and these views of text with NULL for a blank.

raw_papers(paper_id, year, venue, field, total)             `total` is the paper's citations today, if known
raw_authorships(paper_id, author_id)
raw_profiles(author_id, name, alias)                        what else is known of an id; an alias is, say, an ORCID
raw_citations(citing_id, cited_id, citing_year, is_key)     where `Source.citations` is "links"
raw_counts(paper_id, year, citations)                       where it is "counts"
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

MARK = "\x1f"
"""In a source of names without ids, it parts a name from whatever tells it from its namesakes."""


@dataclass(frozen=True)
class Source:
    files: Mapping[str, Path]
    """Where "papers", "authorships" and "citations" come from, for messages."""
    has_fields: bool
    citations: Literal["links", "counts", "totals"] = "links"
    """From paper to paper, by paper and year, or only as each paper's total today."""
    has_keys: bool = False
    is_export: bool = False
    """An export is a slice of a database, which says nothing sound about a whole venue or network."""
    batches: Sequence[Path] = ()
    """The files that turned out to be the export."""
    id_pattern: str | None = r".+"
    """What its authors' ids look like. None if it has only their names."""
    ids_must_match: bool = True
    """False where references are expected to point outside the data."""
    subjects: list[str] | None = None
    """The authors whose records are whole, if that is not everybody."""
    collected: int | None = None
    """The year in which the records were taken, where that is known."""
    irregular: dict[str, int] = field(default_factory=dict)
    """Counts of what the reader left out, by description."""

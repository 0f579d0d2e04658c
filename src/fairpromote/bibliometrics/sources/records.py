"""What a reader hands over, beside three views of text with NULL for a blank.

raw_papers(paper_id, year, venue, field)
raw_authorships(paper_id, author_id)
raw_citations(citing_id, cited_id, is_key)
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Source:
    files: Mapping[str, Path]
    """Where "papers", "authorships" and "citations" come from, for messages."""
    has_fields: bool
    has_keys: bool = False
    ids_must_match: bool = True
    """False where references are expected to point outside the data."""
    subjects: list[str] | None = None
    """The authors whose records are whole, if that is not everybody."""
    collected: int | None = None
    """The year in which the records were taken, where that is known."""
    known_citations: int | None = None
    """How many citations the source says that its papers have in all, listed or not."""
    irregular: dict[str, int] = field(default_factory=dict)
    """Counts of what the reader left out, by description."""

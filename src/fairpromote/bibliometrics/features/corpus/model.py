"""The tables that the features are computed from.

papers(paper, year, venue, field, total)                every listed paper once; `year` is NULL if it has none
authors(author, author_id, person, is_subject)          those who had published by the as-of year, in order of id
authorships(paper, author, year)                        theirs, in any year
citations(paper, year, citations, key_citations)        a paper and year may have many rows
teams(paper, author, year)                              the authorships that make the co-author graph

`person` is a position in the roster, or NULL. The subjects are the authors who get a row.
"""

from dataclasses import dataclass, field

from fairpromote.bibliometrics.database import Database, one
from fairpromote.bibliometrics.sources.records import Source

AUTHORS_AT_ONCE = 40_000
SAME_IDS = "Are the ids written the same way in both tables?"


@dataclass
class Corpus:
    database: Database
    source: Source
    as_of: int = 0
    irregular: dict[str, int] = field(default_factory=dict)
    """Counts, by a description that says what was done about them."""
    papers_in: dict[int, int] = field(default_factory=dict)
    citations_in: dict[int, int] = field(default_factory=dict)
    """Both by year."""
    has_keys: bool = False
    """Whether the source marks key citations."""
    has_venues: bool = True
    has_undated_citations: bool = False
    """Whether `links` holds citations that could not be given a year."""

    def count(self, description: str, number: int | None) -> None:
        if number:
            self.irregular[description] = int(number)

    def author_batches(self) -> list[range]:
        """The authors' numbers in runs, for work that cannot spill to disk."""
        (authors,) = one(self.database, "SELECT count(*) FROM authors")
        starts = range(0, authors, AUTHORS_AT_ONCE)
        return [range(start, min(start + AUTHORS_AT_ONCE, authors)) for start in starts]

"""Raw views to clean, numbered tables, with a count of everything irregular.

papers(paper, year, venue, field)        every listed paper once; `year` is NULL if it has none
authors(author, author_id, is_subject)   those who had published by the as-of year, numbered in order of id
authorships(paper, author, year)         theirs, in any year
citations(paper, year, is_key)           one row for each citation that a paper received
teams(paper, author, year)               the authorships, to the as-of year, that make the co-author graph
"""

import re
from dataclasses import dataclass, field

import pyarrow as pa

from fairpromote.bibliometrics.database import Database, one, reading
from fairpromote.bibliometrics.sources.openalex.schema import OPENALEX_PLACEHOLDERS
from fairpromote.bibliometrics.sources.records import Source
from fairpromote.errors import DataError
from fairpromote.names import NO, NOT_AVAILABLE, YES

_NOBODY = {"anonymous", "anon", "unknown", "et al", "et al.", *NOT_AVAILABLE}
PLACEHOLDERS = sorted({*_NOBODY, *map(str.lower, OPENALEX_PLACEHOLDERS)})
AUTHORS_AT_ONCE = 40_000
_NO_YEAR = {"0", "n.d.", "unknown", "forthcoming", "in press", *NOT_AVAILABLE}
# A year alone, as a spreadsheet may format it (2,005 or 2005.0), or at either end of a date.
_YEAR = re.compile(
    r"([12][,.'\s]?\d{3})(?:[.,]0+)?|([12]\d{3})[-/.]\d\d?(?:\D.*)?|\d\d?[-/.]\d\d?[-/.]([12]\d{3})"
)
_DANGLING, _UNDATED = -1, -2  # in place of a citation's year
_SAME_IDS = "Are the ids written the same way in both tables?"
_AS_UTF8 = "A large table must be UTF-8, with one kind of line end and as many cells in every row."


@dataclass
class Corpus:
    database: Database
    source: Source
    as_of: int
    irregular: dict[str, int] = field(default_factory=dict)
    """Counts, by a description that says what was done about them."""
    citations_in: dict[int, int] = field(default_factory=dict)
    """By year."""
    has_keys: bool = False
    """Whether the source marks key citations."""

    def count(self, description: str, number: int | None) -> None:
        if number:
            self.irregular[description] = int(number)

    def author_batches(self) -> list[range]:
        """The authors' numbers in runs, for work that cannot spill to disk."""
        (authors,) = one(self.database, "SELECT count(*) FROM authors")
        starts = range(0, authors, AUTHORS_AT_ONCE)
        return [range(start, min(start + AUTHORS_AT_ONCE, authors)) for start in starts]


def load_corpus(database: Database, source: Source, as_of: int, max_team: int) -> Corpus:
    corpus = Corpus(database, source, as_of)
    for description, number in source.irregular.items():
        corpus.count(description, number)
    _load_papers(corpus)
    _load_citations(corpus)
    _load_authorships(corpus)
    database.execute("ALTER TABLE papers DROP COLUMN paper_id")
    _find_teams(corpus, max_team)
    return corpus


def _load_papers(corpus: Corpus) -> None:
    database, path = corpus.database, corpus.source.files["papers"]
    with reading(path, _AS_UTF8):
        database.execute("CREATE TABLE listed AS FROM raw_papers")
    database.register("years", _read_years(corpus))
    database.execute("""
        CREATE TABLE venues AS
        SELECT spelling, dense_rank() OVER (ORDER BY lower(spelling))::INTEGER AS venue
        FROM (SELECT DISTINCT venue AS spelling FROM listed WHERE venue IS NOT NULL);

        CREATE TABLE papers AS
        SELECT paper_id, (row_number() OVER ())::INTEGER AS paper, years.year, venues.venue, field
        FROM listed LEFT JOIN years ON listed.year = years.spelling
        LEFT JOIN venues ON listed.venue = venues.spelling
        WHERE paper_id IS NOT NULL;

        -- Of a paper's records the earliest stands, so that a later one cannot change the past.
        CREATE TABLE repeats AS
        SELECT paper FROM papers SEMI JOIN (SELECT paper_id FROM papers GROUP BY ALL HAVING count(*) > 1)
        USING (paper_id) QUALIFY row_number() OVER (PARTITION BY paper_id ORDER BY year, venue, field) > 1;
    """)
    repeats = one(database, "DELETE FROM papers WHERE paper IN (FROM repeats)")[0]
    total, dated, placed = one(database, "SELECT count(*), count(year), count(venue) FROM papers")
    if not dated:
        raise DataError(f"{path}: there is no paper with an id and a year.")
    (nameless,) = one(
        database, "SELECT count(coalesce(year, venue, field)) FROM listed WHERE paper_id IS NULL"
    )
    corpus.count("papers with no id, left out", nameless)
    corpus.count("duplicate papers, counted once at their earliest year", repeats)
    corpus.count("papers with no year, left out", total - dated)
    corpus.count("papers with no venue, left out of the venue features", total - placed)
    database.execute("DROP TABLE listed; DROP TABLE repeats; DROP TABLE venues")


def _read_years(corpus: Corpus) -> pa.Table:
    """The year that each distinct cell stands for."""
    query = "SELECT year, min(paper_id) FROM listed WHERE year IS NOT NULL GROUP BY ALL ORDER BY ALL"
    cells = [row for row in corpus.database.execute(query).fetchall() if row[0].lower() not in _NO_YEAR]
    years = []
    for text, paper_id in cells:
        if not (found := _YEAR.fullmatch(text)):
            raise DataError(
                f"{corpus.source.files['papers']}, paper {paper_id!r}, column 'year': {text[:60]!r} is not a year. "
                "Write it with four digits, or leave the cell blank."
            )
        years.append(int(re.sub(r"\D", "", found[found.lastindex or 0])))
    spellings = pa.array([text for text, _ in cells], pa.string())
    return pa.table({"spelling": spellings, "year": pa.array(years, pa.int16())})


def _load_citations(corpus: Corpus) -> None:
    database, path = corpus.database, corpus.source.files["citations"]
    marked, flags = "NULL::BOOLEAN", {}
    if corpus.source.has_keys:
        flags = {"yes": [*YES, "1.0"], "no": [*NO, "0.0"]}
        marked = """bool_or(CASE WHEN is_key IS NULL THEN NULL
            WHEN list_contains($yes, lower(is_key)) THEN true WHEN list_contains($no, lower(is_key)) THEN false
            ELSE error('column is_key holds "' || is_key || '", which is neither yes nor no.') END)"""
    # A citation of a preprint waits for the paper to appear, so that no year's count changes afterwards.
    query = f"""
        CREATE TABLE links AS
        SELECT paper, year, early, count(*)::INTEGER AS copies, {marked} AS is_key
        FROM (
            SELECT citing.paper AS citer, cited.paper, is_key, citing.year < cited.year AS early,
                CASE WHEN early IS NOT NULL THEN greatest(citing.year, cited.year)
                     WHEN citer IS NOT NULL AND cited.paper IS NOT NULL THEN {_UNDATED}
                     WHEN citing_id IS NOT NULL OR cited_id IS NOT NULL THEN {_DANGLING} END::SMALLINT AS year
            FROM raw_citations
            LEFT JOIN papers citing ON citing_id = citing.paper_id
            LEFT JOIN papers cited ON cited_id = cited.paper_id
        ) GROUP BY citer, paper, year, early
    """
    with reading(path, "" if flags else _AS_UTF8):
        database.execute(query, flags)
    database.execute("CREATE VIEW citations AS SELECT paper, year, is_key FROM links WHERE year > 0")
    query = """
        SELECT year, count(*) AS links, sum(copies) AS copies, count_if(early) AS early, count(is_key) AS marked
        FROM links WHERE year IS NOT NULL GROUP BY year
    """
    by_year = database.sql(query).df().set_index("year")
    dated = by_year[by_year.index > 0]
    if list(by_year.index) == [_DANGLING] and corpus.source.ids_must_match:
        raise DataError(f"{path}: no citation joins two of the listed papers. {_SAME_IDS}")
    corpus.citations_in = dated.links.to_dict()
    corpus.has_keys = dated.marked[dated.index <= corpus.as_of].any()
    corpus.count(
        "dangling citations, to or from a paper that is not listed, left out", by_year.copies.get(_DANGLING)
    )
    corpus.count("citations to or from a paper with no year, left out", by_year.copies.get(_UNDATED))
    corpus.count("duplicate citations, counted once", (dated.copies - dated.links).sum())
    corpus.count("citations older than the paper cited, dated from that paper", dated.early.sum())


def _load_authorships(corpus: Corpus) -> None:
    database, path, subjects = corpus.database, corpus.source.files["authorships"], corpus.source.subjects
    with reading(path, _AS_UTF8):
        database.execute("""
            CREATE TABLE signed AS
            SELECT paper, author_id, year, raw.paper_id IS NULL AND author_id IS NULL AS is_empty
            FROM raw_authorships raw LEFT JOIN papers ON raw.paper_id = papers.paper_id
        """)
    query = """
        CREATE TABLE names AS
        SELECT author_id, min(year) AS since, count(year) AS signings,
            coalesce(list_contains($placeholders, lower(author_id)), true) AS is_placeholder
        FROM signed GROUP BY author_id
    """
    database.execute(query, {"placeholders": PLACEHOLDERS})
    database.register("subjects", pa.table({"author_id": pa.array(subjects or [], pa.string())}))
    query = """
        CREATE TABLE authors AS
        SELECT (row_number() OVER (ORDER BY author_id) - 1)::INTEGER AS author, author_id,
            $everybody OR author_id IN (FROM subjects) AS is_subject
        FROM names WHERE NOT is_placeholder AND since <= $as_of
    """
    database.execute(query, {"everybody": subjects is None, "as_of": corpus.as_of})
    database.execute("""
        CREATE TABLE authorships AS
        SELECT DISTINCT paper, author, year FROM signed JOIN authors USING (author_id) WHERE year IS NOT NULL
    """)
    total, matched = one(database, "SELECT count(*), count(paper) FROM signed WHERE NOT is_empty")
    if not matched:
        raise DataError(f"{path}: no row names one of the listed papers. {_SAME_IDS}")
    query = """
        SELECT sum(signings) FILTER (is_placeholder),
            sum(signings) FILTER (NOT is_placeholder AND since <= $as_of) - (SELECT count(*) FROM authorships)
        FROM names
    """
    placeholders, repeats = one(database, query, as_of=corpus.as_of)
    corpus.count("dangling authorships, of a paper that is not listed, left out", total - matched)
    corpus.count("authorships of a blank or placeholder author, left out", placeholders)
    corpus.count("duplicate authorships, counted once", repeats)
    database.execute("DROP TABLE signed; DROP TABLE names")


def _find_teams(corpus: Corpus, max_team: int) -> None:
    """A paper's pairs grow with the square of its authors, so the largest teams stay out of the graph."""
    query = """
        CREATE TABLE crowded AS
        SELECT paper FROM authorships WHERE year <= $as_of GROUP BY paper HAVING count(*) > $max_team
    """
    (crowded,) = one(corpus.database, query, as_of=corpus.as_of, max_team=max_team)
    corpus.count(f"papers with over {max_team} authors, counted but left out of the co-author graph", crowded)
    corpus.database.execute(f"""
        CREATE VIEW teams AS FROM authorships ANTI JOIN crowded USING (paper) WHERE year <= {corpus.as_of:d}
    """)

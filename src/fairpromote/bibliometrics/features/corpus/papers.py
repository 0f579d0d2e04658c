"""Each paper once, with a number, a year and a venue."""

from fairpromote.bibliometrics.database import one, reading
from fairpromote.bibliometrics.features.corpus.model import Corpus
from fairpromote.bibliometrics.sources.table_views import AS_UTF8
from fairpromote.errors import DataError


def load_papers(corpus: Corpus) -> None:
    database, path = corpus.database, corpus.source.files["papers"]
    with reading(path, AS_UTF8):
        database.execute("""
            CREATE TABLE listed AS SELECT paper_id, year_in(year, paper_cell(paper_id, 'year')) AS year, venue, field,
                count_in(total, concat('paper ''', paper_id, '''')) AS total
            FROM raw_papers
        """)
    database.execute("""
        CREATE TABLE venues AS
        SELECT spelling, dense_rank() OVER (ORDER BY lower(spelling))::INTEGER AS venue
        FROM (SELECT DISTINCT venue AS spelling FROM listed WHERE venue IS NOT NULL);

        CREATE TABLE papers AS
        SELECT paper_id, listed.rowid::INTEGER AS paper, year, venues.venue, field, total
        FROM listed LEFT JOIN venues ON listed.venue = venues.spelling WHERE paper_id IS NOT NULL;

        -- Of a paper's records the earliest stands, so that a later one cannot change the past.
        CREATE TABLE repeats AS
        SELECT paper FROM papers SEMI JOIN (SELECT paper_id FROM papers GROUP BY ALL HAVING count(*) > 1)
        USING (paper_id) QUALIFY row_number() OVER (PARTITION BY paper_id ORDER BY year, total DESC, venue, field) > 1;
    """)
    (repeats,) = one(database, "DELETE FROM papers WHERE paper IN (FROM repeats)")
    query = "SELECT year, count(*) FROM papers WHERE year IS NOT NULL GROUP BY year"
    corpus.papers_in = dict(database.execute(query).fetchall())
    if not corpus.papers_in:
        raise DataError(f"{path}: there is no paper with an id and a year.")
    total, placed = one(database, "SELECT count(*), count(venue) FROM papers")
    query = "SELECT count(*) FROM listed WHERE paper_id IS NULL AND concat(year, venue, field) <> ''"
    corpus.has_venues = placed > 0
    corpus.count("papers with no id, left out", one(database, query)[0])
    corpus.count("duplicate papers, counted once at their earliest year", repeats)
    corpus.count("papers with no year, left out", total - sum(corpus.papers_in.values()))
    corpus.count("papers with no venue, left out of the venue features", total - placed)
    database.execute("DROP TABLE listed; DROP TABLE repeats; DROP TABLE venues")

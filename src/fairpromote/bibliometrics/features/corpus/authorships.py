"""Who wrote each paper, with each person's profiles merged into one author."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from fairpromote.bibliometrics.database import merge_repeats, one, reading
from fairpromote.bibliometrics.features.corpus.model import SAME_IDS, Corpus
from fairpromote.bibliometrics.sources.openalex.schema import OPENALEX_PLACEHOLDERS
from fairpromote.bibliometrics.sources.records import MARK
from fairpromote.bibliometrics.sources.table_views import AS_UTF8
from fairpromote.errors import DataError
from fairpromote.names import NOT_AVAILABLE

_NOBODY = {"", "anonymous", "[anonymous]", "anon", "unknown", "et al", "et al.", *NOT_AVAILABLE}
PLACEHOLDERS = tuple(sorted({*_NOBODY, *map(str.lower, OPENALEX_PLACEHOLDERS)}))


@dataclass(frozen=True)
class Owners:
    profiles: pd.DataFrame
    """`profile`, the `person` whose it is, and their `author_id`."""
    are_everybody: bool
    """Whether only these people get a row."""


def load_authorships(corpus: Corpus, owners: Owners | None, max_team: int) -> None:
    database, path = corpus.database, corpus.source.files["authorships"]
    with reading(path, AS_UTF8):
        database.execute("""
            CREATE TABLE signed AS SELECT paper, author_id AS cell, year
            FROM raw_authorships raw LEFT JOIN papers ON raw.paper_id = papers.paper_id
            WHERE raw.paper_id IS NOT NULL OR author_id IS NOT NULL
        """)
    total, matched = one(database, "SELECT count(*), count(paper) FROM signed")
    if not matched:
        raise DataError(f"{path}: no row names one of the listed papers. {SAME_IDS}")
    corpus.count("dangling authorships, of a paper that is not listed, left out", total - matched)
    _identify_authors(corpus, owners)
    database.execute("""
        CREATE TABLE authorships AS
        SELECT paper, author, year FROM signed JOIN numbered USING (cell) WHERE year IS NOT NULL;

        DROP TABLE signed; DROP TABLE numbered;
    """)
    key, merged = "(paper::BIGINT << 32 | author)", "min(paper), min(author), min(year)"
    corpus.count("duplicate authorships, counted once", merge_repeats(database, "authorships", key, merged))
    _find_teams(corpus, max_team)


def _identify_authors(corpus: Corpus, owners: Owners | None) -> None:
    """Make `authors`, and numbered(cell, author). A cell may name several authors, and an author have several cells."""
    database, subjects = corpus.database, corpus.source.subjects
    schema = pa.schema({"profile": pa.large_string(), "person": pa.int64(), "author_id": pa.large_string()})
    database.register(
        "owners", pa.Table.from_pandas(owners.profiles, schema) if owners else schema.empty_table()
    )
    database.register("subjects", pa.table({"profile": pa.array(subjects or [], pa.string())}))
    database.execute(f"""
        CREATE TABLE signers AS
        SELECT cell, since, signings, is_list, person, coalesce(author_id, name) AS author_id,
            {subjects is None} OR profile IN (FROM subjects) AS is_whole,
            person IS NULL AND coalesce(lower(name) IN {PLACEHOLDERS}, true) AS is_placeholder
        FROM (
            SELECT *, {"profile" if corpus.source.id_pattern else f"split_part(profile, '{MARK}', 1)"} AS name FROM (
                SELECT *, unnest(ids_in(cell)) AS profile, len(ids_in(cell)) > 1 AS is_list
                FROM (SELECT cell, min(year) AS since, count(year) AS signings FROM signed GROUP BY cell)
            )
        ) LEFT JOIN owners USING (profile);

        -- A roster's own id may happen to be spelt like a stranger's author id, so `person` keeps them apart.
        CREATE TABLE authors AS
        SELECT (row_number() OVER (ORDER BY author_id, person) - 1)::INTEGER AS author, author_id, person,
            bool_and(is_whole) AND ({not (owners and owners.are_everybody)} OR person IS NOT NULL) AS is_subject
        FROM signers WHERE NOT is_placeholder GROUP BY author_id, person HAVING min(since) <= {corpus.as_of:d};

        CREATE TABLE numbered AS SELECT cell, author FROM signers JOIN authors
        ON signers.author_id = authors.author_id AND signers.person IS NOT DISTINCT FROM authors.person;
    """)
    query = f"""
        SELECT sum(signings) FILTER (is_placeholder AND NOT coalesce(prefix(cell, '{MARK}'), false)),
            sum(signings) FILTER (is_list)
        FROM signers
    """
    placeholders, in_lists = one(database, query)
    corpus.count("authorships of a blank or placeholder author, left out", placeholders)
    corpus.count("authorships that share a cell with others, taken apart", in_lists)
    database.execute("DROP TABLE signers")
    authors, with_rows = one(database, "SELECT count(*), count(*) FILTER (is_subject) FROM authors")
    if not (authors if owners else with_rows):  # a roster that matches nobody has a message of its own
        raise DataError(
            f"{corpus.source.files['papers']}: no named author had published by {corpus.as_of}. "
            f"The papers run from {min(corpus.papers_in)} to {max(corpus.papers_in)}."
        )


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

"""Careers and co-author pairs, a year at a time up to the as-of year."""

from fairpromote.bibliometrics.features.corpus.model import Corpus

I10_CITATIONS = 10


def build_yearly(corpus: Corpus) -> None:
    """Make the views careers(author, year, field, ...) and coauthors(author, coauthor, year, papers)."""
    now = corpus.as_of
    corpus.database.execute(f"""
        CREATE TABLE received AS
        SELECT *, (sum(citations) OVER (PARTITION BY paper ORDER BY year))::INTEGER AS so_far
        FROM (SELECT paper, year, sum(citations)::INTEGER AS citations FROM citations
            WHERE year <= {now:d} AND citations > 0 GROUP BY paper, year);

        DROP VIEW citations; DROP TABLE links;

        CREATE TABLE works AS
        SELECT author, paper, papers.year, field FROM authorships JOIN papers USING (paper)
        SEMI JOIN (FROM authors WHERE is_subject) USING (author) WHERE papers.year <= {now:d};

        CREATE TABLE final_h AS
        SELECT author, count(*)::INTEGER AS h FROM (
            SELECT author FROM works
            JOIN (SELECT paper, max(so_far) AS total FROM received GROUP BY paper) USING (paper)
            QUALIFY total >= row_number() OVER (PARTITION BY author ORDER BY total DESC)
        ) GROUP BY author;

        CREATE VIEW earned AS
        SELECT author, received.year, field, citations, so_far FROM received JOIN works USING (paper);

        -- The h-index reaches k in the year in which the k-th paper gets its k-th citation.
        CREATE TABLE h_steps AS
        SELECT author, year, max(level) AS h_index FROM (
            SELECT author, level, year, count(*) AS papers FROM (
                SELECT author, year, unnest(generate_series(so_far - citations + 1, least(so_far, h))) AS level
                FROM earned JOIN final_h USING (author) WHERE so_far - citations < h
            ) GROUP BY author, level, year
            QUALIFY sum(papers) OVER (PARTITION BY author, level ORDER BY year) >= level
        ) GROUP BY author, year;

        CREATE TABLE activity AS
        SELECT author, year, field, sum(papers)::INTEGER AS papers, sum(citations)::INTEGER AS citations,
            count_if(reaches_ten)::INTEGER AS tens
        FROM (
            SELECT author, year, field, 1 AS papers, 0 AS citations, false AS reaches_ten FROM works
            UNION ALL
            SELECT author, year, field, 0, citations, {I10_CITATIONS} BETWEEN so_far - citations + 1 AND so_far
            FROM earned
        ) GROUP BY ALL;

        CREATE VIEW careers AS
        SELECT author, year, field, papers, citations,
            coalesce(max(h_steps.h_index) OVER so_far, 0) AS h_index, (sum(tens) OVER so_far)::INTEGER AS i10
        FROM activity LEFT JOIN h_steps USING (author, year) WINDOW so_far AS (PARTITION BY author ORDER BY year);

        -- A stranger whose author id is also somebody's id on the roster must not pass for them.
        CREATE VIEW distinctly AS
        SELECT * REPLACE (if(is_taken AND person IS NULL, author_id || ' (outside)', author_id) AS author_id)
        FROM (SELECT *, count(*) OVER (PARTITION BY author_id) > 1 AS is_taken FROM authors);

        CREATE VIEW coauthors AS
        SELECT one.author, other.author AS coauthor, one.year, count(*) AS papers
        FROM teams one JOIN teams other ON one.paper = other.paper AND one.author < other.author GROUP BY ALL;
    """)

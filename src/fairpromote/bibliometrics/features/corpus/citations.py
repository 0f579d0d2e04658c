"""When each paper was cited: from links between papers, from counts by year, or from today's totals.

All three fill all_citations(paper, year, ...), in which a year below zero says why a citation does not count.
A citation of a preprint waits for the paper to appear, so that no year's count changes afterwards.
"""

from fairpromote.bibliometrics.database import merge_repeats, one, reading
from fairpromote.bibliometrics.features.corpus.model import SAME_IDS, Corpus
from fairpromote.bibliometrics.sources.table_views import AS_UTF8
from fairpromote.errors import DataError

_DANGLING, _UNDATED, _MAYBE_SEVERAL = -1, -2, -3


def load_citations(corpus: Corpus) -> None:
    database, path = corpus.database, corpus.source.files["citations"]
    with reading(path, AS_UTF8):
        {"links": _from_links, "counts": _from_counts, "totals": _from_totals}[corpus.source.citations](
            corpus
        )
    database.execute("""
        CREATE VIEW citations AS
        SELECT paper, year, citations, if(is_key, citations, 0) AS key_citations FROM all_citations WHERE year > 0
    """)
    query = """
        SELECT year, sum(citations)::BIGINT AS citations, coalesce(sum(citations) FILTER (early), 0)::BIGINT AS early,
            count(is_key) AS marked
        FROM all_citations WHERE year IS NOT NULL GROUP BY year
    """
    by_year = database.sql(query).df().set_index("year")
    dated, counts = by_year[by_year.index > 0], by_year["citations"]
    if _MAYBE_SEVERAL in counts:
        _refuse_lists(corpus)
    dangling = counts.get(_DANGLING, 0) + counts.get(_MAYBE_SEVERAL, 0)
    none_joins = (
        dangling and dangling == counts.sum() and not one(database, "SELECT count(paper) FROM links")[0]
    )
    if none_joins and corpus.source.ids_must_match:
        raise DataError(f"{path}: no citation is of one of the listed papers. {SAME_IDS}")
    corpus.citations_in = dated["citations"].to_dict()
    corpus.has_keys = dated["marked"][dated.index <= corpus.as_of].any()
    corpus.has_undated_citations = len(dated) < len(by_year)
    corpus.count("dangling citations, to or from a paper that is not listed, left out", dangling)
    corpus.count("citations to or from a paper with no year, left out", counts.get(_UNDATED))
    corpus.count("citations older than the paper cited, dated from that paper", dated["early"].sum())


def _from_links(corpus: Corpus) -> None:
    is_key = "yes_in(is_key, paper_cell(cited_id, 'is_key'))" if corpus.source.has_keys else "NULL::BOOLEAN"
    corpus.database.execute(f"""
        CREATE TABLE links AS
        SELECT paper, citing_year < cited_year AS early, is_key,
            CASE WHEN early IS NOT NULL THEN greatest(citing_year, cited_year)
                 WHEN paper IS NOT NULL AND (citer IS NOT NULL OR citing_year IS NOT NULL) THEN {_UNDATED}
                 WHEN paper IS NULL AND regexp_matches(cited_id, '[;|]') THEN {_MAYBE_SEVERAL}
                 WHEN citing_id IS NOT NULL OR cited_id IS NOT NULL THEN {_DANGLING} END::SMALLINT AS year,
            CASE WHEN early IS NOT NULL AND citing_id IS NOT NULL THEN hash(citing_id, paper) END AS link
        FROM (
            SELECT citing_id, cited_id, citing.paper AS citer, cited.paper, cited.year AS cited_year, {is_key} AS is_key,
                coalesce(citing.year, year_in(citing_year, paper_cell(cited_id, 'citing_year'))) AS citing_year
            FROM raw_citations
            LEFT JOIN papers citing ON citing_id = citing.paper_id
            LEFT JOIN papers cited ON cited_id = cited.paper_id
        );
        CREATE VIEW all_citations AS SELECT *, 1 AS citations FROM links;
    """)
    merged = "min(paper), bool_or(early), bool_or(is_key), min(year), link"
    corpus.count("duplicate citations, counted once", merge_repeats(corpus.database, "links", "link", merged))


def _refuse_lists(corpus: Corpus) -> None:
    """A semicolon can be part of an id, as in an old DOI. It is not if it parts the ids of listed papers."""
    query = """
        SELECT min(cited_id) FROM (
            SELECT cited_id, unnest(ids_in(cited_id)) AS paper_id FROM raw_citations WHERE regexp_matches(cited_id, '[;|]')
        ) SEMI JOIN papers USING (paper_id)
    """
    if cell := one(corpus.database, query)[0]:
        path = corpus.source.files["citations"]
        raise DataError(f"{path}, column 'cited_id': {cell[:60]!r} is several ids. Give each citation a row.")


def _from_counts(corpus: Corpus) -> None:
    corpus.database.execute(f"""
        CREATE TABLE counts AS
        SELECT paper_id, year_in(year, paper_cell(paper_id, 'year')) AS citing_year,
            count_in(citations, paper_cell(paper_id, 'citations')) AS citations
        FROM raw_counts WHERE citations IS NOT NULL;

        CREATE TABLE links AS
        SELECT paper, citing_year < papers.year AS early, NULL::BOOLEAN AS is_key, citations, copies, citing_year,
            CASE WHEN early IS NOT NULL THEN greatest(citing_year, papers.year)
                 WHEN paper IS NOT NULL THEN {_UNDATED} ELSE {_DANGLING} END::SMALLINT AS year
        FROM (
            SELECT paper_id, citing_year, count(*) AS copies, CASE WHEN min(citations) = max(citations) THEN min(citations)
                ELSE refuse(paper_cell(paper_id, 'year'), citing_year::VARCHAR,
                    'is listed twice, with different counts. Keep one row for each paper and year.') END AS citations
            FROM counts GROUP BY paper_id, citing_year
        ) LEFT JOIN papers USING (paper_id);

        CREATE VIEW all_citations AS FROM links;
        DROP TABLE counts;
    """)
    (repeats,) = one(corpus.database, "SELECT sum(copies - 1) FROM links")
    corpus.count("duplicate counts of a paper and year, counted once", repeats)


def _from_totals(corpus: Corpus) -> None:
    """All are put in the as-of year, and no feature that asks when they came is written."""
    corpus.database.execute(f"""
        CREATE TABLE links AS
        SELECT paper, false AS early, NULL::BOOLEAN AS is_key, total AS citations, {corpus.as_of:d} AS year
        FROM papers WHERE year <= {corpus.as_of:d} AND total > 0;

        CREATE VIEW all_citations AS FROM links;
    """)

"""Citations from outside a corpus, and counts by paper and year."""

import pandas as pd
import pytest

from tests.bibliometrics.naive import Naive, random_records

RECORDS = random_records(6, papers=60, authors=8, citations=500)
NAIVE = Naive(RECORDS)
EXPECTED = NAIVE.features(2005, 2)[
    ["h_index", "h_index_change", "citations", "citations_last_year", "future_h_index"]
]
OWN = {paper for paper, author in NAIVE.signed if author in ("a0", "a1")}
LINKS = pd.DataFrame(
    [(citing, cited, NAIVE.year[citing]) for citing, cited in sorted(NAIVE.links) if cited in OWN],
    columns=["citing_id", "cited_id", "citing_year"],
)
COUNTS = (
    LINKS.groupby(["cited_id", "citing_year"])
    .size()
    .rename_axis(["paper_id", "year"])
    .reset_index(name="citations")
)


@pytest.fixture
def institution(tmp_path):
    """Two authors' papers, and a paper in each year, with a table of citations."""

    def write(citations):
        frames, folder = RECORDS.frames(), tmp_path / "in"
        folder.mkdir(exist_ok=True)
        papers = frames["papers"][frames["papers"].paper_id.isin(OWN | {"p0", "p1"})]
        papers.to_csv(folder / "papers.csv", index=False)
        frames["authorships"].query("author_id in ['a0', 'a1']").to_csv(
            folder / "authorships.csv", index=False
        )
        citations.to_csv(folder / "citations.csv", index=False)
        return folder

    return write


@pytest.mark.parametrize(
    "citations",
    [
        LINKS,
        pd.concat([LINKS, LINKS[:9]]),
        LINKS.drop(columns="citing_id"),
        COUNTS,
        pd.concat([COUNTS, COUNTS[:3]]),
    ],
    ids=["citing_year", "repeats", "no citing_id", "counts", "repeated counts"],
)
def test_citations_from_outside_count(citations, institution, features):
    table = features(institution(citations), "--horizon", 2, strict=True)
    assert table[EXPECTED.columns].to_dict() == EXPECTED.loc[["a0", "a1"]].to_dict()


def test_a_large_loss_is_refused_unless_allowed(institution, refusal, features):
    source = institution(LINKS.drop(columns="citing_year"))
    lost = (~LINKS.citing_id.isin(OWN | {"p0", "p1"})).sum()
    assert f"{lost} of the {len(LINKS)} citations" in refusal(source, as_of=2008)
    assert f"Warning: {lost} of the" in features(source, as_of=2008).attrs["said"]


def test_references_to_papers_outside_are_no_loss(institution, features):
    outward = pd.DataFrame({"citing_id": "p0", "cited_id": [f"10.1/x;{at}" for at in range(900)]})
    assert "900 dangling" in features(institution(pd.concat([LINKS, outward])), strict=True).attrs["said"]


@pytest.mark.parametrize(
    ("citations", "message"),
    [
        (COUNTS[COUNTS.year > 2006], "the counts start in 2007"),
        (COUNTS[COUNTS.year < 2005], "the counts end in 2004"),
        (pd.concat([COUNTS, COUNTS[:1].assign(citations=99)]), "is listed twice, with different counts"),
        (COUNTS.assign(citations=-1), "'-1' is not a number of citations"),
        (LINKS.assign(citations=3), "each row is one citation"),
        (pd.concat([LINKS, LINKS[:1].assign(cited_id="p0; p1")]), "'p0; p1' is several ids"),
        (LINKS[:0], "no citation in it"),
        (COUNTS.assign(citations=None), "no citation in it"),
        (COUNTS.drop(columns="year"), "not a table of citations"),
    ],
    ids=range(9),
)
def test_a_table_that_would_miscount_is_refused(citations, message, institution, refusal):
    assert message in refusal(institution(citations), as_of=2008)


def test_yearly_tables_from_counts(institution, cli, tmp_path):
    assert (
        cli("features", institution(COUNTS), "--as-of", 2007, "--yearly", "--out", tmp_path / "out").code == 0
    )
    careers = pd.read_csv(tmp_path / "out" / "careers.csv", keep_default_na=False)
    expected = [row for row in NAIVE.careers(2007) if row[0] in ("a0", "a1")]
    assert sorted(careers.itertuples(index=False, name=None)) == expected

import shutil
import signal
import tempfile
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fairpromote.bibliometrics.columns import FEATURES, KEY_FEATURES, PAPER_FEATURES, TARGETS
from fairpromote.bibliometrics.features import request as features_request
from fairpromote.bibliometrics.features.corpus import model
from fairpromote.bibliometrics.features.pagerank import pagerank
from fairpromote.bibliometrics.features.shelves import Shelves
from fairpromote.tables.reading import read_table
from tests.bibliometrics.naive import Naive, Records, h_index, power_pagerank, random_records

LOSSY = "--allow-lost-citations"


@pytest.mark.parametrize("seed", range(12))
def test_every_feature_equals_the_naive_reference(seed, features, tmp_path, monkeypatch):
    monkeypatch.setattr(model, "AUTHORS_AT_ONCE", 4 if seed % 2 else 1000)
    records = random_records(seed, papers=(4, 30, 45)[seed % 3], citations=(5, 260, 90, 400)[seed % 4])
    as_of = 2001 + seed % 6
    table = features(records.write(tmp_path / "in"), "--horizon", 2, "--max-team", 4, as_of=as_of)
    assert list(table) == [*FEATURES, *TARGETS]
    expected = Naive(records, max_team=4).features(as_of, 2).reindex(columns=table.columns)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_names=False, rtol=0, atol=1e-6)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 12)), max_size=40))
def test_h_index_of_many_at_once_equals_its_definition(papers):
    owner, citations = np.array(sorted(papers, key=lambda paper: paper[0]), dtype=int).reshape(-1, 2).T
    expected = [h_index(citations[owner == who].tolist()) for who in np.unique(owner)]
    assert Shelves(owner).h_index(citations).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.integers(1, 500)), max_size=30))
def test_pagerank_equals_power_iteration(edges):
    triangle = np.zeros((12, 12))
    for a, b, weight in edges:
        triangle[min(a, b), max(a, b)] = weight * (a != b)
    assert pagerank(sparse.csr_array(triangle)) == pytest.approx(
        power_pagerank(triangle + triangle.T), abs=1e-6
    )


def test_the_study_has_44_features():
    assert len(set(PAPER_FEATURES)) == 44


@pytest.mark.parametrize("seed", range(3))
def test_deleting_everything_later_changes_no_feature(seed, features, tmp_path):
    records = random_records(seed, papers=60, authors=30)
    records.papers += [("now", 2005, "v1", None), ("p0", 2007, "a later record of an old paper", None)]
    kept = [paper for paper in records.papers if paper[1] and paper[1] <= 2005]
    ids = {paper[0] for paper in kept}
    past = Records(
        kept,
        [row for row in records.authorships if row[0] in ids],
        [row for row in records.citations if ids.issuperset(row[:2])],
    )
    whole = features(records.write(tmp_path / "whole"), "--horizon", 3).drop(columns=list(TARGETS))
    pd.testing.assert_frame_equal(features(past.write(tmp_path / "past")), whole, check_exact=True)


def test_row_order_changes_nothing(features, tmp_path):
    records = random_records(1)
    records.papers += [("p0", 2000, "v9", None), ("p0", 2000, "v0", None)]
    backwards = Records(records.papers[::-1], records.authorships[::-1], records.citations[::-1])
    tables = [features(r.write(tmp_path / name)) for name, r in (("a", records), ("b", backwards))]
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_everything_irregular_is_counted(features, tmp_path):
    records = Records(
        [("p", 2000, "v", None), ("p", 2003, "v", None), ("q", 2005, None, None),
         ("r", None, "v", None), (None, 2001, "v", None)],
        [("p", "a"), ("p", "a"), ("q", "a"), ("x", "a"), ("y", "a"),
         ("p", "A9999999999"), ("q", "Anonymous"), ("q", None)],
        [("q", "p", 0), ("q", "p", 0), ("q", "p", 1), ("q", "x", 0),
         ("y", "p", 0), ("q", "z", 0), ("r", "p", 0), ("p", "q", 0)],
    )  # fmt: skip
    table = features(records.write(tmp_path / "in"))
    assert table[["papers", "citations", "key_citations", "career_age"]].T.to_dict("list") == {
        "a": [2, 2, 1, 5]
    }
    for said in (
        "1 papers with no id",
        "1 duplicate papers",
        "1 papers with no year",
        "1 papers with no venue",
        "3 dangling citations",
        "1 citations to or from a paper with no year",
        "2 duplicate citations",
        "1 citations older than the paper cited",
        "2 dangling authorships",
        "3 authorships of a blank or placeholder author",
        "1 duplicate authorships",
    ):
        assert f" {said}" in table.attrs["said"]


def test_a_paper_with_3000_authors_counts_but_adds_no_edges(features, cli, tmp_path):
    signed = [("big", f"a{at}") for at in range(3000)] + [("small", "a0"), ("small", "a1")]
    source = Records([("big", 2004, "v", None), ("small", 2005, "v", None)], signed, [("small", "big", 0)])
    table = features(source.write(tmp_path / "in"))
    assert (len(table), table.h_index.min(), table.recent_coauthors.sum()) == (3000, 1, 2)
    assert "1 papers with over 50 authors" in table.attrs["said"]
    cli("features", tmp_path / "in", "--as-of", 2005, "--yearly", "--out", tmp_path / "yearly")
    assert len(pd.read_csv(tmp_path / "yearly" / "coauthors.csv")) == 1


def test_key_citations_are_left_out_unless_marked(features, tmp_path):
    source = random_records(0).write(tmp_path / "in")
    pd.read_csv(source / "citations.csv").drop(columns="is_key").to_csv(source / "citations.csv", index=False)
    assert set(features(source)) == set(FEATURES) - set(KEY_FEATURES)


def test_years_that_the_data_does_not_reach_are_refused(refusal, tmp_path):
    records = random_records(0)
    source = records.write(tmp_path / "in")
    assert "end in 2008, so the targets would be too low. Use --horizon 3" in refusal(source, "--horizon", 4)
    assert "the papers end in 2008" in refusal(source, as_of=2009)
    assert "no named author had published by 1990" in refusal(source, as_of=1990)
    replace(records, citations=[("p0", "p0", 0)]).write(source)
    assert "the citations end in 2000" in refusal(source, "--horizon", 1)


def test_a_few_forthcoming_papers_do_not_extend_the_data(refusal, tmp_path):
    years = [2004] * 50 + [2005] * 50 + [2006] * 50 + [2007, 2008, 2009, 2010, 2011]
    papers = [(f"p{at}", year, "v", None) for at, year in enumerate(years)]
    records = Records(papers, [("p0", "a")], [(paper[0], "p0", 0) for paper in papers])
    assert "the papers end in 2006" in refusal(records.write(tmp_path / "in"), "--horizon", 5)


def test_a_year_that_is_not_over_is_no_target(refusal, tmp_path):
    records = Records([("p", 2900, "v", None), ("q", 2901, "v", None)], [("p", "a")], [("q", "p", 0)])
    assert "can be complete" in refusal(records.write(tmp_path / "in"), "--horizon", 1, as_of=2900)


@pytest.mark.parametrize("seed", range(5))
def test_yearly_equals_the_naive_reference(seed, cli, tmp_path):
    records = random_records(seed, citations=(60, 500)[seed % 2])
    out, naive = tmp_path / "out", Naive(records)
    assert (
        cli("features", records.write(tmp_path / "in"), "--as-of", 2007, "--yearly", LOSSY, "--out", out).code
        == 0
    )
    careers, pairs, people = (
        pd.read_csv(out / f"{name}.csv", keep_default_na=False) for name in ("careers", "coauthors", "people")
    )
    assert list(careers) == ["author_id", "year", "field", "papers", "citations", "h_index", "i10"]
    assert sorted(careers.itertuples(index=False, name=None)) == naive.careers(2007)
    assert pairs.set_index(["author_id", "coauthor_id", "year"]).papers.to_dict() == naive.pairs(2007)
    assert people.author_id.tolist() == naive.authors(2007)


def test_numbers_read_back_exactly(cli, tmp_path):
    source = random_records(3).write(tmp_path / "in")
    (source / "people.csv").write_text('author_id,note\na0,"3,5"\na1,x\n')
    for name in ("out.csv", "out.parquet"):
        assert cli("features", source, "--as-of", 2005, LOSSY, "--out", tmp_path / name).code == 0
    table, exact = read_table(tmp_path / "out.csv"), pd.read_parquet(tmp_path / "out.parquet")
    for name in FEATURES:
        np.testing.assert_array_equal(table.numbers(name), exact[name].astype(float))


def test_ctrl_c_leaves_the_old_files_and_no_scratch(cli, tmp_path, monkeypatch, request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    source, out = random_records(0).write(tmp_path / "in"), tmp_path / "out"
    out.mkdir()
    (out / "careers.csv").write_text("old")
    monkeypatch.setattr(tempfile, "tempdir", str(out))
    write = features_request._write

    def endless_in_the_last_file(database, queries, asked):
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        endless = "FROM range(1e10::BIGINT) WHERE hash(range) = 1 ORDER BY ALL"
        return write(database, queries | {out / "people.csv": endless}, asked)

    monkeypatch.setattr(features_request, "_write", endless_in_the_last_file)
    ran = cli("features", source, "--as-of", 2005, "--yearly", LOSSY, "--out", out)
    assert (ran.code, "Traceback" in ran.err) == (130, False)
    assert {path.name: path.read_text() for path in out.iterdir()} == {"careers.csv": "old"}


def test_no_input_is_overwritten(cli, tmp_path):
    source = random_records(0).write(tmp_path / "in")
    (source / "people.csv").write_text("author_id,gender\na0,female\n")
    for options in (("--out", source / "papers.csv"), ("--yearly", "--out", source)):
        ran = cli("features", source, "--as-of", 2005, *options)
        assert (ran.code, "this run reads that file" in ran.err) == (2, True)


def test_awkward_paths_are_only_paths(features, tmp_path):
    plain = random_records(0).write(tmp_path / "in")
    awkward = shutil.copytree(plain, tmp_path / "year=1" / "o'neil's [a]*; --")
    shutil.copytree(random_records(1).write(tmp_path / "other"), tmp_path / "year=1" / "o'neil's a; --")
    for table in list(awkward.iterdir()):
        pd.read_csv(table).to_parquet(table.with_suffix(".parquet"))
        table.unlink()
    pd.testing.assert_frame_equal(features(awkward), features(plain))


def test_acl_anthology_totals(features, validation_data):
    table = features(validation_data / "acl", "--horizon", 5)
    sums = table[["h_index", "citations", "papers", "future_h_index"]].sum().tolist()
    assert (len(table), *sums, (table.papers >= 2).sum()) == (7903, 7450, 78867, 22103, 10922, 3324)

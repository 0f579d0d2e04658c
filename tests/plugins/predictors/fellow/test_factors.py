"""Each factor against a slow, plain calculation."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from fairpromote.plugins.predictors.fellow import graph as graph_module
from fairpromote.plugins.predictors.fellow.distance import random_walks, similarity_to_fellows
from fairpromote.plugins.predictors.fellow.graph import Graph
from fairpromote.plugins.predictors.fellow.options import FACTORS, FellowOptions
from fairpromote.plugins.predictors.fellow.panel import build_panel
from fairpromote.plugins.predictors.fellow.records import Records, read_pairs
from fairpromote.policy.data import Reading
from tests.plugins.predictors.fellow.academy import AS_OF, TINY_VECTORS, academy

WORLD = academy()


def panel_of(records, year=AS_OF, seed=0, **options):
    stated = {"factors": list(FACTORS), "node2vec": TINY_VECTORS, "model": "logistic", **options}
    if "distance" in (stated["factors"] or ()):
        pytest.importorskip("gensim")
    panel = build_panel(
        records, year, FellowOptions(careers="c", coauthors="c", elected="e", as_of=year, **stated), seed
    )
    return panel.values.set_index([panel.timeline.authors[panel.author], panel.year])


@pytest.fixture(scope="module")
def panel():
    return panel_of(WORLD.records())


def random_graph(size, edges, seed=0):
    random = np.random.default_rng(seed)
    weights = np.zeros((size, size))
    weights[tuple(random.integers(size, size=(2, edges)))] = random.integers(1, 5, edges)
    weights = np.triu(weights, 1)
    return Graph(sparse.csr_array(weights + weights.T), random.random(size) < 0.5)


def test_trajectories(panel):
    for (author, year), row in panel.sample(60, random_state=0).iterrows():
        own = WORLD.careers[(WORLD.careers["author_id"] == author) & (WORLD.careers["year"] <= year)]
        age = np.arange(1, len(own) + 1)
        expected = {
            "years_since_first_paper": year - own["year"].min(),
            "papers_this_year": own["papers"].iloc[-1],
            "papers_last_5_years": own["papers"].tail(5).sum(),
            "h_index": own["h_index"].max(),
        }
        for count in ("papers", "citations"):
            total = own[count].cumsum().to_numpy()
            fitted = np.log(age[total > 0]), np.log(total[total > 0])
            expected[f"{count}_alpha"] = np.polyfit(*fitted, 1)[0] if (total > 0).sum() > 1 else 0
            expected |= {count: total[-1], f"{count}_per_year": total[-1] / len(own)}
        expected["share_in_theory"] = own["papers"][own["field"] == "theory"].sum() / own["papers"].sum()
        assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)


def test_rows_of_one_year_sum_counts_and_an_index_stands_through_quiet_years():
    rows = [("a", 2000, "x", 1, 2, 1, 0), ("a", 2000, "y", 2, 3, 2, 1), ("a", 2002, "", 0, 4, np.nan, np.nan)]
    careers = pd.DataFrame(rows, columns=["author", "year", "field", "papers", "citations", "h_index", "i10"])
    panel = panel_of(Records(careers, None, pd.Series(dtype=float)), 2003, factors=None, model="transformer")
    assert panel[["papers", "citations", "h_index", "i10"]].to_numpy().T.tolist() == [
        [3] * 4,
        [5, 5, 9, 9],
        [2] * 4,
        [1] * 4,
    ]


def test_every_year_stands_as_it_did_then(panel):
    earlier = panel_of(WORLD.records(), AS_OF - 5)
    assert earlier["similarity_to_fellows"].abs().max() > 0
    pd.testing.assert_frame_equal(panel.loc[earlier.index], earlier, atol=1e-6)


def test_no_factor_tells_of_ones_own_election(panel):
    records = WORLD.records()
    fellow = records.elected[
        records.elected.between(AS_OF - 4, AS_OF) & records.elected.index.isin(records.pairs["author"])
    ].index[0]
    otherwise = panel_of(Records(records.careers, records.pairs, records.elected.drop(fellow)))
    pd.testing.assert_frame_equal(otherwise.loc[fellow], panel.loc[fellow], atol=1e-6)
    assert not otherwise.equals(panel)


def test_hops_against_shortest_paths(monkeypatch):
    monkeypatch.setattr(graph_module, "_FELLOWS_AT_ONCE", 70)
    graph = random_graph(300, 600)
    apart = shortest_path(graph.weights, unweighted=True)
    within = graph.fellows_within()
    papers = graph.papers_towards_fellows(within)
    for hops in (1, 2, 3):
        assert (
            within[hops - 1].tolist() == (((apart > 0) & (apart <= hops)) * graph.fellow).sum(axis=1).tolist()
        )
        for person in range(0, 300, 7):
            others = graph.fellow & (np.arange(300) != person)
            leads = (apart[:, others] <= hops - 1).any(axis=1)
            assert papers[hops - 1, person] == graph.weights.toarray()[person] @ leads


def test_walks_follow_joint_papers():
    graph = random_graph(8, 30)
    walks = random_walks(graph, np.tile(np.arange(8), 2000), 6, np.random.default_rng(0))
    moves = np.zeros((8, 8))
    np.add.at(moves, (walks[:, :-1], walks[:, 1:]), 1)
    expected = graph.weights.toarray() + np.diag(graph.strength == 0)
    assert not moves[expected == 0].any()
    np.testing.assert_allclose(
        moves / moves.sum(1, keepdims=True), expected / expected.sum(1, keepdims=True), atol=0.03
    )


def test_similarity_is_the_mean_cosine_with_other_fellows():
    vectors, fellow = np.random.default_rng(0).normal(size=(9, 4)), np.arange(9) < 3
    cosine = 1 - cdist(vectors, vectors, "cosine")
    expected = [cosine[person, fellow & (np.arange(9) != person)].mean() for person in range(9)]
    np.testing.assert_allclose(similarity_to_fellows(vectors, fellow), expected)


@pytest.mark.parametrize("refit", [False, True])
def test_node2vec_puts_people_near_the_fellows_of_their_community_and_is_seeded(refit):
    ids = [f"{side}{at}" for side in "ab" for at in range(10)]
    pairs = [
        (one, other, 2000 + (other[1] > "5"), 1)
        for one in ids
        for other in ids
        if one < other and one[0] == other[0]
    ]
    records = Records(
        pd.DataFrame({"author": ids, "year": 2000, "field": "", "papers": 1}),
        pd.DataFrame(pairs, columns=["author", "coauthor", "year", "papers"]),
        pd.Series({"a0": 2000, "a1": 2000}),
    )
    vectors = {"dimensions": 8, "walks": 40, "length": 40, "window": 3, "refit": refit}
    first, again, reseeded = (
        panel_of(records, 2001, seed, factors=["distance"], node2vec=vectors).xs(2001, level=1).iloc[:, 0]
        for seed in (0, 0, 1)
    )
    assert first["a0":"a9"].min() > first["b0":].max()
    assert first.equals(again)
    assert not first.equals(reseeded)


def test_a_pair_counts_once_from_either_side_and_once_for_each_paper(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("author_id,coauthor_id,year\na,b,2000\nb,a,2000\nc,a,2001\nc,a,2001\nc,c,2001\n")
    assert read_pairs(path, Reading()).to_numpy().tolist() == [["a", "b", 2000, 1], ["a", "c", 2001, 2]]

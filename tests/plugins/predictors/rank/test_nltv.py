import warnings

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from fairpromote.plugins.predictors.rank.clusters import cluster_ranks
from fairpromote.plugins.predictors.rank.neighbours import Distance, NeighbourIndex
from fairpromote.plugins.predictors.rank.nltv import NLTV
from fairpromote.plugins.predictors.rank.total_variation import TotalVariation

pytestmark = pytest.mark.filterwarnings("error")


def planted(people, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(4, size=people)
    return 2 + 10 * np.eye(4)[truth] + random.normal(size=(people, 4)), truth


def by_slsqp(objective, points, clusters):
    """The minimum over the simplex, by a general solver, with the norms' corners rounded ever less."""
    on_simplex = LinearConstraint(np.kron(np.eye(points), np.ones(clusters)), 1, 1)
    flat = np.full(points * clusters, 1 / clusters)
    for rounding in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5):
        flat = minimize(
            lambda u, r=rounding: objective(u.reshape(points, clusters), r),
            flat,
            method="SLSQP",
            bounds=[(0, 1)] * len(flat),
            constraints=on_simplex,
            options={"ftol": 1e-12, "maxiter": 500},
        ).x
    return flat.reshape(points, clusters)


@pytest.mark.parametrize("seed", range(3))
def test_inner_solution_matches_a_general_convex_solver(seed):
    random = np.random.default_rng(seed)
    near = (np.arange(8)[:, None] + [1, 2, 5]) % 8
    strength, cost = random.uniform(0.1, 0.6, (8, 3)), random.uniform(0, 3, (8, 3))

    def objective(u, rounding=0):
        steps = strength[:, :, None] * (u[near] - u[:, None])
        return np.sqrt((steps**2).sum(axis=1) + rounding**2).sum() + (u * cost).sum()

    ours = TotalVariation(near, strength, np.eye(3)[np.arange(8) % 3]).minimise(cost, 1e-9, 5000)
    theirs = by_slsqp(objective, 8, 3)
    assert objective(ours) == pytest.approx(objective(theirs), rel=1e-5)
    assert ours == pytest.approx(theirs, abs=5e-3)
    assert objective(ours) < objective(np.eye(3)[cost.argmin(axis=1)]) - 0.1


def test_memberships_minimise_the_stated_objective_on_the_complete_graph():
    x = np.column_stack([[1, 2, 3, 4.4, 5, 6, 7.5, 9], [2, 1, 3, 2, 3, 1, 2, 3]])
    found = NLTV(
        2, euclidean=1, cosine=2, fidelity=0.3, n_neighbors="all", tol=1e-8, max_inner_iter=5000
    ).fit(x)

    def distance(a, b):
        return cdist(a, b) + 2 * cdist(a, b, "cosine")

    w, f = (distance(x, x) + np.diag(np.full(8, np.inf))) ** -2, distance(x, found.cluster_centers_) ** 2

    def objective(u, rounding=0):
        return (
            np.sqrt((w[:, :, None] * (u[None] - u[:, None]) ** 2).sum(axis=1) + rounding**2).sum()
            + 0.3 * (u * f).sum()
        )

    assert found.memberships_ == pytest.approx(by_slsqp(objective, 8, 2), abs=5e-3)
    assert found.cluster_centers_ == pytest.approx(
        np.array([x[found.labels_ == k].mean(axis=0) for k in (0, 1)])
    )


@pytest.mark.parametrize("preset", ["mixed", "cosine"])
@pytest.mark.parametrize("people", [120, 2000])
def test_it_recovers_planted_clusters_and_places_new_people(preset, people):
    x, truth = planted(people + 200)
    found = NLTV(4, preset=preset).fit(x[:people])
    assert adjusted_rand_score(truth, np.append(found.labels_, found.predict(x[people:]))) == 1


def test_links_keep_a_long_cluster_whole_where_the_nearest_centroid_cuts_it():
    x = np.append(np.linspace(0, 10, 200), np.linspace(11, 12, 200))[:, None]
    truth = np.repeat([0, 1], 200)
    assert adjusted_rand_score(truth, NLTV(2, fidelity=1e6).fit_predict(x)) < 0.7
    assert adjusted_rand_score(truth, NLTV(2, fidelity=0.05).fit_predict(x)) == 1


@pytest.mark.parametrize("preset", ["mixed", "cosine"])
def test_duplicates_parallels_the_origin_and_row_order_do_no_harm(preset):
    x, truth = planted(200)
    x = np.vstack([np.repeat(x, 15, axis=0), 2 * x[:5], np.zeros((2, 4))])
    labels = NLTV(4, preset=preset).fit_predict(x)
    assert adjusted_rand_score(np.repeat(truth, 15), labels[:3000]) == 1
    assert (NLTV(4, preset=preset).fit_predict(x[::-1]) == labels[::-1]).all()


def test_merged_clusters_are_announced():
    with pytest.warns(ConvergenceWarning, match="Only 1 of 3"):
        assert NLTV(3).fit_predict(np.ones((9, 2))).tolist() == [0] * 9
    with pytest.warns(ConvergenceWarning, match="Only 1 of 4"):
        NLTV(4, preset="cosine", n_neighbors="all").fit(planted(60)[0])


@pytest.mark.parametrize("weights", [(1, 100), (1e-10, 1), (1, 0)])
def test_neighbours_match_brute_force(weights):
    x = np.random.default_rng(0).lognormal(size=(700, 3), sigma=2)
    true = weights[0] * cdist(x, x) + weights[1] * cdist(x, x, "cosine")
    _, distances = NeighbourIndex(x, Distance(*weights), 10).nearest(x, 10)
    assert distances == pytest.approx(np.sort(true, axis=1)[:, :10], abs=1e-10)


def test_clusters_take_distinct_ranks_in_the_order_of_their_means():
    assert cluster_ranks(np.array([[0, 0, 1, 9], [1, 0, 4, 5], [0, 0, 0, 9]])).tolist() == [2, 0, 3]


def test_it_follows_scikit_learns_conventions():
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(NLTV(3), on_fail=None)
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []

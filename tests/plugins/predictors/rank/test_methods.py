import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from fairpromote import stratified_folds
from fairpromote.plugins.predictors.rank.ladder import Ranked
from fairpromote.plugins.predictors.rank.methods import Problem
from fairpromote.plugins.predictors.rank.options import REGRESSIONS
from fairpromote.plugins.predictors.rank.search import Search, try_all

PEERS = {
    "linear": linear_model.LinearRegression,
    "ridge_cv": linear_model.RidgeCV,
    "lasso": linear_model.Lasso,
    "elastic_net": linear_model.ElasticNet,
    "bayesian_ridge": linear_model.BayesianRidge,
    "polynomial": linear_model.LinearRegression,
}


def records(seed, people=120, levels=4):
    random = np.random.default_rng(seed)
    x = random.lognormal(size=(people, 3)) * [1, 8, 30]
    merit = np.log(x).sum(axis=1) + random.normal(size=people)
    level = np.digitize(merit, np.quantile(merit, np.linspace(0, 1, levels + 1)[1:-1]))
    return x, level, random.uniform(0.3, 2, people)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", PEERS)
def test_weighted_regressions_match_scikit_learn(method, seed):
    x, level, weights = records(seed)
    ours = Problem(x, np.ones(3, bool), level, 4, weights).fit(method, "round", 0)
    shown = (
        PolynomialFeatures(2).fit_transform(StandardScaler().fit_transform(x))
        if method == "polynomial"
        else x
    )
    theirs = PEERS[method]().fit(shown, level, sample_weight=weights).predict(shown)
    assert ours.estimator.predict(x) == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize("levels", [2, 4])
@pytest.mark.parametrize("method", ["logistic", "softmax"])
def test_weighted_classifiers_match_scikit_learn(method, levels):
    x, level, weights = records(0, levels=levels)
    ours = Problem(x, np.ones(3, bool), level, levels, weights).fit(method, "round", 0).place(x)
    shown = StandardScaler().fit_transform(x) if method == "softmax" else x
    theirs = linear_model.LogisticRegression(solver="newton-cg", tol=1e-10).fit(
        shown, level, sample_weight=weights
    )
    assert ours.chances == pytest.approx(theirs.predict_proba(shown), abs=5e-3)


@pytest.mark.parametrize(
    ("rounding", "ranks"), [("round", [0, 0, 1, 1, 2, 2]), ("floor", [0, 0, 0, 1, 1, 2])]
)
def test_rounding_stays_on_the_ladder(rounding, ranks):
    exact = Problem(np.array([[0.0], [1], [2]]), np.ones(1, bool), np.arange(3), 3, np.ones(3))
    placing = exact.fit("linear", rounding, 0).place(np.array([[-4], [0.49], [0.5], [1], [1.9], [7]]))
    assert placing.rank.tolist() == ranks
    assert placing.chances.argmax(axis=1).tolist() == ranks


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", [*REGRESSIONS, "softmax", "mlp"])
@pytest.mark.parametrize(
    "x", [[[1, 1], [1, 1], [1, 1]], [[0, 0], [1e9, 1e9], [2e9, 2e9]], [[0, 1], [1, 0], [5, 5]]]
)
@pytest.mark.parametrize("level", [[0, 0, 2], [1, 1, 1]])
def test_degenerate_inputs_give_proper_chances(method, x, level):
    x = np.array(x, float)
    chances = (
        Problem(x, np.ones(2, bool), np.array(level), 3, np.ones(3)).fit(method, "round", 0).place(x).chances
    )
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances >= 0).all()


def test_trials_score_as_a_scikit_learn_loop_does():
    x, level, _ = records(1)
    features, folds = pd.DataFrame(x, columns=list("abc")), stratified_folds(level, None, 3, 0)
    ranked = Ranked(features=features, level=level, levels=4, weights=np.ones(len(level)))
    trials = try_all(ranked, list(PEERS), folds, "floor", 0)
    assert len({(trial.method, trial.features) for trial in trials}) == 6 * 7
    for trial in trials:
        steps = [StandardScaler(), PolynomialFeatures(2)] if trial.method == "polynomial" else []
        peer = make_pipeline(*steps, PEERS[trial.method]())
        output = cross_val_predict(peer, features[list(trial.features)].to_numpy(), level, cv=folds)
        misses = np.abs(np.clip(np.floor(output + 1e-9), 0, 3) - level)
        assert (trial.accuracy, trial.deviation) == pytest.approx(((misses == 0).mean(), misses.mean()))


def test_search_finds_the_one_feature_that_matters():
    features = pd.DataFrame(np.random.default_rng(0).integers(3, size=(90, 3)) * 1.0, columns=list("abc"))
    ranked = Ranked(features=features, level=features.b.to_numpy(int), levels=3, weights=np.ones(90))
    best = Search(ranked, REGRESSIONS, "round", 0).best
    assert (best.method, best.features, best.accuracy) == ("linear", ("b",), 1)

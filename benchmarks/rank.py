"""The rank predictor: every model's held-out accuracy, and the search's speed beside scikit-learn's.

python benchmarks/rank.py [accuracy] [search] [scale]
"""

import sys
import time
import warnings
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from harness import best_seconds, print_table, validation_data
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import fairpromote
from fairpromote.plugins.predictors.rank.ladder import Ranked
from fairpromote.plugins.predictors.rank.options import REGRESSIONS
from fairpromote.plugins.predictors.rank.ordinal import Ordinal
from fairpromote.plugins.predictors.rank.search import try_all

CITATIONS = ["citations", "citations2017", "h_index", "h_index2017"]
MODELS = {
    "ordinal (default)": {},
    **{name: {"model": name} for name in REGRESSIONS},
    **{
        f"{name}, floored": {"model": name, "rounding": "floor"} for name in REGRESSIONS if name != "logistic"
    },
    **{name: {"model": name} for name in ("softmax", "mlp", "search")},
    **{f"nltv, {preset}": {"model": "nltv", "preset": preset} for preset in ("mixed", "cosine")},
}


def tasks():
    """Each data set's table, policy, features, pool column and number of seeds."""
    folder = validation_data()

    def policy(group, order, **more):
        return {
            "outcome": {"column": "rank", "order": order, "positive": order[-1]},
            "protected": {group: {}},
            "selection": {"cutoff": 0.5},
            "checks": [{"metric": "rank_accuracy", "ratio": {"min": 0.8}}],
            **more,
        }

    salaries = pd.read_csv(folder / "salaries.csv")
    # The economists' table has no protected attribute, and a policy needs one.
    economists = pd.read_csv(folder / "econ_faculty.csv").dropna().assign(group="all")
    years = pd.read_csv(folder / "uw_faculty_years.csv").dropna()
    years = years.assign(since_degree=years.year - years.yrdeg, service=years.year - years.startyr)
    return {
        "salaries": (salaries, policy("sex", ["AsstProf", "AssocProf", "Prof"]),
                     ["yrs.since.phd", "yrs.service"], "discipline", 10),
        "economists": (economists, policy("group", ["Assistant Professor", "Associate Professor", "Professor"]),
                       CITATIONS, "university", 10),
        "person-years": (years, policy("sex", ["Assist", "Assoc", "Full"], data={"id": "id"}),
                         ["since_degree", "service"], "field", 2),
    }  # fmt: skip


def held_out(table, policy, features, seeds, options):
    """AR and ADD, as means over the seeds."""
    scores = []
    for seed in range(seeds):
        predictor = {"name": "rank", "features": features, **options}
        report = fairpromote.evaluate(policy | {"predictor": predictor, "seed": seed}, table)
        overall = report.to_dict()["systems"][0]["overall"]
        scores.append((overall["rank_accuracy"], overall["rank_deviation"]))
    return [f"{mean:.3f}" for mean in np.mean(scores, axis=0)]


def accuracy():
    found = tasks()

    def row(options, pooled=False):
        for table, policy, features, pool, seeds in found.values():
            yield from held_out(
                table, policy | ({"pools": [pool]} if pooled else {}), features, seeds, options
            )

    def rows():
        shares = (table["rank"].value_counts(normalize=True).max() for table, *_ in found.values())
        yield "commonest rank", *(cell for share in shares for cell in (f"{share:.3f}", ""))
        for label, options in MODELS.items():
            yield label, *row(options)
        yield "ordinal, with pools", *row({}, pooled=True)
        yield "softmax, a pool at a time", *row({"model": "softmax"}, pooled=True)

    print_table(["model", *(f"{name} {metric}" for name in found for metric in ("AR", "ADD"))], rows())


def plain_loop(x, level, folds, solver):
    """The accuracy of each subset and method, in the order of `try_all`."""
    makers = [
        linear_model.LinearRegression,
        lambda: linear_model.LogisticRegression(solver=solver),
        lambda: make_pipeline(PolynomialFeatures(2), linear_model.LinearRegression()),
        linear_model.RidgeCV,
        linear_model.Lasso,
        linear_model.ElasticNet,
        linear_model.BayesianRidge,
    ]
    accuracies = []
    for size in range(1, x.shape[1] + 1):
        for subset in combinations(range(x.shape[1]), size):
            part = x[:, subset]
            for make in makers:
                hits = 0
                for train, test in folds:
                    output = make().fit(part[train], level[train]).predict(part[test])
                    hits += (np.clip(np.floor(output + 0.5), 0, level.max()) == level[test]).sum()
                accuracies.append(hits / len(level))
    return np.array(accuracies)


def search():
    economists, policy, *_ = tasks()["economists"]
    levels = economists["rank"].map(policy["outcome"]["order"].index).to_numpy()

    def rows(copies):
        features = economists[CITATIONS].iloc[np.tile(np.arange(len(levels)), copies)].reset_index(drop=True)
        level = np.tile(levels, copies)
        ranked = Ranked(features=features, level=level, levels=3, weights=np.ones(len(level)))
        folds = fairpromote.stratified_folds(level, None, 5, 0)
        ours = np.array([trial.accuracy for trial in try_all(ranked, REGRESSIONS, folds, "round", 0)])
        seconds = best_seconds(lambda: try_all(ranked, REGRESSIONS, folds, "round", 0), 3)
        for solver in ("lbfgs", "newton-cholesky"):
            loop = partial(plain_loop, features.to_numpy(), level, folds, solver)
            with warnings.catch_warnings(action="ignore"):
                same, theirs = int(np.isclose(ours, loop()).sum()), best_seconds(loop, 2)
            yield len(level), solver, theirs, seconds, f"{theirs / seconds:.1f}x", f"{same} of {len(ours)}"

    columns = ("people", "its logistic solver", "scikit-learn s", "search s", "speed-up", "same accuracy")
    print_table(columns, (row for copies in (1, 10) for row in rows(copies)))


def scale():
    from fairpromote.tables.labels import Labels

    def row(people):
        random = np.random.default_rng(0)
        x, pool = random.lognormal(size=(people, 4)), random.integers(people // 20, size=people)
        merit = np.log(x).sum(axis=1) + random.normal(size=people // 20)[pool] + random.logistic(size=people)
        ranked = Ranked(
            features=pd.DataFrame(x), level=np.digitize(merit, [-2, 0, 3]), levels=4, weights=np.ones(people),
            pools=Labels(pool, tuple(map(str, range(people // 20)))),
        )  # fmt: skip
        start = time.process_time()
        Ordinal(ranked)
        return f"{people:,}", f"{people // 20:,}", time.process_time() - start

    print_table(("people", "pools", "CPU seconds to fit the default"), map(row, (1_000, 10_000, 100_000)))


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "search": search, "scale": scale}
    for name in sys.argv[1:] or parts:
        parts[name]()

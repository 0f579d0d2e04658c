"""NLTV clustering beside k-means: agreement with real ranks and planted clusters, and memory at scale.

python benchmarks/nltv.py
"""

import sys
import warnings

import numpy as np
import pandas as pd
from fairpromote.plugins.predictors.rank.inputs import Inputs, Scaling
from harness import print_table, run_command
from rank import tasks
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from fairpromote.plugins.predictors.rank.clusters import cluster_ranks
from fairpromote.plugins.predictors.rank.nltv import NLTV

CLUSTERERS = {
    "k-means": lambda k: KMeans(k, n_init=10, random_state=0),
    "NLTV mixed": lambda k: NLTV(k, preset="mixed"),
    "NLTV cosine": lambda k: NLTV(k, preset="cosine"),
    "NLTV cosine, fidelity 1e12": lambda k: NLTV(k, preset="cosine", fidelity=1e12),
}


def agreement():
    for name, (table, policy, features, _, _) in tasks().items():
        level = table["rank"].map(policy["outcome"]["order"].index).to_numpy()
        logged = Inputs(table[features], log_skewed=True)(table[features])
        for inputs, x in (
            ("raw", table[features].to_numpy(float)),
            ("standardised", Scaling.of(logged)(logged)),
        ):
            for label, make in CLUSTERERS.items():
                clusters = make(3).fit_predict(x)
                ranks = cluster_ranks(pd.crosstab(clusters, level).to_numpy())[clusters]
                scores = adjusted_rand_score(level, clusters), (ranks == level).mean()
                yield name, inputs, label, clusters.max() + 1, *(f"{score:.3f}" for score in scores)


def cluster_planted(people, preset, spread):
    """Four groups, each strong on its own feature."""
    random = np.random.default_rng(0)
    truth = random.integers(4, size=people)
    x = 2 + 10 * np.eye(4)[truth] + random.normal(scale=spread, size=(people, 4))
    found = NLTV(4, preset=preset).fit(x)
    scores = (
        adjusted_rand_score(truth, labels)
        for labels in (found.labels_, CLUSTERERS["k-means"](4).fit_predict(x))
    )
    print(*(f"{score:.3f}" for score in scores), "yes" if found.converged_ else "no")


def planted():
    for preset, spread in (("mixed", 1), ("mixed", 3), ("cosine", 1)):
        for people in (10_000, 100_000):
            run = run_command([sys.executable, __file__, people, preset, spread], exit_codes=[0])
            yield f"{people:,}", preset, spread, *run.output.split(), run.seconds, run.megabytes


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # the tables say how many clusters were left
    if sys.argv[1:]:
        cluster_planted(int(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
    else:
        print_table(("data", "inputs", "method", "clusters", "adjusted Rand", "AR"), agreement())
        print_table(
            ("people", "preset", "noise", "NLTV Rand", "k-means Rand", "settled", "s", "peak MB"), planted()
        )

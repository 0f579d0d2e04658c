"""NLTV clusters as ranks. The ranks have no say in the clusters, only in which stands for which."""

import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler

from fairpromote import Encoder, Floats, Ints, People
from fairpromote.plugins.predictors.rank.ladder import Placing, Ranked
from fairpromote.plugins.predictors.rank.nltv import NLTV
from fairpromote.plugins.predictors.rank.options import RankOptions


def cluster_ranks(counts: Floats) -> Ints:
    """A different level for each cluster, in the order of their mean ranks. `counts` is cluster by level."""
    held, sizes = np.flatnonzero(counts.sum(axis=0)), counts.sum(axis=1)
    means = counts @ np.arange(counts.shape[1]) / sizes
    return held[linear_sum_assignment((means[:, None] - held) ** 2)[1]]


class Clusters:
    def __init__(self, ranked: Ranked, options: RankOptions, seed: int) -> None:
        self._encoder = Encoder(ranked.features, scale=False, log_skewed=options.standardise)
        self._scaler = StandardScaler(with_mean=options.standardise, with_std=options.standardise)
        x = self._scaler.fit_transform(self._encoder.transform(ranked.features))
        self.nltv = NLTV(
            len(np.unique(ranked.level)),
            preset=options.preset,
            fidelity=options.fidelity,
            n_neighbors=options.neighbours,
            random_state=seed,
        )
        # The report says so instead.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.nltv.fit(x, sample_weight=ranked.weights)
        counts = np.zeros((len(self.nltv.cluster_centers_), ranked.levels))
        np.add.at(counts, (self.nltv.labels_, ranked.level), ranked.weights)
        self._ranks = cluster_ranks(counts)
        counts += counts.sum(axis=0) / counts.sum()  # one average person each, so no small cluster is certain
        self._chances = counts / counts.sum(axis=1, keepdims=True)

    def place(self, people: People) -> Placing:
        cluster = self.nltv.predict(self._scaler.transform(self._encoder.transform(people.features)))
        return Placing(self._chances[cluster], self._ranks[cluster])

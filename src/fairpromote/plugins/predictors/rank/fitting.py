"""From the options to a fitted model, and from its answers to scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairpromote import Ints, People, Scores, Training, key
from fairpromote.plugins.predictors.rank.ladder import Placer, Placing, Ranked, known_pools
from fairpromote.plugins.predictors.rank.options import RankOptions
from fairpromote.plugins.predictors.rank.ordinal import Ordinal
from fairpromote.plugins.predictors.rank.search import OneMethod, Search

MIN_POOL = 10
"""The fewest people on whom a pool gets a model of its own."""


@dataclass(frozen=True)
class RankModel:
    placer: Placer
    levels: tuple[str, ...]
    positive_level: int
    decides: bool

    def predict(self, people: People) -> Scores:
        placing = self.placer.place(people)
        score = np.clip(placing.chances[:, self.positive_level :].sum(axis=1), 0, 1)
        extra = {f"chance_of_{name}": placing.chances[:, at] for at, name in enumerate(self.levels)}
        below = np.arange(len(self.levels)) < placing.rank[:, None]
        return Scores(
            score,
            rank=placing.rank,
            selected=placing.rank >= self.positive_level if self.decides else None,
            extra=extra,
            chance_below=np.clip((placing.chances * below).sum(axis=1), 0, 1),
        )


class PoolByPool:
    """A model for each pool that is large enough, and everybody's model for the others."""

    def __init__(self, ranked: Ranked, fit: Callable[[Ranked], Placer]) -> None:
        assert ranked.pools is not None
        self.common = fit(ranked)
        self.own: list[Placer] = []
        self._pools: dict[str, int] = {}
        for code, rows in _members(ranked.pools.codes):
            if len(rows if ranked.person is None else np.unique(ranked.person[rows])) >= MIN_POOL:
                self._pools[key(ranked.pools.names[code])] = len(self.own)
                self.own.append(fit(ranked.take(rows)))

    def place(self, people: People) -> Placing:
        placing = self.common.place(people)
        for code, rows in _members(known_pools(people, self._pools)):
            own = self.own[code].place(people.take(rows))
            placing.chances[rows], placing.rank[rows] = own.chances, own.rank
        return placing


def _members(codes: Ints) -> list[tuple[int, Ints]]:
    return [(code, rows) for code, rows in pd.Series(codes).groupby(codes).indices.items() if code >= 0]


def fit_rank_model(training: Training, options: RankOptions, seed: int, decides: bool = False) -> RankModel:
    outcome: Any = training.outcome
    # A mitigation may turn some outcomes over. Each of those people moves to the nearest level that agrees.
    line = outcome.positive_level
    level = np.where(outcome.positive, np.maximum(outcome.level, line), np.minimum(outcome.level, line - 1))
    weights = np.ones(len(training)) if training.weights is None else np.asarray(training.weights, float)
    counted = np.flatnonzero(weights > 0)
    ranked = Ranked(
        features=training.features,
        level=level,
        levels=len(outcome.levels),
        weights=weights / weights[counted].mean(),
        person=training.person,
        pools=training.pools if options.standards == "by_pool" else None,
    ).take(counted)
    return RankModel(_placer(ranked, options, seed), outcome.levels, line, decides)


def _placer(ranked: Ranked, options: RankOptions, seed: int) -> Placer:
    if np.ptp(ranked.level) == 0:
        return OneMethod(ranked, "softmax", options.rounding, seed)  # everybody gets the one rank seen
    fit: Callable[[Ranked], Placer]
    match options.model:
        case "ordinal":
            return Ordinal(ranked)
        case "nltv":
            from fairpromote.plugins.predictors.rank.clusters import Clusters

            return Clusters(ranked, options, seed)
        case "search":
            fit = partial(Search, methods=options.methods, rounding=options.rounding, seed=seed)
        case method:
            fit = partial(OneMethod, method=method, rounding=options.rounding, seed=seed)
    return PoolByPool(ranked, fit) if ranked.pools and len(ranked.pools.names) > 1 else fit(ranked)

"""Monotone trees, each scored only on people that they were not grown on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost

from fairpromote import Floats, Training, stratified_folds


@dataclass(frozen=True)
class Grown:
    boosters: list[Any]
    held_out: Floats


class Grower:
    def __init__(
        self, matrix: Floats, directions: Floats, training: Training, is_chance: bool, seed: int
    ) -> None:
        people = len(matrix)
        strata = training.outcome.positive * 1 if training.outcome else np.zeros(people, dtype=np.int64)
        self._folds = stratified_folds(strata, training.person, 2 if people > 20_000 else 3, seed)
        self._matrix = np.ascontiguousarray(matrix, dtype=np.float32)
        self._binned = [xgboost.QuantileDMatrix(self._matrix[learn], max_bin=128) for learn, _ in self._folds]
        self._settings = {
            "objective": "reg:logistic" if is_chance else "reg:squarederror",
            "monotone_constraints": tuple(directions.astype(int).tolist()),
            "max_depth": 5 if people > 5000 else 3,
            "learning_rate": 0.15,
            "min_child_weight": min(people / 200, 10) * (0.2 if is_chance else 2),
            "max_bin": 128,
            "colsample_bynode": min(1, max(0.3, 12 / len(directions))),
            "seed": seed,
            "nthread": 1 if people < 20_000 else 0,
        }

    def grow(self, target: Floats) -> Grown:
        grown = Grown([], np.zeros(len(target)))
        for binned, (learn, test) in zip(self._binned, self._folds, strict=True):
            binned.set_label(target[learn])
            grown.boosters.append(xgboost.train(self._settings, binned, num_boost_round=100))
            grown.held_out[test] = grown.boosters[-1].inplace_predict(
                self._matrix[test], predict_type="margin"
            )
        return grown

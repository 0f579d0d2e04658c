"""Each model's settings, and the values that `tune` tries."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairpromote import ModelFamily, make_estimator
from fairpromote.plugins.predictors.impact.options import Grid, ModelName

# Friedman's boosting on XGBoost's engine: trees of seven splits grown best first, and no penalty.
_FRIEDMAN = {"max_leaves": 8, "max_depth": 0, "grow_policy": "lossguide", "reg_lambda": 0}
_XGBOOST = {"n_estimators": 500, "subsample": 0.6}
_SHALLOW = {
    "n_estimators": 150,
    "learning_rate": 0.08,
    "max_depth": 4,
    "min_child_weight": 10,
    "subsample": 0.6,
    "colsample_bytree": 0.4,
    "max_bin": 64,
}
# The library's family, then its settings for regression and for classification.
_SETTINGS: dict[ModelName, tuple[ModelFamily, dict[str, Any], dict[str, Any]]] = {
    "blend": ("xgboost", _SHALLOW | {"objective": "count:poisson"}, _SHALLOW | {"min_child_weight": 1}),
    "linear": ("linear", {}, {"C": np.inf}),
    "random_forest": (
        "random_forest",
        {"n_estimators": 500, "max_features": 15, "min_samples_leaf": 5},
        {"n_estimators": 500, "max_features": 10, "min_samples_leaf": 1},
    ),
    "gradient_boosting": (
        "xgboost",
        _FRIEDMAN | {"n_estimators": 400, "learning_rate": 0.025, "subsample": 0.6},
        _FRIEDMAN | {"n_estimators": 800, "learning_rate": 0.01, "subsample": 0.8},
    ),
    "xgboost": (
        "xgboost",
        _XGBOOST | {"learning_rate": 0.025, "max_depth": 7, "gamma": 5, "min_child_weight": 4},
        _XGBOOST | {"learning_rate": 0.01, "max_depth": 9, "gamma": 1.5, "min_child_weight": 6},
    ),
}
GRIDS: dict[ModelName, Grid] = {
    "blend": {"max_depth": [2, 4, 6], "learning_rate": [0.04, 0.08]},
    "random_forest": {"max_features": [10, 15, 25], "min_samples_leaf": [1, 5]},
    "gradient_boosting": {"max_leaves": [3, 8, 16], "learning_rate": [0.01, 0.025]},
    "xgboost": {"max_depth": [3, 7, 9], "learning_rate": [0.01, 0.025]},
}


def estimator_for(
    model: ModelName, regression: bool, rows: int, seed: int, settings: Mapping[str, Any]
) -> Any:
    family, *stated = _SETTINGS[model]
    return make_estimator(family, regression, rows, seed, {**stated[not regression], **settings})

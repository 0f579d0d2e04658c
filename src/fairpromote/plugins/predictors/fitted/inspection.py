"""What a trained model says of itself: its columns, their types and its classes."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from fairpromote import DataError, InputError, listing

if TYPE_CHECKING:
    import pandas as pd


def is_booster(model: Any) -> bool:
    return hasattr(model, "inplace_predict") and hasattr(model, "save_config")


def booster_classes(booster: Any) -> range | None:
    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    if objective == "multi:softmax":
        raise InputError(
            "An XGBoost model with `multi:softmax` gives no scores. Train it with `multi:softprob`."
        )
    if objective == "multi:softprob":
        return range(int(learner["learner_model_param"]["num_class"]))
    return range(2) if objective == "binary:logistic" else None


def require_trained(model: Any) -> None:
    if isinstance(model, type) or not (hasattr(model, "predict") or callable(model)):
        raise InputError(
            "The model is a trained scikit-learn estimator, an XGBoost model or a function of a data frame, "
            f"not {model.__name__ if isinstance(model, type) else f'a {type(model).__name__}'}."
        )
    if hasattr(model, "fit") and hasattr(model, "__sklearn_tags__"):
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(model)
        except NotFittedError:
            raise InputError(
                f"The {type(model).__name__} is not trained. Fit it first, or return it from an "
                "EstimatorPredictor to have it fitted in folds."
            ) from None


def own_columns(model: Any) -> list[str]:
    names = model.feature_names if is_booster(model) else getattr(model, "feature_names_in_", None)
    return [] if names is None else [str(name) for name in names]


def columns_used(model: Any, own: list[str]) -> list[str]:
    """Without those that a first step drops, as a pipeline that was fitted on a whole table does."""
    first = getattr(model, "best_estimator_", model)
    while hasattr(first, "steps"):
        first = first.steps[0][1]
    if not own or not hasattr(first, "transformers_"):
        return own
    used: set[str] = set()
    for _, step, chosen in first.transformers_:
        if isinstance(chosen, slice):
            return own
        if not (isinstance(step, str) and step == "drop"):
            named = np.array([chosen] if isinstance(chosen, str | int) else list(chosen))
            used.update(np.array(own)[named] if named.dtype.kind in "biu" else named)
    return [name for name in own if name in used]


def with_categories(model: Any, features: pd.DataFrame) -> pd.DataFrame:
    """XGBoost wants a category as that type. A file holds only its text."""
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not is_booster(booster) or len(booster.feature_types or ()) != features.shape[1]:
        return features
    names = [
        name
        for name, kind in zip(features, booster.feature_types, strict=True)
        if kind == "c" and features[name].dtype != "category"
    ]
    # Before version 3.1 a model keeps only the categories' positions, which text cannot restore.
    if names and not (hasattr(booster, "get_categories") and not booster.get_categories().empty()):
        raise DataError(
            f"The model does not know the names of the categories in {listing(names)}. Pass a data frame or a "
            "Parquet file whose categories are those it was trained on, or train it with XGBoost 3.1 or later."
        )
    return features.astype(dict.fromkeys(names, "category"))

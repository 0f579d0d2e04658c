"""The `fitted` predictor: a model that was trained elsewhere, and is never refitted here."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from fairpromote import (
    Cells,
    Cohort,
    ColumnNames,
    DataError,
    InputError,
    Labels,
    Options,
    People,
    Predictor,
    Preparation,
    Scores,
    Training,
    hookimpl,
    key,
    listing,
)

if TYPE_CHECKING:
    import pandas as pd


class FittedOptions(Options):
    features: ColumnNames | None = Field(None, description="The columns that it reads; by default, its own.")
    held_out: bool = Field(False, description="Whether it was trained on none of the people in the table.")
    positive: Cells | None = Field(None, description="The model's classes that count as success.")


class Fitted(Predictor):
    """Audits the trained model that is given as --model, or as model= in Python."""

    name = "fitted"
    Options = FittedOptions
    options: FittedOptions
    learns = False
    takes_model = True

    @property
    def outcome_is_held_out(self) -> bool:
        return self.options.held_out

    def features(self, columns: Sequence[str]) -> Sequence[str]:
        """In the model's own spelling and order. It is given no other column, so it can read no other."""
        own, stated = _own_columns(self.setting.model), self.options.features
        if not own or not stated:
            return stated or _columns_used(self.setting.model, own)
        if unknown := [name for name in stated if key(name) not in map(key, own)]:
            raise InputError(
                f"`predictor.features` lists {listing(unknown)}, and the model was trained on {listing(own)}."
            )
        return [name for name in own if key(name) in map(key, stated)]

    def prepare(self, cohort: Cohort) -> Preparation:
        from fairpromote import columns_as_given

        model = self.setting.model
        if model is None:
            raise InputError("The predictor 'fitted' needs the trained model: pass --model FILE, or model=.")
        _require_trained(model)
        if not (names := self.features(cohort.table.columns)):
            raise InputError(
                "The model does not name its columns. List them in `predictor.features`, in the order it takes them."
            )
        return Preparation(features=_with_categories(model, columns_as_given(cohort.table, names)))

    def fit(self, training: Training) -> TrainedModel:
        model = self.setting.model
        classes = getattr(model, "classes_", None)
        if _is_booster(model):
            classes = _booster_classes(model)
        return TrainedModel(model, None if classes is None else self._successes(classes))

    def _successes(self, classes: Any) -> list[bool]:
        """Which of a classifier's classes count as success. Their order says nothing: it is the alphabet's."""
        if not all(np.ndim(each) == 0 for each in classes):
            raise InputError(
                "The model has several outputs. Pass a function that returns one score a person."
            )
        labels = Labels(np.arange(len(classes)), tuple(map(str, classes)))
        outcome = self.setting.policy.outcome
        tried = [self.options.positive]
        if not self.options.positive:
            ladder = outcome.order[outcome.positive_level :] if outcome and outcome.order else None
            tried = [ladder or (outcome and outcome.positive), ["yes"] if len(classes) == 2 else None]
        for wanted in tried:
            found = {labels.find(value) for value in wanted or ()}
            if found and None not in found and len(found) < len(classes):
                return [code in found for code in range(len(classes))]
        raise InputError(
            f"The model's classes are {listing(classes)}. Say which count as success in `predictor.positive`."
        )


@dataclass(frozen=True)
class TrainedModel:
    model: Any
    successes: list[bool] | None
    """For each class of a classifier."""

    def predict(self, people: People) -> Scores:
        try:
            returned = self._output(people.features)
        except (ValueError, KeyError, TypeError) as error:
            reason = " ".join(str(error).split())[:400]
            raise DataError(
                f"The model cannot score the columns {listing(people.features)}: {type(error).__name__}: {reason}"
            ) from None
        score = _one_number_each(returned, len(people))
        return Scores(score, prediction=score if self.successes is None else None)

    def _output(self, features: pd.DataFrame) -> Any:
        model, successes, inputs = self.model, self.successes, self._inputs(features)
        if successes is None:
            return model.predict(inputs) if hasattr(model, "predict") else model(inputs)
        if hasattr(model, "predict_proba") or _is_booster(model):
            chances = model.predict(inputs) if _is_booster(model) else model.predict_proba(inputs)
            if chances.ndim == 1:
                return chances if successes[1] else 1 - chances
            return chances[:, successes].sum(axis=1)
        if hasattr(model, "decision_function") and len(successes) == 2:
            return model.decision_function(inputs) * (1 if successes[1] else -1)
        return np.isin(model.predict(inputs), model.classes_[successes])

    def _inputs(self, features: pd.DataFrame) -> Any:
        if _is_booster(self.model):
            import xgboost

            named = features if self.model.feature_names else features.to_numpy()
            return xgboost.DMatrix(named, enable_categorical=True)
        has_no_names = hasattr(self.model, "n_features_in_") and not _own_columns(self.model)
        return features.to_numpy() if has_no_names else features

    def contributions(self, people: People) -> pd.DataFrame | None:
        from fairpromote import exact_contributions

        if self.successes not in (None, [False, True], [True, False]):
            return None
        parts = exact_contributions(self.model, people.features)
        if parts is None:
            return None
        signed = -parts if self.successes == [True, False] else parts
        return type(people.features)(signed, columns=people.features.columns)


def _one_number_each(returned: Any, people: int) -> Any:
    index = getattr(returned, "index", None)
    if hasattr(returned, "iloc") and index is not None and np.array_equal(np.sort(index), np.arange(people)):
        returned = returned.sort_index()  # a function may have sorted the frame
    try:
        score = np.asarray(returned, dtype=float)
    except (ValueError, TypeError):
        raise DataError("The model must return numbers, higher for the more deserving.") from None
    if score.shape not in ((people,), (people, 1)):
        raise DataError(f"The model must return one score a person, and gave {score.shape} for {people:,}.")
    if unscored := np.count_nonzero(~np.isfinite(score)):
        raise DataError(f"The model gave no finite score to {unscored:,} of {people:,} people.")
    return score.ravel()


def _is_booster(model: Any) -> bool:
    return hasattr(model, "inplace_predict") and hasattr(model, "save_config")


def _booster_classes(booster: Any) -> range | None:
    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    if objective == "multi:softmax":
        raise InputError(
            "An XGBoost model with `multi:softmax` gives no scores. Train it with `multi:softprob`."
        )
    if objective == "multi:softprob":
        return range(int(learner["learner_model_param"]["num_class"]))
    return range(2) if objective == "binary:logistic" else None


def _require_trained(model: Any) -> None:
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


def _own_columns(model: Any) -> list[str]:
    names = model.feature_names if _is_booster(model) else getattr(model, "feature_names_in_", None)
    return [] if names is None else [str(name) for name in names]


def _columns_used(model: Any, own: list[str]) -> list[str]:
    """Without those that a first step drops, as a pipeline that was fitted on a whole table does."""
    first = getattr(model, "best_estimator_", model)
    while hasattr(first, "steps"):
        first = first.steps[0][1]
    if not own or not hasattr(first, "transformers_"):
        return own
    used = set()
    for _, step, chosen in first.transformers_:
        if not (isinstance(step, str) and step == "drop"):
            if isinstance(chosen, slice):
                return own
            chosen = np.atleast_1d(
                list(chosen) if hasattr(chosen, "__len__") and not isinstance(chosen, str) else chosen
            )
            used |= set(np.array(own)[chosen] if chosen.dtype.kind in "biu" else chosen)
    return [name for name in own if name in used]


def _with_categories(model: Any, features: pd.DataFrame) -> pd.DataFrame:
    """XGBoost wants a category as that type. A file holds only its text."""
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not _is_booster(booster) or len(booster.feature_types or ()) != features.shape[1]:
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


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Fitted]

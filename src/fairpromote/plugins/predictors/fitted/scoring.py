"""A trained model's output as one score a person."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from fairpromote import DataError, People, Scores, exact_contributions, listing
from fairpromote.plugins.predictors.fitted.inspection import is_booster, own_columns

if TYPE_CHECKING:
    import pandas as pd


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
        if hasattr(model, "predict_proba") or is_booster(model):
            chances = model.predict(inputs) if is_booster(model) else model.predict_proba(inputs)
            if chances.ndim == 1:
                return chances if successes[1] else 1 - chances
            return reduce(np.add, (chances[:, at] for at in np.flatnonzero(successes)))
        if hasattr(model, "decision_function") and len(successes) == 2:
            return model.decision_function(inputs) * (1 if successes[1] else -1)
        return np.isin(model.predict(inputs), model.classes_[successes])

    def _inputs(self, features: pd.DataFrame) -> Any:
        if is_booster(self.model):
            import xgboost

            if (wanted := self.model.num_features()) != features.shape[1]:  # it would take the rest for gaps
                raise ValueError(f"it was trained on {wanted} columns")
            named = features if self.model.feature_names else features.to_numpy()
            return xgboost.DMatrix(named, enable_categorical=True)
        has_no_names = hasattr(self.model, "n_features_in_") and not own_columns(self.model)
        if has_no_names:
            return features.to_numpy(copy=True)
        # Somebody's own step may change the frame in place, and it is scored again for reasons.
        return features.copy() if callable(self.model) or hasattr(self.model, "steps") else features

    def contributions(self, people: People) -> pd.DataFrame | None:
        import pandas as pd

        if self.successes not in (None, [False, True], [True, False]):
            return None
        parts = exact_contributions(self.model, people.features)
        if parts is None:
            return None
        signed = -parts if self.successes == [True, False] else parts
        return pd.DataFrame(signed, columns=people.features.columns)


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
    if unscored := people - np.count_nonzero(np.isfinite(score)):
        raise DataError(f"The model gave no finite score to {unscored:,} of {people:,} people.")
    return score.ravel()

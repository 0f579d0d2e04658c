"""The `fitted` predictor: a model that was trained elsewhere, and is never refitted here."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from fairpromote import (
    Cells,
    Cohort,
    ColumnNames,
    InputError,
    Labels,
    Options,
    Predictor,
    Preparation,
    Training,
    hookimpl,
    key,
    listing,
)
from fairpromote.plugins.predictors.fitted.inspection import (
    booster_classes,
    columns_used,
    is_booster,
    own_columns,
    require_trained,
    with_categories,
)
from fairpromote.plugins.predictors.fitted.scoring import TrainedModel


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
        own, stated = own_columns(self.setting.model), self.options.features
        if not own or not stated:
            return stated or columns_used(self.setting.model, own)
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
        require_trained(model)
        if not (names := self.features(cohort.table.columns)):
            raise InputError(
                "The model does not name its columns. List them in `predictor.features`, in the order it takes them."
            )
        return Preparation(features=with_categories(model, columns_as_given(cohort.table, names)))

    def fit(self, training: Training) -> TrainedModel:
        model = self.setting.model
        classes = getattr(model, "classes_", None)
        if is_booster(model):
            classes = booster_classes(model)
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
            stated = None
            if outcome:
                stated = outcome.order[outcome.positive_level :] if outcome.order else outcome.positive
            # Beside 2, a 1 is a code, and may as well mean no.
            are_codes = any(key(name).isdecimal() and int(key(name)) > 1 for name in labels.names)
            tried = [stated, ["yes"] if len(classes) == 2 and not are_codes else None]
        for wanted in tried:
            found = {labels.find(value) for value in wanted or ()}
            if found and None not in found and len(found) < len(classes):
                return [code in found for code in range(len(classes))]
        raise InputError(
            f"The model's classes are {listing(classes)}. Say which count as success in `predictor.positive`."
        )


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Fitted]

"""The `column` predictor: scores or decisions that already exist."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from fairpromote import (
    Bools,
    Cells,
    Cohort,
    ColumnName,
    Missing,
    Options,
    People,
    Predictor,
    Preparation,
    Scores,
    Training,
    hookimpl,
)

Composite = Annotated[
    Annotated[ColumnName, Tag("<column>")]
    | Annotated[dict[ColumnName, float], Field(min_length=1), Tag("<parts>")],
    Discriminator(lambda value: "<parts>" if isinstance(value, dict) else "<column>"),
]
_DECIDED = " selected"  # the space keeps it apart from any header


class ColumnOptions(Options):
    score: Composite | None = Field(None, description="A column of scores, or columns with their weights.")
    decision: ColumnName | None = Field(None, description="A column that says who was selected.")
    positive: Cells | None = Field(None, description="The decision that means selected.")
    negative: Cells | None = Field(None, description="Every other decision, where there are more than two.")
    selected_count: ColumnName | None = Field(None, description="With data.count: how many were selected.")
    missing: Missing = "error"

    @property
    def weights(self) -> dict[str, float]:
        return {self.score: 1.0} if isinstance(self.score, str) else self.score or {}

    @model_validator(mode="after")
    def _reads_something(self) -> Self:
        if not (self.score or self.decision or self.selected_count):
            raise ValueError("give `score`, `decision` or `selected_count`")
        if self.decision and self.selected_count:
            raise ValueError("give `decision` or `selected_count`, not both")
        if (self.positive or self.negative) and not self.decision:
            raise ValueError("`positive` and `negative` go with `decision`")
        return self


class Column(Predictor):
    """Audits scores or decisions that are already in the table."""

    name = "column"
    Options = ColumnOptions
    options: ColumnOptions
    learns = False

    @property
    def gives_decisions(self) -> bool:
        return bool(self.options.decision or self.options.selected_count)

    @property
    def points(self) -> Mapping[str, float]:
        return self.options.weights

    def with_points(self, points: Mapping[str, float]) -> Predictor:
        return self.with_options({"score": dict(points)})

    def problems(self) -> list[str]:
        policy, counted = self.setting.policy, self.options.selected_count
        return ["`selected_count` needs `data.count`."] if counted and not policy.data.count else []

    def features(self, columns: Sequence[str]) -> list[str]:
        return [*self.options.weights, *filter(None, (self.options.decision, self.options.selected_count))]

    def prepare(self, cohort: Cohort) -> Preparation:
        import pandas as pd

        from fairpromote import blanks_to_drop, read_yes_no

        options, table = self.options, cohort.table
        columns: dict[str, Any] = {}
        left_out, unscored = {}, np.zeros(len(table), dtype=bool)
        for name in options.weights:
            values = table.numbers(name)
            blank = np.isnan(values)
            blanks_to_drop(table, name, blank, options.missing, "predictor")
            columns[name] = np.nan_to_num(values) if blank.any() else values
            unscored |= blank
        if options.missing == "drop":
            left_out["blank score"] = unscored
        if options.decision:
            columns[_DECIDED], blank = read_yes_no(
                table, options.decision, options.positive, options.negative, "predictor"
            )
            left_out["blank decision"] = blanks_to_drop(
                table, options.decision, blank, options.missing, "predictor"
            )
        if options.selected_count:
            columns[_DECIDED], blank = self._counted(cohort, options.selected_count)
            left_out["blank decision"] = blanks_to_drop(
                table, options.selected_count, blank, options.missing, "predictor"
            )
        barred = unscored if options.missing == "negative" and unscored.any() else None
        return Preparation(left_out=left_out, features=pd.DataFrame(columns, copy=False), barred=barred)

    def _counted(self, cohort: Cohort, name: str) -> tuple[Bools, Bools]:
        table = cohort.table
        counts, size = table.numbers(name), table.numbers(self.setting.policy.data.count or "")
        if (faulty := (counts < 0) | (counts > size) | (counts % 1 > 0)).any():
            table.refuse(name, faulty, "must be a whole number from 0 up to the row's count.")
        return cohort.copy_numbers() < counts, np.isnan(counts)

    def fit(self, training: Training) -> Self:
        return self

    def predict(self, people: People) -> Scores:
        features, score = people.features, None
        if isinstance(self.options.score, str):
            score = features[self.options.score].to_numpy()
        elif self.options.score:
            # Rounded, so that 0.6 × 70 + 0.4 × 70 reaches a cutoff of 70.
            score = np.round(
                features[list(self.options.score)].to_numpy() @ list(self.options.score.values()), 10
            )
        return Scores(score, selected=features[_DECIDED].to_numpy() if _DECIDED in features else None)


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Column]

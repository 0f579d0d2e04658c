"""The `column` predictor: scores or decisions that already exist."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from fairpromote import (
    Bools,
    Cell,
    Cells,
    Cohort,
    ColumnName,
    Floats,
    Labels,
    Missing,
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

    from fairpromote import Table

Part = Annotated[
    Annotated[float, Tag("<weight>")]
    | Annotated[dict[Cell, float], Field(min_length=1), Tag("<categories>")],
    Discriminator(lambda value: "<categories>" if isinstance(value, dict) else "<weight>"),
]
Composite = Annotated[
    Annotated[ColumnName, Tag("<column>")]
    | Annotated[dict[ColumnName, Part], Field(min_length=1), Tag("<parts>")],
    Discriminator(lambda value: "<parts>" if isinstance(value, dict) else "<column>"),
]
OTHER = "(other)"
_DECIDED = " selected"  # the space keeps it apart from any header


class ColumnOptions(Options):
    score: Composite | None = Field(
        None, description="A column of scores, or columns with their weights or their categories' points."
    )
    if_blank: dict[ColumnName, float] = Field(
        {}, description="The points for a blank in a part of the score."
    )
    lower_is_better: bool = Field(False, description="Whether the lowest score is the best, as in a ranking.")
    decision: ColumnName | None = Field(None, description="A column that says who was selected.")
    positive: Cells | None = Field(None, description="The decision that means selected.")
    negative: Cells | None = Field(None, description="Every other decision, where there are more than two.")
    selected_count: ColumnName | None = Field(None, description="With data.count: how many were selected.")
    missing: Missing = "error"

    @property
    def parts(self) -> Mapping[str, float | dict[str, float]]:
        return {self.score: 1.0} if isinstance(self.score, str) else self.score or {}

    def points_if_blank(self, name: str) -> float | None:
        return next((points for typed, points in self.if_blank.items() if key(typed) == key(name)), None)

    @model_validator(mode="after")
    def _reads_something(self) -> Self:
        if not (self.score or self.decision or self.selected_count):
            raise ValueError("give `score`, `decision` or `selected_count`")
        if self.decision and self.selected_count:
            raise ValueError("give `decision` or `selected_count`, not both")
        if (self.positive or self.negative) and not self.decision:
            raise ValueError("`positive` and `negative` go with `decision`")
        if self.lower_is_better and not self.score:
            raise ValueError("`lower_is_better` goes with `score`")
        if stray := [name for name in self.if_blank if key(name) not in map(key, self.parts)]:
            raise ValueError(f"`if_blank` names {listing(stray)}, which `score` does not")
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
    def lower_is_better(self) -> bool:
        return self.options.lower_is_better

    @property
    def _sign(self) -> int:
        return -1 if self.lower_is_better else 1

    @property
    def points(self) -> Mapping[str, float]:
        return {
            name: self._sign * part for name, part in self.options.parts.items() if not isinstance(part, dict)
        }

    def with_points(self, points: Mapping[str, float]) -> Predictor:
        changed = {name: self._sign * weight for name, weight in points.items()}
        return self.with_options({"score": {**self.options.parts, **changed}})

    def problems(self) -> Iterator[str]:
        if self.options.selected_count and not self.setting.policy.data.count:
            yield "`selected_count` needs `data.count`."
        on_scores = {
            each.metric.name for each in self.setting.requirements if each.metric.needs == ("score",)
        }
        if self.lower_is_better and on_scores:
            yield f"{listing(sorted(on_scores))} takes higher scores as better. Check selection rates instead."

    def features(self, columns: Sequence[str]) -> list[str]:
        return [*self.options.parts, *filter(None, (self.options.decision, self.options.selected_count))]

    def recorded_decisions(self, people: Cohort) -> tuple[str, Bools] | None:
        from fairpromote import holding

        name = self.options.decision
        return (name, holding(people.table, name, self.options.positive or ["yes"])) if name else None

    def prepare(self, cohort: Cohort) -> Preparation:
        import pandas as pd

        from fairpromote import blanks_to_drop, read_yes_no

        options, table = self.options, cohort.table
        columns: dict[str, Any] = {}
        left_out, unscored = {}, np.zeros(len(table), dtype=bool)
        for name, part in options.parts.items():
            if isinstance(part, dict):
                values = _categories(table, name, part)
            else:
                values = table.numbers(name) if isinstance(options.score, str) else _numbers(table, name)
            if options.points_if_blank(name) is None and (blank := pd.isna(values)).any():
                blanks_to_drop(table, name, blank, options.missing, "predictor")
                values = values if isinstance(part, dict) else np.nan_to_num(values)
                unscored |= blank
            columns[name] = values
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
        if self.options.score:
            parts = [points for _, points in self._points_by_part(features)]
            # Rounded, so that 0.6 × 70 + 0.4 × 70 reaches a cutoff of 70.
            score = parts[0] if isinstance(self.options.score, str) else np.round(sum(parts), 10)
        return Scores(score, selected=features[_DECIDED].to_numpy() if _DECIDED in features else None)

    def contributions(self, people: People) -> pd.DataFrame | None:
        import pandas as pd

        return pd.DataFrame(dict(self._points_by_part(people.features))) if self.options.score else None

    def _points_by_part(self, features: pd.DataFrame) -> Iterator[tuple[str, Floats]]:
        for name, part in self.options.parts.items():
            if isinstance(part, dict):
                codes, names = features[name].factorize()
                points = _category_points(Labels(codes, tuple(names)), part)
            else:
                points = features[name].to_numpy() * part
            if (blank := np.isnan(points)).any():
                points = np.where(blank, self.options.points_if_blank(name) or 0, points)
            yield name, 0 - points if self.lower_is_better else points


def _numbers(table: Table, name: str) -> Floats:
    """A part of a sum may also be a yes or no, or a date, as a model's feature may."""
    values = table.feature(name)
    return values.to_numpy() if values.dtype.kind == "f" else table.numbers(name)


def _categories(table: Table, name: str, points: Mapping[str, float]) -> Any:
    labels = table.labels(name)
    if (unlisted := labels.known & np.isnan(_category_points(labels, points))).any():
        table.refuse(
            name, unlisted, f"has no points in `predictor.score`. List it, or give points to {OTHER!r}."
        )
    return labels.texts()


def _category_points(labels: Labels, points: Mapping[str, float]) -> Floats:
    """NaN for a blank, and for a category that has none."""
    by_code = np.append(np.full(len(labels.names), points.get(OTHER, np.nan)), np.nan)
    for typed, own in points.items():
        if (code := labels.find(typed)) is not None:
            by_code[code] = own
    return by_code[labels.codes]


@hookimpl
def fairpromote_predictors() -> list[type[Predictor]]:
    return [Column]

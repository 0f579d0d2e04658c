"""The sections of a policy that say how to read the table."""

from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from fairpromote.names import key, meaning
from fairpromote.policy.base import (
    Cell,
    Cells,
    ColumnName,
    ColumnNames,
    InputPath,
    Options,
    Share,
    as_list,
    exactly_one,
)

Missing = Literal["error", "drop", "negative"]
PeriodLength = Literal["year", "quarter", "month"]


class Range(Options):
    """An inclusive range of numbers or of dates."""

    min: float | date | None = None
    max: float | date | None = None

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        ends: list[Any] = [end for end in (self.min, self.max) if end is not None]
        if not ends:
            raise ValueError("give `min`, `max` or both")
        if type(ends[0]) is not type(ends[-1]) or ends[0] > ends[-1]:
            raise ValueError("`min` and `max` must be of one kind, with `min` no greater than `max`")
        return self


Filter = Annotated[
    Annotated[Range, Tag("<range>")] | Annotated[Cells, Tag("<values>")],
    Discriminator(lambda value: "<range>" if isinstance(value, dict | Range) else "<values>"),
]


def _is_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name[:60]!r} is not an encoding. Give one such as cp1250 or shift_jis") from None
    return name


class Reading(Options):
    """The keys that settle what a file leaves ambiguous."""

    sheet: str | None = Field(None, description="The worksheet of a workbook.")
    encoding: Annotated[str, AfterValidator(_is_encoding)] | None = Field(
        None, description="The code page of a text file that is not Unicode, such as cp1250."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where 1,234 is ambiguous.")
    day_first: bool | None = Field(None, description="Whether 01/02/2026 is the first of February.")
    blank: Cells | None = Field(None, description="Cell values that mean a blank, in any column.")
    text: ColumnNames | None = Field(None, description="Features to read as categories, digits or not.")
    totals: Literal["drop", "keep"] | None = Field(None, description="What to do with rows labelled Total.")


class Data(Reading):
    path: InputPath | None = Field(None, description="The table, relative to this policy.")
    id: ColumnName | None = Field(None, description="The column that identifies a person.")
    count: ColumnName | None = Field(None, description="The number of people that a row stands for.")
    where: dict[ColumnName, Filter] = Field({}, description="Keep rows by a value, a list or a range.")
    duplicates: Literal["drop", "keep"] | None = Field(
        None, description="With `id`, what to do with a row that repeats another in every column."
    )


class StageRule(Options):
    """A step before the decision. It is decided among those who passed the step before."""

    name: ColumnName
    column: ColumnName | None = Field(None, description="The column, if not named as the stage is.")
    positive: Cells | None = Field(None, description="The value that means passed.")
    negative: Cells | None = Field(
        None, description="Every value that means rejected, where there are several."
    )
    withdrawn: Cells | None = Field(
        None, description="Values that mean the person withdrew, and was not rejected."
    )
    missing: Missing = Field("error", description="What a blank means for somebody who reached this stage.")

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if key(self.name) == "decision":
            raise ValueError("`decision` is the name of the system's own step. Give this stage another")
        decided = set(map(meaning, [*(self.positive or ["yes"]), *(self.negative or ())]))
        if twice := decided.intersection(map(meaning, self.withdrawn or ())):
            raise ValueError(f"the value {min(twice)!r} is given two meanings")
        return self


class OutcomeRule(Options):
    """What really happened: binary, ordinal (`order`) or numeric (`above`, `above_quantile`)."""

    column: ColumnName
    positive: Cells | None = Field(None, description="The value that counts as success; or that level up.")
    negative: Cells | None = Field(None, description="Every other value, where there are more than two.")
    order: Annotated[list[Cell], Field(min_length=2, max_length=100)] | None = Field(
        None, description="The levels of a ladder, lowest first."
    )
    above: float | None = Field(None, description="Positive when strictly above this.")
    above_quantile: Share | None = Field(None, description="Positive when strictly above this quantile.")
    baseline: ColumnName | None = Field(None, description="The column of today's value, for pa_r2.")
    missing: Missing = "error"

    @property
    def kind(self) -> Literal["binary", "ordinal", "numeric"]:
        if self.above is not None or self.above_quantile is not None:
            return "numeric"
        return "ordinal" if self.order else "binary"

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.kind == "numeric":
            exactly_one(self, "above", "above_quantile", "positive", "negative", "order")
        elif self.baseline:
            raise ValueError("`baseline` is for a numeric outcome: add `above` or `above_quantile`")
        if self.kind != "binary" and self.missing == "negative":
            raise ValueError(f"a blank {self.kind} outcome has no value to stand for: use `missing: drop`")
        if self.order:
            levels = [key(level) for level in self.order]
            if len(set(levels)) < len(levels):
                raise ValueError("`order` names a level twice")
            if self.negative or len(self.positive or ()) != 1 or self.positive_level < 1:
                raise ValueError("with `order`, `positive` must be one of its levels, and not the lowest")
        return self

    @property
    def positive_level(self) -> int:
        wanted = {key(value) for value in self.positive or ()}
        return next((at for at, level in enumerate(self.order or ()) if key(level) in wanted), -1)


class ExcludeBelow(Options):
    """Groups this small are listed but not judged."""

    share: Annotated[float, Field(gt=0, lt=0.5)] | None = None
    count: Annotated[int, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _has_one_limit(self) -> Self:
        exactly_one(self, "share", "count")
        return self


class Protected(Options):
    """A protected attribute, and how its column divides people into groups."""

    column: ColumnName | None = Field(None, description="The column, if not named as the attribute is.")
    reference: Cell | None = Field(None, description="The group to compare with; by default the best-off.")
    groups: dict[Cell, Cells] | None = Field(None, description="Each group, with the values that mean it.")
    unknown: Cells | None = Field(None, description="Values that mean the group is not known.")
    bins: (
        Annotated[
            list[float],
            BeforeValidator(as_list, json_schema_input_type=float | list[float]),
            Field(min_length=1, max_length=100),
        ]
        | None
    ) = Field(None, description="The lowest number of each group but the first.")
    several: Cell | None = Field(None, description="The group of people whose cell lists several values.")
    born: ColumnName | None = Field(
        None, description="A column of birth dates, from which age is worked out."
    )
    as_of: date | None = Field(None, description="With `born`, the day on which age is taken.")
    max_unknown: float = Field(0.2, ge=0, lt=1, description="Above this share unknown, nothing passes.")
    exclude_below: ExcludeBelow | None = None

    @property
    def bin_names(self) -> list[str]:
        edges = [f"{edge:.15g}" for edge in self.bins or ()]
        between = [f"{low} to <{high}" for low, high in pairwise(edges)]
        return [f"<{edges[0]}", *between, f">={edges[-1]}"] if edges else []

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if self.bins and (self.groups or self.several):
            raise ValueError("`bins` goes with neither `groups` nor `several`")
        if (self.born or self.as_of) and (self.column or not (self.born and self.as_of and self.bins)):
            raise ValueError("an age needs `born`, `as_of` and `bins`, and no `column`")
        if any(low >= high for low, high in pairwise(self.bins or ())):
            raise ValueError("`bins` must rise")
        meanings = [{name, *values} for name, values in (self.groups or {}).items()]
        seen: set[str] = set()
        for values in [*meanings, set(self.unknown or ())]:
            folded = {key(value) for value in values}
            if twice := seen & folded:
                raise ValueError(f"the value {min(twice)!r} is given two meanings")
            seen |= folded
        return self

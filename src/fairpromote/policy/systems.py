"""The sections of a policy that describe a system and how it is validated."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from fairpromote.policy.base import Cell, ColumnName, Options, Share, exactly_one


class PluginChoice(Options):
    """A plugin's name, with the options that its own model checks."""

    model_config = ConfigDict(extra="allow")

    name: str

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


Choice = Annotated[PluginChoice, BeforeValidator(_named, json_schema_input_type=str | PluginChoice)]
_SeatCount = Annotated[int, Field(ge=0, le=10**12)]
Seats = Annotated[
    Annotated[_SeatCount, Tag("<number>")] | Annotated[dict[Cell, _SeatCount], Tag("<by pool>")],
    Discriminator(lambda value: "<by pool>" if isinstance(value, dict) else "<number>"),
]


class Selection(Options):
    """How scores become decisions."""

    cutoff: float | None = Field(None, description="Select everybody whose score is this or more.")
    seats: Seats | None = Field(None, description="Select this many in each pool.")
    share: Annotated[float, Field(gt=0, le=1)] | None = Field(None, description="This share of each pool.")
    rule: Literal["youden", "above_median"] | None = None
    ties: Literal["lottery", "include", "exclude"] = Field("lottery", description="For the last seats.")

    @property
    def is_quota(self) -> bool:
        return self.seats is not None or self.share is not None

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        exactly_one(self, "cutoff", "seats", "share", "rule")
        return self


class Alternative(Options):
    """A system shown beside the gated one. What it leaves unsaid, it takes from the gated one."""

    label: str | None = None
    predictor: Choice | None = None
    selection: Selection | None = None
    mitigation: Choice | None = None


def _as_alternative(value: Any) -> Any:
    is_mitigation = isinstance(value, str | PluginChoice) or (isinstance(value, dict) and "name" in value)
    return {"mitigation": value} if is_mitigation else value


AlternativeOrMitigation = Annotated[
    Alternative, BeforeValidator(_as_alternative, json_schema_input_type=Choice | Alternative)
]


class Validation(Options):
    """How people are held out from whatever is fitted."""

    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    holdout: Share | None = None
    time: ColumnName | None = None
    test_from: float | date | None = None

    @model_validator(mode="after")
    def _is_one_scheme(self) -> Self:
        exactly_one(self, "folds", "holdout", "time")
        if (self.time is None) != (self.test_from is None):
            raise ValueError("`time` and `test_from` go together")
        return self

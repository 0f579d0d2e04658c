"""The sections of a policy that say what must hold."""

import math
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from fairpromote.policy.base import Cell, ColumnNames, Options, Share
from fairpromote.policy.data import ExcludeBelow

DecideOn = Literal["evidence", "estimate", "interval"]
DECISION = "decision"
"""The name, among stages, of the system's own step."""
_OWN_KINDS = ("ratio", "difference", "significance", "overall")


class Bounds(Options):
    """Inclusive bounds."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _are_ordered(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self

    @property
    def low(self) -> float:
        return -math.inf if self.min is None else self.min

    @property
    def high(self) -> float:
        return math.inf if self.max is None else self.max

    def __str__(self) -> str:
        if self.min is not None and self.max is not None:
            return f"{self.min:g} to {self.max:g}"
        return f"at least {self.min:g}" if self.min is not None else f"at most {self.max:g}"


class Difference(Options):
    max: float = Field(ge=0, description="The largest absolute difference from the reference.")


class Significance(Options):
    alpha: Share = Field(0.05, description="A gap fails when its Holm-adjusted p-value is below this.")


class Check(Options):
    """A metric, and what the policy asks of it."""

    model_config = ConfigDict(extra="allow")  # any other key names a kind of check that a plugin adds

    metric: str
    ratio: Bounds | None = Field(None, description="Bounds on a group's value over the reference's.")
    difference: Difference | None = None
    significance: Significance | None = None
    overall: Bounds | None = Field(None, description="Bounds on the value for everybody together.")
    adjusted: bool = Field(False, description="Judge the ratio among people with the same `controls`.")
    against: Literal["reference", "best"] = "reference"
    attributes: ColumnNames | None = Field(None, description="By default, every attribute and intersection.")
    severity: Literal["error", "warn"] = "error"
    max_drop: Annotated[float, Field(ge=0)] | None = Field(
        None, description="With --baseline, how much worse a finding may get."
    )
    decide_on: DecideOn | None = None
    per_pool: bool | None = None
    exclude_below: ExcludeBelow | None = None

    @property
    def kinds(self) -> list[str]:
        """The names of the kinds of check that it asks for."""
        return [kind for kind in (*_OWN_KINDS, *(self.model_extra or ())) if getattr(self, kind) is not None]

    @property
    def compares_groups(self) -> bool:
        return self.kinds != ["overall"]

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.kinds:
            raise ValueError("give `ratio`, `difference`, `significance` or `overall`")
        if self.attributes and not self.compares_groups:
            raise ValueError("an `overall` check is about everybody, so it takes no `attributes`")
        if self.adjusted and (self.metric != "selection_rate" or self.kinds != ["ratio"]):
            raise ValueError(
                "`adjusted` goes with a `ratio` on selection_rate. Give anything else a check of its own"
            )
        return self


class Waiver(Options):
    """Leave, until a date, for one group to miss one check."""

    metric: str
    attribute: str
    group: Cell
    kind: str | None = Field(
        None, description="Which kind of check, such as ratio, where the metric has several."
    )
    check: int | None = Field(None, ge=0, description="Its position in `checks`, from 0, if still unclear.")
    pool: Cell | None = None
    stage: Cell | None = Field(
        None, description="A stage's name, or `decision`. By default, the bottom line."
    )
    reason: str = Field(min_length=1)
    owner: str = Field(min_length=1)
    expires: date = Field(description="The last day on which the waiver counts.")

"""The policy as a whole."""

from itertools import combinations
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from fairpromote.names import CROSS, find_name, key
from fairpromote.policy.base import ColumnName, Confidence, Options, as_list
from fairpromote.policy.checks import Check, DecideOn, Waiver
from fairpromote.policy.data import Data, ExcludeBelow, OutcomeRule, PeriodLength, Protected, StageRule
from fairpromote.policy.disclosure import StatedDisclosure
from fairpromote.policy.systems import AlternativeOrMitigation, Choice, Selection, Validation

_Columns = Annotated[list[ColumnName], BeforeValidator(as_list, json_schema_input_type=str | list[str])]


def _blank_as_defaults(value: Any) -> Any:
    return {} if value is None else value


class Policy(Options):
    """What to read, which system to judge, and what it must meet."""

    version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)] = 1
    name: str = "Promotion policy"
    data: Data = Field(default_factory=lambda: Data())
    outcome: OutcomeRule | None = None
    protected: dict[
        ColumnName,
        Annotated[Protected, BeforeValidator(_blank_as_defaults, json_schema_input_type=Protected | None)],
    ] = Field(min_length=1, max_length=30)
    intersections: list[Annotated[list[ColumnName], Field(min_length=2)]] = []
    intersect_pairs: bool = Field(False, description="Also intersect every pair of protected attributes.")
    pools: _Columns = []
    stages: list[StageRule] = Field([], max_length=20, description="The steps before the decision, in order.")
    controls: _Columns = Field([], max_length=100, description="What may rightly differ between people.")
    period: ColumnName | None = Field(None, description="The column of rounds: years, quarters or dates.")
    period_length: PeriodLength | None = Field(None, description="Gather the dates of `period` into these.")
    predictor: Choice
    selection: Selection | None = None
    mitigation: Choice | None = None
    alternatives: list[AlternativeOrMitigation] = Field([], max_length=100)
    validation: Validation = Field(default_factory=lambda: Validation(folds=5))
    seed: int = Field(0, ge=0, lt=2**31)
    checks: list[Check] = Field(min_length=1, max_length=500)
    decide_on: DecideOn = "evidence"
    within_chance: Literal["inconclusive", "warn"] = Field(
        "inconclusive", description="What becomes of a gap that is out of bounds, but within chance."
    )
    confidence: Confidence = 0.95
    per_pool: bool = Field(False, description="Gate each pool as well as the pools combined.")
    exclude_below: ExcludeBelow | None = None
    group_aware_basis: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = Field(
        None, description="The organisation's ground for reading a person's group when deciding."
    )
    known_beforehand: _Columns = Field(
        [], description="Features or controls that give the outcome, yet were known before it."
    )
    allowed_proxies: _Columns = Field(
        [], description="Features that give a person's group away, yet do not make the system group-aware."
    )
    waivers: list[Waiver] = []
    suppress_below: Annotated[int, Field(ge=2)] | None = Field(
        None, description="Hide cells of fewer people than this in reports."
    )
    disclosure: StatedDisclosure | None = Field(None, description="Add Local Law 144's summary.")

    @property
    def attributes(self) -> dict[str, tuple[str, ...]]:
        """Every attribute and intersection by name, with the protected attributes that make it."""
        stated = {key(name): name for name in self.protected}
        crossed = [tuple(stated.get(key(part), part) for part in parts) for parts in self.intersections]
        if self.intersect_pairs:
            crossed += combinations(self.protected, 2)
        distinct: dict[frozenset[str], tuple[str, ...]] = {}
        for parts in [*((name,) for name in self.protected), *crossed]:
            distinct.setdefault(frozenset(parts), parts)
        return {CROSS.join(parts): parts for parts in distinct.values()}

    @property
    def protected_columns(self) -> list[str]:
        return [protected.born or protected.column or name for name, protected in self.protected.items()]

    def find_attribute(self, name: str) -> str | None:
        """The attribute that `name` means; `a x b` may be typed for `a × b`."""
        return find_name(name, self.attributes, any_order=True)

"""The base class and value types of every policy section, plugins' options included."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo


class Options(BaseModel):
    """A part of a policy: immutable, and intolerant of unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,  # a column or a group may be called 2024
        defer_build=True,
    )


def as_list(value: Any) -> Any:
    """Let one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | date) else value


def _beside_policy(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("this is not a usable path")
    return Path((info.context or {}).get("folder", ""), path)


Cell = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
"""A value as it stands in a table."""
Cells = Annotated[
    list[Cell], BeforeValidator(as_list, json_schema_input_type=Cell | list[Cell]), Field(min_length=1)
]
ColumnName = Annotated[str, Field(min_length=1)]
ColumnNames = Annotated[
    list[ColumnName], BeforeValidator(as_list, json_schema_input_type=str | list[str]), Field(min_length=1)
]
InputPath = Annotated[Path, AfterValidator(_beside_policy)]
"""A file that the run reads. In a plugin's options it is relative to the policy that names it."""
Confidence = Annotated[float, Field(ge=0.5, le=0.9999)]
Share = Annotated[float, Field(gt=0, lt=1)]


def exactly_one(section: BaseModel, *keys: str) -> None:
    if sum(getattr(section, key) is not None for key in keys) != 1:
        raise ValueError(f"give exactly one of {', '.join(f'`{key}`' for key in keys)}")

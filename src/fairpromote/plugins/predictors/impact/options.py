from typing import Annotated, Literal

from pydantic import Field

from fairpromote import ColumnNames, ModelSettings, Options

ModelName = Literal["blend", "linear", "random_forest", "gradient_boosting", "xgboost"]
Grid = dict[str, Annotated[list[bool | int | float | str | None], Field(min_length=1)]]


class ImpactOptions(Options):
    model: ModelName = Field("blend", description="The default, or one of the original study's four.")
    features: ColumnNames | None = Field(None, description="In place of those that `features` writes.")
    extra_features: ColumnNames | None = Field(None, description="Further columns to read.")
    settings: ModelSettings = Field({}, description="Parameters of the model, by its library's names.")
    tune: bool | Grid = Field(
        False, description="Choose settings by cross-validation: true, or values to try."
    )

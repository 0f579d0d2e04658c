"""The keys of the `rank` predictor."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from fairpromote import ColumnName, FeatureOptions

Regression = Literal["linear", "logistic", "polynomial", "ridge_cv", "lasso", "elastic_net", "bayesian_ridge"]
Method = Literal[Regression, "softmax", "mlp"]
Rounding = Literal["round", "floor"]
Preset = Literal["mixed", "cosine"]

REGRESSIONS: tuple[Regression, ...] = get_args(Regression)
MAX_SEARCH_FEATURES = 10

_MODELS_USING = {
    "rounding": (*(name for name in REGRESSIONS if name != "logistic"), "search"),
    "methods": ("search",),
    **dict.fromkeys(("preset", "fidelity", "neighbours", "standardise"), ("nltv",)),
}


class RankOptions(FeatureOptions):
    model: Literal["ordinal", Method, "search", "nltv"] = "ordinal"
    standards: Literal["by_pool", "common"] = Field(
        "by_pool", description="Whether each of the policy's pools may have its own standard."
    )
    rounding: Rounding = Field("round", description="How a regression's output becomes a rank.")
    methods: Annotated[list[Method], Field(min_length=1)] = Field(
        list(REGRESSIONS), description="The methods that `search` tries on every subset of the features."
    )
    preset: Preset = Field("mixed", description="The distance and fidelity of `nltv`.")
    fidelity: Annotated[float, Field(gt=0, le=1e12)] | None = Field(
        None, description="How hard `nltv` pulls people to the nearest centroid, in place of the preset's."
    )
    neighbours: Annotated[int, Field(ge=1, le=100)] | Literal["all"] = Field(
        10, description="How many others `nltv` links each person to."
    )
    standardise: bool = Field(False, description="Whether `nltv` first logs skewed features and scales all.")
    time: ColumnName | None = Field(None, description="The year or date of each row, for time in rank.")
    rank_since: ColumnName | None = Field(None, description="When the person reached the rank on the row.")
    hired: ColumnName | None = Field(None, description="When the person joined.")

    @model_validator(mode="after")
    def _has_no_idle_key(self) -> Self:
        for key, models in _MODELS_USING.items():
            if getattr(self, key) != RankOptions.model_fields[key].default and self.model not in models:
                raise ValueError(f"`{key}` does nothing for {self.model}. It is for: {', '.join(models)}")
        if (self.rank_since or self.hired) and not self.time:
            raise ValueError("`rank_since` and `hired` are for time in rank, which needs `time`")
        if self.model == "search" and len(self.features) > MAX_SEARCH_FEATURES:
            raise ValueError(
                f"`search` tries every subset, so it takes {MAX_SEARCH_FEATURES} features at most"
            )
        return self

"""The keys of the `rank` and `promotions` predictors."""

from collections import Counter
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from fairpromote import Cells, ColumnName, FeatureOptions, Options, key, listing, suggest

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


class Tenure(Options):
    rank_since: ColumnName | None = Field(None, description="When the person reached the rank on the row.")
    hired: ColumnName | None = Field(None, description="When the person joined.")


class PromotionsOptions(Tenure):
    rank: ColumnName = Field(description="The column with each row's rank.")
    order: Annotated[list[Cells], Field(min_length=2)] = Field(
        description="The ranks from the lowest up. A list within it is one rank."
    )
    step: Cells | None = Field(None, description="The rank to audit rises from. Default: all but the top.")
    ignore: Cells | None = Field(None, description="Roles that are off this ladder.")
    missing: Literal["error", "drop"] = Field(
        "error", description="What to do with a row whose rank is blank."
    )

    @property
    def ranks(self) -> list[str]:
        return [" / ".join(names) for names in self.order]

    @property
    def steps(self) -> list[int]:
        """The levels from which a rise is audited."""
        wanted = set(map(key, self.step or ()))
        below_top = enumerate(self.order[:-1])
        return [level for level, names in below_top if not wanted or wanted & set(map(key, names))]

    @model_validator(mode="after")
    def _is_one_ladder(self) -> Self:
        listed = [*(name for names in self.order for name in names), *(self.ignore or ())]
        counts = Counter(map(key, listed))
        if twice := dict.fromkeys(name for name in listed if counts[key(name)] > 1):
            raise ValueError(f"`order` and `ignore` list {listing(twice)} more than once")
        below_top = [name for names in self.order[:-1] for name in names]
        for name in self.step or ():
            if key(name) not in map(key, below_top):
                raise ValueError(
                    f"`step` is the rank that people rise from, and {name!r} is not below the top of `order`. "
                    + suggest(name, below_top).rstrip(".")
                )
        return self


class RankOptions(Tenure, FeatureOptions):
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

    @model_validator(mode="after")
    def _has_no_idle_key(self) -> Self:
        for name, models in _MODELS_USING.items():
            if getattr(self, name) != RankOptions.model_fields[name].default and self.model not in models:
                raise ValueError(f"`{name}` does nothing for {self.model}. It is for: {', '.join(models)}")
        if (self.rank_since or self.hired) and not self.time:
            raise ValueError("`rank_since` and `hired` are for time in rank, which needs `time`")
        if self.model == "search" and len(self.features) > MAX_SEARCH_FEATURES:
            raise ValueError(
                f"`search` tries every subset, so it takes {MAX_SEARCH_FEATURES} features at most"
            )
        return self

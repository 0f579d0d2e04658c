"""The options of the search for an alternative."""

from typing import Any

from pydantic import Field

from fairpromote import ColumnName, Options


class AlternativeSearchOptions(Options):
    drop: list[ColumnName] | None = Field(
        None, description="Features that may be dropped; by default, all listed."
    )
    max_dropped: int = Field(2, ge=1, le=20, description="How many may be dropped together.")
    variants: list[dict[str, Any]] = Field(
        [], max_length=200, description="Other options to try the predictor with."
    )
    step: float = Field(0.05, ge=0.005, le=1, description="The step between weightings of a composite score.")
    folds: int = Field(3, ge=2, le=20, description="Inner folds on which models are compared.")
    max_cost: float = Field(
        0.1, ge=0, le=1, description="The share of the successes found that may be given up."
    )

"""The options of the cutoff methods."""

from typing import Literal

from pydantic import Field

from fairpromote import Confidence, Options

Objective = Literal["accuracy", "balanced_accuracy", "precision"]


class CutoffOptions(Options):
    objective: Objective = Field("accuracy", description="What to maximise within the bounds.")
    confidence: Confidence | None = Field(
        0.95, description="The chance that the bounds hold on new people; null for no margin."
    )
    max_margin_cost: float = Field(
        0.05, ge=0, le=1, description="A margin that costs more of the objective than this is given up."
    )

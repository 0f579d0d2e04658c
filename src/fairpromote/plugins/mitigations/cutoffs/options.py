"""The options of the cutoff methods."""

from typing import Literal

from pydantic import Field

from fairpromote import Confidence, Options, Setting

Objective = Literal["accuracy", "balanced_accuracy", "precision"]


class CutoffOptions(Options):
    objective: Objective = Field("accuracy", description="What to maximise within the bounds.")
    confidence: Confidence | None = Field(
        0.95, description="The chance that the bounds hold on new people; null for no margin."
    )
    max_margin_cost: float = Field(
        0.05, ge=0, le=1, description="The most of the objective that a margin may cost."
    )


def sign_of(setting: Setting) -> int:
    """Turns a cutoff on the scores into the number that a policy or a report states, and back."""
    return -1 if setting.lower_is_better else 1

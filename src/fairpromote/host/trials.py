"""How a mitigation tries a system on its training people, as the run will try it on the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from fairpromote.arrays import Bools, Floats
    from fairpromote.audit.auditor import Audit
    from fairpromote.host.mitigation import Round
    from fairpromote.host.predictor import Model, Scores, Training


@dataclass(frozen=True)
class Trial:
    """What the policy makes of some scores."""

    scores: Scores
    selected: Bools
    tied_seats: int
    audit: Audit


class Trials(Protocol):
    """From `Setting.trials`."""

    def held_out(self, fit: Callable[[Training], Model]) -> Scores:
        """Each person's scores from a model that `fit` made without them."""

    def select(self, score: Floats) -> Round:
        """What the system's own selection rule makes of these scores."""

    def judge(self, scores: Scores | Floats) -> Trial:
        """Select by these scores, and audit the result."""

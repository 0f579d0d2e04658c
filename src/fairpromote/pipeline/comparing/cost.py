"""What a system gives up against another, and whether that rules it out as advice."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from fairpromote.arrays import Bools, Floats
from fairpromote.audit.observed import Observed

DEFAULT_MAX_COST = 0.1
SAME_SEATS = 0.2
"""The share by which the number selected may differ and still be about the same."""


@dataclass(frozen=True)
class Cost:
    MOST_BY_LOTTERY: ClassVar[float] = 0.1
    ALMOST: ClassVar[float] = 0.2
    """Selecting under this share of the usual number is selecting almost nobody; and likewise for rejecting."""

    selected: int
    seats_differ: bool
    selects_almost: Literal["nobody", "everybody"] | None
    adds_lottery: bool
    """Whether it leaves over a tenth of its seats to a lottery, where the other does not."""
    lost: Floats | None
    """For each success: the chance that the other finds them with as many seats, less this system's."""
    success_cost: float | None
    """The share of the other's successes that it gives up. Accuracy would hide this where success is rare."""

    @classmethod
    def of(cls, system: Observed, other: Observed, lottery_shares: tuple[float, float]) -> "Cost":
        """Both are about the same people. `lottery_shares` are of the system's seats and of the other's."""
        people, now, was = len(system), int(system.selected.sum()), int(other.selected.sum())
        lost = success_cost = None
        if other.outcome:
            theirs = _chances(other, now)[other.outcome.positive]
            lost = theirs - system.selected[other.outcome.positive]
            success_cost = float(lost.sum() / max(theirs.sum(), 1))
        is_few, is_most = now < cls.ALMOST * was, people - now < cls.ALMOST * (people - was)
        return cls(
            selected=now,
            seats_differ=abs(now - was) > SAME_SEATS * was,
            selects_almost="nobody" if is_few else "everybody" if is_most else None,
            adds_lottery=lottery_shares[0] > cls.MOST_BY_LOTTERY >= lottery_shares[1],
            lost=lost,
            success_cost=success_cost,
        )

    def objection(self, max_cost: float) -> Literal["lottery", "extreme", "cost"] | None:
        if self.adds_lottery:
            return "lottery"
        if self.selects_almost:
            return "extreme"
        return "cost" if (self.success_cost or 0) > max_cost else None


def _chances(system: Observed, seats: int) -> Floats:
    """Each person's chance of one of so many seats: those selected come first, and then the higher scores."""
    spare = seats - int(system.selected.sum())
    if not spare:
        return system.selected * 1.0
    score = np.zeros(len(system)) if system.score is None else system.score
    among: Bools = ~system.selected if spare > 0 else system.selected
    open_seats = spare if spare > 0 else seats
    last = np.partition(score[among], -open_seats)[-open_seats] if open_seats else np.inf
    sure, tied = among & (score > last), among & (score == last)
    return (system.selected & ~among) + sure + tied * (open_seats - sure.sum()) / max(tied.sum(), 1)

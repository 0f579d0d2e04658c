"""The search for the best choice of cutoffs. Every choice that it weighs is tallied and judged exactly.

Few choices are all tried. Otherwise it climbs from the best of some likely ones. Bounds give a little at
first and then less and less, because a choice on a hard bound can seldom move one lever at a time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairpromote import Cost, Floats, Ints
from fairpromote.plugins.mitigations.cutoffs.limits import Limits
from fairpromote.plugins.mitigations.cutoffs.moves import Moves
from fairpromote.plugins.mitigations.cutoffs.options import Objective
from fairpromote.plugins.mitigations.cutoffs.tallies import Tallies, Tally

_TRY_ALL_UP_TO, _LATTICE = 30_000, 1500
_STIFFNESS = (0.2, 1, 5, 50, 1e9)
"""The price of missing a bound by one standard error, in decisions, over the square root of the people."""
_PATIENCE, _MOST_STEPS = 4, 40
_MOVES = 128
_OVERHEAD = 250_000
"""The work of judging no choices at all, for the tally and for each requirement."""
_AT_ONCE = 20_000_000
_STANDARD_ERRORS = 2
"""By chance alone, changing k decisions gains or loses about the square root of k right ones."""
_WORTH_OF_RISK = 10
"""The whole budget for a margin is spent only where it takes a tenth off the risk."""


@dataclass(frozen=True)
class Goal:
    limits: Limits
    moderate: bool = True
    """Whether selecting almost nobody or almost everybody is ruled out."""
    any_will_do: bool = False
    anchor: Tally | None = None
    """The choice to stay with unless another is better by more than chance. Without one, the fewest changes."""
    risk: float | None = None
    """The chance of a miss in the population that a margin aims at."""
    budget: float = 0
    """What of the objective the margin may cost."""
    least_value: float = -np.inf


@dataclass(frozen=True)
class Judged:
    """Choices along the last axis, or one of them."""

    choice: Ints
    value: Any
    """Of the objective."""
    merit: Any
    """In decisions."""
    selected: Any
    misses: Floats
    fault: Any
    """Zero where everything that the goal insists on is met."""
    narrowest: Any
    """The fewest standard errors between a comparison and its bound."""
    excess: Any
    """The logarithm of the risk over the goal's, where it is over."""

    def __getitem__(self, at: Any) -> "Judged":
        return Judged(*(values[..., at] for values in vars(self).values()))


class Search:
    def __init__(self, tallies: Tallies, objective: Objective, work: float) -> None:
        self.tallies, self.objective, self._moves = tallies, objective, Moves(tallies)
        self.work_left = work
        """A count and not a clock, so that the answer does not depend on the machine."""
        self.people, self.positives = len(tallies.people), round(tallies.everybody.positives.sum())
        self.usual = int(tallies.people.selected.sum())
        normal = [count for count in (self.positives, self.usual) if 0 < count < self.people] or [
            self.people // 2
        ]
        spared = max(Cost.ALMOST * (self.people - max(normal)), 1)
        self._moderate = max(Cost.ALMOST * min(normal), 1), self.people - spared

    def extreme(self, found: Judged) -> Literal["nobody", "everybody"] | None:
        least, most = self._moderate
        if self.tallies.is_quota or least <= found.selected <= most:
            return None
        return "nobody" if found.selected < least else "everybody"

    def _value(self, selected: Floats, tp: Floats) -> tuple[Floats, float]:
        """The objective, and how many right decisions the whole of it is worth."""
        negatives, fp = self.people - self.positives, selected - tp
        if self.objective == "precision":
            return tp / np.maximum(selected, 1), 2.0 * max(self.usual, 1)
        if self.objective == "balanced_accuracy":
            return (tp / self.positives + 1 - fp / negatives) / 2, 2 * math.sqrt(self.positives * negatives)
        return (tp + negatives - fp) / self.people, self.people

    def _work(self, goal: Goal) -> float:
        return self.tallies.work + goal.limits.work * (2 if goal.risk else 1)

    def judge(self, choices: Ints, goal: Goal) -> Judged:
        size = max(int(_AT_ONCE // self._work(goal)), 8)
        if choices.shape[1] > size:
            parts = [self.judge(choices[:, at : at + size], goal) for at in range(0, choices.shape[1], size)]
            return _joined(parts)
        self.work_left -= choices.shape[1] * self._work(goal) + _OVERHEAD * (2 + len(goal.limits.scopes))
        tally = self.tallies(choices)
        standing = goal.limits(tally, with_risk=goal.risk is not None)
        selected = tally.selected.sum(axis=(0, 1))
        value, worth = self._value(selected, tally.positives.sum(axis=(0, 1)))
        least, most = self._moderate if goal.moderate else (1, self.people - 1)
        if self.objective == "precision":  # which would otherwise select only the very best
            least = min(max(least, self.usual), most)
        outside = 0 if self.tallies.is_quota else np.abs(selected - np.clip(selected, least, most))
        too_dear = np.maximum(goal.least_value - value - 1e-12, 0) * worth
        if goal.anchor is None:
            merit = (value - tally.changes(self.tallies.as_it_is)) / 2
        else:
            merit = value * worth - _STANDARD_ERRORS * np.sqrt(tally.changes(goal.anchor))
        return Judged(
            choice=choices,
            value=value,
            merit=merit,
            selected=selected,
            misses=standing.misses,
            fault=standing.misses.sum(axis=0) + np.square(outside) + 4 * np.square(too_dear) / self.people,
            narrowest=standing.narrowest,
            excess=np.log(np.maximum(standing.risk / (goal.risk or 1), 1)),
        )

    def _loss(self, judged: Judged, goal: Goal, stiffness: float) -> Floats:
        price = stiffness * math.sqrt(self.people)
        dearest = _WORTH_OF_RISK * goal.budget * self._value(np.ones(1), np.ones(1))[1]
        # Quadratic while the price is low, so that it bends the search without walling it in.
        for_risk = np.minimum(price * judged.excess, dearest) * judged.excess
        return price * judged.fault + for_risk - judged.merit

    def _best_of(self, judged: Judged, goal: Goal) -> Judged:
        """Of those that meet the goal, if any does; the first of equals."""
        return judged[np.lexsort((self._loss(judged, goal, _STIFFNESS[-1]).round(9), judged.fault > 0))[0]]

    def _can_try_all(self, goal: Goal, share: float) -> bool:
        count = math.prod(self.tallies.positions.tolist())
        return count <= _TRY_ALL_UP_TO and count * self._work(goal) <= max(share * self.work_left, _AT_ONCE)

    def best(self, goal: Goal, share: float, *known: Judged) -> tuple[Judged, bool]:
        """With this share of the work that is left. And whether every choice was tried."""
        work, tried_all = share * self.work_left, self._can_try_all(goal, share)
        end = self.work_left - work
        count = int(np.clip(work / 5 / self._work(goal), 0, _LATTICE))
        likely = self._moves.lattice(self.tallies.positions) if tried_all else self._moves.likely(count)
        starts = np.column_stack([self.tallies.unmitigated, *(each.choice for each in known), likely])
        seen = self.judge(starts, goal)
        best = self._best_of(seen, goal)
        for stage, stiffness in enumerate(() if tried_all else _STIFFNESS):
            stage_end = self.work_left - (self.work_left - end) / (len(_STIFFNESS) - stage)
            here = seen[self._loss(seen, goal, stiffness).argmin()]
            for reached, judged in self._climb(here, goal, stiffness, stage_end):
                here = reached
                best = self._best_of(_joined([best[None], judged]), goal)
                if goal.any_will_do and not best.fault:
                    return best, False
            seen = _joined([here[None], best[None], seen])
            if not (here.fault or here.excess):
                break
        return best, tried_all

    def _climb(
        self, here: Judged, goal: Goal, stiffness: float, end: float
    ) -> Iterator[tuple[Judged, Judged]]:
        """Each step's end, and all that the step judged."""
        moves, stale, trail = self._moves, 0, [here.choice]
        while stale < _PATIENCE and len(trail) <= _MOST_STEPS and self.work_left > end:
            loss = self._loss(here, goal, stiffness)
            count = min(_MOVES, (self.work_left - end) / 6 / self._work(goal)) / 2
            alone = moves.alone(count)
            judged = self.judge(moves.made(here.choice, np.hstack([alone, moves.together(count)])), goal)
            gains = (loss - self._loss(judged, goal, stiffness))[: alone.shape[1]]
            # Repeating the last few steps follows a ridge that no single move does.
            further = np.column_stack([moves.combined(alone, gains), here.choice - trail[-3:][0]])
            judged = _joined(
                [judged, self.judge(moves.made(here.choice, np.hstack([further, further / 2])), goal)]
            )
            losses = self._loss(judged, goal, stiffness)
            stale = 0 if losses.min() < loss - 0.002 * math.sqrt(self.people) else stale + 1
            here = judged[losses.argmin()] if losses.min() < loss else here
            trail.append(here.choice)
            yield here, judged


def _joined(parts: list[Judged]) -> Judged:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Judged(*(np.concatenate(each, axis=-1) for each in columns))

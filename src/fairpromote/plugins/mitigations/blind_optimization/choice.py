"""What each score would cost and how near it comes to the policy, and the choice among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairpromote import Cost, Floats, Scores, Setting, Training
from fairpromote.plugins.mitigations.blind_optimization.entrants import can_aim_at
from fairpromote.plugins.mitigations.blind_optimization.limits import Limits
from fairpromote.plugins.mitigations.blind_optimization.path import FOCUSES, Path, Stop
from fairpromote.plugins.mitigations.blind_optimization.seats import Seats

SPENT_ON_PART = 0.85
HALVINGS = 4
FEW_COLUMNS = 6
MANY_SEATS = 2000
"""With so many, the first path is steady enough, and the next is tried only if it falls short."""


@dataclass(frozen=True)
class Candidate:
    stop: Stop | None
    """None for the system as stated."""
    cost: float
    miss: float
    """How far, in standard errors, these very people are outside the bounds."""
    short: float
    """How far new people can be expected to fall short of the bounds' margins."""
    is_allowed: bool


class Judge:
    """Sets scores beside the stated system's, at the same number of seats."""

    def __init__(
        self, setting: Setting, training: Training, stated: Scores, max_cost: float, confidence: float | None
    ) -> None:
        assert stated.score is not None
        self.stated, self.stated_score, self.max_cost = stated, stated.score, max_cost
        self.trials = setting.trials(training)
        people = self.trials.select(stated.score)
        self.seats = Seats(setting, people)
        self._taken = self.seats.take(stated.score)
        self.limits = Limits(setting, training, people, self._taken.even, confidence)
        # With no outcome, what counts is how far those selected lead the rest on the stated score.
        merit = training.outcome.positive if training.outcome else stated.score - stated.score.mean()
        self.merit: Floats = merit / max(merit @ self._taken.even, 1e-9)
        others = setting.requirements.only(lambda each: each.gates and not can_aim_at(each))
        self._others = replace(setting, requirements=others).trials(training) if len(others) else None

    def cost(self, score: Floats) -> float:
        return float(self.merit @ (self._taken.even - self.seats.take(score).even))

    @cached_property
    def as_stated(self) -> Candidate:
        slack = self.limits.slack(self._taken.chance)
        return Candidate(None, 0, _below(0, slack), _below(self.limits.margin, slack), True)

    def _meets_others(self, score: Floats) -> bool:
        return (
            not self._others
            or not self._others.judge(replace(self.stated, score=score)).audit.on_estimates.miss
        )

    @cached_property
    def _stated_meets_others(self) -> bool:
        return self._meets_others(self.stated_score)

    def _candidate(self, path: Path, stop: Stop, rescaled: Callable[[Floats], Floats]) -> Candidate:
        score = path.score(stop)
        taken = self.seats.take(score)
        slack, cost = self.limits.slack(taken.chance), float(self.merit @ (self._taken.even - taken.even))
        is_allowed = (
            cost <= self.max_cost + 1e-9
            and taken.tied_share <= max(Cost.MOST_BY_LOTTERY, self._taken.tied_share)
            and (not self._others or not self._stated_meets_others or self._meets_others(rescaled(score)))
        )
        short = _below(self.limits.margin, path.slacks(stop, slack)[1])
        return Candidate(stop, cost, _below(0, slack), short, is_allowed)

    def along(self, path: Path, rescaled: Callable[[Floats], Floats]) -> list[Candidate]:
        found: list[Candidate] = []
        for focus in FOCUSES:
            found += self._from(path.set_out(focus), path, rescaled)
            if self._taken.even.sum() >= MANY_SEATS and any(c.is_allowed and not c.short for c in found):
                break
        if len(path.starts[0].weights) <= FEW_COLUMNS + 1 and all(c.miss for c in found if c.is_allowed):
            # Among a few people a gradient sees little, so each weight is also simply turned down and up.
            found += [self._candidate(path, stop, rescaled) for stop in path.starts[-1].neighbours()]
        return found

    def _from(self, start: Stop, path: Path, rescaled: Callable[[Floats], Floats]) -> list[Candidate]:
        """Up to where the margins are kept or the cost is too great, and then closing in on that point."""
        found = [self._candidate(path, start, rescaled)]

        def is_past(candidate: Candidate) -> bool:
            return not candidate.short or (not candidate.is_allowed and any(c.is_allowed for c in found))

        before = start
        for stop in path.stops(start, self.limits.margin) if found[0].short else ():
            found.append(self._candidate(path, stop, rescaled))
            if is_past(found[-1]):
                for _ in range(HALVINGS):
                    found.append(self._candidate(path, middle := before.towards(stop, 0.5), rescaled))
                    before, stop = (before, middle) if is_past(found[-1]) else (middle, stop)
                break
            before = stop
        return found


def _below(wanted: Floats | float, slack: Floats) -> float:
    return float(np.linalg.norm(np.maximum(wanted - slack - 1e-9, 0)))


def best_of(candidates: Sequence[Candidate], max_cost: float) -> Candidate | None:
    """Within the bounds, with as much margin as can be had, and then the cheapest. Failing that, the nearest."""
    able = [each for each in candidates if each.is_allowed]
    if not (within := [each for each in able if not each.miss]):
        return min(
            able, key=lambda each: (round(each.miss, 2), each.stop is not None, each.cost), default=None
        )
    if all(each.short for each in within):
        # New people's cost is uncertain too, so a part of a margin is not bought with the last of the budget.
        within = [each for each in within if each.cost <= SPENT_ON_PART * max_cost] or within
    least = min(each.short for each in within)
    # Where the margins are out of reach, the last little way is not worth its price, or a change of system.
    enough = least and least + max(least / 10, 0.25)
    near = [each for each in within if each.short <= enough]
    return min(near, key=lambda each: (each.stop is not None, each.cost, each.short))

"""One search for cutoffs: the people, the objective and the number to select, under any set of bounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import ndtri

from fairpromote import Bools, Floats, Ints, Requirement, Round, Setting, fill_seats, pool_codes
from fairpromote.plugins.mitigations.cutoffs.grid import Grid, build_grid
from fairpromote.plugins.mitigations.cutoffs.limits import Limiter, Total
from fairpromote.plugins.mitigations.cutoffs.options import Objective
from fairpromote.plugins.mitigations.cutoffs.program import Found
from fairpromote.plugins.mitigations.cutoffs.solver import Problem

ALMOST = 0.2
"""Selecting under this share of the usual number is selecting almost nobody; and likewise for rejecting."""


@dataclass(frozen=True)
class Margin:
    z: float = 0
    """Standard errors between each estimate and its bound."""
    intervals: bool = False
    """Whether to add the room that `decide_on: interval` needs."""


NO_MARGIN = Margin()


@dataclass
class Search:
    people: Round
    setting: Setting
    objective: Objective
    common: bool

    @cached_property
    def positive(self) -> Bools:
        """With no outcome, the best cutoff is the one that changes the fewest decisions."""
        return self.people.outcome.positive if self.people.outcome else self.people.selected

    @cached_property
    def is_quota(self) -> bool:
        return bool(self.setting.selection and self.setting.selection.is_quota)

    @cached_property
    def is_relative(self) -> bool:
        """Whether cutoffs are offsets from the unmitigated ones, which move with the people at hand."""
        selection = self.setting.selection
        return self.is_quota or bool(selection and selection.rule == "above_median")

    @cached_property
    def _score(self) -> Floats:
        score, cutoff = self.people.score, self.people.cutoff
        if not self.is_relative:
            return score
        return np.where(np.isfinite(cutoff), score - np.where(np.isfinite(cutoff), cutoff, 0), -np.inf)

    @cached_property
    def grid(self) -> Grid:
        return build_grid(self.people, self._score, self.positive, self.common)

    @cached_property
    def limiter(self) -> Limiter:
        return Limiter(self.grid, self.people, self.setting.requirements)

    @cached_property
    def _usual(self) -> int:
        return int(np.count_nonzero(self.people.selected))

    @cached_property
    def _unmitigated(self) -> Ints:
        """The choice that comes nearest to the unmitigated decisions."""
        now = [self.grid.unmoved[..., lever.cells].sum() for lever in self.grid.levers]
        return np.array(
            [
                np.abs(lever.selected.sum(axis=0) - n).argmin()
                for lever, n in zip(self.grid.levers, now, strict=True)
            ]
        )

    @cached_property
    def _moderate(self) -> Total:
        people, positives = self.grid.people, int(self.grid.everybody[1].sum())
        usual = [n for n in (positives, self._usual) if 0 < n < people] or [people // 2]
        return Total(max(ALMOST * min(usual), 1), people - max(ALMOST * (people - max(usual)), 1))

    def _total(self, moderate: bool) -> Total:
        if self.is_quota:
            # Tied scores, or a thinned grid, may step over the exact number.
            steps = (
                np.diff(lever.selected.sum(axis=0)[max(at - 1, 0) : at + 2]).max(initial=0)
                for lever, at in zip(self.grid.levers, self._unmitigated, strict=True)
            )
            room = max(steps) // 2
            return Total(self._usual - room, self._usual + room)
        total = self._moderate if moderate else Total(1, self.grid.people - 1)
        if self.objective == "precision":  # which would otherwise select only the very best
            return replace(total, least=min(max(total.least, self._usual), total.most))
        return total

    def cutoffs(self, choice: Ints) -> dict[str, float]:
        return {
            lever.name: float(lever.cutoffs[at]) for lever, at in zip(self.grid.levers, choice, strict=True)
        }

    def _filled(self, choice: Ints) -> Ints:
        people, tally = self.people, self.grid.tally(choice[None])
        if np.array_equal(*(part.sum(axis=(0, 1, 3)) for part in (tally, self.grid.unmoved))):
            return tally
        offset = np.zeros(len(self.grid.member))
        for lever, at in zip(self.grid.levers, choice, strict=True):
            offset[lever.cells] = np.nan_to_num(lever.cutoffs[at], posinf=0)
        lead = self._score - offset[self.grid.place % len(offset)]
        seats = self.grid.unmoved.sum(axis=(0, 1, 3))
        filled = fill_seats(lead, pool_codes(people.pools, len(people))[0], seats, people.lottery)
        return self.grid.tally_of(filled.selected)

    def selected(self, choice: Ints) -> Ints:
        """The negatives and the positives selected."""
        return (self._filled(choice) if self.is_quota else self.grid.tally(choice[None])).sum(axis=(1, 2, 3))

    def value(self, choice: Ints) -> float:
        (fp, tp), (negatives, positives) = self.selected(choice), self.grid.everybody.sum(axis=(1, 2, 3))
        if self.objective == "precision":
            return float(tp / max(tp + fp, 1))
        if self.objective == "balanced_accuracy":
            return float(tp / positives + 1 - fp / negatives) / 2
        return float((tp + negatives - fp) / self.grid.people)

    def extreme(self, choice: Ints) -> Literal["nobody", "everybody"] | None:
        selected = self.selected(choice).sum()
        if self.is_quota or self._moderate.least <= selected <= self._moderate.most:
            return None
        return "nobody" if selected < self._moderate.least else "everybody"

    @cached_property
    def _worth(self) -> Floats:
        if self.objective == "balanced_accuracy" and not self.is_quota:
            return np.array([-0.5, 0.5]) * self.grid.people / self.grid.everybody.sum(axis=(1, 2, 3))
        return np.array([-1.0, 1.0])  # for a set number selected, every objective is the positives among them

    @cached_property
    def unbounded(self) -> Ints:
        """A good choice that ignores the bounds."""
        if self.is_quota or self.objective == "precision":
            return self._unmitigated
        return np.array([(self._worth @ lever.selected).argmax() for lever in self.grid.levers])

    def best(
        self,
        bounds: Sequence[Requirement],
        margin: Margin = NO_MARGIN,
        moderate: bool = False,
        any_will_do: bool = False,
    ) -> Found:
        """`moderate` rules out selecting almost nobody or almost everybody."""
        limits = [limit for bound in bounds for limit in self.limiter.limits(bound, self._z(bound, margin))]
        last = np.array([len(lever.cutoffs) - 1 for lever in self.grid.levers])
        start = np.minimum(np.maximum(np.minimum(self.unbounded, last - 1), 1), last)
        filled = self._filled if self.is_quota else None
        problem = Problem(self.grid, self._total(moderate), limits, self._worth, start, filled)
        found = problem.solve(any_will_do)
        # Dinkelbach's method: a choice beats a precision p if its positives outweigh p times its size.
        while self.objective == "precision" and not (self.is_quota or any_will_do or found.choice is None):
            precision = self.value(found.choice)
            better = replace(problem, worth=np.array([-precision, 1 - precision]), start=found.choice).solve()
            if better.choice is None or self.value(better.choice) <= precision:
                return replace(found, gap=better.gap * self.grid.people / self._total(moderate).least)
            found = better
        return found

    def takes_margin(self, bound: Requirement) -> bool:
        """A floor under the objective takes none, since the search pushes away from it anyway."""
        pushed = "ppv" if self.objective == "precision" else self.objective
        return bound.gates and not (bound.attribute is None and bound.metric.name == pushed)

    def _z(self, bound: Requirement, margin: Margin) -> float:
        z = margin.z if self.takes_margin(bound) else 0
        if margin.intervals and bound.gates and bound.decide_on == "interval" and bound.kind.interval_field:
            others = self.limiter.comparisons(bound)
            pairs = others * (others + 1) / 2 if bound.against == "best" else 1
            z -= ndtri((1 - self.setting.policy.confidence) / 2 / pairs)
        return z

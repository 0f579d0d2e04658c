"""The best choice of cutoffs under some limits. Whatever it returns has been checked against them exactly."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote import Bools, Floats, Ints
from fairpromote.plugins.mitigations.cutoffs.grid import Grid
from fairpromote.plugins.mitigations.cutoffs.levels import Levels
from fairpromote.plugins.mitigations.cutoffs.limits import Gap, Limit, Total
from fairpromote.plugins.mitigations.cutoffs.program import CLOSE_ENOUGH, SMALL, TOLERANCE, Found, Program

TRY_ALL_UP_TO = 30_000
_TRY_ALL_WORK = 3_000_000
_AT_ONCE = 1_000_000
_ROUNDS = 8
_LEVELS_TRIED = 6
_MANY_LEVERS = 20
"""Beyond this, a program's rows, one for each pair of groups, make it too slow for a second opinion."""
_SMOOTH_FROM = 20_000
"""With this many people to a cutoff, rates change smoothly and the relaxation alone leads to the answer."""


@dataclass(frozen=True)
class Problem:
    grid: Grid
    total: Total
    others: Sequence[Limit]
    worth: Floats
    """Of selecting a negative, and a positive."""
    start: Ints
    filled: Callable[[Ints], Ints] | None = None
    """Under a quota: the tally once a choice's cutoffs have been moved together to fill the seats."""

    def solve(self, any_will_do: bool = False) -> Found:
        choices = math.prod(len(lever.cutoffs) for lever in self.grid.levers)
        are_few = choices <= TRY_ALL_UP_TO and choices * self._cost <= _TRY_ALL_WORK
        if len(self.grid.levers) == 1 or are_few:
            found = self._try_all(choices)
            if not found.gap:
                return found
        if len(self._starts) <= _MANY_LEVERS and self.grid.people >= _SMOOTH_FROM * len(self._starts):
            found = self._by_programs(any_will_do)
            return self._by_levels(any_will_do)[0] if found.choice is None and found.gap else found
        first, settled = self._by_levels(any_will_do)
        if settled:
            return first
        second = self._by_programs(any_will_do)
        both = [(self._gain(f.choice), f) for f in (first, second) if f.choice is not None]
        if not both:
            return second
        gained, best = max(both, key=lambda pair: pair[0])
        return Found(best.choice, max(min(value + found.gap for value, found in both) - gained, 0))

    @property
    def limits(self) -> list[Limit]:
        return [self.total, *self.others]

    @cached_property
    def _gains(self) -> Floats:
        """Of every lever's cutoffs, end to end."""
        return np.concatenate([self.worth @ lever.selected for lever in self.grid.levers])

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(len(lever.cutoffs) for lever in self.grid.levers[:-1])])

    def _gain(self, choice: Ints) -> Any:
        return self._gains[self._starts + choice].sum(axis=-1)

    def _by_levels(self, any_will_do: bool) -> tuple[Found, bool]:
        """And whether the programs could add nothing worth their time."""
        gaps = [limit for limit in self.others if isinstance(limit, Gap)]
        sides = [both for gap in gaps if (both := gap.sides(self.grid))]
        if not sides:
            return Found(None, np.inf), False
        exact, small = not any(gap.z for gap in gaps), len(self._gains) <= SMALL
        size = np.concatenate([lever.selected.sum(axis=0) for lever in self.grid.levers])
        fixed = self.grid.tally(np.zeros((1, len(self._starts)), dtype=np.intp)).sum()
        floors, ceilings = np.array(sides).transpose(1, 0, 2)
        levels = Levels(
            floors,
            ceilings,
            self._gains,
            size,
            (self.total.least - fixed, self.total.most - fixed),
            self._starts,
        )
        best, gained, tried = None, -np.inf, set[bytes]()
        enough = CLOSE_ENOUGH * self.grid.people if small else max(CLOSE_ENOUGH * self.grid.people, 0.99)
        for visit, (choice, allowed) in enumerate(levels):
            if levels.most - gained <= enough or len(tried) == _LEVELS_TRIED or visit == 20 * _LEVELS_TRIED:
                break
            found: Ints | None = choice
            if self._gain(choice) < levels.most - enough or self.true_slack(choice).min() < -TOLERANCE:
                if allowed.tobytes() in tried:
                    continue
                tried.add(allowed.tobytes())
                found = self._among(allowed, choice, any_will_do)
            if found is not None and self._gain(found) > gained:
                best, gained = found, self._gain(found)
                if any_will_do or levels.most - gained <= enough:
                    break
        if best is None:
            none = levels.most == -np.inf and not tried
            return Found(None, 0 if none and exact else np.inf), none and (exact or len(self._starts) > 4)
        gap = max(levels.most - gained, 0)
        many = len(self._starts) > _MANY_LEVERS
        covers_every_limit = len(sides) == len(gaps)
        is_good_enough = exact and (gap <= enough or (covers_every_limit and not small))
        return Found(best, gap), any_will_do or many or is_good_enough

    def _among(self, allowed: Bools, start: Ints, any_will_do: bool) -> Ints | None:
        kept = [np.flatnonzero(part) for part in np.split(allowed, self._starts[1:])]
        levers = [
            replace(lever, cutoffs=lever.cutoffs[own], tally=lever.tally[:, own])
            for lever, own in zip(self.grid.levers, kept, strict=True)
        ]

        def widened(choice: Ints) -> Ints:
            return np.array([own[at] for own, at in zip(kept, choice, strict=True)])

        filled = self.filled
        narrow = replace(
            self,
            grid=replace(self.grid, levers=levers),
            start=np.array([np.searchsorted(own, at) for own, at in zip(kept, start, strict=True)]),
            filled=(lambda choice: filled(widened(choice))) if filled else None,
        )
        found = narrow._by_programs(any_will_do).choice
        return None if found is None else widened(found)

    def slack(self, tally: Ints) -> Floats:
        return np.concatenate([limit.slack(tally, slice(None)) for limit in self.limits], axis=1)

    def true_slack(self, choice: Ints) -> Floats:
        """The first limit is on the total, which is judged before the seats are filled."""
        slack = self.slack(self.grid.tally(choice[None]))[0]
        if self.filled:
            slack[2:] = self.slack(self.filled(choice))[0, 2:]
        return slack

    @cached_property
    def _cost(self) -> int:
        _, _, pools, cells = self.grid.everybody.shape
        return pools * (cells + self.slack(self.grid.unmoved).shape[1])

    def _try_all(self, count: int) -> Found:
        levers = self.grid.levers
        choices = np.stack(
            np.unravel_index(np.arange(count), [len(lever.cutoffs) for lever in levers]), axis=1
        )
        # Of equally good choices, the nearest to the start.
        choices = choices[
            np.lexsort((np.abs(choices - self.start).sum(axis=1), -np.round(self._gain(choices), 9)))
        ]
        step, tried = max(min(_AT_ONCE // self._cost, 2000), 1), 0
        for first in range(0, count, step):
            part = choices[first : first + step]
            for choice in part[self.slack(self.grid.tally(part)).min(axis=1) >= -TOLERANCE]:
                if self.true_slack(choice).min() >= -TOLERANCE:
                    return Found(choice)
                if (tried := tried + 1) == 50:
                    return Found(None, np.inf)
        return Found(None, np.inf if tried else 0)

    def _by_programs(self, any_will_do: bool) -> Found:
        """A program takes each lever's effect on a limit to be the same wherever the others stand.

        That is exact for most limits. For the rest, such as margins, it is drawn again round its last answer.
        """
        at, program = self.start, self._program(self.start)
        exact, caution, misses = self._is_exact(program), np.zeros(len(program.constant)), 0
        for attempt in range(_ROUNDS):
            relaxed = program.relax(at)
            if not relaxed.feasible and (exact or attempt >= 2):
                return Found(None, 0 if exact and not misses else np.inf)
            if relaxed.feasible and (exact or attempt):
                found = program.solve(relaxed, any_will_do)
                if found.choice is None:
                    return found if exact and not misses else Found(None, np.inf)
                at, slack = found.choice, self.true_slack(found.choice)
                if slack.min() >= -TOLERANCE:
                    return found
                caution += np.where(slack < -TOLERANCE, (1e-5 - slack) * misses / 2, 0)
                misses += 1
            else:
                at = relaxed.nearest
            program = program if exact else self._program(at)
            program = replace(
                program, constant=program.constant + self.true_slack(at) - program.slack(at) - caution
            )
        return Found(None, np.inf)

    def _is_exact(self, program: Program) -> bool:
        sizes = [len(lever.cutoffs) for lever in self.grid.levers]
        probes = np.random.default_rng(0).integers(sizes, size=(8, len(sizes)))
        expected = [program.slack(probe) for probe in probes]
        return np.allclose(
            self.slack(self.grid.tally(probes)), expected, rtol=0, atol=1e-10 * self.grid.people
        )

    def _program(self, at: Ints) -> Program:
        grid, blocks = self.grid, []
        here = grid.tally(at[None])
        for lever, position in zip(grid.levers, at, strict=True):
            tally = np.repeat(here, len(lever.cutoffs), axis=1)
            tally[..., lever.cells] = lever.tally
            moved = [limit.rows_moved_by(lever.cells) for limit in self.limits]
            slack = np.concatenate(
                [
                    limit.slack(tally, rows)
                    for limit, rows in zip(self.limits, moved, strict=True)
                    if rows.any()
                ],
                axis=1,
            )
            rows, width = np.concatenate(moved), len(lever.cutoffs)
            layout = np.tile(np.arange(width), rows.sum()), np.r_[0, np.cumsum(rows)] * width
            blocks.append(
                sparse.csr_array(((slack - slack[position]).T.ravel(), *layout), (len(rows), width))
            )
        return Program(
            self._gains, sparse.hstack(blocks, format="csr"), self.slack(here)[0], self._starts, grid.people
        )

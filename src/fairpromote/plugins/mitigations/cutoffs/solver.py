"""The best choice of cutoffs under some limits. Whatever it returns has been checked against them exactly."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from fairpromote.cohort.arrays import Floats, Ints
from fairpromote.plugins.mitigations.cutoffs.grid import Grid
from fairpromote.plugins.mitigations.cutoffs.limits import Limit
from fairpromote.plugins.mitigations.cutoffs.program import TOLERANCE, Found, Program

TRY_ALL_UP_TO = 30_000
_AT_ONCE = 1_000_000
_ROUNDS = 8


@dataclass(frozen=True)
class Problem:
    grid: Grid
    limits: Sequence[Limit]
    worth: Floats
    """Of selecting a negative, and a positive."""
    start: Ints
    filled: Callable[[Ints], Ints] | None = None
    """Under a quota: the tally once a choice's cutoffs have been moved together to fill the seats."""

    def solve(self, any_will_do: bool = False) -> Found:
        choices = math.prod(len(lever.cutoffs) for lever in self.grid.levers)
        if len(self.grid.levers) == 1 or choices * self._cost <= 100 * TRY_ALL_UP_TO >= 100 * choices:
            found = self._try_all(choices)
            if not found.gap:
                return found
        return self._by_programs(any_will_do)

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
        gain = sum(self.worth @ lever.selected[:, own] for lever, own in zip(levers, choices.T, strict=True))
        # Of equally good choices, the nearest to the start.
        choices = choices[np.lexsort((np.abs(choices - self.start).sum(axis=1), -np.round(gain, 9)))]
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
        gains = [self.worth @ lever.selected for lever in grid.levers]
        starts = np.cumsum([0, *map(len, gains[:-1])])
        matrix = sparse.hstack(blocks, format="csr")
        return Program(np.concatenate(gains), matrix, self.slack(here)[0], starts, grid.people)

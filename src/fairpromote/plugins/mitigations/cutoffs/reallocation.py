"""The fewest changed decisions that bring selection rates within bounds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fairpromote import Audit, Bools, Ints, Observed, Requirements, Round, fill_seats
from fairpromote.plugins.mitigations.cutoffs.allocation import Allocation
from fairpromote.plugins.mitigations.cutoffs.rates import Cells, Rates, Rows
from fairpromote.plugins.mitigations.cutoffs.scope import Scope
from fairpromote.plugins.mitigations.cutoffs.spreading import spread

_TIGHTENINGS = 8


@dataclass(frozen=True)
class Reallocation:
    people: Round
    cells: Cells
    scopes: list[Scope]
    requirements: Requirements

    def find(self, effort: float) -> tuple[Bools | None, bool]:
        """Who is selected, or None; and whether that is proven to be the best there is."""
        rates = [Rates(scope, self.cells) for scope in self.scopes]
        limits = [rows for each in rates for rows in each.limits()]
        # The audit's test of one pool is known here only roughly. A round that may well pass gets the benefit.
        alpha = (1 - self.requirements.policy.confidence) / len(self.scopes)
        leeway = 1.15 if self._allocation(limits, 0).is_met else 0.9
        strays = [
            rows
            for scope in self.scopes
            for watched in scope.watched()
            for rows in Rates(watched, self.cells).strays(alpha, leeway, scope.waived)
            if len(rows.least)
        ]
        if strays and (found := self._meeting([*limits, *strays], rates, effort / 2))[0] is not None:
            return found
        return self._meeting(limits, rates, effort / 2 if strays else effort)

    def _allocation(self, limits: list[Rows], effort: float) -> Allocation:
        people, cells = self.people, self.cells
        matrix = sparse.vstack([rows.matrix for rows in limits]).tocsr()
        needs = np.concatenate([rows.least - rows.allowance for rows in limits]) - matrix @ cells.selected
        movable, able = people.groups.known[cells.first], np.bincount(cells.of, people.score > -np.inf)
        return Allocation(
            matrix, needs, cells.pool, -cells.selected * movable, (able - cells.selected) * movable, effort
        )

    def _meeting(self, limits: list[Rows], rates: list[Rates], effort: float) -> tuple[Bools | None, bool]:
        """A test is known here only roughly, so the audit has the last word, and what it refuses is ruled out."""
        people, cells = self.people, self.cells
        tested = [rows for rows in limits if np.ndim(rows.allowance)]
        # Each pair both ways round, since the worst ratio may lie on either side of a reference.
        own = sparse.vstack([side for each in rates for side in each.sides]).tocsr()
        other = sparse.vstack([side for each in rates for side in each.sides[::-1]]).tocsr()
        for tightening in range(_TIGHTENINGS):
            allocation = self._allocation(limits, effort / (_TIGHTENINGS / 2 if tested else 1))
            if not any(scope.requirement.each_pool for scope in self.scopes):
                group = people.groups.codes[cells.first] + 1
                allocation = spread(allocation, group, np.bincount(cells.of), cells.selected)
            change, proven = allocation.fewest()
            if change is None:
                return None, proven and not tested and not cells.pool.any()
            selected = _changed(people, cells, allocation.evened(change, own, other, cells.selected))
            if not tested or self._passes_tests(selected):
                return selected, proven
            after = np.bincount(cells.of, selected)
            used = max((-(rows.matrix @ after) / rows.allowance).max(initial=0) for rows in tested)
            limits = [
                replace(rows, allowance=rows.allowance * used * (1 - 0.002 * 2**tightening))
                for rows in limits
            ]
            tested = [rows for rows in limits if np.ndim(rows.allowance)]
        return None, False

    def _passes_tests(self, selected: Bools) -> bool:
        people, asked = self.people, [scope.requirement for scope in self.scopes]
        tests = self.requirements.only(
            lambda each: each in asked and any(side.standard_errors for side in each.inequalities())
        )
        repeats = people.person is not None and np.bincount(people.person).max() > 1
        observed = Observed(selected, person=people.person if repeats else None)
        return not Audit(
            tests, observed, people.attributes, people.stated_pools, period=people.period
        ).on_estimates.miss


def _changed(people: Round, cells: Cells, change: Ints) -> Bools:
    """The best of those passed over come in, and the weakest of those selected go out."""
    score, was = people.score, people.selected
    added = fill_seats(np.where(was, -np.inf, score), cells.of, change.clip(0), people.lottery)
    removed = fill_seats(np.where(was, -score, -np.inf), cells.of, (-change).clip(0), people.lottery)
    return (was | added.selected) & ~removed.selected

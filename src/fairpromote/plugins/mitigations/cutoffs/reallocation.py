"""The fewest changed decisions that bring selection rates within bounds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote import (
    Audit,
    Bools,
    Floats,
    Ints,
    Observed,
    Requirements,
    Round,
    fill_seats,
    pool_codes,
    pool_weights,
)
from fairpromote.plugins.mitigations.cutoffs.allocation import Allocation
from fairpromote.plugins.mitigations.cutoffs.requirements import mirror_of
from fairpromote.plugins.mitigations.cutoffs.scope import Scope
from fairpromote.plugins.mitigations.cutoffs.spreading import spread

_TIGHTENINGS = 8


@dataclass(frozen=True)
class Cells:
    """The people who share a pool and every group."""

    of: Ints
    """Each person's."""
    first: Ints
    """One person from each."""

    @classmethod
    def among(cls, people: Round, attributes: list[str]) -> "Cells":
        cell = pool_codes(people.pools, len(people))[0]
        for name in attributes:
            groups = people.attributes[name].groups
            _, first, cell = np.unique(
                cell * (len(groups.names) + 1) + groups.codes + 1, return_index=True, return_inverse=True
            )
        return cls(cell, first)


@dataclass(frozen=True)
class _Rows:
    """Each row, times the cells' selections, must come to `least` less its `allowance`."""

    matrix: Any
    least: Floats
    allowance: Any = 0
    """The gap that a test puts down to chance."""


def reallocate(
    people: Round, cells: Cells, scopes: list[Scope], requirements: Requirements, effort: float
) -> tuple[Bools | None, bool]:
    """Who is selected, or None; and whether that is proven to be the best there is."""
    asked = [scope.requirement for scope in scopes]
    tests = requirements.only(
        lambda each: each in asked and any(side.standard_errors for side in each.inequalities())
    )
    repeats = people.person is not None and np.bincount(people.person).max() > 1

    def passes_tests(selected: Bools) -> bool:
        observed = Observed(selected, person=people.person if repeats else None)
        return not len(tests) or not Audit(tests, observed, people.attributes, people.pools).on_estimates.miss

    before, pool = (
        np.bincount(cells.of, people.selected),
        pool_codes(people.pools, len(people))[0][cells.first],
    )
    rates = [_rates(scope, cells, pool) for scope in scopes]
    limits = [
        rows for scope, each in zip(scopes, rates, strict=True) for rows in _limits(scope, *each, before)
    ]
    movable = people.groups.known[cells.first]
    room = (
        np.where(movable, -before, 0),
        np.where(movable, np.bincount(cells.of, people.score > -np.inf) - before, 0),
    )
    sides = [
        sparse.vstack([each[side] for each in rates for side in order]).tocsr() for order in ((0, 1), (1, 0))
    ]
    # A test is known here only roughly, so the audit has the last word, and what it refuses is ruled out.
    for tightening in range(_TIGHTENINGS):
        matrix = sparse.vstack([rows.matrix for rows in limits]).tocsr()
        needs = np.concatenate([rows.least - rows.allowance for rows in limits]) - matrix @ before
        allocation = Allocation(matrix, needs, pool, *room, effort / (_TIGHTENINGS / 2 if len(tests) else 1))
        if not any(scope.requirement.each_pool for scope in scopes):
            allocation = spread(
                allocation, people.groups.codes[cells.first] + 1, np.bincount(cells.of), before
            )
        change, proven = allocation.fewest()
        if change is None:
            return None, proven and not len(tests) and not pool.any()
        selected = _changed(people, cells, allocation.evened(change, *sides, before))
        if passes_tests(selected):
            return selected, proven
        after = np.bincount(cells.of, selected)
        used = max(
            (-(rows.matrix @ after) / rows.allowance).max(initial=0)
            for rows in limits
            if np.ndim(rows.allowance)
        )
        limits = [
            replace(rows, allowance=rows.allowance * used * (1 - 0.002 * 2**tightening)) for rows in limits
        ]
    return None, False


def _changed(people: Round, cells: Cells, change: Ints) -> Bools:
    """The best of those passed over come in, and the weakest of those selected go out."""
    score, was = people.score, people.selected
    added = fill_seats(np.where(was, -np.inf, score), cells.of, change.clip(0), people.lottery)
    removed = fill_seats(np.where(was, -score, -np.inf), cells.of, (-change).clip(0), people.lottery)
    return (was | added.selected) & ~removed.selected


def _rates(scope: Scope, cells: Cells, pool: Ints) -> tuple[Any, Any, Floats]:
    """Each pair's two rates as linear functions of the cells' selections, and what one person is of their gap."""
    group, width = scope.groups.codes[cells.first], len(scope.groups.names)
    known = np.flatnonzero(group >= 0)
    entry = scope.stratum[pool[known]] * width + group[known]
    membership = sparse.csr_array((np.ones(len(known)), (entry, known)), (scope.strata * width, len(pool)))
    sizes = (membership @ np.bincount(cells.of)).reshape(scope.strata, width) + scope.fallen
    stratum, own, other = scope.pairs(sizes > 0)
    pair, mix = np.arange(len(own)), np.ones(len(own))
    if stratum is None:
        weights = pool_weights(sizes[:, own], sizes[:, other])
        stratum, pair = np.nonzero(weights)
        mix = weights[stratum, pair] / weights.sum(axis=0)[pair]
    rates, one_person = [], np.zeros(len(own))
    for groups in (own[pair], other[pair]):
        each = mix / sizes[stratum, groups]
        rates.append(
            sparse.csr_array((each, (pair, stratum * width + groups)), (len(own), sizes.size)) @ membership
        )
        one_person += np.bincount(pair, mix * each, len(own))
    return rates[0], rates[1], one_person


def _limits(scope: Scope, own: Any, other: Any, one_person: Floats, before: Floats) -> Iterator[_Rows]:
    for side in scope.requirement.inequalities(scope.comparisons):
        rows = _Rows(side.own * own + side.other * other, np.full(len(one_person), -side.constant))
        if side.standard_errors:
            # Generous at first: the variance is that of the pair's rate nearest a half, and half a person is added.
            rate = np.clip(0.5, *np.sort([own @ before, other @ before], axis=0))
            error = np.sqrt(rate * (1 - rate) * one_person)
            rows = replace(rows, allowance=one_person / 2 - side.standard_errors * error)
        yield rows
    if mirror := mirror_of(scope.requirement):
        matrix = mirror.own * own + mirror.other * other
        yield _Rows(matrix, np.minimum(-mirror.constant, matrix @ before))

"""Selection rates, and the limits on them, as linear functions of how many each cell selects."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from fairpromote import Floats, Ints, Round, pool_codes, pool_weights
from fairpromote.plugins.mitigations.cutoffs.requirements import mirror_of
from fairpromote.plugins.mitigations.cutoffs.scope import Scope


@dataclass(frozen=True)
class Cells:
    """The people who share a pool and every group, in the order of their pools."""

    of: Ints
    """Each person's."""
    first: Ints
    """One person from each."""
    pool: Ints
    selected: Floats
    """Before any change."""

    @classmethod
    def among(cls, people: Round, attributes: list[str]) -> "Cells":
        cell = pool = pool_codes(people.pools, len(people))[0]
        for name in attributes:
            groups = people.attributes[name].groups
            _, first, cell = np.unique(
                cell * (len(groups.names) + 1) + groups.codes + 1, return_index=True, return_inverse=True
            )
        return cls(cell, first, pool[first], np.bincount(cell, people.selected) * 1.0)


@dataclass(frozen=True)
class Rows:
    """Each row, times the cells' selections, must come to `least` less its `allowance`."""

    matrix: Any
    least: Floats
    allowance: Any = 0
    """The gap that a test puts down to chance."""


class Rates:
    """Those of each pair of groups in a scope."""

    def __init__(self, scope: Scope, cells: Cells) -> None:
        self._scope, self._before = scope, cells.selected
        group, width = scope.groups.codes[cells.first], len(scope.groups.names)
        known = np.flatnonzero(group >= 0)
        entry = scope.stratum[cells.pool[known]] * width + group[known]
        membership = sparse.csr_array(
            (np.ones(len(known)), (entry, known)), (scope.strata * width, len(group))
        )
        sizes = (membership @ np.bincount(cells.of)).reshape(scope.strata, width) + scope.fallen
        pairs = scope.pairs(sizes > 0)
        stratum, self._own, other = pairs.stratum, pairs.own, pairs.other
        pair, mix = np.arange(len(other)), np.ones(len(other))
        if stratum is None:
            weights = pool_weights(sizes[:, self._own], sizes[:, other]) * pairs.shared
            stratum, pair = np.nonzero(weights)
            mix = weights[stratum, pair] / weights.sum(axis=0)[pair]
        self.sides = []
        """Pairs by cells: the group's rate, and its rival's."""
        self._one_person = np.zeros(len(other))
        """What one person of each side is of the gap."""
        for groups in (self._own[pair], other[pair]):
            each = mix / sizes[stratum, groups]
            weighted = sparse.csr_array((each, (pair, stratum * width + groups)), (len(other), sizes.size))
            self.sides.append(weighted @ membership)
            self._one_person += np.bincount(pair, mix * each, len(other))

    def _error(self, rate: Floats) -> Floats:
        return np.sqrt(np.maximum(rate * (1 - rate), 0) * self._one_person)

    def limits(self) -> Iterator[Rows]:
        (own, other), scope = self.sides, self._scope
        for side in scope.requirement.inequalities(scope.comparisons):
            allowance: Any = 0
            if side.standard_errors:
                # Generous at first: the error is that of the rate nearest a half, and half a person is added.
                rate = np.clip(0.5, *np.sort([own @ self._before, other @ self._before], axis=0))
                allowance = self._one_person / 2 - side.standard_errors * self._error(rate)
            yield Rows(
                side.own * own + side.other * other, np.full(len(self._own), -side.constant), allowance
            )
        if mirror := mirror_of(scope.requirement):
            matrix = mirror.own * own + mirror.other * other
            yield Rows(matrix, np.minimum(-mirror.constant, matrix @ self._before))

    def strays(self, alpha: float, leeway: float, waived: list[int]) -> Iterator[Rows]:
        """For the pairs that are out of bounds beyond chance: to come within the one or the other."""
        own, other = self.sides
        middle = (own + other) @ self._before / 2
        by_chance = (
            -ndtri(alpha / max(len(self._own), 2)) * leeway * self._error(middle) + self._one_person / 2
        )
        for side in self._scope.requirement.inequalities():
            matrix = side.own * own + side.other * other
            least = np.minimum(
                -side.constant, (side.own + side.other) * middle - abs(side.own - side.other) * by_chance / 2
            )
            stray = (matrix @ self._before < least) & ~np.isin(self._own, waived) & (not side.standard_errors)
            yield Rows(matrix[np.flatnonzero(stray)], least[stray])

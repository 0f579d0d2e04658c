"""Other cohorts that would give the same report.

A hidden number is safe if some rearrangement of the people changes it, and changes no number that is shown. The
rearrangements tried are that one person differs in one trait, or that two exchange one. A larger one might hide less.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.report.privacy.counts import Counts
from fairpromote.report.privacy.groups import combinations, incidence

Secret = tuple[int, ...]
"""Some counts, whose sum a reader must not be able to work out."""

_ANCHORS = 2
"""How many kinds of person to start from, of each sort: in the secret's count, in its cell, in its group, or beside it."""
_PARTNERS = 30
"""How many to pair each with, of those who differ in one trait, in two, and in more."""


class Rearranger:
    def __init__(self, counts: Counts, among: Bools) -> None:
        """Only the people marked `among` are rearranged."""
        self._counts, self._kinds = counts, counts.kinds(among)
        self._groups = counts.groups.locate(self._kinds)
        self._cells = incidence(np.arange(len(counts.cell)), counts.cell)
        self._changed = np.zeros(len(counts.cell), dtype=bool)
        self._sums: set[Secret] = set()

    def protects(self, secret: Secret) -> bool:
        """Whether a rearrangement found so far changes it."""
        return bool(self._changed[secret[0]]) if len(secret) == 1 else secret in self._sums

    def cheapest(self, secret: Secret, prices: Floats) -> Ints | None:
        """The cells that the cheapest rearrangement to protect it changes. Those priced at infinity stay."""
        moves = list(self._moves(secret, prices))
        if not moves:
            return None
        traits = np.concatenate([np.concatenate(side) for side in zip(*moves, strict=True)])
        kind, examples = combinations(list(traits.T))
        counts, total = self._counts, len(traits) // 4
        counted, is_listed = counts.of(traits[examples])
        signs = np.repeat([-1, -1, 1, 1], total), (np.tile(np.arange(total), 4), kind)
        change = sparse.csr_array(signs, (total, len(examples))) @ counted
        change.eliminate_zeros()
        move, count = np.repeat(np.arange(total), np.diff(change.indptr)), change.indices
        outside = (change.data < counts.fall[count]) | (change.data > counts.rise[count])
        touched = sparse.csr_array((np.ones(len(count)), count, change.indptr), change.shape) @ self._cells
        touched.data[:] = 1
        price = touched @ prices
        price[move[outside]] = np.inf
        price[~is_listed[kind].reshape(4, total).all(axis=0)] = np.inf
        self._changed[count[price[move] == 0]] = True  # those that cost nothing protect other secrets too
        price[np.bincount(move, change.data * np.isin(count, secret), total) == 0] = np.inf
        # Of equal prices, the one that changes most protects most.
        best = np.lexsort((-np.diff(change.indptr), price))[0]
        if np.isinf(price[best]):
            return None
        chosen = move == best
        self._changed[count[chosen]] = True
        self._sums.add(secret)
        return np.unique(counts.cell[count[chosen]])

    def _moves(self, secret: Secret, prices: Floats) -> Iterator[tuple[Any, ...]]:
        """Two people's traits, and the same afterwards. Each array has a row for each move."""
        counts, kinds = self._counts, self._kinds
        width, (table, groups) = counts.width, np.divmod(counts.cell[list(secret)], counts.width)
        # The kinds whose cells are hidden already are the likeliest to cost nothing.
        by_group = np.append(prices[table[0] * width :][:width] + prices[:width], 0)
        dearness = np.minimum(by_group, 1e9)[self._groups].sum(axis=1)
        inside = np.isin(self._groups, groups).any(axis=1)
        judged, counted = counts.flags(kinds, secret[0])
        # Two people from outside a group can put somebody into it, by exchanging a trait.
        member = counts.groups.codes[counts.groups.members[groups[:1]].indices[0]]
        beside = ~inside & ((kinds[:, : len(member)] != member).sum(axis=1) == 1)
        for wanted in (inside & counted, inside & judged & ~counted, inside & ~judged, beside & counted):
            for anchor in kinds[_least(dearness, wanted, _ANCHORS)]:
                distance = np.minimum((kinds != anchor).sum(axis=1), 3)
                partners = kinds[
                    np.concatenate([_least(dearness, distance == d, _PARTNERS) for d in (1, 2, 3)])
                ]
                partner, trait = np.nonzero(partners != anchor)
                second, swapped = partners[partner], trait[:, None] == np.arange(len(anchor))
                first = np.broadcast_to(anchor, second.shape)
                new_first, new_second = np.where(swapped, second, first), np.where(swapped, first, second)
                yield first, second, new_first, new_second
                yield first, second, new_first, second
                yield first, second, first, new_second


def _least(values: Floats, among: Bools, most: int) -> Ints:
    positions = np.flatnonzero(among)
    return positions[np.argsort(values[positions], kind="stable")[:most]]

"""Complementary suppression: which cells of some linked tables to hide, so that no small one can be solved for.

An *atom* is a combination of groups over every attribute. A cell is a sum of atoms, so a reader can work a
cell out exactly when it is a linear combination of the cells shown. Cells are offered in order of worth, and
each is shown unless that would put a small cell, or a revealing sum of hidden cells, in the span.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Bools, Ints

_ZERO = 1e-7


@dataclass(frozen=True)
class Tables:
    members: Any
    """A sparse matrix of cells by atoms."""
    lines: Sequence[Ints]
    """Sets of cells that add up to another cell."""
    offered: Sequence[int]
    """The cells that a report would show, the most wanted first."""


def cells_to_hide(
    tables: Tables, counts: Ints, people: Ints, least: int, hidden: Collection[int] = ()
) -> set[int]:
    """`counts` has a row for each atom: its entries, then those selected under each system.

    `people` holds each cell's distinct people, who are fewer than its entries where one has several rows.
    """
    members = tables.members[:, counts[:, 0] > 0].astype(float)
    totals = np.column_stack([people, tables.members @ counts])
    small: Bools = (people > 0) & (people < least)
    if not small.any():
        return set(hidden)
    lines = [line[totals[line, 0] > 0] for line in tables.lines if small[line].any()]
    secrets: set[tuple[int, ...]] = {(cell,) for cell in np.flatnonzero(small).tolist()}
    secrets |= {
        tuple(line[small[line]]) for line in lines if _reveals(totals, line[small[line]], line, least)
    }
    offered = [cell for cell in tables.offered if cell not in hidden and not small[cell]]
    while True:
        known = len(secrets)
        shown = _offer(offered, _Span(members, list(secrets)), lines, totals, least, secrets)
        # A sum found to be revealing late in a pass may have been given away earlier in it.
        if len(secrets) == known:
            return set(tables.offered) - shown


def _offer(
    offered: list[int],
    span: "_Span",
    lines: list[Ints],
    totals: Ints,
    least: int,
    secrets: set[tuple[int, ...]],
) -> set[int]:
    lines_of: dict[int, list[Ints]] = {}
    for line in lines:
        for cell in line.tolist():
            lines_of.setdefault(cell, []).append(line)
    shown = np.zeros(len(totals), dtype=bool)
    for cell in offered:
        shown[cell] = True
        rests = [(line[~shown[line]], line) for line in lines_of.get(cell, ())]
        revealing = {tuple(rest) for rest, line in rests if _reveals(totals, rest, line, least)}
        secrets |= revealing
        shown[cell] = not revealing and span.admit(cell)
    return set(np.flatnonzero(shown).tolist())


def _reveals(totals: Ints, cells: Ints, line: Ints, least: int) -> bool:
    """Whether the sum of these cells is itself small, or pins each of them: all of one, or all treated alike."""
    if len(cells) == len(line):
        return bool(totals[cells, 0].sum() < least)
    part, whole = totals[cells].sum(axis=0), totals[line].sum(axis=0)
    alike, all_alike = ((sums[2:] == 0) | (sums[2:] == sums[1]) for sums in (part, whole))
    return bool(part[0] < least or part[1] == len(cells) or (alike & ~all_alike).any())


class _Span:
    """The span of the cells shown, as a Cholesky factor, with each secret's squared distance from it."""

    def __init__(self, members: Any, secrets: list[tuple[int, ...]]) -> None:
        cells = members.shape[0]
        self._overlaps = (members @ members.T).tocsr()
        self._secrets = sparse.lil_array((len(secrets), cells))
        for at, secret in enumerate(secrets):
            self._secrets[at, list(secret)] = 1
        self._secrets = self._secrets.tocsr()
        self._distance = self._secrets @ self._overlaps.diagonal()  # a secret's cells share no atom
        self._factor = np.zeros((min(members.shape), cells))
        self._rank = 0

    def admit(self, cell: int) -> bool:
        """Add the cell, unless a secret would then follow."""
        factor = self._factor[: self._rank]
        column = self._overlaps[[cell]].toarray()[0] - factor[:, cell] @ factor
        if column[cell] < _ZERO:
            return True  # it follows from the others already
        column /= np.sqrt(column[cell])
        distance = self._distance - (self._secrets @ column) ** 2
        if (distance < _ZERO).any():
            return False
        self._distance, self._factor[self._rank] = distance, column
        self._rank += 1
        return True

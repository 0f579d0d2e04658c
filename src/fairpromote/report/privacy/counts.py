"""Every count that a report could give, as a sum over people.

A person's *traits* are their group under each protected attribute, then their period, then their *fate*: how far
they got, and who selected them. A *table* is a step in one period or in all, and a *cell* is a group in a table.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Bools, Ints
from fairpromote.report.privacy.groups import Groups, combinations, incidence
from fairpromote.report.privacy.steps import Step


class Counts:
    def __init__(self, groups: Groups, tables: Sequence[tuple[Step, int | None]], period: Ints) -> None:
        self.groups, self.width, self._period = groups, len(groups.worth), period
        steps = {id(step): step for step, _ in tables}.values()
        self._fate, examples = combinations([flag for step in steps for flag in step.secret])
        self._fates, periods = len(examples), np.arange(period.max() + 1)
        blocks = []
        for step, code in tables:
            by_fate = np.array([flag[examples] for flag in (*step.secret, *step.other)]).T
            blocks.append(np.kron((periods == code)[:, None] | (code is None), by_fate))
        self._flags = np.hstack(blocks).astype(bool)
        """For each period and fate, the numbers of a group that it counts towards."""
        self._sparse_flags = sparse.csr_array(self._flags.astype(np.int64))
        lengths = [block.shape[1] for block in blocks]
        table = np.repeat(np.arange(len(tables)), lengths)
        measure = np.concatenate([np.arange(length) for length in lengths])

        self.cell = (table * self.width + np.arange(self.width)[:, None]).ravel()
        self.measure = np.tile(measure, self.width)
        """Which of its cell's numbers each count is: 0 for the size."""
        self.is_secret = np.tile(
            measure < np.array([len(step.secret) for step, _ in tables])[table], self.width
        )
        sizes = np.flatnonzero(self.measure == 0)
        self.size_of = sizes[np.argsort(self.cell[sizes])]
        shape = groups.members.shape[1], len(self._flags)
        by_atom = incidence(groups.atom, period * self._fates + self._fate, shape)
        self.values = (groups.members @ by_atom @ self._sparse_flags).toarray().ravel()
        self.fall, self.rise = np.full(len(self.cell), -np.inf), np.full(len(self.cell), np.inf)
        """How far each count may change without a reader knowing that it is not so."""

    def kinds(self, among: Bools) -> Ints:
        """The distinct traits of these people, a row each."""
        atom, period, fate = self.groups.atom[among], self._period[among], self._fate[among]
        examples = combinations([atom, period, fate])[1]
        return np.column_stack([self.groups.codes[atom[examples]], period[examples], fate[examples]])

    def flags(self, traits: Ints, count: int) -> tuple[Bools, Bools]:
        """Whether these people, if they were of its group, would be in a count's cell, and in the count."""
        column, states = count % self._flags.shape[1], self._states(traits)
        return self._flags[states, column - self.measure[count]], self._flags[states, column]

    def of(self, traits: Ints) -> tuple[Any, Bools]:
        """A sparse matrix of these people by counts; and whether a report lists all the groups that each is in."""
        groups, flags = self.groups.locate(traits), self._sparse_flags[self._states(traits)].tocoo()
        group = groups[flags.row]
        real = (group >= 0) & (group < self.width)
        rows = np.broadcast_to(flags.row[:, None], group.shape)[real]
        columns = (group * self._flags.shape[1] + flags.col[:, None])[real]
        return incidence(rows, columns, (len(traits), len(self.cell))), groups.min(axis=1) >= 0

    def _states(self, traits: Ints) -> Ints:
        return traits[:, -2] * self._fates + traits[:, -1]

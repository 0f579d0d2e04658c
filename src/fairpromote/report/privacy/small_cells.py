"""`suppress_below`: the cells and pools of a run whose numbers a report must not give.

Small cells are hidden. Then, for each hidden size or count of selections in turn, so are the cells that the
cheapest rearrangement to change it would change.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Bools, Ints
from fairpromote.audit.auditor import Audit
from fairpromote.report.privacy.cells import Groups, combinations, incidence, steps_of
from fairpromote.report.privacy.mask import Cell, Mask
from fairpromote.report.privacy.rearranging import Rearranger, Secret

MAX_CELLS = 1500
"""With more than this over all stages and periods, no single period is shown."""
MAX_ATOMS = 400
"""Beyond this many, only some are rearranged: a few from each group."""


def find_mask(audits: Sequence[Audit], least: int) -> Mask:
    """What to hide. `audits` are of the same people, the gated system's first."""
    tables = _Tables(audits, least)
    if tables.people[0] < least:
        return Mask(least, everything=True)
    hidden, evident = tables.hide()
    names = tables.names
    return Mask(
        least,
        cells=frozenset(names[cell] for cell in np.flatnonzero(hidden).tolist() if cell in names),
        unjudged=frozenset(names[c] for c in np.flatnonzero(hidden & tables.tiny).tolist() if c in names),
        evident=frozenset(tables.evident_numbers(evident)),
        pools=frozenset(tables.pools_to_close(hidden, evident)),
        periods=audits[0].period is not None and tables.period is None,
    )


class _Tables:
    """A table of groups for each step and period, the bottom line's first. A cell is a group in a table."""

    def __init__(self, audits: Sequence[Audit], least: int) -> None:
        audit, self.least, self.steps = audits[0], least, list(steps_of(audits))
        everybody: Any = audit.funnel.people if audit.funnel else audit
        self.person = everybody.person if audit.funnel else audit.observed.person
        self.pools, attributes = everybody.pools, everybody.attributes
        self.atom, examples = combinations([attributes[name].groups.codes for name in audit.policy.protected])
        self.groups = Groups.of(audit, attributes, examples)
        self.width, period = len(self.groups.worth), everybody.period
        fits = period and self.width * len(self.steps) * (len(period.names) + 1) <= MAX_CELLS
        self.period = period if fits else None
        periods = [None, *(range(len(period.names)) if fits else ())]
        self.tables = [(step, code) for step in self.steps for code in periods]

        columns = []
        for step in self.steps:
            columns.append(self._people(step.secret[0]))
            if self.period:
                columns.append(self._people(step.secret[0], self.period.codes, len(periods) - 1))
        self.people = sparse.hstack(columns).toarray().T.ravel()
        self.small = (self.people > 0) & (self.people < least)
        # The verdict on so few would tell their selections. Twice the limit, so as not to tell who is below it.
        self.tiny = self.people < 2 * least
        self.is_main = np.arange(len(self.people)) < self.width
        self.names = {
            at * self.width + group: Cell(*name, step.stage, None if code is None else period.names[code])
            for at, (step, code) in enumerate(self.tables)
            for group, name in self.groups.names.items()
        }

    def _people(self, among: Bools, side: Ints | None = None, sides: int = 1) -> Any:
        """A sparse matrix of the distinct people of each group, on each side of a further division."""
        members, atom = self.groups.members, self.atom[among]
        side = np.zeros(len(atom), dtype=np.int64) if side is None else side[among]
        if self.person is None or not len(atom):
            return members @ incidence(atom, side, (members.shape[1], sides))
        unit, examples = combinations([side, self.person[among]])
        present = (members @ incidence(atom, unit, (members.shape[1], len(examples)))).sign()
        return present @ incidence(np.arange(len(examples)), side[examples], (len(examples), sides))

    @cached_property
    def _counts(self) -> "_Counts":
        return _Counts(self)

    def hide(self) -> tuple[Bools, set[Secret]]:
        """The cells to hide, and the secrets that follow from the bottom line whatever else is hidden."""
        hidden, evident = self.small.copy(), set[Secret]()
        if not hidden.any():
            return hidden, evident
        worth = np.concatenate([self.groups.worth * _weight(step.stage, code) for step, code in self.tables])
        rearranger = self._counts.rearranger(np.ones(len(self.atom), dtype=bool))
        while exposed := [
            s for s in self._secrets(hidden) if s not in evident and not rearranger.protects(s)
        ]:
            rearranger.explore(exposed, np.where(hidden, 0, worth))
            for secret in (secret for secret in exposed if not rearranger.protects(secret)):
                # The bottom line is never hidden for the sake of a stage or a period.
                kept = self.is_main & (worth > 0) & ~self.is_main[self._counts.cell[secret[0]]]
                changed = rearranger.cheapest(secret, np.where(hidden, 0, np.where(kept, np.inf, worth)))
                if changed is None:
                    evident.add(secret)
                else:
                    hidden[changed] |= worth[changed] > 0
        return hidden, evident

    def _secrets(self, hidden: Bools) -> list[Secret]:
        """Selections come before sizes, since moving a selected person protects both."""
        counts = self._counts
        wanted = np.flatnonzero(counts.is_secret & (hidden & (self.people > 0))[counts.cell])
        order = np.lexsort((counts.measure[wanted] == 0, ~self.is_main[counts.cell[wanted]]))
        secrets: list[Secret] = [(count,) for count in wanted[order].tolist()]
        unseen = hidden[: self.width] | (self.groups.worth == 0)
        for rest in (line[unseen[line]] for line in self.groups.lines):
            if len(rest) > 1 and 0 < self.people[rest].sum() < self.least:
                secrets.append(tuple(counts.size_of[rest].tolist()))
        return secrets

    def evident_numbers(self, evident: set[Secret]) -> Iterator[tuple[Cell, str]]:
        for count, *others in evident:
            cell, measure = self._counts.cell[count], self._counts.measure[count]
            if not others and measure < 2 and cell in self.names:
                yield self.names[cell], "numerator" if measure else "denominator"

    def pools_to_close(self, hidden: Bools, evident: set[Secret]) -> list[str]:
        if self.pools is None:
            return []
        codes, sizes = self.pools.codes, self.pools.sizes
        closed = np.zeros(len(sizes), dtype=bool)
        for step in self.steps:
            by_pool = self._people(step.secret[0], codes, len(sizes)).tocoo()
            closed[by_pool.col[by_pool.data < self.least]] = True
        if len(self.steps) > 1 and (closed.any() or hidden.any()):
            closed[:] = True
        more, smallest = 1, np.argsort(sizes, kind="stable")
        while (closed.any() or hidden.any()) and not closed.all():
            if closed.sum() > 1 and self._are_safe_together(closed[codes], hidden, evident):
                break
            closed[smallest[~closed[smallest]][:more]] = True
            more *= 2
        return [self.pools.names[pool] for pool in np.flatnonzero(closed)]

    def _are_safe_together(self, closed: Bools, hidden: Bools, evident: set[Secret]) -> bool:
        """The total less the pools shown is the closed pools together, so that table must be safe too."""
        step, shown = self.steps[0], ~hidden[: self.width]
        people = self._people(closed).toarray().ravel()
        if (shown & (people > 0) & (people < self.least)).any():
            return False

        def treated_alike(among: Any) -> Bools:
            atoms = self.groups.members.shape[1]
            size, *selected = (
                self.groups.members @ np.bincount(self.atom, among & f, atoms) for f in step.secret
            )
            return (np.array(selected) == 0) | (np.array(selected) == size)

        if (shown & (people > 0) & treated_alike(closed) & ~treated_alike(True)).any():
            return False
        if not hidden.any():
            return True
        rearranger = self._counts.rearranger(closed)
        secrets = [
            s for s in self._secrets(hidden) if s not in evident and self.is_main[self._counts.cell[s[0]]]
        ]
        prices = np.where(hidden | np.tile(self.groups.worth == 0, len(self.tables)), 0, np.inf)
        rearranger.explore(secrets, prices)
        return all(rearranger.protects(s) or rearranger.cheapest(s, prices) is not None for s in secrets)


def _weight(stage: str | None, period: int | None) -> float:
    """What a table is worth beside the bottom line."""
    return (1 if stage is None else 0.1) * (1 if period is None else 0.05)


class _Counts:
    """Each number of each cell, over the kinds of person that are rearranged."""

    def __init__(self, tables: _Tables) -> None:
        flags = [flag for step in tables.steps for flag in step.secret]
        state, examples = combinations([*flags, *([tables.period.codes] if tables.period else [])])
        members, blocks, measure, is_secret = tables.groups.members, [], [], []
        for step, code in tables.tables:
            counted = np.array([flag[examples] for flag in (*step.secret, *step.other)])
            if tables.period and code is not None:
                counted &= tables.period.codes[examples] == code
            blocks.append(sparse.kron(members, counted.astype(float)))
            measure.append(np.tile(np.arange(len(counted)), tables.width))
            is_secret.append(measure[-1] < len(step.secret))
        self.measure, self.is_secret = np.concatenate(measure), np.concatenate(is_secret)
        """Which of its cell's numbers each is: 0 for the size."""
        self.size_of, self.cell = np.flatnonzero(self.measure == 0), np.cumsum(self.measure == 0) - 1
        matrix = sparse.vstack(blocks, format="csr")
        self._kind, self._kinds = tables.atom * len(examples) + state, matrix.shape[1]
        self._room = self._room_of(tables, matrix[self.size_of] @ np.bincount(self._kind, None, self._kinds))
        atoms = _some_atoms(members, np.bincount(tables.atom))
        self._used = (atoms[:, None] * len(examples) + np.arange(len(examples))).ravel()
        self._matrix = sparse.csr_array(matrix[:, self._used])

    def _room_of(self, tables: _Tables, sizes: Any) -> Any:
        """A reader knows that a listed group has somebody in it, and from its verdict whether it is tiny."""
        low, high = np.minimum(sizes, 1), np.full(len(sizes), np.inf)
        if tables.person is None:
            low = np.where(tables.tiny, low, 2 * tables.least)
            high = np.where(tables.tiny, 2 * tables.least - 1, high)
            high[tables.small & tables.is_main] = max(tables.least - 1, 2)
        fall, rise = np.full(len(self.cell), -np.inf), np.full(len(self.cell), np.inf)
        listed = np.tile(tables.groups.worth > 0, len(tables.tables))
        fall[self.size_of[listed]], rise[self.size_of[listed]] = (low - sizes)[listed], (high - sizes)[listed]
        return fall, rise

    def rearranger(self, among: Bools) -> Rearranger:
        movable = np.bincount(self._kind[among], minlength=self._kinds)[self._used]
        return Rearranger(self._matrix, self.cell, self._room, movable)


def _some_atoms(members: Any, sizes: Ints) -> Ints:
    largest = np.argsort(-sizes, kind="stable")
    ranked = members[:, largest].tocsr()
    ranked.sort_indices()
    few_of_each = [
        ranked.indices[start:end][:3] for start, end in zip(ranked.indptr, ranked.indptr[1:], strict=False)
    ]
    return np.unique(np.r_[largest[:MAX_ATOMS], largest[np.concatenate(few_of_each)]])

"""`suppress_below`: the cells and pools of a run whose numbers a report must not give.

Small cells are hidden. Then, for each hidden size or count of selections in turn, so are the cells that the
cheapest rearrangement to change it would change.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fairpromote.arrays import Bools, Ints
from fairpromote.audit.auditor import Audit
from fairpromote.policy.checks import DECISION
from fairpromote.report.privacy.counts import Counts
from fairpromote.report.privacy.groups import Groups, combinations, incidence
from fairpromote.report.privacy.mask import Cell, Mask
from fairpromote.report.privacy.rearranging import Rearranger, Secret
from fairpromote.report.privacy.steps import steps_of

MAX_CELLS = 1500
"""With more than this over all stages and periods, no single period is shown."""


def find_mask(audits: Sequence[Audit], least: int) -> Mask:
    """What to hide. `audits` are of the same people, the gated system's first."""
    tables = _Tables(audits, least)
    if tables.people[0] < least:
        return Mask(least, everything=True)
    hidden = tables.hide()
    return Mask(
        least,
        cells=tables.named(hidden),
        unjudged=tables.named(hidden & tables.tiny),
        evident=tables.named(tables.evident_selections(hidden)),
        pools=frozenset(tables.pools_to_close(hidden)),
        periods=audits[0].period is not None and tables.period is None,
    )


class _Tables:
    """A table of groups for each step and period, the bottom line's first. A cell is a group in a table."""

    def __init__(self, audits: Sequence[Audit], least: int) -> None:
        audit, self.least, self.steps = audits[0], least, list(steps_of(audits))
        everybody: Any = audit.funnel.people if audit.funnel else audit
        self.person = everybody.person if audit.funnel else audit.observed.person
        self.pools, attributes = everybody.pools, everybody.attributes
        self.groups = Groups(audit, attributes)
        self.atom = self.groups.atom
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

    def named(self, cells: Bools) -> frozenset[Cell]:
        return frozenset(self.names[cell] for cell in np.flatnonzero(cells).tolist() if cell in self.names)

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
    def _counts(self) -> Counts:
        counts = Counts(
            self.groups, self.tables, self.period.codes if self.period else np.zeros_like(self.atom)
        )
        # A reader knows that a listed group has somebody in it, and from its verdict whether it is tiny.
        sizes = counts.values[counts.size_of]
        low, high = np.minimum(sizes, self.is_main), np.full(len(sizes), np.inf)
        if self.person is None:
            low, high = (
                np.where(self.tiny, low, 2 * self.least),
                np.where(self.tiny, 2 * self.least - 1, high),
            )
        listed = np.tile(self.groups.worth > 0, len(self.tables))
        at = counts.size_of[listed]
        counts.fall[at], counts.rise[at] = (low - sizes)[listed], (high - sizes)[listed]
        return counts

    def hide(self) -> Bools:
        if not self.small.any():
            return self.small
        worth = np.concatenate([self.groups.worth * _weight(step.stage, code) for step, code in self.tables])
        # Empty cells of a stage or period go too, so that a hidden one is not known to have anybody in it.
        hidden = self.small | ((self.people == 0) & ~self.is_main & (worth > 0))
        rearranger, hopeless = Rearranger(self._counts, np.ones(len(self.atom), dtype=bool)), set[Secret]()
        while exposed := [
            s for s in self._secrets(hidden) if s not in hopeless and not rearranger.protects(s)
        ]:
            for secret in (secret for secret in exposed if not rearranger.protects(secret)):
                changed = rearranger.cheapest(secret, np.where(hidden, 0, worth))
                if changed is None:
                    hopeless.add(secret)
                    changed = self._last_resort(secret)
                hidden[changed] |= worth[changed] > 0
        return hidden

    def _last_resort(self, secret: Secret) -> Ints:
        """Every group of its table; or none, if the count is alike for everybody, as when nobody is selected."""
        counts = self._counts
        everybody, measure = counts.cell[secret[0]] // self.width * self.width, counts.measure[secret[0]]
        size, count = counts.values[counts.size_of[everybody] + [0, measure]]
        return everybody + np.arange(1, 1 if measure and count in (0, size) else self.width)

    def _is_evident(self, hidden: Bools) -> Bools:
        """Selections that the bottom line gives: they are the final decision's, and none there is none in a period."""
        counts = self._counts
        main = counts.cell % self.width
        is_late = np.repeat([step.stage in (None, DECISION) for step, _ in self.tables], self.width)
        is_whole = np.repeat([code is None for _, code in self.tables], self.width)
        on_bottom_line = (
            is_late[counts.cell] & (counts.measure > 0) & (counts.measure < len(self.steps[0].secret))
        )
        there = counts.values[counts.size_of[main] + counts.measure * on_bottom_line]
        return on_bottom_line & ~hidden[main] & (is_whole[counts.cell] | (there == 0))

    def evident_selections(self, hidden: Bools) -> Bools:
        """The hidden cells whose count of the gated system's selections is evident."""
        return hidden & self._is_evident(hidden)[self._counts.size_of + 1] if hidden.any() else hidden

    def _secrets(self, hidden: Bools) -> list[Secret]:
        """Selections come before sizes, since moving a selected person protects both."""
        counts = self._counts
        is_hidden = (hidden & (self.people > 0))[counts.cell]
        wanted = np.flatnonzero(counts.is_secret & is_hidden & ~self._is_evident(hidden))
        order = np.lexsort((counts.measure[wanted] == 0, ~self.is_main[counts.cell[wanted]]))
        secrets: list[Secret] = [(count,) for count in wanted[order].tolist()]
        unseen = hidden[: self.width] | (self.groups.worth == 0)
        for rest in (line[unseen[line]] for line in self.groups.lines):
            if len(rest) > 1 and 0 < self.people[rest].sum() < self.least:
                secrets.append(tuple(counts.size_of[rest].tolist()))
        return secrets

    def pools_to_close(self, hidden: Bools) -> list[str]:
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
            if closed.sum() > 1 and self._are_safe_together(closed[codes], hidden):
                break
            closed[smallest[~closed[smallest]][:more]] = True
            more *= 2
        return [self.pools.names[pool] for pool in np.flatnonzero(closed)]

    def _are_safe_together(self, closed: Bools, hidden: Bools) -> bool:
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
        rearranger = Rearranger(self._counts, closed)
        is_mixed = ~treated_alike(True)[:, 0]
        wanted = np.r_[True, is_mixed]
        secrets = [s for s in self._secrets(hidden) if self.is_main[self._counts.cell[s[0]]]]
        secrets = [secret for secret in secrets if wanted[self._counts.measure[secret[0]]]]
        prices = np.where(hidden | np.tile(self.groups.worth == 0, len(self.tables)), 0, np.inf)
        return all(rearranger.protects(s) or rearranger.cheapest(s, prices) is not None for s in secrets)


def _weight(stage: str | None, period: int | None) -> float:
    """What a table is worth beside the bottom line."""
    return (1000 if stage is None else 2) * (1 if period is None else 0.002)

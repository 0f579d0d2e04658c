"""One requirement held against some people: its verdicts as arrays, and its findings when they are read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit import notes
from fairpromote.audit.comparison import Comparison, Measurement, Numbers, PooledComparison
from fairpromote.audit.findings import VERDICTS, Finding, finding_of
from fairpromote.audit.judging import Cell, Judgement, Remark, cells_of
from fairpromote.audit.notes import Note
from fairpromote.audit.requirements import Parties, Requirement
from fairpromote.audit.tallies import Tallies

_ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Assessment:
    """Of a bound on everybody together."""

    requirement: Requirement
    tallies: Tallies
    tail: float
    by_construction: bool = False

    @cached_property
    def judgement(self) -> Judgement:
        estimates, sizes = self.tallies.estimates(self.requirement.metric), self.tallies.cells().sizes
        return Judgement(Measurement(self.requirement, self.tail, estimates, sizes))

    @cached_property
    def judged(self) -> Bools:
        """The cells that have a verdict and no waiver."""
        return np.ones((1, 1), dtype=bool)

    @property
    def lacks_groups(self) -> bool:
        """Whether somewhere there are not two groups to compare."""
        return False

    def findings(self) -> Iterator[Finding]:
        (row,) = _by_cell(self.judgement.measured.numbers, slice(None))
        yield finding_of(self.requirement, **row, **self._verdict_of((0, 0)))

    def _verdict_of(self, cell: Cell) -> dict[str, Any]:
        return {
            "verdict": VERDICTS[self.judgement.verdict[cell]],
            "notes": tuple(self._notes.get(cell, ())),
            "people_needed": self.judgement.people_needed.get(cell),
        }

    @cached_property
    def _notes(self) -> dict[Cell, list[Note]]:
        found = defaultdict(list)
        for where, note in self.judgement.remarks():
            for cell in cells_of(where):
                found[cell].append(note if isinstance(note, Note) else note(cell))
        return found


@dataclass(frozen=True)
class GroupAssessment(Assessment):
    """Of a bound between groups."""

    @cached_property
    def parties(self) -> Parties:
        tallies, name, each_pool = self.tallies, self.requirement.attribute or "", self.requirement.each_pool
        return Parties(
            self.requirement, tallies.attributes[name], tallies.pools, tallies.cells(name, each_pool).sizes
        )

    @cached_property
    def comparison(self) -> Comparison:
        requirement, tallies, parties = self.requirement, self.tallies, self.parties
        metric, name = requirement.metric, requirement.attribute
        estimates = tallies.estimates(metric, name, requirement.each_pool)
        whole = requirement, self.tail, estimates, parties.sizes, parties.excluded, parties.reference
        if not parties.weighs_pools:
            return Comparison(*whole)
        return PooledComparison(
            *whole, by_pool=tallies.estimates(metric, name, True), pool_sizes=tallies.cells(name, True).sizes
        )

    @cached_property
    def judgement(self) -> Judgement:
        return Judgement(self.comparison, list(self._doubts()), self._met_by_construction)

    @property
    def _met_by_construction(self) -> bool:
        return self.by_construction and self.requirement.metric.name == "selection_rate"

    @cached_property
    def judged(self) -> Bools:
        return self.parties.accountable

    @cached_property
    def _alone(self) -> Bools:
        return ((self.parties.sizes > 0) & ~self.parties.excluded).sum(axis=1, keepdims=True) < 2

    @property
    def lacks_groups(self) -> bool:
        return bool(self._alone.any())

    def _doubts(self) -> Iterator[Remark]:
        attribute, observed = self.parties.attribute, self.tallies.observed
        everywhere, people = np.ones_like(self.judged), len(observed)
        yield self._alone & everywhere, notes.NoOtherGroup()
        if (selected := np.count_nonzero(observed.selected)) in (0, people):
            yield everywhere, notes.NoChoice(everybody=bool(selected))
        unknown = Fraction(people - int(self.parties.sizes.sum()), people)
        if unknown > Fraction(str(attribute.max_unknown)):
            yield everywhere, notes.TooManyUnknown(attribute.name, float(unknown), attribute.max_unknown)

    def findings(self) -> Iterator[Finding]:
        requirement, parties, comparison = self.requirement, self.parties, self.comparison
        pools = parties.pools.names if parties.pools and requirement.each_pool else (None,)
        groups, numbers = parties.attribute.groups.names, comparison.numbers
        shared = {"met_by_construction": self._met_by_construction}
        for start in range(0, len(pools), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            cells = _by_cell(numbers, rows)
            for row, references in enumerate(comparison.reference[rows].tolist(), start):
                if self._alone[row, 0]:
                    size, said = int(parties.sizes[row].sum()), (notes.TooFewGroups(),)
                    yield finding_of(requirement, pool=pools[row], size=size, notes=said, **shared)
                for group, (name, fields) in enumerate(zip(groups, cells, strict=False)):
                    if group != parties.reference:
                        fields |= self._standing(fields, (row, group))
                        names = {"pool": pools[row], "group": name, "reference": groups[references[group]]}
                        yield finding_of(requirement, **names, **fields, **shared)

    def _standing(self, fields: dict[str, Any], cell: Cell) -> dict[str, Any]:
        if self.parties.excluded[cell]:
            return {"verdict": "excluded", "gating": False}
        standing = self._verdict_of(cell)
        standing["significant"] = None if fields["p_holm"] is None else bool(self.judgement.significant[cell])
        # A group that is absent from a pool is shown, but it has nobody there to be judged.
        standing["gating"] = self.requirement.gates and not (
            self.requirement.each_pool and not fields["size"]
        )
        return standing


def _by_cell(numbers: Numbers, rows: slice) -> Iterator[dict[str, Any]]:
    """Arrays by field, as fields by cell, with None for what is undefined."""
    columns = []
    for values in numbers.values():
        if isinstance(values, tuple):
            pairs = zip(*(end[rows].ravel().tolist() for end in values), strict=True)
            columns.append([(low, high) if low == low and high == high else None for low, high in pairs])
        else:
            columns.append([value if value == value else None for value in values[rows].ravel().tolist()])
    return (dict(zip(numbers, row, strict=True)) for row in zip(*columns, strict=True))

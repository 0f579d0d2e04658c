"""One requirement held against some people: its verdicts as arrays, and its findings when they are read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.audit import doubts, notes
from fairpromote.audit.comparisons.adjusted import AdjustedComparison, adjusted_pair
from fairpromote.audit.comparisons.measurement import Measurement, Numbers
from fairpromote.audit.comparisons.plain import Comparison
from fairpromote.audit.comparisons.pooled import PooledComparison
from fairpromote.audit.evidence import Cell, Gap, Threshold, gaps_beyond_chance
from fairpromote.audit.findings import VERDICTS, Finding, Trend, filled_in, finding_of
from fairpromote.audit.group_judging import GroupJudgement
from fairpromote.audit.judging import Judgement, Remark, marking
from fairpromote.audit.notes import Note
from fairpromote.audit.requirements import Parties, Requirement
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.audit.stats.trend import trend
from fairpromote.audit.tallies import By, Tallies
from fairpromote.cohort.model import Cohort
from fairpromote.policy.checks import Waiver
from fairpromote.tables.periods import Periods

_ROWS_AT_ONCE = 1000
_MOST_POOLS_ADJUSTED_UNASKED = 20


@dataclass(frozen=True)
class Assessment:
    """Of a bound on everybody together."""

    requirement: Requirement
    tallies: Tallies
    threshold: Threshold
    _: KW_ONLY
    by_construction: bool = False
    whole: Cohort | None = None

    @property
    def tail(self) -> float:
        return self.threshold.alpha / 2

    @cached_property
    def judgement(self) -> Judgement:
        return Judgement(Measurement(self.requirement, self.tallies, self.tail), self.threshold)

    @cached_property
    def judged(self) -> Bools:
        """The cells that have a verdict and no waiver."""
        return np.ones((1, 1), dtype=bool)

    @property
    def lacks_groups(self) -> bool:
        """Whether somewhere there are not two groups to compare."""
        return False

    def findings(self) -> Iterator[Finding]:
        (row,) = _by_cell(self.judgement.measured.numbers, np.zeros(1, dtype=np.intp))
        yield finding_of(self.requirement, **row, **self._verdict_of((0, 0)))

    def _verdict_of(self, cell: Cell) -> dict[str, Any]:
        judgement = self.judgement
        fields = {
            "verdict": VERDICTS[judgement.verdict[cell]],
            "beyond_chance": bool(judgement.beyond_chance[cell]) if judgement.defined[cell] else None,
            "notes": tuple(
                note if isinstance(note, Note) else note(cell) for where, note in self._remarks if where[cell]
            ),
            "people_needed": judgement.people_needed.get(cell),
        }
        return fields | {"gating": False, "severity": "warn"} if judgement.warns[cell] else fields

    @cached_property
    def _remarks(self) -> list[Remark]:
        return [(where, note) for where, note in self.judgement.remarks() if where.any()]


@dataclass(frozen=True, kw_only=True)
class GroupAssessment(Assessment):
    """Of a bound between groups."""

    combined: "GroupAssessment | None" = None
    """Given for the findings of each period, which keep its rivals and exclusions."""

    @property
    def by(self) -> By:
        return "period" if self.combined else "pool" if self.requirement.each_pool else None

    @cached_property
    def parties(self) -> Parties:
        if self.combined:
            return self.combined.parties
        tallies, name = self.tallies, self.requirement.attribute or ""
        sizes = tallies.cells(name, tallies.rows(self.by)).sizes
        return Parties(self.requirement, tallies.attributes[name], tallies.pools, sizes)

    @cached_property
    def _excluded(self) -> Bools:
        rows = self.tallies.rows(self.by)
        return np.broadcast_to(
            self.parties.excluded, (len(rows.names) if rows else 1, self.parties.sizes.shape[1])
        )

    @property
    def _named(self) -> int | Ints | None:
        return self.combined.comparison.reference[0] if self.combined else self.parties.reference

    @cached_property
    def comparison(self) -> Comparison:
        """What is judged."""
        if not self.requirement.adjusted:
            return self.against(self._named)
        return self._compare_adjusted(self._excluded)

    @cached_property
    def shown(self) -> Comparison:
        """What the findings show: never adjusted for controls, and against the rival that is judged."""
        if not self.requirement.adjusted:
            return self.comparison
        return self.against(self.comparison.reference if self._named is None else self._named)

    def against(self, named: int | Ints | None) -> Comparison:
        """The unadjusted comparison with these rivals."""
        shared = self.requirement, self.tallies, self.tail, self.by
        if strata := self.tallies.strata_within(self.by, self.requirement.metric):
            return PooledComparison(*shared, excluded=self._excluded, named=named, strata=strata)
        return Comparison(*shared, excluded=self._excluded, named=named)

    def _compare_adjusted(self, excluded: Bools) -> Comparison:
        shared = self.requirement, self.tallies, self.tail, self.by
        return AdjustedComparison(*shared, excluded=excluded, named=self._named)

    @cached_property
    def judgement(self) -> GroupJudgement:
        comparison, parties = self.comparison, self.parties
        return GroupJudgement(
            measured=comparison,
            threshold=replace(self.threshold, pairs=comparison.comparisons),
            by_construction=self._met_by_construction,
            doubts=[
                *doubts.about_the_people(comparison, parties),
                *doubts.about_overlap(comparison, parties),
            ],
            dearer_doubts=self._dearer_doubts,
        )

    def _dearer_doubts(self) -> Iterator[Remark]:
        if self.whole and not self.combined:
            yield from doubts.about_losses(self.parties, self.whole, self.threshold.alpha)
        yield from doubts.about_the_unknown(self.comparison, self.parties, self.threshold.alpha)
        if self._stray_pools and self.tallies.pools:
            pools = defaultdict(list)
            for (pool, group), _ in sorted(self._stray_pools.items(), key=lambda item: item[1].p_value):
                if (pool, group) not in self.by_pool.parties.waivers:
                    pools[0, group].append(self.tallies.pools.names[pool])
            yield marking(pools, self.judged.shape), lambda at: notes.PoolsOutOfBounds(tuple(pools[at]))

    @cached_property
    def by_pool(self) -> "GroupAssessment":
        """The same comparison within each pool, where the policy does not ask for that."""
        return replace(self, requirement=self.requirement.shown_by_pool())

    @cached_property
    def by_period(self) -> "GroupAssessment":
        return replace(self, requirement=replace(self.requirement, gates=False), combined=self)

    @cached_property
    def _stray_pools(self) -> dict[Cell, Gap]:
        """The pools and groups that are out of bounds beyond chance, though the pools combined may not be."""
        pools, requirement = self.tallies.pools, self.requirement
        if not pools or len(pools.names) < 2 or self.by or not requirement.watches_pools:
            return {}
        by_pool = self.by_pool
        excluded = by_pool.parties.excluded
        if requirement.adjusted:
            smaller = np.argsort(-pools.sizes, kind="stable")[_MOST_POOLS_ADJUSTED_UNASKED:]
            comparison = by_pool._compare_adjusted(
                excluded | np.isin(np.arange(len(excluded)), smaller)[:, None]
            )
        elif requirement.metric.is_cheap or excluded.size <= 2000:
            comparison = by_pool.comparison
        else:
            return {}
        threshold = replace(self.threshold, pairs=comparison.comparisons)
        return gaps_beyond_chance(comparison, ~excluded, threshold)

    @property
    def pool_waivers_used(self) -> list[Waiver]:
        """Those that keep a stray pool from casting doubt on the combined finding."""
        if not self.requirement.pool_waivers:
            return []
        return [waiver for cell, waiver in self.by_pool.parties.waivers.items() if cell in self._stray_pools]

    @property
    def _met_by_construction(self) -> bool:
        return self.by_construction and self.requirement.metric.name == "selection_rate" and not self.combined

    @cached_property
    def judged(self) -> Bools:
        return self.parties.accountable

    @property
    def lacks_groups(self) -> bool:
        return bool(self.parties.alone.any())

    def findings(self, rows: Ints | None = None) -> Iterator[Finding]:
        """Of these pools or periods; by default, of all."""
        shown, parties, labels = self.shown, self.parties, self.tallies.rows(self.by)
        groups, numbers = parties.attribute.groups.names, shown.numbers
        blank = finding_of(self.requirement, met_by_construction=self._met_by_construction)
        if rows is None:
            rows = np.flatnonzero(labels.sizes) if labels else np.zeros(1, dtype=np.intp)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            cells = _by_cell(numbers, some)
            for row, references in zip(some.tolist(), shown.reference[some].tolist(), strict=True):
                place: dict[str, Any] = {self.by: labels.names[row]} if self.by and labels else {}
                if not self.combined and parties.alone[row, 0]:
                    size = int(parties.sizes[row].sum())
                    yield filled_in(blank, {**place, "size": size, "notes": (notes.TooFewGroups(),)})
                for group, (name, fields) in enumerate(zip(groups, cells, strict=False)):
                    if group != parties.reference:
                        fields.update(place, group=name, reference=groups[references[group]])
                        yield filled_in(
                            blank, fields | self._standing(fields, (row, group), references[group])
                        )

    def _standing(self, fields: dict[str, Any], cell: Cell, reference: int) -> dict[str, Any]:
        if self._excluded[cell]:
            return {"verdict": "excluded", "gating": False}
        standing = self._verdict_of(cell)
        standing["significant"] = None if fields["p_holm"] is None else fields["p_holm"] < 2 * self.tail
        # A group that is absent from a pool or a stage is shown, but it has nobody there to be judged.
        if not fields["size"] and self.requirement.allows_absence:
            standing["gating"] = False
        if reference != cell[1] and fields["size"] and fields["reference_size"] and self._shows_adjusted:
            pair = adjusted_pair(self.requirement, self.tallies, self.by, *cell, reference)
            standing["adjusted"] = pair.summary(self.tail)
        if self._trends:
            standing["trend"] = self._trends[cell[1]]
        return standing

    @cached_property
    def _shows_adjusted(self) -> bool:
        """Each pool's own findings may be very many, and get a fit only where they are judged on it."""
        has_controls = self.tallies.controls is not None and self.requirement.metric.name == "selection_rate"
        return has_controls and (self.by != "pool" or self.requirement.adjusted)

    @cached_property
    def _trends(self) -> list[Trend | None]:
        """Each group's, of the ratio that is judged."""
        period = self.tallies.period
        if not period or self.by:
            return []
        time = period.steps if isinstance(period, Periods) else np.arange(len(period.names)) * 1.0
        *factors, p = trend(*self.by_period.comparison.sides, time, self.tail)
        p[self.comparison.is_reference[0]] = np.nan
        numbers = zip(*(part.tolist() for part in (*factors, p)), strict=True)
        return [None if np.isnan(p) else Trend(factor, (low, high), p) for factor, low, high, p in numbers]

    def leading_rows(self, most: int) -> Ints:
        """The pools that are out of bounds: those beyond chance first, and then by their shortfall."""
        judgement, (own, other) = self.judgement, self.comparison.sides
        outside = judgement.outside & ~self._excluded
        short = np.where(
            outside, np.abs(own.value - other.value) * pool_weights(own.effective, other.effective), 0
        )
        order = np.lexsort((-np.nan_to_num(short).max(axis=1), ~judgement.beyond_chance.any(axis=1)))
        return order[outside[order].any(axis=1)][:most]


def _by_cell(numbers: Numbers, rows: Ints) -> Iterator[dict[str, Any]]:
    """Arrays by field, as fields by cell, with None for what is undefined."""
    columns = []
    for values in numbers.values():
        if isinstance(values, tuple):
            pairs = zip(*(end[rows].ravel().tolist() for end in values), strict=True)
            columns.append([(low, high) if low == low and high == high else None for low, high in pairs])
        else:
            columns.append([value if value == value else None for value in values[rows].ravel().tolist()])
    return (dict(zip(numbers, row, strict=True)) for row in zip(*columns, strict=True))

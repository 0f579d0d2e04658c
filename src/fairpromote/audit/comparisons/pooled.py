"""Groups compared like for like, by Mantel-Haenszel weights over strata."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.comparisons.measurement import Numbers
from fairpromote.audit.comparisons.plain import Comparison, Pairs
from fairpromote.audit.stats import overlap, pooling, significance
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import normal_quantile, ratio_of
from fairpromote.audit.stats.significance import PValues
from fairpromote.audit.stats.stratified import Tables
from fairpromote.audit.strata import Strata

_MOST_EXACT_TESTS_SHOWN = 2000
_TABLES_AT_ONCE = 2**21


@dataclass(frozen=True)
class PairwiseComparison(Comparison):
    """A group's value depends on its rival, so there is no one best group."""

    @cached_property
    def paired(self) -> tuple[Estimates, Estimates]:
        """The group's estimate and the rival's, by row, group and rival."""
        raise NotImplementedError

    def links(self) -> Bools:
        """By group and rival, for the first row: whether the two are really compared."""
        raise NotImplementedError

    def _best(self) -> Ints:
        return self._hardest_rivals()

    def every_pair(self, rows: Ints, for_chance: bool = False) -> tuple[Estimates, Estimates]:
        own, other = self.paired
        return own.map(lambda array: array[rows]), other.map(lambda array: array[rows])

    def sides_of(self, pairs: Pairs) -> tuple[Estimates, Estimates]:
        own, other = self.paired
        return own.map(lambda array: array[pairs]), other.map(lambda array: array[pairs])

    @cached_property
    def sides(self) -> tuple[Estimates, Estimates]:
        own, other = (
            side.map(lambda a: a.reshape(self.sizes.shape)) for side in self.sides_of(self.own_pairs)
        )
        return own, other

    def could_differ(self, needed: float) -> Bools:
        return np.ones(len(self.sizes), dtype=bool)


@dataclass(frozen=True, kw_only=True)
class PooledComparison(PairwiseComparison):
    strata: Strata

    @cached_property
    def _by_stratum(self) -> Estimates:
        return self.tallies.estimates(self.metric, self.requirement.attribute, self.strata.labels)

    @cached_property
    def _people(self) -> Floats:
        """Groups by strata, so that each sum over strata runs along contiguous memory."""
        people = self._by_stratum.denominator
        if people is None:
            people = self.tallies.cells(self.requirement.attribute, self.strata.labels).sizes
        return np.ascontiguousarray(people.T, dtype=float)

    @cached_property
    def _standardised(self) -> tuple[Estimates, Floats]:
        rivals = np.flatnonzero(self.eligible.any(axis=0)) if self.named is None else np.unique(self.named)
        return pooling.standardise(
            self._by_stratum, self._people, self.estimates, rivals.tolist(), self.strata
        )

    @cached_property
    def paired(self) -> tuple[Estimates, Estimates]:
        own = self._standardised[0]
        return own, own.map(lambda array: array.swapaxes(1, 2))

    def links(self) -> Bools:
        return overlap.links(self._people, self._standardised[1][0])

    def _exact_against(self, row: int, group: int, rival: int) -> Fraction | None:
        own = self._by_stratum.map(lambda array: array[slice(*self.strata.edges[row : row + 2])])
        return self.kind.exact(*pooling.exact_rates(own, group, rival))

    def _values(self) -> Numbers:
        values = super()._values()
        return values | {
            "crude_ratio": ratio_of(values["value"], values["reference_value"]),
            "comparable_share": overlap.comparable_share(self._people, self._rival_people, self.strata).T,
        }

    @cached_property
    def _rival_people(self) -> Floats:
        """Whom each group has to be compared with, by stratum."""
        if self.named is not None:
            return np.take_along_axis(self._people, self.reference.T[:, self.strata.row], axis=0)
        eligible = self._people * self.eligible.T[:, self.strata.row]
        return eligible.sum(axis=0) - eligible

    def lacks_overlap(self) -> Bools:
        """Where strata compare much less of a group than they would if people were mixed by lot."""
        share = self.values["comparable_share"]
        if not (share < overlap.MIN_SHARE).any():
            return np.zeros(share.shape, dtype=bool)
        return (
            share < overlap.MIN_SHARE * overlap.share_by_lot(self._people, self._rival_people, self.strata).T
        )

    def _tables(self, pairs: Pairs) -> Tables:
        (row, group, rival), edges, width = pairs, self.strata.edges, len(self.strata.row)
        lengths = np.diff(edges)[row] * (group != rival)
        pair = np.repeat(np.arange(len(row)), lengths)
        stratum = np.arange(len(pair)) + np.repeat(edges[row] - np.cumsum(lengths) + lengths, lengths)
        own, other = (np.repeat(side * width, lengths) + stratum for side in (group, rival))
        hits, people = self._by_stratum.numerator.T.astype(float).ravel(), self._people.ravel()
        return Tables.informative(hits[own], people[own], hits[other], people[other], pair, len(row))

    @cached_property
    def _own_tables(self) -> Tables:
        return self._tables(self.own_pairs)

    def _design_effect(self, pairs: Pairs) -> Floats:
        (row, group, rival), effect = pairs, self.estimates.design_effect
        return np.ones(len(row)) if effect is None else np.maximum(effect[row, group], effect[row, rival])

    def test(self, pairs: Pairs, needed: float = 1) -> PValues:
        if not self.metric.is_rate:
            return super().test(pairs, needed)
        if pairs is self.own_pairs:
            return self._test(self._own_tables, self._design_effect(pairs), needed)
        step = max(_TABLES_AT_ONCE // int(np.diff(self.strata.edges).max()), 1)
        batches = [slice(start, start + step) for start in range(0, len(pairs[0]), step)]
        parts = [(pairs[0][some], pairs[1][some], pairs[2][some]) for some in batches]
        tested = [self._test(self._tables(part), self._design_effect(part), needed) for part in parts]
        return PValues(*np.concatenate(tested, axis=1))

    def _test(self, tables: Tables, design_effect: Floats, needed: float) -> PValues:
        from scipy.special import ndtr, ndtri

        z = tables.z()
        p = np.array([significance.two_sided(z), significance.two_sided(tables.z(continuity=0.5)), ndtr(z)])
        # Even in the most lopsided tables, an exact test's z is not half as large again as this one.
        wanted = tables.want_exact_test() & (np.abs(z) >= -normal_quantile(needed / 2) / 1.6)
        if needed < 1 or tables.pairs <= _MOST_EXACT_TESTS_SHOWN:
            for pair in np.flatnonzero(wanted).tolist():
                both_sides, below, seen = tables.exact(pair)
                p[:, pair] = both_sides, both_sides, min(below + seen / 2, 1)
        if (design_effect > 1).any():
            sides = np.array([[2], [2], [1]])
            p = np.where(design_effect > 1, sides * ndtr(ndtri(p / sides) / np.sqrt(design_effect)), p)
        return PValues(*p)

    def _tests(self) -> Numbers:
        if not self.metric.is_rate:
            return super()._tests()
        tables, effect, p = self._own_tables, self._design_effect(self.own_pairs), self.p_values
        untested_tie = np.isnan(p.shown) & (self.values["difference"].ravel() == 0)
        tests = {"z": tables.z() / np.sqrt(effect), "p_value": np.where(untested_tie, 1.0, p.shown)}
        tests["mid_p"] = p.mid_below
        tests["breslow_day_p"], tests["consistency_p"] = tables.consistency(effect)
        return tests | ({"shortfall": tables.shortfall} if self.metric.name == "selection_rate" else {})

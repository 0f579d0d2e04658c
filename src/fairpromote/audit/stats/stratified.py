"""Tests of a gap between two groups' rates over many strata."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.strata import run_totals

SMALL_POOL = 30
_NEGLIGIBLE = 1e-150  # the product of two is still an ordinary float


@dataclass(frozen=True)
class Tables:
    """Two-by-two tables: x1 of n1 against x2 of n2. Each belongs to one of `pairs` comparisons, in rising order."""

    x1: Floats
    n1: Floats
    x2: Floats
    n2: Floats
    pair: Ints
    pairs: int

    @classmethod
    def informative(cls, x1: Floats, n1: Floats, x2: Floats, n2: Floats, pair: Ints, pairs: int) -> "Tables":
        """Without those whose margins leave chance nothing to decide."""
        kept = np.flatnonzero((n1 > 0) & (n2 > 0) & (x1 + x2 > 0) & (x1 + x2 < n1 + n2))
        return cls(x1[kept], n1[kept], x2[kept], n2[kept], pair[kept], pairs)

    @cached_property
    def _edges(self) -> Ints:
        return np.searchsorted(self.pair, np.arange(self.pairs + 1))

    @cached_property
    def count(self) -> Ints:
        return np.diff(self._edges)

    def total(self, values: Floats | Bools) -> Floats:
        return run_totals(values, self._edges)

    @cached_property
    def size(self) -> Floats:
        return self.n1 + self.n2

    @cached_property
    def successes(self) -> Floats:
        return self.x1 + self.x2

    @cached_property
    def _expected(self) -> Floats:
        return self.successes * self.n1 / self.size

    @cached_property
    def _variances(self) -> Floats:
        return self._expected * self.n2 * (self.size - self.successes) / (self.size * (self.size - 1))

    @cached_property
    def shortfall(self) -> Floats:
        return self.total(self._expected - self.x1)

    @cached_property
    def variance(self) -> Floats:
        return self.total(self._variances)

    @cached_property
    def has_small_pools(self) -> Bools:
        return self.total(self.size < SMALL_POOL) > 0

    @np.errstate(all="ignore")
    def z(self, continuity: float = 0) -> Floats:
        """The Cochran-Mantel-Haenszel statistic."""
        gap = np.maximum(np.abs(self.shortfall) - continuity, 0)
        return -np.sign(self.shortfall) * gap / np.sqrt(self.variance)

    def want_exact_test(self) -> Bools:
        """Where the normal curve misleads: small pools, few people (Mantel and Fleiss's rule), or a far tail."""
        if not (self.variance <= 1000).any():
            return np.zeros(self.pairs, dtype=bool)
        above = self.total(self._expected - np.maximum(self.successes - self.n2, 0))
        below = self.total(np.minimum(self.successes, self.n1) - self._expected)
        coarse = (self.has_small_pools | (np.minimum(above, below) < 5)) & (self.variance <= 100)
        far = (np.abs(self.z()) > 4) & (self.variance <= 1000) & (self.count <= 50)
        return (coarse | far) & (self.variance > 0)

    def exact(self, pair: int) -> tuple[float, float, float]:
        """The chance of a total no likelier than the one seen, of a lower total, and of that total."""
        own = slice(*self._edges[pair : pair + 2])
        margins = np.stack([self.n1[own], self.n2[own], self.successes[own]], axis=1).astype(int)
        whole: _Distribution = np.ones(1), 0
        for table, copies in Counter(map(tuple, margins.tolist())).items():
            part = _hypergeometric(*table)
            while copies:  # by squaring, since teams of one size share a few margins
                whole = _sum_of(whole, part) if copies % 2 else whole
                copies //= 2
                part = _sum_of(part, part) if copies else part
        chances, seen = whole[0], int(self.x1[own].sum()) - whole[1]
        if not 0 <= seen < len(chances):
            return 0.0, float(seen > 0), 0.0
        no_likelier = chances[chances <= chances[seen] * (1 + 1e-7)].sum()
        return min(float(no_likelier), 1.0), float(chances[:seen].sum()), float(chances[seen])

    @np.errstate(all="ignore")
    def consistency(self, design_effect: Floats) -> tuple[Floats, Floats]:
        """Whether the odds ratio is one throughout: Breslow and Day's p, and one that holds in small pools too."""
        from scipy.special import chdtrc

        x1, n1, x2, n2, size, successes = self.x1, self.n1, self.x2, self.n2, self.size, self.successes
        common = self.total(x1 * (n2 - x2) / size) / self.total(x2 * (n1 - x1) / size)
        odds, freedom = np.repeat(common, self.count), self.count - 1
        linear, constant = n2 - successes + odds * (n1 + successes), odds * n1 * successes
        fitted = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - odds) * constant))
        rest, residual = successes - fitted, x1 - fitted
        variance = 1 / (1 / fitted + 1 / (n1 - fitted) + 1 / rest + 1 / (n2 - rest))
        breslow_day = chdtrc(freedom, self.total(residual**2 / variance) / design_effect)

        # In a small pool each term's mean is size / (size - 1) and not 1, and its variance is not 2.
        residual -= variance * np.repeat(self.total(residual) / self.total(variance), self.count)
        statistic = self.total(residual**2 / variance * (size - 1) / size) / design_effect
        spread = self.total(self._kurtosis() - 1)
        scale = np.maximum(spread / (freedom + 1) / 2, 0.5)
        testable = (freedom > 0) & (common > 0) & np.isfinite(common)
        return (
            np.where(testable & ~self.has_small_pools, breslow_day, np.nan),
            np.where(testable, chdtrc(freedom / scale, statistic / scale), np.nan),
        )

    def _kurtosis(self) -> Floats:
        """Of each table's hypergeometric distribution."""
        n, groups, outcomes = self.size, self.n1 * self.n2, self.successes * (self.size - self.successes)
        top = (n - 1) * n**2 * (n * (n + 1) - 6 * (groups + outcomes)) + 6 * groups * outcomes * (5 * n - 6)
        return np.where(n > 3, 3 + top / (groups * outcomes * (n - 2) * (n - 3)), n / 2)


_Distribution = tuple[Floats, int]
"""The chances of consecutive counts, and the first of them."""


def _hypergeometric(n1: int, n2: int, successes: int) -> _Distribution:
    first = max(successes - n2, 0)
    k = np.arange(first + 1.0, min(successes, n1) + 1)
    log_chance = np.zeros(len(k) + 1)
    log_chance[1:] = np.cumsum(np.log((n1 - k + 1) * (successes - k + 1) / (k * (n2 - successes + k))))
    chances = np.exp(log_chance - log_chance.max())
    return _trimmed(chances / chances.sum(), first)


def _sum_of(one: _Distribution, other: _Distribution) -> _Distribution:
    return _trimmed(np.convolve(one[0], other[0]), one[1] + other[1])


def _trimmed(chances: Floats, first: int) -> _Distribution:
    if min(chances[0], chances[-1]) > _NEGLIGIBLE:
        return chances, first
    kept = np.flatnonzero(chances > _NEGLIGIBLE)
    return chances[kept[0] : kept[-1] + 1], first + int(kept[0])

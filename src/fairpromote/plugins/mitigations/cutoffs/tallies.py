"""Whom some cutoffs would select, counted for many sets of cutoffs at once.

A *cell* is the people who share every group, unknown ones included. A *lever* is one cutoff, which moves
some cells. A *choice* holds a position for each lever: 0 selects nobody, and the last everybody. Arrays
hold the choices along their last axis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote import CROSS, Floats, Ints, Labels, Round, Setting, cross, pool_codes

_CALIBRATION_BINS = 2000
_PEOPLE_PER_LOOKUP = 40
"""Comparing this many scores with a cutoff costs as much as one binary search."""
_HALVINGS = 44


@dataclass(frozen=True)
class Tally:
    """Arrays of pools by cells by choices. People tied for the last seats count by their chance of one."""

    selected: Floats
    positives: Floats
    """Among those selected."""
    expected: Floats
    """The positives that people with their scores have among everybody."""

    def changes(self, other: "Tally") -> Floats:
        """The decisions in which each choice differs from another's."""
        return np.abs(self.selected - other.selected).sum(axis=(0, 1))


@dataclass(frozen=True)
class _Runs:
    """Scores in runs, one for each pool and cell that has anybody, rising within each run."""

    score: Floats
    sizes: Ints
    cell: Ints
    pool: Ints
    """Of each run. A pool's runs lie together."""

    @cached_property
    def ends(self) -> Ints:
        return np.cumsum(self.sizes)

    @cached_property
    def _each(self) -> list[Floats]:
        return np.split(self.score, self.ends[:-1])

    @cached_property
    def _pool_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.pool, prepend=-1))

    @cached_property
    def _reach(self) -> float:
        return float(np.abs(self.score[np.isfinite(self.score)]).max(initial=1e-300))

    def _are_short(self, lookups: int) -> bool:
        return len(self.score) < lookups * _PEOPLE_PER_LOOKUP * len(self.sizes)

    def work(self, filling: bool) -> int:
        """For one choice, in steps of about a comparison."""
        counting = 3 * min(len(self.score), _PEOPLE_PER_LOOKUP * len(self.sizes))
        return counting + filling * (
            counting + 6 * min(len(self.score), 10 * _PEOPLE_PER_LOOKUP * len(self.sizes))
        )

    def reaching(self, cutoffs: Floats) -> Ints:
        """How many in each run reach its cutoff."""
        if self._are_short(1):
            reached = self.score[:, None] >= np.repeat(cutoffs, self.sizes, axis=0)
            return np.add.reduceat(reached, self.ends - self.sizes, dtype=np.int32)
        return self.sizes[:, None] - np.array(
            [run.searchsorted(own) for run, own in zip(self._each, cutoffs, strict=True)]
        )

    def _by_pool(self, counts: Any) -> Any:
        """Each run's pool's total."""
        totals = np.add.reduceat(counts, self._pool_starts)
        return np.repeat(totals, np.diff(self._pool_starts, append=len(counts)), axis=0)

    def last_seat(self, offsets: Floats, seats: Ints) -> Floats:
        """For each run, the lead over its offset that it takes to win a seat of its pool."""
        due = seats[self.pool]
        if self._are_short(10):
            leads = self.score - np.repeat(offsets.T, self.sizes, axis=1)
            pools = np.split(leads, (self.ends - self.sizes)[self._pool_starts[1:]], axis=1)
            last = [
                np.partition(own, -count)[:, -count] if count else np.full(len(own), np.inf)
                for own, count in zip(pools, due[self._pool_starts], strict=True)
            ]
            return np.repeat(last, np.diff(self._pool_starts, append=len(due)), axis=0)
        low, step = np.full(offsets.shape, -4 * self._reach), 4 * self._reach
        filled = np.full(offsets.shape, -1)
        for _ in range(_HALVINGS):
            count = self._by_pool(self.reaching(offsets + low + step))
            enough = count >= due[:, None]
            low, filled, step = low + step * enough, np.where(enough, count, filled), step / 2
            if (filled == due[:, None]).all():
                break
        return low

    def filling(self, offsets: Floats, seats: Ints) -> tuple[Ints, Ints, Floats]:
        """How many in each run are sure of a seat, how many more tie for the last ones, and their chance."""
        cutoffs, rounding = offsets + self.last_seat(offsets, seats), 1e-12 * self._reach
        sure = self.reaching(cutoffs + rounding)
        tied = self.reaching(cutoffs - rounding) - sure
        return sure, tied, (seats[self.pool, None] - self._by_pool(sure)) / np.maximum(self._by_pool(tied), 1)


class Tallies:
    """One lever for everybody if `common`; otherwise one for each combination of known groups."""

    def __init__(self, people: Round, setting: Setting, common: bool) -> None:
        selection = setting.selection
        assert selection is not None
        self.people, self.is_quota = people, selection.is_quota
        self.is_relative = selection.is_quota or selection.rule == "above_median"
        """Whether cutoffs are offsets from the unmitigated ones, which move with the people at hand."""
        parts = [known.groups for name, known in people.attributes.items() if CROSS not in name]
        cell = cross([Labels(part.codes + 1, ("", *part.names)) for part in parts]).present()
        pool, pool_sizes = pool_codes(people.pools, len(people))
        self.shape = len(pool_sizes), len(cell.names)
        self.member = np.zeros(len(cell.names), dtype=np.intp)
        """One person from each cell."""
        self.member[cell.codes] = np.arange(len(people))

        joint = np.zeros_like(self.member) if common else people.groups.codes[self.member]
        codes = np.unique(joint[joint >= 0])
        self.names = ["everybody"] if common else [people.groups.names[code] for code in codes]
        self._lever = np.where(joint >= 0, np.searchsorted(codes, joint), -1)
        """Of each cell; -1 where a group is unknown."""

        score = people.score
        if self.is_relative:
            score = np.where(np.isfinite(people.cutoff), score - np.nan_to_num(people.cutoff), -np.inf)
        self._unmitigated_cutoff = 0.0 if self.is_relative else float(people.cutoff[0])
        place = pool * self.shape[1] + cell.codes
        self._order, sizes = _sorted_within(place, score)
        self._places = np.flatnonzero(sizes)
        self._runs = _Runs(
            score[self._order], sizes[self._places], *np.divmod(self._places, self.shape[1])[::-1]
        )
        self._before = np.bincount(place, people.selected)[self._places]
        self._seats = np.bincount(self._runs.pool, self._before).astype(np.intp)
        # With no outcome, the best cutoff is the one that changes the fewest decisions.
        positive = (people.outcome.positive if people.outcome else people.selected)[self._order]
        self._running = [
            np.append(0, np.cumsum(each))
            for each in (positive, _chances(people.score[self._order], positive))
        ]
        self.everybody = self._tally(self._runs.sizes[:, None])

        self._scores = [self._sorted_scores(self._lever == lever) for lever in range(len(self.names))]
        self._cutoffs = [self._between(scores, lever) for lever, scores in enumerate(self._scores)]
        self.positions = np.array([len(cutoffs) for cutoffs in self._cutoffs])
        """How many each lever has."""
        self.unmitigated = np.array(
            [np.count_nonzero(own >= self._unmitigated_cutoff) for own in map(_distinct, self._scores)],
            dtype=np.intp,
        )
        for cutoffs, position in zip(self._cutoffs, self.unmitigated, strict=True):
            cutoffs[position] = self._unmitigated_cutoff

    def _sorted_scores(self, cells: Any) -> Floats:
        scores = np.sort(self._runs.score[np.repeat(cells[self._runs.cell], self._runs.sizes)], kind="stable")
        return scores[np.searchsorted(scores, -np.inf, side="right") :]

    def _between(self, scores: Floats, lever: int) -> Floats:
        """A cutoff above the highest score, one midway between each two, and one below the lowest."""
        if not len(scores):
            return np.array([self._unmitigated_cutoff])
        falling = _distinct(scores)[::-1]
        # Off centre by a hair of its own, so that rounding never decides between two groups' equal leads.
        part = 0.5 + 1e-6 * lever * self.is_quota
        between = np.maximum(
            falling[:-1] * part + falling[1:] * (1 - part), np.nextafter(falling[1:], np.inf)
        )
        clear = 2e-9 * part * max(abs(falling[0]), abs(falling[-1]), 1)
        return np.concatenate([[falling[0] + clear], between, [falling[-1] - clear]])

    @property
    def work(self) -> int:
        """To tally one choice."""
        centring = self._known.work(True) if self._has_unknown and self.is_quota else 0
        return self._runs.work(self.is_quota) + centring + 30 * self.shape[0] * self.shape[1]

    @cached_property
    def _has_unknown(self) -> bool:
        return bool((self._lever < 0).any())

    @cached_property
    def _known(self) -> _Runs:
        """The people whom levers move, as one pool."""
        sizes = np.array([len(scores) for scores in self._scores])
        levers = np.flatnonzero(sizes)
        return _Runs(np.concatenate(self._scores), sizes[levers], levers, np.zeros_like(levers))

    def cutoffs(self, choices: Ints, centred: bool = True) -> Floats:
        """Offsets are moved together until the people of known group have the seats that they had."""
        cutoffs = np.array([own[at] for own, at in zip(self._cutoffs, choices, strict=True)])
        seats = int(self._before[self._lever[self._runs.cell] >= 0].sum())
        if not (self.is_quota and centred and seats):
            return cutoffs
        shift = self._known.last_seat(cutoffs[self._known.cell], np.array([seats]))[0]
        return cutoffs + shift * cutoffs.any(axis=0)

    def __call__(self, choices: Ints) -> Tally:
        cutoffs = self.cutoffs(choices, centred=self._has_unknown)
        unmoved = np.full((1, choices.shape[1]), self._unmitigated_cutoff)
        by_run = np.concatenate([cutoffs, unmoved])[self._lever[self._runs.cell]]
        if not self.is_quota:
            return self._tally(self._runs.reaching(by_run))
        return self._tally(*self._runs.filling(by_run, self._seats))

    def _tally(self, sure: Ints, tied: Ints | None = None, chance: Any = 0) -> Tally:
        """From the number taken from the top of each run."""
        ends = self._runs.ends[:, None]
        parts = [sure * 1.0, *(running[ends] - running[ends - sure] for running in self._running)]
        if tied is not None:
            more = [tied, *(running[ends - sure] - running[ends - sure - tied] for running in self._running)]
            parts = [part + chance * extra for part, extra in zip(parts, more, strict=True)]
        whole = np.zeros((3, self.shape[0] * self.shape[1], sure.shape[1]))
        whole[:, self._places] = parts
        return Tally(*whole.reshape(3, *self.shape, -1))

    @cached_property
    def as_it_is(self) -> Tally:
        return self(self.unmitigated[:, None])

    def by_lever(self, counts: Floats) -> Floats:
        return (self._lever == np.arange(len(self.names))[:, None]) @ counts.sum(axis=0)

    def levers_of(self, groups: Labels) -> Any:
        """Groups by levers: which levers move people of each group."""
        moved = np.zeros((len(groups.names) + 1, len(self.names) + 1), dtype=bool)
        moved[groups.codes[self.member], self._lever] = True
        return moved[:-1, :-1]

    def taking(self, shares: Floats, of_positives: bool = False) -> Ints:
        """The choices by which every lever selects these shares of its people, or of its positives."""
        probes = np.rint(np.outer(self.positions - 1, np.linspace(0, 1, 41) ** 2)).astype(np.intp)
        cutoffs = self.cutoffs(probes, centred=False)
        tally = self._tally(self._runs.reaching(cutoffs[self._lever[self._runs.cell]]))
        curves = self.by_lever(tally.positives if of_positives else tally.selected)
        found = [np.interp(shares * curve[-1], curve, own) for curve, own in zip(curves, probes, strict=True)]
        return np.rint(found).astype(np.intp)


def _distinct(rising: Floats) -> Floats:
    return rising[np.append(rising[1:] > rising[:-1], True)[: len(rising)]]


def _sorted_within(place: Ints, score: Floats) -> tuple[Ints, Ints]:
    """The people in order of place and then of score, and the size of each place."""
    sizes = np.bincount(place)
    narrow = place.astype(np.int16) if len(sizes) < 2**15 else place  # sorts in linear time
    runs = np.split(np.argsort(narrow, kind="stable"), np.cumsum(sizes[sizes > 0])[:-1])
    return np.concatenate([rows[np.argsort(score[rows])] for rows in runs]), sizes


def _chances(score: Floats, positive: Any) -> Floats:
    """The share of positives among people of about each one's score, whatever their group."""
    from scipy.optimize import isotonic_regression

    edges = np.unique(score[:: len(score) // _CALIBRATION_BINS + 1])
    bins = np.searchsorted(edges[1:], score, side="right")
    sizes = np.bincount(bins)
    return isotonic_regression(np.bincount(bins, positive) / sizes, weights=sizes).x[bins]

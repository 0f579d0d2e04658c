"""How often a process that treats all groups alike would be out of bounds, by seeded simulation.

Groups are dealt to the people of each pool by lot. That is done on counts, so it costs no more for many people.
Where a metric is not made of counts, or the pools are too many, the groups' values are drawn from a normal curve.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.audit.assessment import GroupAssessment
from fairpromote.audit.funnel import Funnel
from fairpromote.audit.metrics import CountMetric
from fairpromote.audit.observed import Counts
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.audit.strata import combinations
from fairpromote.tables.labels import Labels

_MOST_DRAWS, _FEWEST_LOTS = 10_000, 400
_COUNTS_DRAWN, _PAIRS_DRAWN = 300_000, 2_000_000
_OUT_OF_REACH = 4
"""Standard errors on each side, beyond which chance is taken never to carry a pair."""


@np.errstate(all="ignore")
def chance_out_of_bounds(assessments: Sequence[GroupAssessment], funnel: Funnel | None, seed: int) -> float:
    random = np.random.default_rng(seed)
    by_lot: dict[bool, list[GroupAssessment]] = defaultdict(list)
    by_curve = []
    for each in filter(_is_within_reach, assessments):
        if _can_be_dealt(each):
            by_lot[funnel is not None and each.requirement.spans_stages].append(each)
        else:
            by_curve.append(each)
    within = 1.0
    for through_stages, dealt in by_lot.items():
        deal = _Deal(dealt, funnel if through_stages else None)
        if deal.draws < _FEWEST_LOTS:
            by_curve += dealt
        else:
            out = deal.strays(random, _FEWEST_LOTS)
            if not out.all():  # with many groups, a few draws often settle it
                out = np.r_[out, deal.strays(random, deal.draws - _FEWEST_LOTS + 1)]
            within *= 1 - out.mean()
    return float(1 - within * (1 - _strays_on_curve(by_curve, random))) if by_curve else float(1 - within)


def _can_be_dealt(each: GroupAssessment) -> bool:
    requirement, tallies, effect = each.requirement, each.tallies, each.comparison.estimates.design_effect
    independent = effect is None or np.nanmean(effect) < 1.1
    simple_pools = not requirement.each_pool or not (tallies.period or tallies.strata)
    return (
        isinstance(requirement.metric, CountMetric)
        and not requirement.adjusted
        and independent
        and simple_pools
    )


def _counted(each: GroupAssessment, rows: Ints) -> Bools:
    return each.judged[rows, :, None] & each.comparison.rivals(rows)


def _alike(each: GroupAssessment, rows: Ints) -> tuple[Estimates, Estimates]:
    """Every pair's estimates, had each row's groups all had the same value and spread."""
    estimates, sizes = each.comparison.for_chance, each.comparison.sizes[rows]

    def typical(values: Floats) -> Floats:
        known = sizes * np.isfinite(values[rows])
        return (np.vecdot(np.nan_to_num(values[rows]), known) / known.sum(axis=1))[:, None, None]

    spread = None if estimates.spread is None else np.sqrt(typical(estimates.spread**2))
    own, other = (
        Estimates(side.scale, typical(estimates.value), side.effective, spread)
        for side in each.comparison.every_pair(rows, for_chance=True)
    )
    return own, other


def _moved(side: Estimates, by: Any) -> Estimates:
    value = side.value + by * np.sqrt(side.variance)
    return side.at(np.clip(value, 0, 1) if side.spread is None else value)


def _is_within_reach(each: GroupAssessment) -> bool:
    for rows in each.comparison.in_batches(np.arange(len(each.judged))):
        own, other = _alike(each, rows)
        for reach in (-_OUT_OF_REACH, _OUT_OF_REACH):
            if (_counted(each, rows) & each.strays(_moved(own, reach), _moved(other, -reach))).any():
                return True
    return False


def _strays_on_curve(assessments: Sequence[GroupAssessment], random: np.random.Generator) -> float:
    widest = max(each.judged.shape[1] for each in assessments)
    out = np.zeros(int(np.clip(_PAIRS_DRAWN // (widest**2 * len(assessments)), 20, _MOST_DRAWS)), dtype=bool)
    seeds: dict[object, int] = defaultdict(lambda: int(random.integers(2**32)))
    for each in assessments:
        (count, groups), requirement = each.judged.shape, each.requirement
        # Checks on the same numbers get the same luck.
        luck = np.random.default_rng(
            seeds[requirement.metric.name, requirement.attribute, requirement.stage, each.by]
        )
        step = max(_PAIRS_DRAWN // (len(out) * groups**2), 1)
        for rows in np.split(np.arange(count), range(step, count, step)):
            if out.all():
                return 1.0
            (own, other), z = _alike(each, rows), luck.standard_normal((len(out), len(rows), groups))[~out]
            astray = each.strays(_moved(own, z[..., None]), _moved(other, z[..., None, :]))
            out[~out] = (astray & _counted(each, rows)).any(axis=(1, 2, 3))
    return float(out.mean())


@dataclass(frozen=True)
class _Deal:
    """People keep their pool and their fate, and the combinations of groups are dealt among them."""

    assessments: Sequence[GroupAssessment]
    funnel: Funnel | None

    @cached_property
    def _people(self) -> Any:
        return self.funnel.people if self.funnel else self.assessments[0].tallies

    @cached_property
    def _strata(self) -> Labels:
        people = self._people
        own = self.funnel.strata if self.funnel else people.strata
        parts = [part for part in (people.pools, own or people.period) if part]
        return combinations(parts) if parts else Labels(np.zeros_like(self._kinds.codes), ("",))

    @cached_property
    def _kinds(self) -> Labels:
        """Each person's combination of groups."""
        names = dict.fromkeys(each.requirement.attribute or "" for each in self.assessments)
        return combinations([self._people.attributes[name].groups for name in names])

    def _quadrants(self, each: GroupAssessment) -> Ints:
        """Each person's entry of `Counts` in this assessment, or -1 if they are not in it."""
        if self.funnel:
            judged, passed = self.funnel.fates(each.requirement.stage)
            return np.where(judged, 2 * passed, -1)
        observed = each.tallies.observed
        return observed.quadrant if each.requirement.metric.needs else 2 * observed.selected

    @cached_property
    def _fates(self) -> Labels:
        distinct = {
            (each.requirement.stage, bool(each.requirement.metric.needs)): each for each in self.assessments
        }
        return combinations(
            [Labels(self._quadrants(each), ("",) * 4) for each in distinct.values()]
        ).present()

    @property
    def draws(self) -> int:
        kinds = len(self._kinds.names)
        counts = len(self._strata.names) * kinds * max(len(self._fates.names) - 1, 1) * max(kinds // 16, 1)
        return min(_COUNTS_DRAWN // counts, _MOST_DRAWS)

    def _by_stratum(self, labels: Labels) -> Ints:
        shape = len(self._strata.names), len(labels.names)
        return np.bincount(
            self._strata.codes * shape[1] + labels.codes, minlength=shape[0] * shape[1]
        ).reshape(shape)

    def _tables(self, random: np.random.Generator, draws: int) -> Floats:
        """People by fate, draw, stratum and combination of groups."""
        left = np.repeat(self._by_stratum(self._fates).T[:, None], draws, axis=1)
        tables = np.empty((*left.shape, len(self._kinds.names)))
        for kind, sizes in enumerate(self._by_stratum(self._kinds).T):
            to_deal, rest = np.broadcast_to(sizes, left.shape[1:]), left.sum(axis=0)
            for fate in range(len(left)):
                rest = rest - left[fate]
                dealt = random.hypergeometric(left[fate], rest, to_deal) if fate < len(left) - 1 else to_deal
                tables[fate, ..., kind], to_deal = dealt, to_deal - dealt
                left[fate] -= dealt
        return tables

    def strays(self, random: np.random.Generator, draws: int) -> Bools:
        """For each draw, whether any requirement is out of bounds."""
        tables, out = self._tables(random, draws), np.zeros(draws, dtype=bool)
        for each in self.assessments:
            groups = self._people.attributes[each.requirement.attribute].groups
            membership = _one_of(self._kinds, groups.codes)[:, None] == np.arange(each.judged.shape[1])
            quadrants = np.arange(4)[:, None] == _one_of(self._fates, self._quadrants(each))
            counts = np.tensordot(quadrants * 1.0, tables[:, ~out], 1)
            out[~out] = _counts_stray(each, np.tensordot(counts, membership * 1.0, 1))
            if out.all():
                break
        return out


def _one_of(classes: Labels, values: Ints) -> Ints:
    """The value that each class's people share."""
    shared = np.full(len(classes.names), -1)
    shared[classes.codes] = values
    return shared


def _counts_stray(each: GroupAssessment, counts: Floats) -> Bools:
    """From counts by quadrant, draw, stratum and group."""
    metric: Any = each.requirement.metric
    if not metric.adjusts_for_pools and not each.by:
        counts = counts.sum(axis=2, keepdims=True)
    hits, people = (np.broadcast_to(part, counts.shape[1:]) for part in metric.fraction(Counts(*counts)))
    trials = metric.trials(Counts(*counts)) if metric.trials else people
    value, counted = hits / people, _counted(each, np.arange(len(each.judged)))
    out = np.zeros(len(value), dtype=bool)
    for rival in np.flatnonzero(counted.any(axis=(0, 1))):
        own, other = (
            Estimates("share", value, trials),
            Estimates("share", value[..., [rival]], trials[..., [rival]]),
        )
        if not each.by and value.shape[1] > 1:
            weight = pool_weights(people, people[..., [rival]])
            total = weight.sum(axis=1, keepdims=True)
            own, other = (
                replace(
                    side,
                    value=(weight * np.nan_to_num(side.value)).sum(axis=1, keepdims=True) / total,
                    effective=2 * total,
                )
                for side in (own, other)
            )
        out |= (each.strays(own, other) & counted[..., rival]).any(axis=(1, 2))
    return out

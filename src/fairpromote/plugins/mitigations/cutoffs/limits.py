"""How tallies stand against the requirements: by how much they miss, and how likely new people are to."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from fairpromote import (
    Audit,
    Counts,
    Floats,
    Observed,
    Requirement,
    Setting,
    pool_weights,
)
from fairpromote.plugins.mitigations.cutoffs.requirements import mirror_of
from fairpromote.plugins.mitigations.cutoffs.scope import Scope
from fairpromote.plugins.mitigations.cutoffs.tallies import Tallies, Tally

_PRIOR_POSITIVES = 50
"""In a group with this many positives, what its scores foretell counts as much as its own outcomes."""
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Standing:
    misses: Floats
    """For each requirement and choice: the sum of the squared standard errors by which it is missed."""
    risk: Floats
    """The chances of a miss in the population, summed over the comparisons that take a margin."""
    narrowest: Floats
    """The fewest standard errors between such a comparison and its bound."""


@dataclass(frozen=True)
class _Compared:
    """Arrays of rows by choices."""

    own: Floats
    other: Floats
    own_people: Floats
    other_people: Floats
    """How many independent people each value rests on; 0 where it is undefined."""


class _Pairs:
    """One metric's values for the pairs of groups in a scope."""

    def __init__(self, scope: Scope, tallies: Tallies) -> None:
        self.scope, self.everybody = scope, tallies.everybody
        self.metric: Any = scope.requirement.metric
        groups = scope.groups
        self._membership = (groups.codes[tallies.member] == np.arange(len(groups.names))[:, None]) * 1.0
        pools = np.arange(len(scope.stratum))
        is_own_stratum = scope.strata == len(pools) and np.array_equal(scope.stratum, pools)
        self._merging = (
            None
            if is_own_stratum
            else sparse.csr_array((np.ones(len(pools)), (scope.stratum, pools)), (scope.strata, len(pools)))
        )
        self._totals = {steadied: self._counts(self.everybody, steadied) for steadied in (False, True)}
        # With all, half and none selected. A metric that none defines, as TPR without positives, is left to the audit.
        probes = Tally(*(each * np.array([1, 0.5, 0]) for each in vars(self.everybody).values()))
        _, self._bottoms, self._trials = self.measured(probes)
        pairs = scope.pairs(self._bottoms.max(axis=2) > 0)
        self.own, self.other, self.stratum, self._shared = pairs.own, pairs.other, pairs.stratum, pairs.shared

    def _grouped(self, counts: Floats) -> Floats:
        """Strata by groups by choices."""
        if self._merging is not None:
            counts = (self._merging @ counts.reshape(len(counts), -1)).reshape(-1, *counts.shape[1:])
        return self._membership @ counts

    @cached_property
    def _trust(self) -> Floats:
        positives = self._grouped(self.everybody.positives).sum(axis=0)
        return positives / (positives + _PRIOR_POSITIVES)

    def _counts(self, tally: Tally, steadied: bool) -> tuple[Floats, Floats]:
        """The selected, and the positives among them. A small group's outcomes are steadied by its scores."""
        positives = self._grouped(tally.positives) if self.metric.needs else np.zeros(1)
        if steadied:
            positives = self._trust * positives + (1 - self._trust) * self._grouped(tally.expected)
        return self._grouped(tally.selected), positives

    @np.errstate(all="ignore")
    def measured(self, tally: Tally, steadied: bool = False) -> list[Floats]:
        """For each stratum and group: the value, its denominator, and the coin flips that would vary as much."""
        (selected, tp), (size, positives) = self._counts(tally, steadied), self._totals[steadied]
        rejected = size + self.scope.fallen[..., None] - selected
        counts = Counts(rejected - positives + tp, positives - tp, selected - tp, tp)
        top, bottom = self.metric.fraction(counts)
        bottom = np.where(bottom > 1e-9, bottom, 0)
        trials = np.nan_to_num(self.metric.trials(counts)) if self.metric.trials else bottom
        return [top / np.where(bottom > 0, bottom, np.inf), bottom, np.maximum(trials, 1) * (bottom > 0)]

    @cached_property
    def _fixed_mix(self) -> list[tuple[Any, Floats]] | None:
        """Where no cutoff moves the denominators: each side's weights on the strata's values, and its people."""
        bottom, trials = self._bottoms, self._trials
        if not np.allclose(bottom, bottom[..., :1]):
            return None
        mix = self._mix(bottom[..., :1])
        pool, row = np.nonzero(mix[..., 0])
        shape = len(self.own), bottom.shape[0] * bottom.shape[1]
        return [
            (
                sparse.csr_array((mix[pool, row, 0], (row, pool * bottom.shape[1] + side[row])), shape),
                _people(mix, trials[:, side, :1]),
            )
            for side in (self.own, self.other)
        ]

    def _mix(self, bottom: Floats) -> Floats:
        """Mantel and Haenszel's weights: strata by pairs by choices."""
        weights = pool_weights(bottom[:, self.own], bottom[:, self.other]) * self._shared[..., None]
        return weights / np.maximum(weights.sum(axis=0), _ROUNDING)

    @property
    def work(self) -> int:
        strata, groups = self.scope.fallen.shape
        mixing = 0 if self.stratum is not None else strata * (2 if self._fixed_mix else 40)
        return 30 * strata * groups + len(self.own) * (mixing + 50)

    def __call__(self, tally: Tally, steadied: bool = False) -> _Compared:
        value, bottom, trials = self.measured(tally, steadied)
        sides = self.own, self.other
        if self.stratum is not None:
            return _Compared(*(each[self.stratum, side] for each in (value, trials) for side in sides))
        if self._fixed_mix:
            values = (weights @ value.reshape(-1, value.shape[2]) for weights, _ in self._fixed_mix)
            return _Compared(*values, *(people for _, people in self._fixed_mix))
        mix = self._mix(bottom)
        values = ((mix * value[:, side]).sum(axis=0) for side in sides)
        return _Compared(*values, *(_people(mix, trials[:, side]) for side in sides))


def _people(mix: Floats, trials: Floats) -> Floats:
    """Kish's effective size of a weighted mean over pools."""
    spread = (mix**2 / np.maximum(trials, 1)).sum(axis=0)
    return 1 / np.where(spread > 0, spread, np.inf)


def _variance(rate: Floats, people: Floats) -> Floats:
    """By Agresti and Coull's estimate of the rate, so that 0 or 1 is never taken to be certain."""
    people = np.maximum(people, 1)
    shrunk = (rate * people + 2) / (people + 4)
    return shrunk * (1 - shrunk) / people


class _Limit:
    """One requirement, on every pair of groups that it compares."""

    def __init__(self, scope: Scope, tallies: Tallies, setting: Setting, takes_margin: bool) -> None:
        requirement, people, comparisons = scope.requirement, scope.people, scope.comparisons
        self.requirement, self.pairs, self._comparisons = requirement, _Pairs(scope, tallies), comparisons
        self._was = self.pairs(tallies.as_it_is)
        self._inflation, self._room = 1.0, 0.0
        if people.person is not None and np.bincount(people.person).max() > 1:
            # One person's several rows say less than several people would.
            audit = Audit(
                setting.requirements,
                Observed(people.selected, outcome=people.outcome, person=people.person),
                {},
            )
            self._inflation = np.sqrt(audit.estimates(requirement.metric.name).design_effect.item())
        if requirement.gates and requirement.decide_on == "interval" and requirement.kind.interval_field:
            shared = comparisons * (comparisons + 1) / 2 if requirement.against == "best" else 1
            self._room = -ndtri((1 - setting.policy.confidence) / 2 / shared)
        self.takes_margin = takes_margin or bool(self._room)

    def _errors(self, now: _Compared, capped: bool = False) -> Iterator[Floats]:
        """For each side, how many standard errors each pair is inside its bound."""
        own, other = _variance(now.own, now.own_people), _variance(now.other, now.other_people)
        mirror = mirror_of(self.requirement)
        for side in self.requirement.inequalities(self._comparisons):
            slack = side.own * now.own + side.other * now.other + side.constant + _ROUNDING
            if capped and mirror:  # a margin is no reason to lift a group past its reference
                at_parity = (side.own + side.other) * now.other + side.constant
                slack = np.minimum(
                    slack,
                    np.maximum(
                        at_parity, side.own * self._was.own + side.other * self._was.other + side.constant
                    ),
                )
            yield slack / np.sqrt(side.own**2 * own + side.other**2 * other) - side.standard_errors
        if mirror and not capped:
            slack, was = (
                mirror.own * each.own + mirror.other * each.other + mirror.constant
                for each in (now, self._was)
            )
            yield (slack - np.minimum(was, 0) + _ROUNDING) / np.sqrt(own + other)

    def miss(self, now: _Compared) -> Floats:
        """An undefined value never passes, and counts as one standard error."""
        undefined = (now.own_people == 0) | (now.other_people == 0)
        if self.requirement.kind.divides:
            any_rival_will_do = self.requirement.against == "best" and not self.pairs.metric.lower_is_better
            undefined = undefined | (
                (now.other.max(axis=0, initial=0) if any_rival_will_do else now.other) < 1e-9
            )
        squares = sum(np.square(np.minimum(errors, 0)) for errors in self._errors(now))
        return (squares + undefined).sum(axis=0)

    def margins(self, tally: Tally, now: _Compared) -> Floats:
        steadied = self.pairs(tally, steadied=True) if self.pairs.metric.needs else now
        return np.concatenate(list(self._errors(steadied, capped=True))) / self._inflation - self._room


class Limits:
    def __init__(
        self,
        scopes: Sequence[Scope],
        tallies: Tallies,
        setting: Setting,
        takes_margin: Callable[[Requirement], bool],
    ) -> None:
        self._limits = [_Limit(scope, tallies, setting, takes_margin(scope.requirement)) for scope in scopes]

    @property
    def scopes(self) -> list[Scope]:
        return [limit.pairs.scope for limit in self._limits]

    @property
    def takes_margin(self) -> bool:
        return any(limit.takes_margin for limit in self._limits)

    @property
    def work(self) -> int:
        """To judge one choice."""
        return sum(limit.pairs.work for limit in self._limits)

    def only(self, scopes: Sequence[Scope]) -> "Limits":
        some = copy(self)
        some._limits = [limit for limit in self._limits if limit.pairs.scope in scopes]
        return some

    def would_meet(self, tally: Tally, at: int, loosened: Requirement) -> bool:
        """Whether one choice meets the requirement at this position, under other bounds."""
        limit = copy(self._limits[at])
        limit.requirement = loosened
        return not limit.miss(limit.pairs(tally)).item()

    def __call__(self, tally: Tally, with_risk: bool) -> Standing:
        choices = tally.selected.shape[2]
        misses, risk, narrowest = [], np.zeros(choices), np.full(choices, np.inf)
        for limit in self._limits:
            now = limit.pairs(tally)
            misses.append(limit.miss(now))
            if with_risk and limit.takes_margin:
                margins = limit.margins(tally, now)
                risk, narrowest = (
                    risk + ndtr(-margins).sum(axis=0),
                    np.minimum(narrowest, margins.min(axis=0, initial=np.inf)),
                )
        return Standing(np.reshape(misses, (-1, choices)), risk, narrowest)

"""The pairs of groups that a requirement compares in a round, and the pools that they are compared over."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote import Bools, Floats, Ints, Labels, Parties, Requirement, Round, pool_codes


@dataclass(frozen=True)
class Pairs:
    own: Ints
    other: Ints
    stratum: Ints | None
    """The one that each pair is compared in; None where there are several."""
    shared: Any = None
    """Then, strata by pairs: those that it is compared over."""


@dataclass(frozen=True, eq=False)
class Scope:
    """A *stratum* is some of the round's pools, which a requirement counts as one."""

    requirement: Requirement
    people: Round
    is_bottom_line: bool = False
    """Whether those who fell at a stage count too."""
    within: Labels | None = None
    """What stands in for the policy's pools, where the requirement is for each."""

    @cached_property
    def _part(self) -> Ints:
        """Of each of the round's pools: the stated pool, or the period, that is judged on its own."""
        pool, sizes = pool_codes(self.people.pools, len(self.people))
        part = np.zeros(len(sizes), dtype=np.intp)
        if self.requirement.each_pool and self._stated_pools:
            part[pool] = self._stated_pools.codes
        return part

    @property
    def _weighs(self) -> bool:
        """Whether a pair is compared over several of the round's pools, by Mantel and Haenszel's weights."""
        requirement, people = self.requirement, self.people
        has_several = not requirement.each_pool or bool(people.period and people.stated_pools)
        return bool(requirement.attribute) and requirement.metric.adjusts_for_pools and has_several

    @cached_property
    def stratum(self) -> Ints:
        """Of each of the round's pools. With periods, the round has one for each stated pool and period."""
        return np.arange(len(self._part)) if self._weighs else self._part

    @property
    def strata(self) -> int:
        is_by_part = self.requirement.each_pool and not self._weighs
        return (
            len(self._stated_pools.names)
            if is_by_part and self._stated_pools
            else int(self.stratum.max()) + 1
        )

    @property
    def _stated_pools(self) -> Labels | None:
        return self.within or self.people.stated_pools or self.people.pools

    @cached_property
    def groups(self) -> Labels:
        if self.requirement.attribute is None:
            return Labels(np.zeros(len(self.people), dtype=np.int8), ("everybody",))
        return self.people.attributes[self.requirement.attribute].groups

    @cached_property
    def _fallen(self) -> tuple[Ints, Ints]:
        """The pool and the group of each who fell at a stage."""
        fallen, name = self.people.fallen, self.requirement.attribute
        if not (self.is_bottom_line and fallen and name):
            return np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp)
        group = fallen.attributes[name].groups.codes
        pool = fallen.pools.codes if fallen.pools else np.zeros_like(group)
        counted = (group >= 0) & (pool >= 0)
        return pool[counted], group[counted]

    @cached_property
    def fallen(self) -> Floats:
        """Strata by groups. A part of a round bears its part of them."""
        counts = np.zeros((self.strata, len(self.groups.names)))
        np.add.at(counts, (self.stratum[self._fallen[0]], self._fallen[1]), 1)
        return counts * len(self.people) / self.people.fallen.beside if self.people.fallen else counts

    @cached_property
    def _parties(self) -> Parties:
        (pool, group), name = self._fallen, self.requirement.attribute or ""
        attribute, pools = self.people.attributes[name], self._stated_pools
        if len(group):
            attribute = replace(
                attribute, groups=Labels(np.append(self.groups.codes, group), self.groups.names)
            )
            pools = pools and Labels(np.append(pools.codes, self._part[pool]), pools.names)
        return self.requirement.among({name: attribute}, pools)

    @property
    def waived(self) -> list[int]:
        """The groups that a requirement on the pools combined does not judge."""
        return [group for _, group in self._parties.waivers]

    @property
    def comparisons(self) -> int:
        """The number that a test adjusts for."""
        return self._parties.comparisons if self.requirement.attribute else 1

    def watched(self) -> Iterator["Scope"]:
        """Each pool, and each period: one that is out of bounds beyond chance keeps them all from passing."""
        requirement, people = self.requirement, self.people
        if requirement.each_pool or not requirement.gates or not requirement.attribute or self.is_bottom_line:
            return
        each = replace(requirement, each_pool=True, waivers=())
        if requirement.watches_pools and people.stated_pools:
            yield Scope(replace(each, waivers=requirement.pool_waivers), people)
        if people.period:
            yield Scope(each, people, within=people.period)

    def pairs(self, able: Bools) -> Pairs:
        """`able` is strata by groups. A pair that is nowhere able together is left to the audit."""
        if self.requirement.attribute is None:
            return Pairs(*np.zeros((3, 1), dtype=np.intp))
        if not self._weighs:
            part, own, other = self._parties.pairs(able)
            return Pairs(own, other, part)
        part, own, other = self._parties.pairs()
        shared = able[:, own] & able[:, other] & (self._part[:, None] == part)
        meet = shared.any(axis=0)
        if len(able) == 1:
            return Pairs(own[meet], other[meet], part[meet] * 0)
        return Pairs(own[meet], other[meet], None, shared[:, meet])

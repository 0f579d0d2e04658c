"""The pairs of groups that a requirement compares in a round, and the pools that they are compared over."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote import Floats, Ints, Labels, Parties, Requirement, Round, pool_codes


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
    def stratum(self) -> Ints:
        """Of each of the round's pools. With periods, the round has one for each stated pool and period."""
        pool, sizes = pool_codes(self.people.pools, len(self.people))
        stratum = np.zeros(len(sizes), dtype=np.intp)
        if self.requirement.each_pool and self._stated_pools:
            stratum[pool] = self._stated_pools.codes
        elif self.requirement.attribute and self.requirement.metric.adjusts_for_pools:
            stratum = np.arange(len(sizes))
        return stratum

    @property
    def strata(self) -> int:
        stated = self._stated_pools
        return len(stated.names) if self.requirement.each_pool and stated else int(self.stratum.max()) + 1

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
        """The stratum and the group of each who fell at a stage."""
        fallen, name = self.people.fallen, self.requirement.attribute
        if not (self.is_bottom_line and fallen and name):
            return np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp)
        group = fallen.attributes[name].groups.codes
        pool = fallen.pools.codes if fallen.pools else np.zeros_like(group)
        counted = (group >= 0) & (pool >= 0)
        return self.stratum[pool[counted]], group[counted]

    @cached_property
    def fallen(self) -> Floats:
        """Strata by groups. A part of a round bears its part of them."""
        counts = np.zeros((self.strata, len(self.groups.names)))
        np.add.at(counts, self._fallen, 1)
        return counts * len(self.people) / self.people.fallen.beside if self.people.fallen else counts

    @cached_property
    def _parties(self) -> Parties:
        (stratum, group), name = self._fallen, self.requirement.attribute or ""
        attribute, pools = self.people.attributes[name], self._stated_pools
        if len(group):
            attribute = replace(
                attribute, groups=Labels(np.append(self.groups.codes, group), self.groups.names)
            )
            pools = pools and Labels(np.append(pools.codes, stratum), pools.names)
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

    def pairs(self, able: Any) -> tuple[Ints | None, Ints, Ints]:
        """Each pair's stratum (None for all of them, weighted), group and rival.

        `able` is strata by groups. A pair that is nowhere able together is left to the audit.
        """
        if self.requirement.attribute is None:
            return None, np.zeros(1, dtype=np.intp), np.zeros(1, dtype=np.intp)
        if self.requirement.each_pool:
            return self._parties.pairs(able)
        _, own, other = self._parties.pairs()
        meet = (able[:, own] & able[:, other]).any(axis=0)
        return None, own[meet], other[meet]

"""What a policy means: its checks as requirements, which the audit and every mitigation read."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fairpromote.arrays import Bools, Ints
from fairpromote.audit.checks import KINDS, CheckKind, Inequality
from fairpromote.audit.metrics import METRICS, CountMetric, Metric
from fairpromote.audit.observed import cell_codes
from fairpromote.cohort.groups import Attribute
from fairpromote.names import key
from fairpromote.policy.checks import DECISION, Bounds, Check, DecideOn, Waiver
from fairpromote.policy.data import ExcludeBelow
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels


@dataclass(frozen=True, kw_only=True)
class Requirement:
    """One bound on one metric, between the groups of one attribute. `among` finds the pairs of groups."""

    check: int
    """The position of its check in the policy's `checks`."""
    kind: CheckKind
    metric: Metric
    bounds: Bounds
    attribute: str | None = None
    """None for a bound on everybody together."""
    against: Literal["reference", "best"] | None = None
    each_pool: bool = False
    """Whether it holds within each pool, and not for the pools combined."""
    exclude_below: ExcludeBelow | None = None
    severity: Literal["error", "warn"] = "error"
    gates: bool = True
    """Whether missing it counts towards the verdict."""
    decide_on: DecideOn = "evidence"
    within_chance: Literal["inconclusive", "warn"] = "inconclusive"
    adjusted: bool = False
    """Whether it bounds the ratio among people with the same controls."""
    watches_pools: bool = False
    """Whether one pool that is out of bounds beyond chance keeps the pools combined from passing."""
    max_drop: float | None = None
    waivers: tuple[Waiver, ...] = ()
    """Those for this check and attribute that have not expired."""
    pool_waivers: tuple[Waiver, ...] = ()
    """Those for single pools, where it only watches them."""
    stage: str | None = None
    """A stage's name, or `DECISION`. None for the bottom line, and where there are no stages."""

    @property
    def spans_stages(self) -> bool:
        """Whether it can be asked of each stage, of which nothing is known but who passed."""
        return isinstance(self.metric, CountMetric) and not self.metric.needs and self.kind.compares_groups

    @property
    def is_one_step(self) -> bool:
        """Whether it is for one step of several, with the same bound on the bottom line."""
        return self.stage is not None and self.spans_stages

    @property
    def allows_absence(self) -> bool:
        """Whether a group may have nobody here and the system still pass."""
        return self.each_pool or self.is_one_step

    @property
    def family(self) -> tuple[object, ...]:
        """Equal for requirements that rest on the same tests of chance, and so share an allowance."""
        return self.metric.name, self.attribute, self.against, self.stage, self.each_pool, self.adjusted

    def shown_by_pool(self) -> "Requirement":
        """For each pool's own findings, where the policy does not ask for them."""
        return replace(self, each_pool=True, gates=False, max_drop=None, waivers=self.pool_waivers)

    def value_in(self, finding: Any) -> float | None:
        """The judged number of a finding, new or stored."""
        return getattr(
            getattr(finding, "adjusted", None) if self.adjusted else finding, self.kind.field, None
        )

    def intervals_in(self, finding: Any) -> Iterator[tuple[Any, Any]]:
        """Those of its intervals for that number that are defined: the plain one, then the simultaneous."""
        holder = getattr(finding, "adjusted", None) if self.adjusted else finding
        fields = filter(None, (self.kind.interval_field, self.kind.simultaneous_field))
        return filter(None, (getattr(holder, field, None) for field in fields))

    def __str__(self) -> str:
        scope = (f" by {self.attribute}" if self.attribute else "") + (" in each pool" * self.each_pool)
        return f"{self.metric.name} {self.kind.brief(self.bounds)}{scope}"

    def inequalities(self, comparisons: int = 1) -> list[Inequality]:
        """The bound for solvers, to hold for every pair. Only a test needs the number of `comparisons`."""
        both = self.kind.inequalities(self.bounds, comparisons)
        if self.against != "best":
            return both
        # Nobody is better off than the best, so one side says it all.
        return [side for side in both if (side.own < 0) == self.metric.lower_is_better]

    def loosened(self, by: float) -> "Requirement":
        """Moved the fraction `by` of the way to a bound that anything meets, and rounded outward."""
        return replace(self, bounds=self.kind.loosened(self.bounds, by))

    def among(self, attributes: Mapping[str, Attribute], pools: Labels | None) -> "Parties":
        """Whom it compares among these people. For a requirement with an `attribute`."""
        attribute = attributes[self.attribute or ""]
        codes, shape = cell_codes(attribute.groups, pools if self.each_pool else None)
        sizes = np.bincount(codes + 1, minlength=shape[0] * shape[1] + 1)[1:].reshape(shape)
        return Parties(self, attribute, pools, sizes)


@dataclass(frozen=True)
class Parties:
    """Whom a requirement compares. Each array has a column a group, and a row a pool or one row for all."""

    requirement: Requirement
    attribute: Attribute
    pools: Labels | None
    sizes: Ints

    @property
    def reference(self) -> int | None:
        """The code of the group that the others are set against; None for the best-off."""
        return self.attribute.reference if self.requirement.against == "reference" else None

    @property
    def weighs_pools(self) -> bool:
        """Whether each pair's values are taken over the pools that they share, by `pool_weights`."""
        requirement = self.requirement
        return self.pools is not None and not requirement.each_pool and requirement.metric.adjusts_for_pools

    @cached_property
    def excluded(self) -> Bools:
        """Listed, but neither judged nor a rival."""
        rule, people = self.requirement.exclude_below, len(self.attribute.groups.codes)
        in_row = self.pools.sizes[:, None] if self.pools and self.requirement.each_pool else people
        excluded = too_small(self.sizes.sum(axis=0), people, rule) | too_small(self.sizes, in_row, rule)
        if self.reference is not None:
            excluded[:, self.reference] = False
        return excluded

    @cached_property
    def waivers(self) -> dict[tuple[int, int], Waiver]:
        """By row and group."""
        found = {}
        for waiver in self.requirement.waivers:
            group = self.attribute.groups.find(waiver.group)
            row = self.pools.find(waiver.pool) if self.pools and waiver.pool is not None else 0
            if group is not None and row is not None:
                found[row, group] = waiver
        return found

    @cached_property
    def accountable(self) -> Bools:
        """Whose verdict counts. A group that has nobody left at all is among them, and cannot pass."""
        accountable = ~self.excluded & ((self.sizes > 0) | (not self.requirement.allows_absence))
        for cell in self.waivers:
            accountable[cell] = False
        if self.reference is not None:
            accountable[:, self.reference] = False
        return accountable

    @cached_property
    def judged(self) -> Bools:
        """Who must meet the bound: those present, unless they are excluded, waived or the reference."""
        return self.accountable & (self.sizes > 0)

    @cached_property
    def rivals(self) -> Bools:
        """Against whom. A waiver does not stop a group from being another's rival."""
        rivals = (self.sizes > 0) & ~self.excluded
        return rivals if self.reference is None else rivals & (np.arange(rivals.shape[1]) == self.reference)

    @cached_property
    def alone(self) -> Bools:
        """A column of whether each row has fewer than two groups to compare."""
        return ((self.sizes > 0) & ~self.excluded).sum(axis=1, keepdims=True) < 2

    def pairs(self, able: Any = True) -> tuple[Ints, Ints, Ints]:
        """The row, the group and the rival of every comparison, among the cells marked `able`."""
        row, own = np.nonzero(self.judged & able)
        pair, other = np.nonzero((self.rivals & able)[row])
        distinct = own[pair] != other
        return row[pair][distinct], own[pair][distinct], other[distinct]

    @property
    def comparisons(self) -> int:
        """The number of tests that Holm's adjustment runs over."""
        return max(int(np.maximum(((self.sizes > 0) & ~self.excluded).sum(axis=1) - 1, 0).sum()), 1)


def too_small(sizes: Any, everybody: Any, rule: ExcludeBelow | None) -> Bools:
    if rule is None:
        return np.zeros(sizes.shape, dtype=bool)
    return sizes < rule.count if rule.count else sizes / np.maximum(everybody, 1) < rule.share


@dataclass(frozen=True)
class Requirements:
    """All that a policy asks, warnings included. It needs no data, and skips a check that is not valid.

    Iterating gives those on the system's own step, which are the ones that a mitigation can move.
    """

    policy: Policy
    metrics: Mapping[str, Metric] = field(default_factory=lambda: METRICS)
    kinds: Mapping[str, CheckKind] = field(default_factory=lambda: KINDS)
    today: date = field(default_factory=lambda: datetime.now(UTC).date())
    """The day by which waivers have expired or not."""
    wanted: Callable[[Requirement], bool] = lambda _: True
    origins: tuple[int, ...] | None = None
    """Where the policy was cut down from another: each check's position in that one."""

    def __iter__(self) -> Iterator[Requirement]:
        return iter(self._compiled)

    def __len__(self) -> int:
        return len(self._compiled)

    def only(self, test: Callable[[Requirement], bool]) -> "Requirements":
        """Some of them, with their positions and waivers unchanged."""
        return replace(self, wanted=lambda requirement: self.wanted(requirement) and test(requirement))

    def without_outcome(self) -> "Requirements":
        """What can be asked of new candidates' selection rates. If none of it gates, the four-fifths rule does."""
        policy = self.policy
        kept = [
            (at, check.model_copy(update={"max_drop": None, "overall": None}))
            for at, check in enumerate(policy.checks)
            if check.compares_groups and not self.metrics[check.metric].needs
            if policy.controls or not check.adjusted
        ]
        # Candidates without the stages' columns have only the system's own step.
        waivers = [
            waiver.model_copy(update={"check": now, "stage": waiver.stage if policy.stages else None})
            for now, (at, _) in enumerate(kept)
            for waiver in policy.waivers
            if any(each.check == at and self.fits(waiver, each) for each in self)
            if policy.stages or key(waiver.stage or DECISION) == DECISION
        ]
        if not any(check.severity == "error" for _, check in kept):
            kept.append((0, Check(metric="selection_rate", ratio=Bounds(min=0.8), against="best")))
        policy = policy.model_copy(update={"checks": [check for _, check in kept], "waivers": waivers})
        return replace(self, policy=policy, origins=tuple(at for at, _ in kept))

    @property
    def own_step(self) -> str | None:
        return DECISION if self.policy.stages else None

    @property
    def bottom_line(self) -> list[Requirement]:
        """With stages, those on everybody who entered."""
        return [each for each in self.at_every_step if self.policy.stages and each.stage is None]

    @cached_property
    def _compiled(self) -> list[Requirement]:
        return [each for each in self.at_every_step if each.stage == self.own_step]

    @cached_property
    def at_every_step(self) -> list[Requirement]:
        checks = [(at, check) for at, check in enumerate(self.policy.checks) if check]
        compiled = (
            each for at, check in checks if check.metric in self.metrics for each in self._of(at, check)
        )
        return list(filter(self.wanted, compiled))

    def _of(self, position: int, check: Check) -> Iterator[Requirement]:
        policy = self.policy
        plain = [
            Requirement(
                check=position,
                kind=kind,
                metric=self.metrics[check.metric],
                bounds=bounds,
                severity=check.severity,
                gates=check.severity == "error",
                decide_on=check.decide_on or policy.decide_on,
                within_chance=policy.within_chance,
                adjusted=check.adjusted,
                max_drop=check.max_drop,
                stage=self.own_step,
            )
            for kind, bounds in bounds_of(check, self.kinds)
        ]
        steps = [*(stage.name for stage in policy.stages), DECISION, None] if policy.stages else [None]
        for name in self.attributes_of(check):
            protected = [policy.protected.get(part) for part in policy.attributes[name]]
            has_reference = all(part and part.reference is not None for part in protected)
            own_rule = protected[0].exclude_below if len(protected) == 1 and protected[0] else None
            for each in (each for each in plain if each.kind.compares_groups):
                compared = replace(
                    each,
                    attribute=name,
                    against=check.against if has_reference else "best",
                    exclude_below=check.exclude_below or own_rule or policy.exclude_below,
                )
                for step in steps if each.spans_stages else [each.stage]:
                    yield from self._over_pools(replace(compared, stage=step), check)
        yield from (each for each in plain if not each.kind.compares_groups)

    def _over_pools(self, requirement: Requirement, check: Check) -> Iterator[Requirement]:
        policy = self.policy
        live = [w for w in policy.waivers if w.expires >= self.today and self.fits(w, requirement)]
        waivers = [waiver for waiver in live if self._is_for_step(waiver, requirement)]
        combined, single = (tuple(w for w in waivers if (w.pool is None) == whole) for whole in (True, False))
        unsaid = bool(policy.pools) and check.per_pool is None and "per_pool" not in policy.model_fields_set
        yield replace(
            requirement, waivers=combined, watches_pools=unsaid, pool_waivers=single if unsaid else ()
        )
        if self._in_each_pool(check):
            yield replace(requirement, each_pool=True, waivers=single)

    @staticmethod
    def _is_for_step(waiver: Waiver, requirement: Requirement) -> bool:
        if waiver.stage is None:
            return not requirement.is_one_step
        return requirement.stage is not None and key(waiver.stage) == key(requirement.stage)

    def attributes_of(self, check: Check) -> list[str]:
        """The attributes on which `check` compares groups."""
        named = {self.policy.find_attribute(name) for name in check.attributes or ()}
        names = self.policy.attributes if check.compares_groups else ()
        return [name for name in names if not check.attributes or name in named]

    def _in_each_pool(self, check: Check) -> bool:
        return bool(
            self.policy.pools and (self.policy.per_pool if check.per_pool is None else check.per_pool)
        )

    def fits(self, waiver: Waiver, requirement: Requirement) -> bool:
        """Whether the waiver could mean this requirement, whatever its date, group, pool and stage."""
        return (
            waiver.metric == requirement.metric.name
            and waiver.check in (None, requirement.check)
            and waiver.kind in (None, requirement.kind.name)
            and requirement.attribute is not None
            and self.policy.find_attribute(waiver.attribute) == requirement.attribute
        )

    def effective_checks(self) -> list[Check]:
        """The checks with the policy-wide settings that they leave unsaid filled in, as reports store them."""
        return [
            check.model_copy(
                update={
                    "attributes": self.attributes_of(check) or None,
                    "decide_on": check.decide_on or self.policy.decide_on,
                    "per_pool": self._in_each_pool(check),
                    "exclude_below": check.exclude_below or self.policy.exclude_below,
                }
            )
            for check in self.policy.checks
        ]


def bounds_of(check: Check, kinds: Mapping[str, CheckKind]) -> Iterator[tuple[CheckKind, Bounds]]:
    """Each known kind that the check states with valid options. `check_problems` reports the others."""
    for name in check.kinds:
        if kind := kinds.get(name):
            try:
                options = kind.Options.model_validate(getattr(check, name))
            except ValueError:
                continue
            yield kind, kind.bounds(options)

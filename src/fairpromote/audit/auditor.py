"""One system's decisions, held against the checks of a policy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit.comparison import Terms, compare, compare_across_pools
from fairpromote.audit.findings import Finding, Verdict, verdict_of
from fairpromote.audit.group_findings import by_cell, group_findings
from fairpromote.audit.judging import judge
from fairpromote.audit.metrics import METRICS, Metric
from fairpromote.audit.observed import Cells, Counts, Need, Observed
from fairpromote.audit.stats.estimates import Estimates, estimate
from fairpromote.audit.stats.intervals import overall_limits
from fairpromote.cohort.groups import Attribute
from fairpromote.errors import InputError, blame
from fairpromote.policy.checks import Check, CheckKind
from fairpromote.policy.data import ExcludeBelow
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels

MAX_POOL_CELLS = 5_000_000
_NEEDS: dict[Need, str] = {
    "outcome": "an `outcome`",
    "score": "a predictor that gives scores",
    "probability": "scores between 0 and 1",
    "prediction": "a numeric outcome and a predictor that forecasts it",
    "baseline": "`outcome.baseline`",
    "rank": "an ordinal outcome and a predictor that gives ranks",
}


@dataclass
class Audit:
    """What does not bear on the verdict is worked out only when it is read."""

    policy: Policy
    observed: Observed
    attributes: Mapping[str, Attribute]
    pools: Labels | None = None
    metrics: Mapping[str, Metric] = field(default_factory=lambda: METRICS)
    by_construction: bool = False
    """Whether a mitigation set these very people's selection rates."""
    _cells: dict[tuple[str | None, bool], Cells] = field(default_factory=dict, init=False, repr=False)
    _estimates: dict[tuple[str, str | None, bool], Estimates] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings for the cohort as a whole, with pools combined."""
        found: list[Finding] = []
        for position, check in enumerate(self.policy.checks):
            if lack := self._lack(check):
                found += [self._blank(position, check, kind)(notes=(lack,)) for kind in check.kinds]
                continue
            for name in self.policy.attributes_of(check):
                found += self._compare(position, check, name, by_pool=False)
            if check.overall:
                found.append(self._overall(position, check))
        return found

    @cached_property
    def gating_pool_findings(self) -> list[Finding]:
        return self._pool_findings(gating=True)

    @cached_property
    def other_pool_findings(self) -> list[Finding]:
        return self._pool_findings(gating=False)

    @property
    def verdict(self) -> Verdict:
        return verdict_of([*self.findings, *self.gating_pool_findings])

    def require_metrics(self) -> None:
        """Refuse a check whose metric this system cannot give. Otherwise such a check is inconclusive."""
        for position, check in enumerate(self.policy.checks):
            if lack := self._lack(check):
                raise InputError(f"checks[{position}]: {lack}")

    def _lack(self, check: Check) -> str | None:
        lacking = [need for need in self.metrics[check.metric].needs if not self.observed.has(need)]
        return f"{check.metric} needs {_NEEDS[lacking[0]]}." if lacking else None

    def cells(self, attribute: str | None = None, by_pool: bool = False) -> Cells:
        """The people divided by an attribute's groups (or not at all), within pools or not."""
        if (attribute, by_pool) not in self._cells:
            groups = self.attributes[attribute].groups if attribute else None
            codes = groups.codes if groups else np.zeros(len(self.observed), dtype=np.intp)
            shape = 1, max(len(groups.names), 1) if groups else 1
            if by_pool and self.pools:
                shape = len(self.pools.names), shape[1]
                if shape[0] * shape[1] > MAX_POOL_CELLS:
                    raise InputError(
                        f"{shape[0]:,} pools of {shape[1]:,} groups are over {MAX_POOL_CELLS:,} cells."
                    )
                codes = self.pools.codes * shape[1] + codes
                if groups and groups.codes.min() < 0:
                    codes[~groups.known] = -1
            self._cells[attribute, by_pool] = Cells(self.observed, codes, shape)
        return self._cells[attribute, by_pool]

    def estimates(self, metric: str, attribute: str | None = None, by_pool: bool = False) -> Estimates:
        if (key := (metric, attribute, by_pool)) not in self._estimates:
            cells = self.cells(attribute, by_pool)
            with blame(f"metric {metric!r}"):
                self._estimates[key] = estimate(self.metrics[metric], cells)
        return self._estimates[key]

    def counts(self, attribute: str | None = None) -> Counts:
        """The confusion counts of each group, or of everybody as one."""
        return Counts(*self.cells(attribute).tally[:, 0])

    @property
    def tail(self) -> float:
        return (1 - self.policy.confidence) / 2

    def _pool_findings(self, gating: bool) -> list[Finding]:
        return [
            finding
            for position, check in enumerate(self.policy.checks)
            if self.pools and self.policy.gates_each_pool(check) == gating and not self._lack(check)
            for name in self.policy.attributes_of(check)
            for finding in self._compare(position, check, name, by_pool=True)
        ]

    def _blank(self, position: int, check: Check, kind: CheckKind) -> "partial[Finding]":
        return partial(
            Finding,
            metric=check.metric,
            check=position,
            kind=kind,
            bounds=check.bounds(kind),
            severity=check.severity,
            gating=check.severity == "error",
        )

    def _overall(self, position: int, check: Check) -> Finding:
        metric, estimates = self.metrics[check.metric], self.estimates(check.metric)
        numbers = {"value": estimates.value, "interval": overall_limits(estimates, self.tail)}
        if metric.is_rate:
            numbers |= {"numerator": estimates.numerator, "denominator": estimates.denominator}
        finding = self._blank(position, check, "overall")(size=len(self.observed), **next(by_cell(numbers)))

        def exact() -> Fraction | None:
            counted = estimates.numerator is not None
            return Fraction(estimates.numerator.item(), estimates.denominator.item()) if counted else None

        judge(finding, metric, check.decide_on or self.policy.decide_on, exact, ())
        return finding

    def _compare(self, position: int, check: Check, name: str, by_pool: bool) -> Iterator[Finding]:
        attribute, metric, policy = self.attributes[name], self.metrics[check.metric], self.policy
        named = None if policy.is_against_best(check, name) else attribute.reference
        sizes, rule = self.cells(name, by_pool).sizes, policy.exclusion(check, name)
        excluded = too_small(self.cells(name).sizes, len(self.observed), rule)
        if by_pool and self.pools:
            excluded = excluded | too_small(sizes, self.pools.sizes[:, None], rule)
        if named is not None:
            excluded[:, named] = False
        estimates = self.estimates(metric.name, name, by_pool)
        for kind in (kind for kind in check.kinds if kind != "overall"):
            terms = Terms(metric, named, self.tail, kind)
            if self.pools and not by_pool and metric.adjusts_for_pools:
                pooled = self.estimates(metric.name, name, by_pool=True), self.cells(name, by_pool=True).sizes
                comparison = compare_across_pools(terms, estimates, *pooled, ~excluded)
            else:
                comparison = compare(terms, estimates, sizes, ~excluded)
            blank = partial(
                self._blank(position, check, kind),
                attribute=name,
                against="best" if named is None else "reference",
                met_by_construction=self.by_construction and metric.name == "selection_rate",
                gating=check.severity == "error" and (not by_pool or policy.gates_each_pool(check)),
            )
            names = self.pools.names if by_pool and self.pools else (None,), attribute.groups.names
            decide_on, doubts = check.decide_on or policy.decide_on, self._doubts(attribute)
            yield from group_findings(terms, comparison, excluded, *names, blank, decide_on, doubts)

    def _doubts(self, attribute: Attribute) -> list[str]:
        """Why no comparison on this attribute may pass."""
        people, doubts = len(self.observed), []
        selected = np.count_nonzero(self.observed.selected)
        if selected in (0, people):
            doubts.append(
                f"{'Everybody' if selected else 'Nobody'} is selected, so there is no choice to audit."
            )
        unknown = Fraction(people - int(self.cells(attribute.name).sizes.sum()), people)
        if unknown > Fraction(str(attribute.max_unknown)):
            limit = f"`max_unknown` ({attribute.max_unknown:.0%})"
            doubts.append(f"{attribute.name} is unknown for {float(unknown):.0%} of people, above {limit}.")
        return doubts


def too_small(sizes: Any, everybody: Any, rule: ExcludeBelow | None) -> Bools:
    if rule is None:
        return np.zeros(sizes.shape, dtype=bool)
    return sizes < rule.count if rule.count else sizes / np.maximum(everybody, 1) < rule.share

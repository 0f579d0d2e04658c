"""The stages that people pass on the way to the decision, and each one's part in a gap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairpromote.arrays import Bools, Floats, Ints, take_rows
from fairpromote.audit.assessment import GroupAssessment
from fairpromote.audit.notes import WithdrawsMoreOften
from fairpromote.audit.observed import Observed, repeated
from fairpromote.audit.stats.intervals import ratio_of
from fairpromote.audit.stats.significance import fisher
from fairpromote.audit.tallies import Tallies
from fairpromote.cohort.model import Cohort
from fairpromote.cohort.stages import Stages
from fairpromote.policy.checks import DECISION
from fairpromote.tables.labels import Labels


@dataclass(frozen=True)
class Funnel:
    people: Cohort
    """Everybody judged, those who fell at a stage included."""
    selected: Bools
    decided: Bools
    """False for somebody who passed every stage and whom the predictor dropped."""
    strata: Labels | None = None
    """The predictor's classes of like people, for everybody."""

    @property
    def stages(self) -> Stages:
        assert self.people.stages is not None
        return self.people.stages

    def fates(self, step: str | None) -> tuple[Bools, Bools]:
        """Among whom a stage, the decision or the bottom line (None) is judged, and who got through it."""
        stages = self.stages
        if step in stages.names:
            at = stages.names.index(step)
            return stages.decided(at), stages.passed > at
        finalists = stages.finalists & self.decided
        rejected = ~stages.finalists & ~stages.withdrew
        return finalists if step == DECISION else finalists | rejected, self.selected

    def tallies(self, step: str | None) -> Tallies:
        (judged, passed), people = self.fates(step), self.people
        rows = np.flatnonzero(judged)
        parts = people.person, people.attributes, people.pools, people.period, self.strata, people.controls
        person, *classes = (take_rows(part, rows) for part in parts)
        return Tallies(Observed(passed[rows], person=repeated(person)), *classes)

    def withdrawals(self, attribute: str) -> dict[str, Ints]:
        """By stage and group."""
        groups, stages = self.people.attributes[attribute].groups, self.stages
        return {
            name: groups.take(np.flatnonzero(stages.withdrew & (stages.passed == at))).sizes
            for at, name in enumerate(stages.names)
        }

    def withdrawing(self, attribute: str, alpha: float) -> dict[str | None, WithdrawsMoreOften]:
        """The groups that withdrew more often than the rest, beyond chance."""
        groups = self.people.attributes[attribute].groups
        own, sizes = np.sum(list(self.withdrawals(attribute).values()), axis=0) * 1.0, groups.sizes * 1.0
        others, rest = own.sum() - own, sizes.sum() - sizes
        more = (own * rest > others * sizes) & (
            fisher(own, sizes, others, rest)[0] < alpha / max(len(own), 1)
        )
        return {
            groups.names[at]: WithdrawsMoreOften(float(own[at] / sizes[at]), float(others[at] / rest[at]))
            for at in np.flatnonzero(more)
        }


@np.errstate(all="ignore")
def shortfall_shares(steps: Sequence[GroupAssessment], bottom_line: GroupAssessment) -> Floats:
    """By step and group: its share of the people by whom a group falls short of its rival on the bottom line.

    A step's part is those whom the group lost there and who, at the rival's rates, would have been selected.
    """
    rivals = bottom_line.shown.reference[0]
    ratios = np.array([ratio_of(*(side.value[0] for side in step.against(rivals).sides)) for step in steps])
    so_far = np.cumprod(ratios, axis=0)
    so_far[np.logical_or.accumulate(ratios == 0)] = 0  # nobody is left for a later step to lose
    parts = -np.diff(so_far, axis=0, prepend=1)
    falls_short = (bottom_line.shown["ratio"][0] < 1) & (so_far[-1] < 1)
    return np.where(falls_short & np.isfinite(parts).all(axis=0), parts / (1 - so_far[-1]), np.nan)

"""What chance alone would do to a round of this size under this policy, and what the round could catch."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairpromote.audit.assessment import Assessment, GroupAssessment
from fairpromote.audit.chance.detection import Detectable, detectable_gaps
from fairpromote.audit.chance.lots import chance_out_of_bounds
from fairpromote.audit.funnel import Funnel


@dataclass(frozen=True)
class Chance:
    out_of_bounds: float
    """How often a process that treats all groups alike would put some gating comparison out of bounds."""
    detectable_ratio: float | None
    """The mildest gap that would fail four times in five, between the two groups that are best measured."""
    easiest: Detectable | None
    hardest: Detectable | None
    """The same for the group that is measured worst."""

    @classmethod
    def of(cls, assessments: Sequence[Assessment], funnel: Funnel | None, seed: int) -> "Chance":
        compared = [each for each in assessments if isinstance(each, GroupAssessment)]
        gating = [each for each in compared if each.requirement.gates] or compared
        easiest, hardest = detectable_gaps(gating)
        return cls(
            chance_out_of_bounds(gating, funnel, seed), easiest.ratio if easiest else None, easiest, hardest
        )

"""How decisions stand against the bounds themselves: a judgement cheap enough for a search to repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairpromote.audit.assessment import Assessment, GroupAssessment
from fairpromote.audit.findings import VERDICTS, Verdict
from fairpromote.audit.judging import FAIL, INCONCLUSIVE


@dataclass(frozen=True)
class OnEstimates:
    """No interval, test or finding is worked out, unless a bound is on one."""

    assessments: Sequence[Assessment]
    lacks_a_metric: bool

    @cached_property
    def verdict(self) -> Verdict:
        """The verdict under `decide_on: estimate`, with no baseline."""
        worst = INCONCLUSIVE * self.lacks_a_metric
        for each in self._gating:
            least = INCONCLUSIVE * each.lacks_groups
            worst = max(worst, each.judgement.on_estimate[each.judged].max(initial=least))
        return VERDICTS[worst]

    @cached_property
    def miss(self) -> float:
        """How far, in all, the numbers that fail are from their bounds."""
        total = 0.0
        for each in self._gating:
            judgement, bounds = each.judgement, each.requirement.bounds
            failing = judgement.value[each.judged & (judgement.on_estimate == FAIL)]
            total += np.abs(failing - np.clip(failing, bounds.low, bounds.high)).sum()
        return float(total)

    @cached_property
    def worst_ratio(self) -> float | None:
        """The lowest of the ratios that the policy bounds. Against an upper bound it is the reciprocal."""
        compared = [each for each in self.assessments if isinstance(each, GroupAssessment)]
        compared = [each for each in compared if each.requirement.gates] or compared
        worst = np.inf
        for each in [each for each in compared if each.requirement.kind.divides] or compared:
            ratios, bounds = each.comparison["ratio"][each.judged], each.requirement.bounds
            two_sided = not each.requirement.kind.divides
            if two_sided or bounds.min is not None:
                worst = np.fmin.reduce(ratios, initial=worst)
            if two_sided or bounds.max is not None:
                worst = np.fmin.reduce(1 / ratios[ratios > 0], initial=worst)
        return float(worst) if np.isfinite(worst) else None

    @property
    def _gating(self) -> list[Assessment]:
        return [each for each in self.assessments if each.requirement.gates]

"""Whether imagined values of a pair of groups would be out of bounds."""

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit.assessment import GroupAssessment
from fairpromote.audit.evidence import out_of_bounds
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.significance import z_score


@np.errstate(all="ignore")
def strays(assessment: GroupAssessment, own: Estimates, other: Estimates) -> Bools:
    requirement, comparison = assessment.requirement, assessment.comparison
    if requirement.kind.interval_field:
        outside = out_of_bounds(requirement, requirement.kind.measure(own.value, other.value))
    else:
        sides = requirement.inequalities(assessment.parties.comparisons)
        allowed = -max((side.standard_errors for side in sides), default=-np.inf)
        outside = np.abs(z_score(own, other, pooled=own.spread is None)) > allowed
    return (
        outside
        if comparison.named is not None
        else outside & (comparison.sign * (other.value - own.value) > 0)
    )

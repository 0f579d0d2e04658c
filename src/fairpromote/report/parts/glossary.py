"""The terms that a page uses."""

from fairpromote.report.blocks import Part, Remarks

_TERMS = (
    "A ratio is a group's value divided by the reference group's. At 1 they are equal.",
    "An interval holds the values that chance alone could have turned into this result. Small groups have wide ones.",
    "p is how often chance alone would give a gap at least this large, if the groups were treated alike.",
    "A shortfall is how many more of a group would be selected at the two groups' common rate.",
    "With pools, groups are compared within each pool and the results are combined. The comparable share of a "
    "group is in pools that allow this, and a small Breslow-Day p says that the gap differs between pools.",
    "Inconclusive means that the data cannot show whether the policy is met. It is not a pass.",
    "This report says whether the system meets the policy. It is no legal opinion.",
)


def glossary_part() -> Part:
    return Part("How to read this", [Remarks(_TERMS)])

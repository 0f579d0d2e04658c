"""The terms that a page uses, and no others."""

from fairpromote.report.blocks import Part, Remarks
from fairpromote.report.view import View
from fairpromote.report.words.findings import status

_TERMS = {
    "ratio": "A ratio is a group's rate or value divided by its rival's. At 1 they are equal.",
    "interval": "An interval holds the values that chance could have turned into this result. Small groups have wide ones.",
    "p": "p is how often chance alone would give a gap at least this large, if the groups were treated alike.",
    "short": "Short is how many more of a group would be selected if it shared the same places evenly with its rival.",
    "pool": "A pool is a set of people who compete. Groups are compared within each pool, and the results combined.",
    "control": "A control may rightly differ between people. An adjusted ratio compares people with the same controls.",
    "bottom line": "The bottom line is who was selected in the end, of everybody who entered and did not withdraw.",
    "inconclusive": "Inconclusive means that the data cannot show whether the policy is met. It is not a pass.",
    "warn": "Warn marks a finding that is out of bounds and does not count in the verdict.",
}


def glossary_part(view: View) -> Part:
    findings = view.gated.judged_findings
    compared = [f for f in findings if f.group and not f.is_the_best]
    used = dict.fromkeys(map(status, findings), True) | {
        "ratio": any(f.requirement.kind.divides for f in compared),
        "interval": any(f.requirement.kind.interval_field for f in findings),
        "p": bool(compared),
        "short": any((f.shortfall or 0) >= 0.5 for f in compared),
        "pool": bool(view.policy.pools),
        "control": any(f.adjusted for f in compared),
        "bottom line": view.gated.own_stage is not None,
    }
    lines = [meaning for term, meaning in _TERMS.items() if used.get(term)]
    lines.append("This report says whether the system meets the policy. It is no legal opinion.")
    return Part("How to read this", [Remarks(lines)])

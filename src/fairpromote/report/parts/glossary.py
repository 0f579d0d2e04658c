"""The terms that a page uses, and no others."""

from fairpromote.report.blocks import Part, Remarks
from fairpromote.report.view import View
from fairpromote.report.words.findings import status


def glossary_part(view: View) -> Part:
    findings = view.gated.judged_findings
    compared = [f for f in findings if f.group and not f.is_the_best]
    terms = {
        "A ratio is a group's rate or value divided by its rival's. At 1 they are equal.": any(f.requirement.kind.divides for f in compared),
        "An interval holds the values that chance alone could have turned into this result. Small groups have wide ones.": any(
            f.requirement.kind.interval_field for f in findings
        ),
        "p is how often chance alone would give a gap at least this large, if the groups were treated alike.": compared,
        "Short is how many more of a group would be selected if the same places were shared at one rate with its rival.": any(
            (f.shortfall or 0) >= 0.5 for f in compared
        ),
        "A pool is a set of people who compete with one another. Groups are compared within each, and the results combined.": view.policy.pools,
        "A control is something that may rightly differ between people. An adjusted ratio compares people who are alike in them.": any(
            f.adjusted for f in compared
        ),
        "The bottom line is who was selected in the end, out of everybody who entered and did not withdraw.": view.gated.own_stage,
        "Inconclusive means that the data cannot show whether the policy is met. It is not a pass.": any(
            status(f) == "inconclusive" for f in findings
        ),
        "Warn marks a finding that is out of bounds and does not count in the verdict.": any(status(f) == "warn" for f in findings),
    }
    used = [term for term, is_used in terms.items() if is_used]
    return Part("How to read this", [Remarks([*used, "This report says whether the system meets the policy. It is no legal opinion."])])

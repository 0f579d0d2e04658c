"""What a report says first: the verdict, the reason for it, and what a reader must know beside it."""

from collections.abc import Sequence

from fairpromote.report.blocks import Page, Part
from fairpromote.report.parts.baseline import baseline_notes
from fairpromote.report.parts.rows import rows_account
from fairpromote.report.parts.waivers import waiver_notes
from fairpromote.report.view import View
from fairpromote.report.words.findings import explained, subject, tally, urgency
from fairpromote.report.words.numbers import people, some

INFEASIBLE = "Its mitigation found no way to do what was asked of it."
_OUTCOMES = {
    "pass": "meets the policy",
    "fail": "does not meet the policy",
    "inconclusive": "cannot be shown to meet the policy",
}


def opening(view: View, parts: Sequence[Part] = ()) -> Page:
    gated = view.gated
    system = "the system" if gated.label == gated.predictor else gated.label
    outcome = f"{system} {_OUTCOMES[view.verdict]}"
    return Page(view.policy.name, parts, view.verdict, outcome, _summary(view), context(view))


def _summary(view: View) -> list[str]:
    """Why the verdict is what it is."""
    findings = [f for f in view.gated.judged_findings if f.pool is None or f.size != 0 or f.gating]
    lines = [] if view.gated.feasible else [INFEASIBLE]
    worst = min(findings, key=urgency)
    lead = "Nearest to its bound: " if worst.verdict == "pass" else ""
    if not worst.gating and worst.verdict != "pass":
        lead = "Waived: " if worst.waiver else "Not counted in the verdict: "
    unmet = dict.fromkeys(subject(f) for f in findings if f.gating and f.verdict != "pass")
    where = f" Not passed: {some(list(unmet))}." if len(unmet) > 1 else ""
    return [*lines, lead + explained(worst), f"Findings: {tally(findings)}.{where}"]


def context(view: View) -> list[str]:
    gated, lines = view.gated, [rows_account(view.account) + "."]
    if gated.totals:
        lines[0] += f" {gated.totals[0]:,} of the {people(gated.totals[1])} judged are selected."
    if gated.group_aware:
        lines.append(f"Group-aware: it reads a person's group. Stated basis: {view.policy.group_aware_basis}")
    if gated.randomised:
        lines.append("Randomised: two equal candidates can get different answers.")
    for attribute in view.policy.protected:
        selected, size = gated.unknown(attribute) or (0, 0)
        if size:
            lines.append(
                f"Unknown {attribute}: {people(size)} ({selected:,} selected), who compete but are not compared."
            )
    return [*lines, *gated.notes, *run_notes(view)]


def run_notes(view: View) -> list[str]:
    return [*view.notes, *baseline_notes(view), *waiver_notes(view)]

"""The verdict, and the first page that goes with it."""

from collections.abc import Iterator, Sequence

from fairpromote.report.blocks import Block, Page, Part, Remarks
from fairpromote.report.first_page.about import context
from fairpromote.report.first_page.concerns import concerns, leading, nearest_to_bound
from fairpromote.report.first_page.next_steps import next_steps
from fairpromote.report.first_page.points import concern_point, nearest_point, unmitigated_point
from fairpromote.report.view import View
from fairpromote.report.words.chance import chance_sentences
from fairpromote.report.words.findings import OUTCOMES, explained, tally
from fairpromote.report.words.numbers import counted


def opening(view: View, details: Sequence[Part] = ()) -> Page:
    found = concerns(view)
    shown = leading(found, view.verdict)
    points: list[Block] = [concern_point(concern, view) for concern in shown]
    if rest := [concern for concern in found if concern not in shown]:
        by_chance = " that chance alone could have caused" * all(concern.could_be_chance for concern in rest)
        points.append(f"The details hold {counted(len(rest), 'more concern')}{by_chance}.")
    if not found and (nearest := nearest_to_bound(view)):
        points.append(nearest_point(nearest, view))
    if view.verdict == "pass" and (unmitigated := unmitigated_point(view)):
        points.insert(0, unmitigated)
    first = [
        Part("What matters most", points),
        Part("What to do next", [Remarks(next_steps(view, shown))]),
        Part(
            "What chance can do",
            [" ".join(chance_sentences(view.gated.chance, view.policy, bool(view.gated.mask)))],
        ),
        Part("About this run", [Remarks(context(view))]),
    ]
    first = [part for part in first if any(part.blocks)]
    return Page(view.policy.name, details, view.verdict, _outcome(view), [*unmet(view), _tally(view)], first)


def headline(view: View) -> str:
    return Page(view.policy.name, (), view.verdict, _outcome(view)).headline


def summary(view: View) -> str:
    """The reason for the verdict in a paragraph, for a log or an exception."""
    findings = [finding for concern in concerns(view) for finding in concern.findings]
    lead = next(
        (f for f in findings if f.gating and f.verdict == view.verdict), findings[0] if findings else None
    )
    said = list(unmet(view))
    if lead:
        aside = "Waived: " if lead.waiver else "" if lead.gating else "Not counted in the verdict: "
        said.append(aside + explained(lead, view.voice))
    elif nearest := nearest_to_bound(view):
        said.append(f"Nearest to its bound: {explained(nearest, view.voice)}")
    return " ".join([*said, _tally(view)])


def unmet(view: View) -> Iterator[str]:
    """Why the system fails, where no finding says."""
    if not view.gated.feasible:
        yield "Its mitigation found no way to do what was asked of it."
    elif view.gated.proposal and not view.gated.proposal.meets_policy:
        yield "Its mitigation found no system to adopt that meets the policy."


def _outcome(view: View) -> str:
    gated = view.gated
    system = "the system" if gated.label == gated.predictor else gated.label
    if gated.label == f"{gated.predictor} + {gated.mitigation}":
        system = f"the system with {gated.mitigation}"
    return f"{system} {OUTCOMES[view.verdict]}"


def _tally(view: View) -> str:
    findings = [f for f in view.gated.judged_findings if f.pool is None or f.size != 0 or f.gating]
    return f"Findings: {tally(findings)}." + " Inconclusive is not a pass." * (view.verdict == "inconclusive")

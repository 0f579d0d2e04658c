"""Findings as tables, one for each check and attribute, with their remarks said once."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from fairpromote.audit.findings import Finding
from fairpromote.audit.notes import IntervalCrossesBound
from fairpromote.policy.model import Policy
from fairpromote.report.blocks import Block, Part, Remarks, Room, Status, Table
from fairpromote.report.charts.gaps import gap_figure
from fairpromote.report.privacy.mask import suppression_of
from fairpromote.report.view import View
from fairpromote.report.words import findings as words
from fairpromote.report.words.notes import finding_note, said_once
from fairpromote.report.words.numbers import WITHHELD, capital, counted, counts, number, p_value, some, span


def finding_parts(view: View, room: Room) -> Iterator[Part]:
    gated, policy = view.gated, view.policy
    few_pools = len(gated.pool_names) <= room.pools
    in_pools = [*gated.gating_pool_findings, *(gated.other_pool_findings() if few_pools else ())]
    pooled = {(b[0].check, b[0].kind, b[0].attribute): b for b in by_check(in_pools)}
    said: dict[tuple[str, str | None], set[str]] = {}
    for block in by_check(gated.findings):
        first = block[0]
        items: list[Block] = [words.demand(first), *(gap_figure(policy, block) if room.pictures else ())]
        items += comparison_items(block, policy, room.rows)
        present = [f for f in pooled.get((first.check, first.kind, first.attribute), ()) if f.size != 0]
        if present:
            items += comparison_items(present, policy, room.rows)
        if gated.pool_names:
            items.append(Remarks([_pools_line(view, first, listed=bool(present))]))
        yield Part(
            capital(words.subject(first)),
            list(_unsaid(items, said.setdefault((first.metric, first.attribute), set()))),
        )
    if overall := [finding for finding in gated.findings if finding.attribute is None]:
        yield Part("Everybody together", list(overall_items(overall, policy)))


def _unsaid(items: list[Block], said: set[str]) -> Iterator[Block]:
    """Without the remarks that an earlier check of the same metric and attribute has made."""
    for item in items:
        if not isinstance(item, Remarks):
            yield item
        elif lines := [line for line in item.lines if line not in said]:
            said.update(lines)
            yield Remarks(lines)


def _pools_line(view: View, first: Finding, listed: bool) -> str:
    pools, hidden = counted(len(view.gated.pool_names), "pool"), len(view.gated.mask.pools)
    line = f"{pools} by {', '.join(view.policy.pools)}{f', {hidden:,} withheld' if hidden else ''}. "
    if any(f.check == first.check for f in view.gated.gating_pool_findings):
        return line + "Each counts in the verdict."
    elsewhere = not listed and hidden < len(view.gated.pool_names)
    line += "Only the combined finding counts in the verdict."
    return f"{line} The JSON and CSV reports list each pool." if elsewhere else line


def by_check(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings that compare groups, a list for each check and attribute."""
    blocks: dict[tuple[int, str, str], list[Finding]] = {}
    for finding in findings:
        if finding.attribute is not None:
            blocks.setdefault((finding.check, finding.kind, finding.attribute), []).append(finding)
    return list(blocks.values())


def own_cells(finding: Finding) -> list[str]:
    value = WITHHELD if finding.size is None else number(finding.value)
    return [counts(finding.numerator, finding.denominator, finding.size), value]


def reference_cells(findings: Iterable[Finding]) -> list[str]:
    """A named reference has no finding of its own, so its row is read from another group's."""
    for f in findings:
        if f.against == "reference" and f.reference_size is not None:
            tallied = counts(f.reference_numerator, f.reference_denominator, f.reference_size)
            return [f.reference or "", tallied, number(f.reference_value)]
    return []


def _or_star(finding: Finding, text: str) -> str:
    return WITHHELD if text == "–" and suppression_of(finding) and not finding.is_the_best else text


def comparison_items(findings: list[Finding], policy: Policy, most_rows: int) -> Iterator[Block]:
    """One check on one attribute, for the whole cohort or pool by pool."""
    first, shown = findings[0], findings
    if len(findings) > most_rows:
        ranked = sorted(findings, key=words.urgency)
        shown = ranked[:most_rows]
    columns: dict[str, Callable[[Finding], str]] = {"group": words.name_of}
    if first.pool is not None:
        columns = {"pool": lambda f: f.pool or "", "group": lambda f: f.group or "(all)"}
    is_rate = any(f.numerator is not None for f in shown)
    heading = "selected" if first.metric == "selection_rate" else "count" if is_rate else "people"
    columns[heading] = lambda f: counts(f.numerator, f.denominator, f.size)
    columns["rate" if is_rate else "value"] = lambda f: WITHHELD if f.size is None else number(f.value)
    if first.pool is None and len({f.reference for f in shown if f.group}) > 1:
        columns["against"] = lambda f: f.reference or ""
    if any(f.baseline_value is not None for f in shown):
        columns["was"] = lambda f: _or_star(f, number(f.baseline_value))
    kind = first.requirement.kind
    if kind.interval_field:
        columns[kind.label] = words.judged
        digits = {"rounded": 1}
        columns[f"{policy.confidence * 100:g}% interval"] = lambda f: _or_star(
            f, span(words.shown_interval(f), digits.get(suppression_of(f) or "", 2))
        )
    columns["p"] = lambda f: _or_star(f, p_value(f.p_value))
    if not kind.interval_field:
        columns[kind.label] = words.judged
    columns["verdict"] = lambda f: Status(words.status(f))
    rows = [[text(finding) for text in columns.values()] for finding in shown]
    if first.pool is None and (reference := reference_cells(shown)):
        rows.insert(0, [*reference, *[""] * (len(columns) - 4), "reference"])
    yield Table("Pool by pool" if first.pool is not None else "", list(columns), rows)
    if shown is not findings:
        rest = f"{len(findings) - most_rows:,} more ({words.tally(ranked[most_rows:])})"
        yield f"The worst come first. Not shown: {rest}. The JSON and CSV reports hold them all."
    yield Remarks(list(remarks(shown)))


def overall_items(findings: Sequence[Finding], policy: Policy) -> Iterator[Block]:
    rows = [
        [
            words.metric_name(f.metric),
            words.judged(f),
            span(f.interval, 3),
            words.requirement(f),
            Status(words.status(f)),
        ]
        for f in findings
    ]
    yield Table("", ("metric", "value", f"{policy.confidence * 100:g}% interval", "policy", "verdict"), rows)
    yield Remarks(
        list(said_once((words.metric_name(f.metric), finding_note(n)) for f in findings for n in f.notes))
    )


def remarks(findings: Sequence[Finding]) -> Iterator[str]:
    if len(findings) > 8:  # long lists of names are cut short
        findings = sorted(findings, key=words.urgency)

    def listed(test: Callable[[Finding], object], figure: Callable[[Finding], str] | None = None) -> str:
        chosen = [f for f in findings if test(f)]
        return some(
            [f"{words.name_of(f)} {figure(f)}".strip() if figure else words.name_of(f) for f in chosen]
        )

    def missed(finding: Finding) -> bool:
        return finding.verdict == "fail" and (finding.shortfall or 0) > 0

    def wider(finding: Finding) -> bool:
        plain, low, high = words.shown_interval(finding), finding.bounds.min, finding.bounds.max
        crosses = plain and any(b is not None and plain[0] < b < plain[1] for b in (low, high))
        return bool(finding.people_needed and plain and not crosses)

    if any(f.met_by_construction for f in findings):
        yield "Met by construction: the mitigation set these rates, so they are no evidence about a new round."
    if names := listed(lambda f: f.verdict == "excluded"):
        yield f"Listed but not words.judged, under `exclude_below`: {names}."
    if names := listed(missed, lambda f: number(f.shortfall, 1)):
        yield f"Shortfall, in selections to equal rates: {names}."
    if names := listed(lambda f: f.flip_flop and f.verdict == "fail"):
        yield f"One changed selection would reverse the gap (flip-flop): {names}."
    if names := listed(lambda f: f.crude_ratio is not None and not f.is_the_best, _across_pools):
        yield f"Compared within pools (Mantel-Haenszel): {names}."
    for fate, passes in (("passes", True), ("fails", False)):
        if names := listed(partial(_crosses_bound, passes), _needed):
            yield f"The estimate {fate}, but its interval crosses the bound: {names}."
    if names := listed(wider, lambda f: span(f.judged_interval)):
        yield f"Allowing for having picked the best-off group, the interval is wider: {names}."
    yield from said_once(
        (words.name_of(f), finding_note(note))
        for f in findings
        for note in f.notes
        if not isinstance(note, IntervalCrossesBound)
    )


def _crosses_bound(passes: bool, finding: Finding) -> bool:
    return any(isinstance(n, IntervalCrossesBound) and n.estimate_passes == passes for n in finding.notes)


def _needed(finding: Finding) -> str:
    return f"({finding.people_needed:,} people needed to know)" if finding.people_needed else ""


def _across_pools(finding: Finding) -> str:
    facts = [f"ratio ignoring pools {number(finding.crude_ratio)}"]
    if finding.comparable_share is not None:
        facts.append(f"{math.floor(finding.comparable_share * 100 + 1e-9)}% comparable")
    if finding.breslow_day_p is not None:
        facts.append(f"Breslow-Day p {p_value(finding.breslow_day_p)}")
    return f"({', '.join(facts)})"

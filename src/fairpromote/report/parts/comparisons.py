"""Findings that compare groups as a table, with their remarks said once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from fairpromote.audit.findings import Finding
from fairpromote.audit.notes import IntervalCrossesBound, WithinChance
from fairpromote.policy.checks import DECISION
from fairpromote.report.blocks import Block, Room, Status, Table
from fairpromote.report.privacy.mask import UNNAMED, suppression_of
from fairpromote.report.view import View
from fairpromote.report.words import findings as words
from fairpromote.report.words.notes import MOST_PEOPLE_NEEDED, finding_note, said_once
from fairpromote.report.words.numbers import UNDEFINED, WITHHELD, counts, number, p_value, percent, some, span

MAX_REMARKS = 12
_Column = Callable[[Finding], str]


def interval_heading(view: View) -> str:
    return f"{view.policy.confidence * 100:g}% interval"


def own_cells(finding: Finding) -> list[str]:
    return [
        counts(finding.numerator, finding.denominator, finding.size),
        words.amount(finding, finding.value),
    ]


def reference_cells(findings: Iterable[Finding]) -> list[str]:
    """A named reference has no finding of its own, so its row is read from another group's."""
    for f in findings:
        if f.against == "reference" and f.reference_size is not None:
            tallied = counts(f.reference_numerator, f.reference_denominator, f.reference_size)
            return [f.reference or "", tallied, words.amount(f, f.reference_value)]
    return []


def comparison_table(findings: list[Finding], view: View, room: Room, title: str = "") -> Iterator[Block]:
    """One check on one attribute, for the whole cohort or pool by pool."""
    by_pool = any(f.pool is not None for f in findings)
    # Pool by pool, the rival stands beside each group, and so needs no row of its own.
    findings = [f for f in findings if not (by_pool and words.is_own_rival(f) and f.verdict == "pass")]
    if not findings:
        return
    ranked = sorted(findings, key=words.urgency) if len(findings) > room.rows else findings
    shown = ranked[: room.rows]
    columns = _columns(shown, view, by_pool)
    rows = [[text(finding) for text in columns.values()] for finding in shown]
    if not by_pool and (reference := reference_cells(shown)):
        rows.insert(0, [*reference, *[""] * (len(columns) - 4), "reference"])
    yield Table(title, list(columns), rows)
    if rest := ranked[room.rows :]:
        more = f"{len(rest):,} more ({words.tally(rest)})"
        yield f"The worst come first. Not shown: {more}. The JSON and CSV reports hold them all."


def _columns(shown: Sequence[Finding], view: View, by_pool: bool) -> dict[str, _Column]:
    first, kind = shown[0], shown[0].requirement.kind
    is_rate, adjusted = first.requirement.metric.is_rate, first.requirement.adjusted
    chosen = "selected" if first.stage in (None, DECISION) else "passed"
    columns: dict[str, _Column] = {"pool": lambda f: f.pool or ""} if by_pool else {}
    columns["group"] = lambda f: f.group or "(all)"
    columns[chosen if first.metric == "selection_rate" else "count" if is_rate else "people"] = lambda f: (
        own_cells(f)[0]
    )
    columns["rate" if is_rate else "value"] = lambda f: own_cells(f)[1]
    gaps: dict[str, _Column] = {}
    if by_pool:
        gaps["against"] = lambda f: f"{f.reference} ({words.amount(f, f.reference_value)})" if f.group else ""
    elif len({f.reference for f in shown if f.group and not f.is_the_best} - {UNNAMED}) > 1:
        gaps["against"] = lambda f: f.reference or ""
    if any(f.baseline_value is not None for f in shown):
        gaps["was"] = lambda f: number(f.baseline_value, 2 if kind.divides else 3)
    pooled = any(f.crude_ratio is not None for f in shown)
    if kind.divides and (pooled or adjusted):
        gaps["without controls" if adjusted else "all together"] = lambda f: number(
            f.ratio if adjusted else f.crude_ratio, 2
        )
    if kind.interval_field:
        gaps[
            f"adjusted {kind.label}"
            if adjusted
            else f"{kind.label} {view.voice.within}"
            if pooled
            else kind.label
        ] = words.judged
        gaps[interval_heading(view)] = lambda f: span(
            words.shown_interval(f), 1 if suppression_of(f) == "rounded" else 2
        )
    gaps["p"] = lambda f: p_value(words.p_of(f))
    if not kind.interval_field:
        gaps[kind.label] = words.judged
    if any(_short(f) != "" for f in shown):
        gaps["below expected" if adjusted else "short"] = _short
    return columns | {name: _of_a_pair(text) for name, text in gaps.items()} | {"verdict": _verdict}


def _short(finding: Finding) -> str:
    shortfall = words.shortfall_of(finding)
    return number(shortfall, 0) if shortfall and shortfall >= 0.5 else ""


def _of_a_pair(column: _Column) -> _Column:
    """Blank for the best-off group, which is not compared with itself; and a star for what is withheld."""

    def text(finding: Finding) -> str:
        if words.is_own_rival(finding):
            return ""
        shown = column(finding)
        return WITHHELD if shown == UNDEFINED and suppression_of(finding) else shown

    return text


def _verdict(finding: Finding) -> str:
    if words.is_own_rival(finding) and finding.verdict == "pass":
        return "best-off" if finding.crude_ratio is None else "trails none"
    return Status(words.status(finding))


def remarks(findings: Sequence[Finding], view: View) -> Iterator[str]:
    if len(findings) > 8:  # long lists of names are cut short
        findings = sorted(findings, key=words.urgency)

    def listed(test: Callable[[Finding], object], figure: _Column = lambda _: "") -> str:
        return some([f"{words.name_of(f)} {figure(f)}".strip() for f in findings if test(f)])

    if any(f.met_by_construction for f in findings):
        yield "Met by construction: the mitigation set these rates, so they are no evidence about a new round."
    if any(f.crude_ratio is not None and not f.is_the_best for f in findings):
        yield f"The rates are of everybody, while the comparison is made {view.voice.within}, so the two can differ."
    if names := listed(lambda f: f.verdict == "excluded"):
        yield f"Listed but not judged, under `exclude_below`: {names}."
    if any(f.group == UNNAMED for f in findings):
        yield f"The row {UNNAMED} stands for a group too small to name, whose verdict decides the system's."
    if names := listed(lambda f: f.beyond_chance):
        yield f"Out of bounds by more than chance: {names}."
    if names := listed(lambda f: any(isinstance(note, WithinChance) for note in f.notes)):
        yield f"Out of bounds, but chance alone could do that, given all that the policy compares: {names}."
    if names := listed(lambda f: f.flip_flop and f.is_out_of_bounds):
        yield f"One changed selection would reverse the gap (flip-flop): {names}."
    if names := listed(lambda f: (f.comparable_share or 1) < 0.9, lambda f: percent(f.comparable_share, 0)):
        yield f"Only part of the group can be compared {view.voice.within}: {names}."
    for fate, passes in (("passes", True), ("fails", False)):
        if names := listed(partial(_crosses_bound, passes), _needed):
            yield f"The estimate {fate}, but its interval crosses the bound: {names}."
    if names := listed(_is_wider, lambda f: span(f.judged_interval)):
        yield f"Allowing for having picked the best-off group, the interval is wider: {names}."
    if names := listed(lambda f: f.moved_beyond_chance):
        yield f"The move since the baseline is more than chance: {names}."
    if names := listed(lambda f: f.moved_beyond_chance is False and f.baseline_value != f.judged_value):
        yield f"The move since the baseline is within chance: {names}."
    notes = [
        (f, note)
        for f in findings
        for note in f.notes
        if not isinstance(note, IntervalCrossesBound | WithinChance)
    ]
    said = list(said_once((words.name_of(f), finding_note(note)) for f, note in notes))
    yield from said[:MAX_REMARKS]
    if len(said) > MAX_REMARKS:
        yield f"{len(said) - MAX_REMARKS:,} more remarks are in the JSON and CSV reports."


def _crosses_bound(passes: bool, finding: Finding) -> bool:
    return any(isinstance(n, IntervalCrossesBound) and n.estimate_passes == passes for n in finding.notes)


def _needed(finding: Finding) -> str:
    needed = finding.people_needed
    return f"(about {needed:,} people would settle it)" if needed and needed <= MOST_PEOPLE_NEEDED else ""


def _is_wider(finding: Finding) -> bool:
    plain = words.shown_interval(finding)
    return bool(
        finding.people_needed and plain and not any(plain[0] < b < plain[1] for b in words.bounds_of(finding))
    )

"""Selection among people with the same controls, and how much of each gap each control accounts for."""

from collections.abc import Iterator

from fairpromote.audit.controls import ControlPart
from fairpromote.audit.findings import Finding
from fairpromote.report.blocks import Block, Part, Remarks, Room, Table, fitted
from fairpromote.report.parts.comparisons import interval_heading
from fairpromote.report.privacy.mask import suppression_of
from fairpromote.report.view import View
from fairpromote.report.words import findings as words
from fairpromote.report.words.controls import e_value
from fairpromote.report.words.notes import said_once
from fairpromote.report.words.numbers import WITHHELD, number, p_value, percent, some, span

MAX_GAPS_EXPLAINED = 4


def controls_parts(view: View, room: Room) -> Iterator[Part]:
    """A part for each attribute. Several checks may hold the same comparison, which is shown once."""
    by_attribute: dict[str | None, dict[tuple[str | None, ...], Finding]] = {}
    for f in view.gated.findings:
        if f.adjusted and not f.is_the_best:
            by_attribute.setdefault(f.attribute, {}).setdefault((f.stage, f.group, f.reference), f)
    for attribute, found in by_attribute.items():
        yield Part(
            f"What the controls leave, by {attribute}", list(_blocks(list(found.values()), view, room))
        )


def _blocks(findings: list[Finding], view: View, room: Room) -> Iterator[Block]:
    pools = " and pool" if view.policy.pools else ""
    yield (
        f"Each group is compared with people of its rival who have the same {some(view.policy.controls)}{pools}. "
        "Expected is how many would be selected if they fared as those people did."
    )
    columns = (
        "group",
        "against",
        "ratio without",
        "selected",
        "expected",
        "short",
        "adjusted ratio",
        interval_heading(view),
        "p",
    )
    yield from fitted(Table("", columns, [_row(finding) for finding in findings]), room)
    said = [
        (_name(f), f"Only {percent(f.adjusted.overlap, 0)} have counterparts, and the figures are of them.")
        for f in findings
        if f.adjusted.overlap < 0.9
    ]
    said += [(_name(f), text) for f in findings if (text := e_value(f.adjusted))]
    yield Remarks(list(said_once(said))[: room.rows])
    # Where the whole gap is under one person, no control has a share of it.
    gaps = [
        f for f in findings if (f.ratio or 0) < 1 and any(part.share is not None for part in f.adjusted.parts)
    ]
    gaps = sorted(gaps, key=lambda f: (f.stage is not None, -(f.shortfall or 0)))[:MAX_GAPS_EXPLAINED]
    rows = [
        [_name(f), part.name, number(part.people, 1), percent(part.share, 0), _difference(part)]
        for f in gaps
        for part in f.adjusted.parts
    ]
    if rows:
        columns_of_parts = ("group", "control", "selections", "share of the gap", "differs by group")
        yield from fitted(Table("What each control accounts for", columns_of_parts, rows), room)
    if any(part.differs for f in gaps for part in f.adjusted.parts):
        yield "A control that itself differs by group may carry a bias, as a rating can. Read the ratio without it too."


def _name(finding: Finding) -> str:
    return f"{finding.group} at {words.stage_name(finding.stage)}" if finding.stage else str(finding.group)


def _row(finding: Finding) -> list[str]:
    adjusted, masked = finding.adjusted, suppression_of(finding) is not None
    counts = [WITHHELD] * 2 if masked else [number(adjusted.selected, 0), number(adjusted.expected, 1)]
    gap = [
        number(adjusted.ratio, 2),
        span(adjusted.interval, 1 if masked else 2),
        WITHHELD if masked else p_value(adjusted.p_value),
    ]
    return [
        _name(finding),
        str(finding.reference),
        number(finding.ratio, 2),
        *counts,
        number(adjusted.shortfall, 0 if masked else 1),
        *gap,
    ]


def _difference(part: ControlPart) -> str:
    if not part.differs or part.value is None:
        return "yes" if part.differs else "no"
    if part.level is None:
        return f"yes: {part.value:,.4g} against {part.reference_value:,.4g} on average"
    return f"yes: {percent(part.value, 0)} against {percent(part.reference_value, 0)} are {part.level or 'blank'}"

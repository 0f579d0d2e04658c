"""Selection among people with the same controls, and how much of each gap each control accounts for."""

from collections.abc import Iterator

from fairpromote.audit.controls import Adjusted, ControlPart
from fairpromote.audit.findings import Finding
from fairpromote.report.blocks import Block, Part, Remarks, Room, Table, fitted
from fairpromote.report.parts.comparisons import interval_heading
from fairpromote.report.privacy.mask import suppression_of
from fairpromote.report.view import View
from fairpromote.report.words import findings as words
from fairpromote.report.words.controls import e_value
from fairpromote.report.words.notes import said_once
from fairpromote.report.words.numbers import WITHHELD, all_of, number, p_value, percent, span

MAX_GAPS_EXPLAINED = 4
_Gap = tuple[Finding, Adjusted]


def controls_parts(view: View, room: Room) -> Iterator[Part]:
    """A part for each attribute. Several checks may hold the same comparison, which is shown once."""
    by_attribute: dict[str | None, dict[tuple[str | None, ...], _Gap]] = {}
    for f in view.gated.findings:
        if f.adjusted and not f.is_the_best:
            by_attribute.setdefault(f.attribute, {}).setdefault(
                (f.stage, f.group, f.reference), (f, f.adjusted)
            )
    for attribute, found in by_attribute.items():
        yield Part(
            f"What the controls leave, by {attribute}", list(_blocks(list(found.values()), view, room))
        )


def _blocks(found: list[_Gap], view: View, room: Room) -> Iterator[Block]:
    pools = ["pool"] if view.policy.pools else []
    yield (
        f"Each group is compared with people of its rival who have the same {all_of([*view.policy.controls, *pools])}. "
        "Expected is how many would be selected if they fared as those people did. That adds places, "
        'so it makes a larger gap than "short", which shares out the same places.'
    )
    columns = (
        "group",
        "against",
        "ratio without",
        "selected",
        "expected",
        "below expected",
        "adjusted ratio",
        interval_heading(view),
        "p",
    )
    yield from fitted(Table("", columns, [_row(*gap) for gap in found]), room)
    yield Remarks(
        list(said_once((_name(f), text) for f, adjusted in found for text in _remarks(adjusted)))[: room.rows]
    )
    # Where the whole gap is under one person, no control has a share of it.
    gaps = [
        (f, adjusted) for f, adjusted in found if (f.ratio or 0) < 1 and any(p.share for p in adjusted.parts)
    ]
    gaps.sort(key=lambda gap: (gap[0].stage is not None, -(gap[0].shortfall or 0)))
    parts = [(f, part) for f, adjusted in gaps[:MAX_GAPS_EXPLAINED] for part in adjusted.parts]
    rows = [[_name(f), p.name, number(p.people, 1), percent(p.share, 0), _difference(p)] for f, p in parts]
    if rows:
        headings = ("group", "control", "selections", "share of the gap", "differs by group")
        yield from fitted(Table("What each control accounts for", headings, rows), room)
    if any(part.differs for _, part in parts):
        yield "A control that itself differs by group may carry a bias, as a rating can. Read the ratio without it too."


def _remarks(adjusted: Adjusted) -> Iterator[str]:
    if adjusted.overlap < 0.9:
        yield f"Only {percent(adjusted.overlap, 0)} have counterparts, and the figures are of them."
    yield from e_value(adjusted)


def _name(finding: Finding) -> str:
    return f"{finding.group} at {words.stage_name(finding.stage)}" if finding.stage else str(finding.group)


def _row(finding: Finding, adjusted: Adjusted) -> list[str]:
    masked = suppression_of(finding) is not None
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

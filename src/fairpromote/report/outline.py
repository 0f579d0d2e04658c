"""What a report for people says, and in what order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fairpromote.audit.findings import Finding
from fairpromote.policy.model import CROSS
from fairpromote.report import finding_tables, wording
from fairpromote.report.blocks import Grid, Item, Part, Remarks, section_part
from fairpromote.report.disclosure import disclosure_parts
from fairpromote.report.system_tables import systems_part
from fairpromote.report.view import View
from fairpromote.report.wording import counted, number

Illustrate = Callable[[list[Finding]], list[Item]]


@dataclass(frozen=True)
class Room:
    """How much a format shows."""

    rows: int
    pools: int


def context(view: View) -> list[str]:
    """What a reader must know beside the verdict."""
    gated, lines = view.gated, [wording.rows_account(view.account) + "."]
    if gated.totals:
        lines[0] += (
            f" {gated.totals[0]:,} of the {counted(gated.totals[1], 'person', 'people')} judged are selected."
        )
    if gated.group_aware:
        lines.append(f"Group-aware: it reads a person's group. Stated basis: {view.policy.group_aware_basis}")
    if gated.randomised:
        lines.append("Randomised: two equal candidates can get different answers.")
    for attribute in view.policy.protected:
        selected, size = gated.unknown(attribute) or (0, 0)
        if size:
            people = counted(size, "person", "people")
            lines.append(
                f"Unknown {attribute}: {people} ({selected:,} selected), who compete but are not compared."
            )
    return [*lines, *gated.notes, *view.notes]


def finding_parts(view: View, room: Room, illustrate: Illustrate = lambda _: []) -> Iterator[Part]:
    gated, policy = view.gated, view.policy
    few_pools = len(gated.pool_names) <= room.pools
    in_pools = [*gated.gating_pool_findings, *(gated.other_pool_findings if few_pools else ())]
    pooled = {(b[0].check, b[0].kind, b[0].attribute): b for b in finding_tables.by_check(in_pools)}
    said: dict[tuple[str, str | None], set[str]] = {}
    for block in finding_tables.by_check(gated.findings):
        first = block[0]
        items: list[Item] = [finding_tables.demand(first, policy), *illustrate(block)]
        items += finding_tables.comparison_items(block, policy, room.rows)
        present = [f for f in pooled.get((first.check, first.kind, first.attribute), ()) if f.size != 0]
        if present:
            items += finding_tables.comparison_items(present, policy, room.rows)
        if gated.pool_names:
            items.append(Remarks([_pools_line(view, first, listed=bool(present))]))
        yield Part(
            wording.capital(wording.subject(first)),
            list(_unsaid(items, said.setdefault((first.metric, first.attribute), set()))),
        )
    if overall := [finding for finding in gated.findings if finding.attribute is None]:
        yield Part("Everybody together", list(finding_tables.overall_items(overall, policy)))


def _unsaid(items: list[Item], said: set[str]) -> Iterator[Item]:
    """Without the remarks that an earlier check of the same metric and attribute has made."""
    for item in items:
        if not isinstance(item, Remarks):
            yield item
        elif lines := [line for line in item.lines if line not in said]:
            said.update(line for line in lines if not line.startswith(finding_tables.CUT_SHORT))
            yield Remarks(lines)


def _pools_line(view: View, first: Finding, listed: bool) -> str:
    pools, hidden = counted(len(view.gated.pool_names), "pool"), len(view.gated.mask.pools)
    line = f"{pools} by {', '.join(view.policy.pools)}{f', {hidden:,} withheld' if hidden else ''}. "
    if view.policy.gates_each_pool(view.policy.checks[first.check]):
        return line + "Each counts in the verdict."
    line += "Only the combined finding counts in the verdict."
    return (
        line
        if listed or hidden == len(view.gated.pool_names)
        else f"{line} The JSON and CSV reports list each pool."
    )


def outcome_part(view: View, room: Room) -> Iterator[Part]:
    if view.outcome is None:
        return
    rows = []
    for block in finding_tables.by_check(f for f in view.outcome.findings if f.group):
        named = next((f for f in block if f.against == "reference" and f.reference_size is not None), None)
        if named:
            counts = wording.counts(
                named.reference_numerator, named.reference_denominator, named.reference_size
            )
            rows.append(
                [named.attribute, named.reference, counts, number(named.reference_value), "reference", ""]
            )
        for f in block:
            own = (
                wording.counts(f.numerator, f.denominator, f.size),
                "*" if f.size is None else number(f.value),
            )
            rows.append([f.attribute, f.group, *own, wording.judged(f), wording.span(f.interval)])
    columns = ("attribute", "group", "positive", "rate", "ratio", "interval")
    items: list[Item] = [
        "The outcome itself, whatever the system selects. It is no part of the verdict.",
        Grid(columns, [[str(cell) for cell in row] for row in rows[: room.rows]], left=2),
    ]
    if len(rows) > room.rows:
        items.append(f"{len(rows) - room.rows:,} more rows are in the JSON report.")
    yield Part("What really happened", items)


def left_out_part(view: View) -> Iterator[Part]:
    lines = [
        f"{wording.capital(reason)}, by {attribute}: {wording.some([f'{name} {n:,}' for name, n in groups.items()], 40)}."
        for reason, attributes in view.account.dropped_by_group.items()
        for attribute, groups in attributes.items()
        if CROSS not in attribute
    ]
    if lines:
        yield Part("People left out", [Remarks(lines)])


def parts(view: View, room: Room) -> Iterator[Part]:
    """The body of a report without pictures."""
    yield from finding_parts(view, room)
    yield from systems_part(view, room.rows)
    yield from outcome_part(view, room)
    yield from disclosure_parts(view)
    yield from left_out_part(view)
    yield from (section_part(section, room.rows) for section in view.sections)


def file_of(view: View) -> str:
    """The policy as the user named it."""
    return str(view.provenance.policy_path or "policy")

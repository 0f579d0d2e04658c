"""A part for each check, attribute and stage, those that did not pass first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from fairpromote.audit.findings import Finding
from fairpromote.audit.notes import PoolsDisagree
from fairpromote.report.blocks import Block, Part, Remarks, Room, Status, Table
from fairpromote.report.charts.gaps import gap_figure
from fairpromote.report.parts.comparisons import comparison_table, interval_heading, remarks
from fairpromote.report.parts.periods import period_blocks
from fairpromote.report.privacy.mask import NO_VERDICT, UNNAMED
from fairpromote.report.view import View
from fairpromote.report.words import findings as words
from fairpromote.report.words.notes import finding_note, said_once
from fairpromote.report.words.numbers import capital, counted, span

MAX_DISAGREEING_POOLS = 500
"""Up to this many, pools that disagree are all worked out, so that the worst can be listed."""
_Key = tuple[int, str, str | None, str | None]


def by_check(findings: Iterable[Finding]) -> dict[_Key, list[Finding]]:
    """The findings that compare groups, a list for each check, attribute and stage."""
    blocks: dict[_Key, list[Finding]] = {}
    for f in findings:
        if f.attribute is not None:
            blocks.setdefault((f.check, f.kind, f.attribute, f.stage), []).append(f)
    return blocks


def finding_parts(view: View, room: Room) -> list[Part]:
    gated, blocks = view.gated, by_check(view.gated.findings)
    disagree = any(isinstance(note, PoolsDisagree) for f in gated.findings for note in f.notes)
    lists_all = len(gated.pool_names) <= (MAX_DISAGREEING_POOLS if disagree else room.pools)
    others = (
        gated.other_pool_findings() if lists_all else (f for f in gated.leading_pool_findings if not f.gating)
    )
    by_pool = by_check(f for f in others if f.size != 0) | by_check(
        f for f in gated.gating_pool_findings if f.size != 0
    )
    by_period = by_check(gated.period_findings)
    subjects, parts = Counter(words.subject(block[0]) for block in blocks.values()), []
    for key, block in blocks.items():
        title, pools = words.subject(block[0]), by_pool.get(key, [])
        title += " on the bottom line" if gated.own_stage and block[0].stage is None else ""
        title += f": {words.requirement(block[0])}" if subjects[words.subject(block[0])] > 1 else ""
        shown: list[Block] = [
            _demand(block, view),
            *(gap_figure(view.policy, block) if room.pictures else ()),
            *comparison_table(block, view, room),
            Remarks(list(remarks(block, view))),
            *_pool_blocks(block, pools, view, room, lists_all),
            *period_blocks(block, by_period.get(key, []), room),
        ]
        parts.append(Part(capital(title), shown, _worst([*block, *(f for f in pools if f.gating)])))
    if overall := [finding for finding in gated.findings if finding.attribute is None]:
        parts.append(Part("Everybody together", list(_overall_blocks(overall, view)), _worst(overall)))
    return sorted(parts, key=lambda part: words.STATUSES.index(part.status))


def _worst(findings: Iterable[Finding]) -> str:
    """Groups that are listed without a verdict do not speak for a table."""
    statuses = {words.status(finding) for finding in findings}
    judged = statuses - {"excluded", NO_VERDICT}
    return min(judged or statuses, key=words.STATUSES.index, default="excluded")


def _demand(block: Sequence[Finding], view: View) -> str:
    """What a check asks, and against whom."""
    first = block[0]
    rivals = {f.reference for f in block if f.group and f.reference != UNNAMED}
    among = " among people with the same controls" if first.requirement.adjusted else ""
    said = [f"The policy asks for {words.requirement(first)}{among}."]
    if first.against == "reference" and rivals:
        said.append(
            f"Each group is set against {min(map(str, rivals))}, the reference that the policy names."
        )
    elif len(rivals) > 1:
        said.append(
            f"Each group is set against the one that it trails most{among or f' {view.voice.within}'}."
        )
    elif rivals:
        said.append(f"Each group is set against the best-off one, which here is {rivals.pop()}.")
    if words.on_interval(first):
        said.append("The whole interval must meet it.")
    if first.requirement.severity == "warn":
        said.append("This check only warns.")
    return " ".join(said)


def _pool_blocks(
    block: list[Finding], pools: list[Finding], view: View, room: Room, all_listed: bool
) -> Iterator[Block]:
    if not view.gated.pool_names:
        return
    count, hidden = len(view.gated.pool_names), len(view.gated.mask.pools)
    line = f"{counted(count, 'pool')} by {', '.join(view.policy.pools)}{f', {hidden:,} withheld' if hidden else ''}."
    if any(f.check == block[0].check for f in view.gated.gating_pool_findings):
        yield f"{line} Each counts in the verdict."
        yield from comparison_table(pools, view, room, "Pool by pool")
        yield Remarks(list(remarks([f for f in pools if f.verdict != "pass"], view)))
        return
    elsewhere = " The JSON and CSV reports list each pool." if not all_listed and hidden < count else ""
    yield f"{line} The verdict is on all of them combined.{elsewhere}"
    if not all_listed and not room.pictures and _worst(block) == "pass":
        pools = [finding for finding in pools if finding.beyond_chance]
    title = "Pool by pool" if all_listed else "The pools with the largest shortfalls"
    yield from comparison_table([f for f in pools if f.group], view, room, title)


def _overall_blocks(findings: Sequence[Finding], view: View) -> Iterator[Block]:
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
    yield Table("", ("metric", "value", interval_heading(view), "policy", "verdict"), rows)
    yield Remarks(
        list(said_once((words.metric_name(f.metric), finding_note(n)) for f in findings for n in f.notes))
    )

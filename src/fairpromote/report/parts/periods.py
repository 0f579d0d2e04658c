"""A check's findings period by period, and their trend."""

from collections.abc import Iterator

from fairpromote.audit.findings import Finding
from fairpromote.report.blocks import Block, Remarks, Room, Table
from fairpromote.report.charts.periods import trend_figure
from fairpromote.report.privacy.mask import UNNAMED
from fairpromote.report.words import findings as words
from fairpromote.report.words.notes import said_once
from fairpromote.report.words.numbers import Numeral, counts
from fairpromote.report.words.periods import trend

MAX_GROUPS = 4


def period_blocks(combined: list[Finding], by_period: list[Finding], room: Room) -> Iterator[Block]:
    compared = [f for f in combined if f.group not in (None, UNNAMED) and not f.is_the_best]
    lines = {
        f.group: [each for each in by_period if each.group == f.group]
        for f in sorted(compared, key=words.urgency)[:MAX_GROUPS]
    }
    if not any(lines.values()):
        return
    kind, cells = combined[0].requirement.kind, {(f.period, f.group): _cell(f) for f in by_period}
    periods = list(dict.fromkeys(f.period for f in by_period if f.period))
    rows = [
        [period, *(cells.get((period, group), "") for group in lines)] for period in periods[-room.rows :]
    ]
    cut = [f"the last {room.rows} of {len(periods):,} periods"] * (len(periods) > room.rows)
    cut += [f"the worst {len(lines)} of {len(compared):,} groups"] * (len(compared) > len(lines))
    yield "The verdict is on all periods together. Each period is set against the same rival."
    if room.pictures:
        yield from trend_figure(lines, periods)
    title = f"The {kind.label} period by period" + (f" ({'; '.join(cut)})" if cut else "")
    yield Table(title, ["period", *map(str, lines)], rows)
    yield Remarks(list(said_once((str(f.group), trend(f)) for f in compared if f.trend and f.group in lines)))


def _cell(finding: Finding) -> Numeral:
    if finding.size is None:
        return words.judged(finding)
    return Numeral(
        f"{words.judged(finding)} ({counts(finding.numerator, finding.denominator, finding.size)})"
    )

"""The pages of a report, and the order of their parts."""

from collections.abc import Iterator

from fairpromote.host.sections import Section
from fairpromote.report.batch import Batch
from fairpromote.report.blocks import Page, Part, Room, Status, Table, section_part
from fairpromote.report.first_page.opening import opening
from fairpromote.report.parts.baseline import baseline_sections
from fairpromote.report.parts.controls import controls_parts
from fairpromote.report.parts.counts import counts_part, outcome_part, scores_part
from fairpromote.report.parts.findings import finding_parts
from fairpromote.report.parts.glossary import glossary_part
from fairpromote.report.parts.local_law_144 import disclosure_part
from fairpromote.report.parts.proposals import proposal_parts
from fairpromote.report.parts.provenance import provenance_part
from fairpromote.report.parts.rows import left_out_part
from fairpromote.report.parts.stages import funnel_parts
from fairpromote.report.parts.systems import systems_part
from fairpromote.report.parts.waivers import waiver_sections
from fairpromote.report.view import View


def pages(batch: Batch, room: Room) -> list[Page]:
    judged = [opening(view, list(_parts(view, room))) for view in batch.views]
    failed = [
        Page(p.file, (), "error", "no verdict came from", p.message.split("\n")) for p in batch.unjudged
    ]
    return [*judged, *failed]


def verdicts_part(batch: Batch) -> Part:
    """Several policies at a glance."""
    rows = [(view.file, view.policy.name, Status(view.verdict)) for view in batch.views]
    rows += [(policy.file, "", Status("error")) for policy in batch.unjudged]
    return Part(f"All policies: {batch.verdict.upper()}", [Table("", ("file", "policy", "verdict"), rows)])


def sections(view: View) -> list[Section]:
    return [*waiver_sections(view), *baseline_sections(view), *view.sections]


def _parts(view: View, room: Room) -> Iterator[Part]:
    yield from finding_parts(view, room)
    yield from funnel_parts(view, room)
    yield from controls_parts(view, room)
    yield from systems_part(view, room)
    yield from proposal_parts(view, room)
    yield from outcome_part(view, room)
    yield from disclosure_part(view)
    yield from left_out_part(view, room)
    yield from (section_part(section, room) for section in sections(view))
    if room.pictures:
        yield counts_part(view)
        yield from scores_part(view)
        yield glossary_part(view)
        yield provenance_part(view)

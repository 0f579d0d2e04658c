"""The policy's waivers, and what became of each."""

from collections.abc import Iterator
from typing import Any

from fairpromote.host.sections import Section
from fairpromote.report.blocks import Table
from fairpromote.report.view import View

_COLUMNS = ("metric", "attribute", "group", "owner", "expires", "state", "reason")


def waiver_records(view: View) -> list[dict[str, Any]]:
    return [{**vars(use.waiver), "state": use.state} for use in view.waivers]


def waiver_sections(view: View) -> Iterator[Section]:
    if rows := [[str(record[column]) for column in _COLUMNS] for record in waiver_records(view)]:
        yield Section("Waivers", tables=[Table("", _COLUMNS, rows)], by_group=False)


def waiver_notes(view: View) -> Iterator[str]:
    for use in (use for use in view.waivers if use.state != "applied"):
        fate = (
            f"expired on {use.waiver.expires} and no longer counts" if use.state == "expired" else "is unused"
        )
        yield f"The waiver for {use.waiver.group} on {use.waiver.metric} {fate}."

"""A draft as commented YAML. Whatever comes from the user's table is written so that it stays text."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from fairpromote.cli.starting.guess import Draft
from fairpromote.errors import listing, printable

_BARE = re.compile(r"[A-Za-z][\w.]*", re.ASCII)
_RESERVED = {"true", "false", "null", "yes", "no", "y", "n", "on", "off"}


def flow(value: Any) -> str:
    """A value on one line of YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(name)}: {flow(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str):
        return f"{value:.15g}"
    if _BARE.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    escaped = (f"\\{c}" if c in '"\\' else c if c.isprintable() else f"\\U{ord(c):08x}" for c in value)
    return f'"{"".join(escaped)}"'


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), 108, initial_indent="# ", subsequent_indent="#   ")


def policy_text(draft: Draft, name: str) -> str:
    return "\n".join(_lines(draft, name)) + "\n"


def _lines(draft: Draft, name: str) -> Iterator[str]:
    def section(key: str, purpose: str, values: dict[str, Any]) -> Iterator[str]:
        yield from ("", *_comment(purpose))
        for about, guess in draft.guesses:
            yield from _comment(f"GUESS: {guess}") if about == key else ()
        yield f"{key}:"
        yield from (f"  {flow(entry)}: {flow(value)}" for entry, value in values.items())

    yield from _comment(f"Drafted by `fairpromote init`. The table's columns: {listing(draft.columns, 60)}.")
    if draft.guesses:
        yield "# Check each GUESS below, and then change the name, which every report shows."
    yield "version: 1"
    yield f"name: {flow(f'{name} (draft, with guessed columns)' if draft.guesses else name)}"
    yield from section("data", "The table, relative to this file.", draft.data)
    purpose = "Each group is compared with the best-off one, unless you name another: {reference: GROUP}."
    yield from section("protected", purpose, draft.protected)
    if len(draft.protected) > 1:
        yield f"# intersections: {flow([list(draft.protected)[:2]])}   # also compare combinations of groups"
    yield f"# pools: [{flow(draft.pool or 'department')}]   # if people compete only within a pool"
    yield from section(
        "predictor", "What is audited: decisions or scores that are in the table.", draft.predictor
    )
    if draft.selection:
        purpose = (
            "How scores become decisions: `cutoff: 70`, `seats: 12`, `share: 0.25` or `rule: above_median`."
        )
        yield from section("selection", purpose, draft.selection)
    yield from (
        "",
        "# What must hold. Any check that fails makes `fairpromote evaluate` exit with 1.",
        "checks:",
        "  # The four-fifths rule: each group is selected at no less than 0.8 times the highest rate.",
        "  - {metric: selection_rate, ratio: {min: 0.8}, against: best}",
        "  # - {metric: selection_rate, significance: {alpha: 0.05}}   # also fail on a significant gap",
        "",
        "# suppress_below: 5   # hide groups of fewer people in reports that you publish",
    )

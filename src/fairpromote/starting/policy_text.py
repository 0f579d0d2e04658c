"""A draft as commented YAML. Whatever comes from the user's table is written so that it stays text."""

import io
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML

from fairpromote.errors import listing, printable
from fairpromote.starting.guessing import Draft


def _entry(key: str, value: Any) -> str:
    """One key of the policy, with its innermost lists and mappings on one line each."""
    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = None if isinstance(value, dict | list) else False, sys.maxsize
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump({key: value}, out)
    return out.getvalue().strip()


def _suggestion(key: str, value: Any, when: str) -> str:
    return textwrap.indent(f"{_entry(key, value)}   # {when}", "# ", lambda line: True)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), 108, initial_indent="# ", subsequent_indent="#   ")


def policy_text(draft: Draft, name: str) -> str:
    return "\n".join(_lines(draft, name)) + "\n"


def _lines(draft: Draft, name: str) -> Iterator[str]:
    def section(key: str, purpose: str, values: dict[str, Any]) -> Iterator[str]:
        yield from ("", *_comment(purpose))
        for about, guess in draft.guesses:
            yield from _comment(f"GUESS: {guess}") if about == key else ()
        yield _entry(key, values)

    yield from _comment(f"Drafted by `fairpromote init`. The table's columns: {listing(draft.columns, 60)}.")
    if draft.guesses:
        yield "# Check each GUESS below, and then change the name, which every report shows."
    yield "version: 1"
    yield _entry("name", f"{name} (draft, with guessed columns)" if draft.guesses else name)
    yield from section("data", "The table, relative to this file.", draft.data)
    purpose = "Each group is compared with the best-off one, unless you name another: {reference: GROUP}."
    yield from section("protected", purpose, draft.protected)
    if len(draft.protected) > 1:
        yield _suggestion("intersections", [list(draft.protected)[:2]], "also compare combinations of groups")
    yield _suggestion("pools", [draft.pool or "department"], "if people compete only within a pool")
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

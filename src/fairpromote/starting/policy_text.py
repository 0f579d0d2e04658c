"""A draft as commented YAML. Whatever comes from the user's table is written so that it stays text."""

import io
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML

from fairpromote.errors import printable
from fairpromote.starting import words
from fairpromote.starting.draft import Draft
from fairpromote.tables.kinds import header_words


def policy_text(draft: Draft, name: str) -> str:
    return "\n".join(_lines(draft, name)) + "\n"


def account_lines(draft: Draft) -> list[str]:
    """A line for each column of the table."""
    account = [(printable(name), printable(use)) for name, use in draft.account()]
    width = min(max(len(name) for name, _ in account), 30)
    return [f"  {name:<{width}}  {use}" for name, use in account]


def _entry(key: str, value: Any) -> str:
    """One key of the policy, with its innermost lists and mappings on one line each."""
    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = None if isinstance(value, dict | list) else False, sys.maxsize
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda value: True
    yaml.dump({key: value}, out)
    return out.getvalue().strip()


def _section(key: str, value: Any, purpose: str) -> list[str]:
    return ["", f"# {purpose}", _entry(key, value)] if value else []


def _suggestion(key: str, value: Any, when: str) -> str:
    return textwrap.indent(f"{_entry(key, value)}   # {when}", "# ", lambda line: True)


def _lines(draft: Draft, name: str) -> Iterator[str]:
    yield "# Drafted by `fairpromote init`. What became of each column:"
    yield from (f"# {line}" for line in account_lines(draft))
    yield from ("version: 1", _entry("name", name))
    yield from _section("data", draft.data, "The table, relative to this file.")
    purpose = "Each group is compared with the best-off one, unless you name another: {reference: GROUP}."
    yield from _section("protected", draft.protected, purpose)
    if len(draft.protected) > 1:
        yield _suggestion("intersections", [list(draft.protected)[:2]], "also compare combinations of groups")
    yield from _section("pools", list(draft.hints.pool), "People compete only within a pool.")
    if not draft.hints.pool:
        likely = [column for column in draft.table.columns if header_words(column) & words.POOL]
        yield _suggestion("pools", likely[:1] or ["department"], "if people compete only within a pool")
    yield from _section("period", draft.period, "Each round is shown, and all together are judged.")
    yield from _section("stages", draft.stages, "Each is judged among those who passed the one before.")
    yield from _section("predictor", draft.predictor, "What is audited.")
    purpose = "How scores become decisions: `cutoff: 70`, `seats: 12`, `share: 0.25` or `rule: above_median`."
    yield from _section("selection", draft.selection, purpose)
    yield from _section(
        "controls", draft.controls, "What may rightly differ between people. Remove any that may not."
    )
    yield from (
        "",
        "# What must hold. Any check that fails makes `fairpromote evaluate` exit with 1.",
        "checks:",
        "  # The four-fifths rule: each group is selected at no less than 0.8 times the highest rate.",
        "  - {metric: selection_rate, ratio: {min: 0.8}, against: best}",
    )
    if draft.controls:
        adjusted = "- {metric: selection_rate, ratio: {min: 0.8}, against: best, adjusted: true}"
        yield f"  {'' if draft.gates_adjusted else '# '}{adjusted}   # and among people with the same controls"
    yield "  # - {metric: selection_rate, significance: {alpha: 0.05}}   # also fail on a significant gap"
    yield from ("", "# suppress_below: 5   # hide groups of fewer people in reports that you publish")

"""`init TABLE`: a policy that rests on no unconfirmed guess, and is known to run before it is written."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fairpromote.errors import InputError, PolicyError
from fairpromote.files import atomic_write
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import check_table
from fairpromote.policy.data import Reading
from fairpromote.starting.draft import Draft
from fairpromote.starting.guessing import draft_policy
from fairpromote.starting.hints import Hints, Question
from fairpromote.starting.policy_text import policy_text
from fairpromote.tables.reading import read_table

Ask = Callable[[Sequence[Question]], Mapping[str, Any]]
"""Given the open questions, the flags that answer one or more of them."""


def write_draft(source: Path, reading: Reading, hints: Hints, out: Path, ask: Ask) -> Draft:
    table = read_table(source, reading, hints.columns)
    while (draft := draft_policy(table, hints)).questions:
        hints = hints.adding(ask(draft.questions))
    path = Path(os.path.relpath(source.parent.resolve() / source.name, out.resolve().parent)).as_posix()
    draft.data = {"path": path, **reading.model_dump(exclude_none=True), **draft.data}
    with atomic_write(out) as scratch:
        scratch.write_text(policy_text(draft, source.name.partition(".")[0] or source.name), encoding="utf-8")
        try:
            # Which sheet of a workbook is read depends on the columns that the policy names.
            check_table(load_plan(scratch), source if table.sheet.worksheet else table)
        except PolicyError as error:  # its file and lines are those of a draft that the user never sees
            raise InputError("\n".join(f"{fault.key}: {fault.message}" for fault in error.problems)) from None
    return draft

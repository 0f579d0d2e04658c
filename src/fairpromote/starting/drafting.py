"""`init TABLE`: a policy that is known to run before it is written."""

import os
from pathlib import Path

from fairpromote.files import atomic_write
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import check_table
from fairpromote.policy.data import Reading
from fairpromote.starting.guessing import Draft, Hints, draft_policy
from fairpromote.starting.policy_text import policy_text
from fairpromote.tables.reading import read_table


def write_draft(table: Path, reading: Reading, hints: Hints, out: Path) -> Draft:
    expected = [*hints.protected, *filter(None, (hints.decision, hints.score))]
    draft = draft_policy(read_table(table, reading, expected), hints)
    path = Path(os.path.relpath(table.parent.resolve() / table.name, out.resolve().parent)).as_posix()
    draft.data = {"path": path, **reading.model_dump(exclude_none=True), **draft.data}
    with atomic_write(out) as scratch:
        scratch.write_text(policy_text(draft, table.stem), encoding="utf-8")
        check_table(load_plan(scratch), table)
    return draft

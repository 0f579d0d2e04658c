"""The steps that come before the decision, and how far each person got."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairpromote.arrays import Bools, Ints, PerPerson
from fairpromote.errors import DataError
from fairpromote.policy.data import StageRule

if TYPE_CHECKING:
    from fairpromote.tables.table import Table


@dataclass(frozen=True)
class Stages(PerPerson):
    names: tuple[str, ...]
    passed: Ints
    """How many stages each person passed."""
    withdrew: Bools
    """Whether they then withdrew, and so were not rejected."""

    @property
    def finalists(self) -> Bools:
        return self.passed == len(self.names)

    def decided(self, stage: int) -> Bools:
        """Those among whom a stage is judged: they reached it, and did not withdraw there."""
        return (self.passed > stage) | ((self.passed == stage) & ~self.withdrew)

    def refuse_skipping(self, table: Table, column: str, passing: Bools) -> None:
        """Refuse people who pass in `column`, a later stage or the decision, without having passed these."""
        if count := np.count_nonzero(skipping := passing & ~self.finalists):
            who = "1 person passes" if count == 1 else f"{count:,} people pass"
            missed = " or ".join(repr(self.names[stage]) for stage in np.unique(self.passed[skipping]))
            table.refuse(
                column,
                skipping,
                f"is out of turn: {who} here without passing the stage {missed}. Mend these rows, or check the "
                "order of `stages`.",
            )


def read_stages(table: Table, rules: Sequence[StageRule]) -> tuple[Stages | None, dict[str, Bools]]:
    """The stages, and by reason, the people to drop for a blank."""
    from fairpromote.tables.yes_no import blanks_to_drop, holding, read_yes_no

    if not rules:
        return None, {}
    stages, dropped = Stages((), np.zeros(len(table), dtype=int), np.zeros(len(table), dtype=bool)), {}
    for at, rule in enumerate(rules):
        section, column = f"stages[{at}]", rule.column or rule.name
        withdrew = stages.finalists & holding(table, column, rule.withdrawn or ())
        decided = stages.finalists & ~withdrew
        passed, blank = read_yes_no(table, column, rule.positive, rule.negative, section, decided)
        stages.refuse_skipping(table, column, passed)
        blank = blanks_to_drop(table, column, blank, rule.missing, section)
        if not passed.any():
            raise DataError(
                f"{table.sheet.name}, column {column!r}: nobody passes the stage {rule.name!r}, so there is "
                "nothing to judge after it. Make it the predictor's `decision`."
            )
        stages = Stages((*stages.names, rule.name), stages.passed + passed, stages.withdrew | withdrew)
        dropped[f"blank {rule.name}"] = blank
    return stages, dropped

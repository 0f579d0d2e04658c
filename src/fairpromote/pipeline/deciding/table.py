"""The candidates' table with the decisions beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.host.predictor import Scores
from fairpromote.host.seats import Filled
from fairpromote.names import key
from fairpromote.pipeline.deciding.candidates import Candidates
from fairpromote.tables.reading import TableLike
from fairpromote.tables.text import as_text


def decision_table(
    source: TableLike, candidates: Candidates, scores: Scores, filled: Filled, levels: Sequence[str]
) -> pd.DataFrame:
    """Every row and column of the candidates as it was read, and then ours."""
    table, rows = candidates.table, candidates.cohort.table.rows
    if isinstance(source, pd.DataFrame):
        own = source.copy(deep=False)
    else:
        own = pd.concat([table.column_at(at).cells for at in range(len(table.sheet.header))], axis=1)
        own.columns = table.sheet.header

    def spread(values: Any, blank: Any = None) -> Any:
        return pd.Series(values, index=rows).reindex(range(len(table)), fill_value=blank).array

    score = np.full(len(rows), np.nan) if scores.score is None else scores.score
    left_out = candidates.left_out.copy()
    left_out[rows[score == -np.inf]] = "cannot be selected"
    added = {
        "score": spread(np.where(score > -np.inf, score, np.nan), np.nan),
        "selected": spread(filled.selected, False),
        "tied": spread(filled.tied, False),
        "left_out": as_text(left_out).array,
    }
    if scores.prediction is not None:
        added["prediction"] = spread(scores.prediction, np.nan)
    if scores.rank is not None:
        added["predicted_rank"] = spread(
            np.array(levels, dtype=object)[scores.rank] if levels else scores.rank
        )
    for name, values in scores.extra.items():
        if np.ndim(values) == 1:
            added.setdefault(name, spread(values))

    own.columns = _kept_apart(list(own.columns), list(added))
    return own.assign(**added)


def _kept_apart(theirs: list[Any], ours: list[str]) -> list[Any]:
    """Their headers, where one that is also ours gets an ending."""
    clashing, taken, names = set(map(key, ours)), set(map(key, [*theirs, *ours])), []
    for name in theirs:
        if key(name) in clashing:
            while key(name) in taken:
                name = f"{name}_input"
            taken.add(key(name))
        names.append(name)
    return names

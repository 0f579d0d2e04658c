"""The candidates' table with the decisions beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import take

from fairpromote.host.predictor import Scores
from fairpromote.host.seats import Filled
from fairpromote.names import key
from fairpromote.pipeline.deciding.candidates import Candidates
from fairpromote.tables.reading import TableLike, as_frame, is_frame
from fairpromote.tables.text import as_text


def decision_table(
    source: TableLike,
    candidates: Candidates,
    scores: Scores,
    filled: Filled,
    levels: Sequence[str],
    explained: dict[str, Any],
    sign: int,
) -> pd.DataFrame:
    """Every row and column of the candidates as it was read, and then ours. `sign` turns scores into the user's."""
    table, rows = candidates.table, candidates.study.cohort.table.rows
    if is_frame(source):
        own = as_frame(source).copy(deep=False)
    else:
        own = pd.concat([table.column_at(at).cells for at in range(len(table.sheet.header))], axis=1)
        own.columns = table.sheet.header
    competitor = np.full(len(table), -1)
    competitor[rows] = np.arange(len(rows))
    in_order = len(rows) == len(table) and bool((np.diff(rows) > 0).all())

    def spread(values: Any, blank: Any = None) -> Any:
        values = values.astype(object) if getattr(values.dtype, "kind", "") == "U" else values
        return values if in_order else take(values, competitor, allow_fill=True, fill_value=blank)

    score = np.full(len(rows), np.nan) if scores.score is None else scores.score
    left_out, why = candidates.left_out.codes.copy(), (*candidates.left_out.names, "cannot be selected")
    left_out[rows[score == -np.inf]] = len(why) - 1
    added = {
        "score": spread(np.where(np.isinf(score), np.nan, sign * score + 0.0)),
        "selected": spread(filled.selected, False),
        "tied": spread(filled.tied, False),
        "left_out": as_text(list(why)).array.take(left_out, allow_fill=True),
    }
    added |= {name: spread(values) for name, values in explained.items()}
    if scores.prediction is not None:
        added["prediction"] = spread(scores.prediction)
    if scores.rank is not None:
        added["predicted_rank"] = spread(
            as_text(list(levels)).array.take(scores.rank) if levels else scores.rank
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

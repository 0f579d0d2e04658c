"""The people whose rank is below the one their record predicts. No report holds this, since it names them."""

import numpy as np
import pandas as pd

from fairpromote.errors import InputError
from fairpromote.pipeline.results import Results
from fairpromote.tables.table import Table


def under_ranked(results: Results) -> pd.DataFrame:
    """By the gated system's held-out ranks, the furthest below first.

    Each is named by `data.id`, with their pools and the row's time; without an id, by their whole row.
    """
    gated, policy = results.gated, results.policy
    observed = gated.audit.observed
    outcome, rank = observed.outcome, observed.rank
    if outcome is None or outcome.level is None or rank is None or gated.rows is None:
        raise InputError(f"{gated.label} predicts no ranks, so nobody can be listed as under-ranked.")
    below = np.flatnonzero(outcome.level < rank)
    table = Table.of(results.provenance.sheet, policy.data).take(gated.rows[below])
    names = table.columns
    if policy.data.id:
        times = (policy.predictor.options.get("time"), policy.validation.time)
        names = [policy.data.id, *policy.pools, *(str(time) for time in times if time)]
    levels = np.array(outcome.levels, dtype=object)
    found = {
        "real_rank": levels[outcome.level[below]],
        "predicted_rank": levels[rank[below]],
        "ranks_below": rank[below] - outcome.level[below],
        "score": np.nan if observed.score is None else observed.score[below],
    }
    cells = {f"{name} (table)" if name in found else name: table.cells(name) for name in names}
    listed = pd.DataFrame(cells | found)
    # Sorted by the cells as well, so that the order of the file has no say among equals.
    by_cells = listed.astype("str").sort_values(list(cells)).index
    return listed.loc[by_cells].sort_values(["ranks_below", "score"], ascending=False, ignore_index=True)

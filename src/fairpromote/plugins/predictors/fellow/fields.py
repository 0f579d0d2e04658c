"""The field factor: the share of one's papers so far in each field."""

import numpy as np
import pandas as pd

from fairpromote.plugins.predictors.fellow.options import FellowOptions
from fairpromote.plugins.predictors.fellow.trajectories import Columns, Timeline

MAX_FIELDS = 32


def field_papers(timeline: Timeline, options: FellowOptions) -> pd.DataFrame:
    """author, year, field and papers. A classifier shares each paper among the fields by its scores."""
    if options.field_classifier:
        from fairpromote.plugins.predictors.fellow.titles import papers_by_title

        return papers_by_title(options, timeline)
    careers = timeline.records.careers
    return careers[(careers["field"] != "") & (careers["papers"] > 0)]


def field_columns(timeline: Timeline, rows: pd.DataFrame, shares: bool) -> Columns:
    """Two summaries of one's fields, and with `shares` the mix itself."""
    if rows.empty:
        return
    author = timeline.authors.get_indexer(rows["author"])
    year = np.maximum(rows["year"].to_numpy() - timeline.years[0], 0)
    papers, (field, names) = rows["papers"].to_numpy(float), pd.factorize(rows["field"], sort=True)

    def running_total(chosen: np.ndarray | slice) -> np.ndarray:
        grid = np.zeros(timeline.papers.shape)
        np.add.at(grid, (author[chosen], year[chosen]), papers[chosen])
        return np.cumsum(grid, axis=1)

    total = np.maximum(running_total(slice(None)), 1e-9)
    fellow = timeline.elected[:, None] <= timeline.years
    standing, honoured = np.zeros((2, *total.shape))
    for code in np.sort(np.argsort(-np.bincount(field, papers), kind="stable")[:MAX_FIELDS]):
        own = running_total(field == code)
        share = own / total
        if shares:
            yield f"share_in_{names[code]}", share
        members = share.sum(axis=0)
        standing += own * members / np.maximum(own.sum(axis=0), 1e-9)
        # Without oneself, or a Fellow could be told by it.
        honoured += share * ((share * fellow).sum(axis=0) - share * fellow) / (members - share + 1)
    yield "papers_over_field_mean", standing
    yield "fellow_share_of_field", honoured

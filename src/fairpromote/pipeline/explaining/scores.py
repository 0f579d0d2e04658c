"""Each feature's part in a gap between scores."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats, Ints
from fairpromote.audit.stats.pooling import pool_weights
from fairpromote.host.sections import SectionTable
from fairpromote.pipeline.explaining.bands import bands_of
from fairpromote.tables.labels import Labels


def additive_parts(features: pd.DataFrame, score: Floats) -> tuple[Floats, float]:
    """Each feature's part in each score, from an additive fit to the scores; and the R² of that fit."""
    from scipy import sparse
    from sklearn.linear_model import Ridge

    blocks = []
    for _, values in features.items():
        bands = bands_of(values)
        block = sparse.csr_array((np.ones(len(bands)), (np.arange(len(bands)), bands)))
        if values.dtype.kind in "biuf" and values.std() > 0:
            # A large scale frees the straight line from the penalty, so that a linear score is split exactly.
            line = 1000 * ((values - values.mean()) / values.std()).fillna(0).to_numpy(float)
            block = sparse.hstack([block, line[:, None]], format="csr")
        blocks.append(block)
    design = sparse.hstack(blocks, format="csr")
    centred = score - score.mean()
    fit = Ridge(alpha=1.0, fit_intercept=False, solver="cholesky").fit(design, centred)
    weights = np.split(fit.coef_, np.cumsum([block.shape[1] for block in blocks])[:-1])
    parts = np.column_stack([block @ weight for block, weight in zip(blocks, weights, strict=True)])
    return parts, float(fit.score(design, centred))


def gap_tables(
    parts: pd.DataFrame, score: Floats, groups: Labels, pool: Ints, rivals: Mapping[int, int]
) -> Iterator[SectionTable]:
    """A table for each rival. Two groups are compared over the pools that they share, as the verdict does."""
    values = np.column_stack([parts, score])
    for rival in dict.fromkeys(rivals.values()):
        rows: list[Any] = []
        for group in (group for group in rivals if rivals[group] == rival):
            sides = groups.codes == group, groups.codes == rival
            sizes = [np.bincount(pool, side) for side in sides]
            if not (mix := pool_weights(*sizes)).any():
                continue
            own, other = (
                side * (mix / np.maximum(size, 1))[pool] for side, size in zip(sides, sizes, strict=True)
            )
            *shares, gap = ((own - other) @ values / mix.sum()).tolist()
            ranked = sorted(zip(parts.columns, shares, strict=True), key=lambda entry: -abs(entry[1]))
            for source, part in [("(whole gap)", gap), *ranked, ("(error of the fit)", gap - sum(shares))]:
                rows.append((groups.names[group], source, part, part / gap if gap else None))
        yield SectionTable(
            f"Gap in mean score from {groups.names[rival]}", ("group", "feature", "gap", "share"), rows
        )

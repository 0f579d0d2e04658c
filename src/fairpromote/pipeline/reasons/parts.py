"""The gap between two people's scores, split among their features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats, Ints
from fairpromote.host.guard import GuardedModel
from fairpromote.host.predictor import People
from fairpromote.host.seats import pool_codes
from fairpromote.names import key
from fairpromote.pipeline.score import score_of
from fairpromote.tables.labels import Labels

GROUP = " group"
"""The part of a model that is shown people's groups. The space keeps it apart from any header."""
FEWEST_FOR_TYPICAL = 10
_LEVEL_WITHIN = 1e-5
"""Parts that cancel to this share of their size are a tie, and what is left of them is rounding."""


def parts_of_gaps(
    model: GuardedModel, people: People, score: Floats, others: People, their_score: Floats, other: Ints
) -> dict[str, Floats]:
    """By feature, its part of each person's score less that of `others[other]`, in units of the score.

    A model's own contributions add up to the gap. Any other model is asked to score records that lie between
    the two. That leaves a remainder if it reads more than its features.
    """
    own, theirs = model.contributions(people), model.contributions(others)
    if own is None or theirs is None:
        return _by_swapping(model, people, score, others.take(other))
    gaps = {str(name): own[name].to_numpy(float) - theirs[name].to_numpy(float)[other] for name in own}
    total, size = sum(gaps.values()), sum(map(np.abs, gaps.values()))
    # Contributions may be on another scale, such as log odds. Each keeps its share of the gap.
    scale = np.divide(
        score - their_score[other], total, out=np.zeros(len(score)), where=abs(total) > _LEVEL_WITHIN * size
    ).clip(0)
    return {name: gap * scale for name, gap in gaps.items()}


def _by_swapping(model: GuardedModel, people: People, score: Floats, others: People) -> dict[str, Floats]:
    """The features take the other person's values in turn. The order matters, so it is also run backwards."""
    steps = [(field, name) for field, frame in feature_frames(people).items() for name in frame]
    steps += [("attributes", GROUP)] * model.sees_groups
    parts: dict[str, Floats] = {str(name): np.zeros(len(score)) for _, name in steps}
    repeated = getattr(people.records, "column", None)  # records that repeat a feature move with it
    orders = [steps, steps[::-1]] if len(steps) > 1 else [steps]
    for order in orders:
        between, before = people, score
        for field, name in order:
            swapped = getattr(others, field)
            if name != GROUP:
                swapped = getattr(between, field).copy(deep=False)
                swapped[name] = getattr(others, field)[name].array
            between = replace(between, **{field: swapped})
            if repeated and key(name) == key(repeated):
                between = replace(between, records=others.records)
            after = score_of(model.predict(between))
            parts[str(name)] += (before - after) / len(orders)
            before = after
    return parts


def feature_frames(people: People) -> dict[str, pd.DataFrame]:
    """By their fields in `People`."""
    frames = {"features": people.features, "added": people.added}
    return {field: frame for field, frame in frames.items() if frame is not None}


def typical_rows(values: pd.Series, pools: Labels | None) -> Ints:
    """For each pool, somebody who has its median, or its commonest category. A small pool takes everybody's."""
    codes = pd.factorize(values, sort=True)[0]
    rows = np.flatnonzero(codes >= 0)
    pool, sizes = pool_codes(pools and pools.take(rows), len(rows))
    if not len(rows):
        return np.zeros(len(sizes), dtype=int)
    starts = np.minimum(np.cumsum(sizes) - sizes, len(rows) - 1)
    if values.dtype.kind in "biufmM":
        found = rows[np.lexsort((codes[rows], pool))[starts + np.maximum(sizes - 1, 0) // 2]]
    else:
        _, alike, counts = np.unique(pool * len(codes) + codes[rows], return_inverse=True, return_counts=True)
        found = rows[np.lexsort((codes[rows], -counts[alike], pool))[starts]]
    small = sizes < FEWEST_FOR_TYPICAL
    return np.where(small, typical_rows(values, None), found) if pools and small.any() else found

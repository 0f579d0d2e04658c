"""The gap between two people's scores, split among their features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats, Ints
from fairpromote.host.guard import GuardedModel
from fairpromote.host.predictor import People
from fairpromote.pipeline.score import score_of

GROUP = " group"
"""The part of a model that is shown people's groups. The space keeps it apart from any header."""
_LEVEL_WITHIN = 1e-5
"""Parts that cancel to this share of their size are a tie, and what is left of them is rounding."""


def parts_of_gaps(
    model: GuardedModel, people: People, score: Floats, others: People, their_score: Floats, other: Ints
) -> dict[str, Floats]:
    """By feature, its part of each person's score less that of `others[other]`, in units of the score.

    A model's own contributions add up to the gap. For any other model a part is the change in the score
    when that one feature takes the other person's value, and the parts may leave a remainder.
    """
    own, theirs = model.contributions(people), model.contributions(others)
    if own is None or theirs is None:
        return _by_swapping(model, people, score, others, other)
    gaps = {str(name): own[name].to_numpy(float) - theirs[name].to_numpy(float)[other] for name in own}
    total, size = sum(gaps.values()), sum(map(np.abs, gaps.values()))
    # Contributions may be on another scale, such as log odds. Each keeps its share of the gap.
    scale = np.divide(
        score - their_score[other], total, out=np.zeros(len(score)), where=abs(total) > _LEVEL_WITHIN * size
    ).clip(0)
    return {name: gap * scale for name, gap in gaps.items()}


def _by_swapping(
    model: GuardedModel, people: People, score: Floats, others: People, other: Ints
) -> dict[str, Floats]:
    parts: dict[str, Floats] = {}
    for field in ("features", "added"):
        own, theirs = getattr(people, field), getattr(others, field)
        for name in () if own is None else own:
            swapped = own.copy(deep=False)
            swapped[name] = theirs[name].array.take(other)
            parts[str(name)] = score - score_of(model.predict(replace(people, **{field: swapped})))
    if model.sees_groups:
        groups = {name: attribute.take(other) for name, attribute in others.attributes.items()}
        parts[GROUP] = score - score_of(model.predict(replace(people, attributes=groups)))
    return parts


def typical_rows(features: pd.DataFrame) -> dict[str, int]:
    """For each feature, somebody who has its median, or its commonest category."""
    rows = {}
    for name, values in features.items():
        codes, distinct = pd.factorize(values, sort=True)
        counts = np.bincount(codes[codes >= 0], minlength=1)
        is_ordered = values.dtype.kind in "biufmM" and len(distinct)
        typical = np.searchsorted(np.cumsum(counts), counts.sum() / 2) if is_ordered else counts.argmax()
        rows[str(name)] = int(np.argmax(codes == typical))
    return rows

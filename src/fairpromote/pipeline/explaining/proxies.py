"""How well each column tells a person's group."""

import numpy as np
import pandas as pd

from fairpromote.arrays import Ints
from fairpromote.host.folds import stratified_folds
from fairpromote.host.sections import SectionTable
from fairpromote.pipeline.explaining.bands import bands_of
from fairpromote.tables.labels import Labels

ABOUT_PROXIES = (
    "A proxy's AUC is 0.5 when it says nothing of a person's group and 1 when it gives the group away."
)
_PRIOR_PEOPLE = 10


def proxies(
    attribute: str, columns: pd.DataFrame, groups: Labels, person: Ints | None, seed: int
) -> SectionTable:
    folds = stratified_folds(groups.codes, person, 5, seed)
    strengths = [
        (str(name), proxy_strength(bands_of(cells), groups, folds)) for name, cells in columns.items()
    ]
    strengths.sort(key=lambda entry: -(entry[1] or 0))
    return SectionTable(f"Proxies for {attribute}", ("feature", "held-out AUC"), strengths)


def proxy_strength(bands: Ints, groups: Labels, folds: list[tuple[Ints, Ints]]) -> float | None:
    """How well one feature tells a person's group: the held-out AUC of the group that it reveals best.

    Each fold is scored apart. Scores pooled over folds would mix in each fold's own base rate.
    """
    width, height = len(groups.names), int(bands.max()) + 1
    wins, pairs = np.zeros((2, width))
    for fold in folds:
        seen, held = (
            np.bincount(bands[r] * width + groups.codes[r], minlength=height * width).reshape(height, width)
            for r in fold
        )
        prior = seen.sum(axis=0) / seen.sum()
        chance = (seen + _PRIOR_PEOPLE * prior) / (seen.sum(axis=1, keepdims=True) + _PRIOR_PEOPLE)
        others = held.sum(axis=1, keepdims=True) - held
        beats = (np.sign(chance[:, None] - chance[None]) + 1) / 2
        wins += np.einsum("ag,bg,abg->g", held, others, beats)
        pairs += held.sum(axis=0) * others.sum(axis=0)
    # The AUC of a handful of people is mostly noise, and would win the maximum by chance.
    measurable = (groups.sizes >= min(10, groups.sizes.max())) & (pairs > 0)
    return float((wins[measurable] / pairs[measurable]).max()) if measurable.any() else None

"""Seeded, stratified folds that keep one person's rows together."""

import numpy as np

from fairpromote.arrays import Ints


def stratified_order(strata: Ints, person: Ints | None, seed: int) -> tuple[Ints, int]:
    """Each row's person's place in a line that is sorted by stratum and random within; and its length."""
    unit = np.arange(len(strata)) if person is None else np.unique(person, return_inverse=True)[1]
    stratum = np.zeros(unit.max() + 1, dtype=np.int64)
    np.maximum.at(stratum, unit, strata)
    shuffled = np.random.default_rng(seed).permutation(len(stratum))
    place = np.empty_like(shuffled)
    place[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum))
    return place[unit], len(stratum)


def stratified_folds(strata: Ints, person: Ints | None, folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Training and test positions for each fold, as scikit-learn's `cv` takes them."""
    place, people = stratified_order(strata, person, seed)
    fold = place % folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(min(folds, people))]

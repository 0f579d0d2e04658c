"""What a report says of chance, against exact sums."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairpromote import evaluate
from tests.helpers import decision_policy, decisions, score_policy, staff


def chance(table, policy=decision_policy, **keys):
    return evaluate(policy(**keys), table).results.gated.audit.chance


@pytest.mark.parametrize(("people", "exact"), [(200, 0.77), (1000, 0.36), (2000, 0.19)])
def test_how_often_seats_filled_by_lot_miss_four_fifths(people, exact):
    table = decisions(a=(people // 50, people // 5), b=(4 * people // 50, 4 * people // 5))
    assert chance(table).out_of_bounds == pytest.approx(exact, abs=0.02)


def test_the_lots_are_drawn_within_pools_and_under_this_very_policy():
    table = pd.concat(
        [decisions(a=(2, 20), b=(2, 20)).assign(pool="x"), decisions(a=(10, 20), b=(10, 20)).assign(pool="y")]
    )
    law = np.convolve(*(stats.hypergeom.pmf(range(seats + 1), 40, seats, 20) for seats in (4, 20)))
    named = {"pools": "pool", "protected": {"group": {"reference": "b"}}}
    assert chance(table, **named).out_of_bounds == pytest.approx(law[:11].sum(), abs=0.015)
    assert chance(table, pools="pool").out_of_bounds == pytest.approx(2 * law[:11].sum(), abs=0.015)


def test_an_excluded_group_adds_no_chance():
    table = decisions(a=(5000, 10_000), b=(5000, 10_000), tiny=(1, 2))
    assert chance(table).out_of_bounds == pytest.approx(0.5, abs=0.02)
    assert chance(table, exclude_below={"count": 5}).out_of_bounds == 0


def test_a_mean_strays_as_the_normal_curve_says():
    table = staff(400, gap=0)
    error = table.score.std() * np.sqrt((1 / table.group.value_counts()).sum())
    checks = [{"metric": "mean_score", "difference": {"max": 0.03}}]
    assert chance(table, score_policy, checks=checks).out_of_bounds == pytest.approx(
        2 * stats.norm.sf(0.03 / error), abs=0.02
    )


@pytest.mark.parametrize(("size", "other"), [(250, 250), (100, 900), (3000, 3000)])
def test_the_detectable_gap_fails_four_times_in_five(size, other):
    ratio = chance(
        decisions(a=(size // 5, size), b=(other // 5, other)), protected={"group": {"reference": "b"}}
    ).detectable_ratio
    rate, random = 0.2 * (size + other) / (ratio * size + other), np.random.default_rng(0)
    own, theirs = random.binomial(size, ratio * rate, 500), random.binomial(other, rate, 500)
    p = np.array(
        [stats.fisher_exact([[a, size - a], [b, other - b]]).pvalue for a, b in zip(own, theirs, strict=True)]
    )
    assert ((p < 0.05) & (own / size < 0.8 * theirs / other)).mean() == pytest.approx(0.8, abs=0.06)


def test_a_round_too_small_to_catch_anything_says_so():
    assert chance(decisions(a=(1, 5), b=(1, 6))).detectable_ratio is None

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from statsmodels.api import GLM, families

from fairpromote import People
from fairpromote.plugins.predictors.rank.ladder import Ranked
from fairpromote.plugins.predictors.rank.ordinal import Ordinal
from fairpromote.plugins.predictors.rank.sequential import Climbs, Layout, fit_sequential
from fairpromote.tables.labels import Labels

pytestmark = pytest.mark.filterwarnings("error")


def climb(odds, random, steps=2):
    """Ranks drawn from the sequential model, and its true chances."""
    up = expit(odds[:, None] + np.linspace(1.5, 0, steps))
    reach = np.hstack([np.ones((len(odds), 1)), np.cumprod(up, axis=1)])
    return np.cumprod(random.random(up.shape) < up, axis=1).sum(axis=1), -np.diff(reach, append=0)


def fit(features, level, levels=3, pools=None):
    return Ordinal(
        Ranked(features=features, level=level, levels=levels, weights=np.ones(len(level)), pools=pools)
    )


def test_without_priors_it_is_the_weighted_logit_of_statsmodels():
    random = np.random.default_rng(0)
    x, weights = np.column_stack([np.ones(400), random.normal(size=(400, 2))]), random.uniform(0.5, 2, 400)
    rung, _ = climb(x[:, 1] - x[:, 2], random)
    layouts = Layout.of({1: 0, 2: 0}, {0: 0}, 2), Layout.of({}, {}, 2)
    ours = fit_sequential(Climbs(x, rung, np.zeros(400, int), weights), *layouts, np.zeros(1), False)
    rows, step = (
        np.concatenate([np.arange(400), np.flatnonzero(rung > 0)]),
        np.repeat([0, 1], [400, (rung > 0).sum()]),
    )
    design = np.column_stack([x[rows, 1:], np.eye(2)[step]])
    theirs = GLM(1.0 * (rung[rows] > step), design, families.Binomial(), var_weights=weights[rows]).fit()
    assert ours.common == pytest.approx(theirs.params, abs=1e-4)


def test_with_pools_it_reaches_the_mode_and_the_variances_of_a_dense_reference():
    random = np.random.default_rng(1)
    x, pool = np.column_stack([np.ones(300), random.normal(size=300)]), random.integers(6, size=300)
    rung, _ = climb(x[:, 1] + np.linspace(-1.5, 1.5, 6)[pool], random)
    layouts = Layout.of({1: 1}, {0: 0}, 2), Layout.of({0: 2, 1: 3}, {}, 2)
    guesses = np.array([0, 4, 0.25, 0.1])
    ours = fit_sequential(Climbs(x, rung, pool, np.ones(300)), *layouts, guesses)

    rows, step = (
        np.concatenate([np.arange(300), np.flatnonzero(rung > 0)]),
        np.repeat([0, 1], [300, (rung > 0).sum()]),
    )
    member = np.eye(6)[pool[rows]]
    design = np.column_stack([x[rows, 1], np.eye(2)[step], member, member * x[rows, 1:]])
    block, sign = np.repeat([1, 0, 2, 3], [1, 2, 6, 6]), np.where(rung[rows] > step, -1, 1)
    prior = ours.variances[block]
    mode = minimize(
        lambda b: np.logaddexp(0, sign * (design @ b)).sum() + (b**2 / prior).sum() / 2, np.zeros(15)
    ).x
    assert np.append(ours.common, ours.by_pool.T) == pytest.approx(mode, abs=5e-3)
    chance = expit(design @ mode)
    spread = np.diag(np.linalg.inv(design.T * (chance * (1 - chance)) @ design + np.diag(1 / prior)))
    updated = (np.bincount(block, mode**2) + guesses) / (np.bincount(block, 1 - spread / prior) + 1)
    assert ours.variances[1:] == pytest.approx(updated[1:], rel=0.03)


def test_it_recovers_true_chances_from_skewed_counts_with_a_bend():
    random = np.random.default_rng(2)
    citations, years = np.round(random.lognormal(5, 2, 4000)), random.uniform(0, 40, 4000)
    level, truth = climb(np.log1p(citations) - 8 + np.minimum(years, 13) / 4, random)
    features = pd.DataFrame({"citations": citations, "years": years})
    assert np.abs(fit(features, level).place(People(features=features)).chances - truth).mean() < 0.02


def test_small_pools_do_better_than_alone_or_lumped_together():
    random = np.random.default_rng(3)
    pool, merit = np.repeat(np.arange(25), 20), random.normal(size=500)
    level, truth = climb(2 * merit + random.normal(size=25)[pool], random)
    features, pools = pd.DataFrame({"merit": merit}), Labels(pool, tuple(f"p{at}" for at in range(25)))
    people = People(features=features, pools=pools)
    own = [np.flatnonzero(pool == at) for at in range(25)]
    alone = np.vstack(
        [fit(features.iloc[rows], level[rows]).place(people.take(rows)).chances for rows in own]
    )
    lumped, borrowing = (fit(features, level, pools=given).place(people).chances for given in (None, pools))
    errors = [np.abs(chances - truth).mean() for chances in (borrowing, alone, lumped)]
    assert errors[0] < 0.85 * min(errors[1:])


def test_pools_are_matched_by_name_and_a_new_one_gets_the_common_standard():
    random = np.random.default_rng(4)
    pool, merit = np.arange(600) % 2, random.normal(size=600)
    level, _ = climb(merit + 3 * pool - 1.5, random)
    model = fit(pd.DataFrame({"merit": merit}), level, pools=Labels(pool, ("strict", "easy")))
    asked = People(
        features=pd.DataFrame({"merit": np.zeros(3)}), pools=Labels(np.arange(3), ("EASY", "new", "strict"))
    )
    easy, new, strict = model.place(asked).chances[:, 2]
    assert easy > new + 0.1 > strict + 0.2


@pytest.mark.parametrize("seed", range(10))
def test_twenty_people_with_gaps_a_thin_rank_an_empty_rank_and_useless_columns(seed):
    random = np.random.default_rng(seed)
    level = np.repeat([0, 1, 3], [8, 2, 10])
    features = pd.DataFrame(
        {
            "years": 5.0 * level + random.random(20),
            "citations": np.where(random.random(20) < 0.3, np.nan, random.lognormal(5, 3, 20)),
            "constant": 0.1,
            "empty": np.nan,
            "field": random.choice(["a", "b", None], 20),
        }
    )
    placing = fit(features, level, levels=4).place(People(features=features))
    assert placing.chances.sum(axis=1) == pytest.approx(1)
    assert (placing.chances[:, 2] == 0).all()
    assert (placing.chances[:, [0, 1, 3]] > 0).all()
    assert (placing.rank == level)[level != 1].all()

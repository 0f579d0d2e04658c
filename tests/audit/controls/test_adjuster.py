"""Adjusted ratios against statsmodels, hand counts, and simulations whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep

from fairpromote import DataError, Labels
from fairpromote.audit.controls import MIN_OVERLAP, Adjuster, adjuster, expected_chances
from fairpromote.audit.controls.pair import e_value


def labels(column):
    codes, names = pd.factorize(column, sort=True)
    return Labels(codes, tuple(map(str, names)))


def adjusted(table, controls, pools=None, person=None):
    """The women against the men."""
    strata, ids = pools and labels(table[pools]), person and table[person].to_numpy()
    found = Adjuster(table.chosen.to_numpy(bool), table[controls], strata, ids)
    return found.compare(labels(table.sex), 0, 1).summary(0.025)


def round_of(people, ratio=1.0, seed=0, curve=lambda service: 0.3 * service - 2.5, team=None):
    """Women have less service. Like for like, their chance is `ratio` times the men's."""
    random = np.random.default_rng(seed)
    pool = random.integers(people // (team or people), size=people)
    pool_effect = random.normal(size=people)[pool] * bool(team)
    woman = random.random(people) < expit(-0.6 - 0.6 * pool_effect)
    service, job = random.gamma(np.where(woman, 2.2, 3), 3), random.integers(3, size=people)
    chance = expit(curve(service) + 0.4 * job + pool_effect) * np.where(woman, ratio, 1)
    columns = {"service": service, "job": np.array(list("abc"))[job], "pool": pool, "chance": chance}
    chosen = (random.random(people) < chance) * 1
    return pd.DataFrame({"sex": np.where(woman, "f", "m"), **columns, "chosen": chosen})


def test_it_agrees_with_statsmodels_where_effects_are_linear():
    table = round_of(8000, ratio=0.75)
    woman = table.sex == "f"
    chance = smf.logit("chosen ~ service + job", table[~woman]).fit(disp=0).predict(table)
    share = smf.logit("woman ~ service + job", table.assign(woman=woman * 1)).fit(disp=0).predict(table)
    expected = chance[woman].sum() + (share / (1 - share) * (table.chosen - chance))[~woman].sum()
    found = adjusted(table, ["service", "job"])
    assert found.expected == pytest.approx(expected, rel=0.005)
    assert found.shortfall == pytest.approx(found.expected - table.chosen[woman].sum())
    assert found.interval[0] < 0.75 < found.interval[1] < 0.85


def test_with_nothing_to_adjust_for_it_is_the_plain_ratio():
    table = pd.DataFrame(
        {"sex": ["f"] * 40 + ["m"] * 80, "chosen": [1] * 12 + [0] * 28 + [1] * 48 + [0] * 32}
    )
    found = adjusted(table, [])
    interval = confint_proportions_2indep(12, 40, 48, 80, method="score", compare="ratio")
    assert (found.ratio, found.expected, found.p_value) == pytest.approx((0.5, 24, 0.00195), rel=0.01)
    assert found.interval == pytest.approx(interval, rel=0.01)


def test_pools_alone_give_indirect_standardisation():
    table = round_of(900, team=100)
    rates = table[table.sex == "m"].groupby("pool").chosen.mean()
    assert adjusted(table, [], "pool").expected == pytest.approx(rates[table[table.sex == "f"].pool].sum())


@pytest.mark.parametrize(
    "curve",
    [lambda years: 1 - ((years - 11) / 4) ** 2, lambda years: 3.0 * (years > 7) - 2.5],
    ids=["hump", "step"],
)
def test_intervals_hold_the_truth_under_effects_that_bend(curve):
    found = [adjusted(round_of(400, 0.8, seed, curve), ["service", "job"]) for seed in range(60)]
    assert sum(each.interval[0] <= 0.8 <= each.interval[1] for each in found) >= 54
    assert np.mean([each.ratio for each in found]) == pytest.approx(0.8, abs=0.04)


def test_small_teams_whose_rate_goes_with_their_mix_leave_no_bias():
    found = [adjusted(round_of(30_000, seed=seed, team=6), ["service", "job"], "pool") for seed in range(4)]
    assert np.mean([each.ratio for each in found]) == pytest.approx(1, abs=0.02)


def test_copies_of_a_person_add_no_certainty():
    table = round_of(600).assign(id=range(600))
    once, often = (adjusted(rows, ["job"], person="id") for rows in (table, pd.concat([table] * 5)))
    assert often.interval == pytest.approx(once.interval, rel=0.02)


def test_a_separated_sample_and_gaps_give_finite_answers():
    table = round_of(60)
    table["chosen"] = table.service > 7
    table.loc[::7, ["service", "job"]] = np.nan
    found = adjusted(table, ["service", "job"])
    assert 0 < found.interval[0] < 1 < found.interval[1] < 5


@pytest.mark.parametrize("apart", ["service", "job", "pool"])
def test_groups_that_hardly_meet_have_too_little_overlap(apart):
    table = round_of(600, team=200)
    most_women = (table.sex == "f") & (table.index % 10 > 0)
    table.loc[most_women, apart] = {"service": 100 + table.service, "job": "own", "pool": 9}[apart]
    found = adjusted(table, ["service", "job"], "pool")
    assert found.overlap < MIN_OVERLAP
    assert found.selected == table.chosen[(table.sex == "f") & ~most_women].sum()


def test_groups_that_never_meet_have_no_ratio():
    table = round_of(200)
    found = adjusted(table.assign(pool=table.sex), ["service"], "pool")
    assert (found.ratio, found.interval, found.expected, found.overlap) == (None, None, None, 0)


def test_the_parts_name_the_control_behind_the_gap_and_add_up():
    table = round_of(20_000)
    found, rates = adjusted(table, ["job", "service"]), table.groupby("sex").chosen.mean()
    job, service = found.parts
    assert (job.share, service.share) == pytest.approx((0, 1), abs=0.1)
    assert (job.differs, service.differs) == (False, True)
    assert [service.value, service.reference_value] == pytest.approx(
        list(table.groupby("sex").service.mean())
    )
    gap = (rates.m - rates.f) * found.compared
    assert job.people + service.people + found.shortfall == pytest.approx(gap)


def test_fitting_on_a_sample_changes_little_and_ignores_the_order_of_rows(monkeypatch):
    table = round_of(12_000, ratio=0.7).round(0)
    whole = adjusted(table, ["service", "job"])
    monkeypatch.setattr(adjuster, "MAX_FITTED", 1500)
    one, other = (
        adjusted(rows, ["service", "job"]) for rows in (table, table.sample(frac=1, random_state=1))
    )
    assert one.ratio == pytest.approx(other.ratio, rel=1e-9)
    assert one.interval == pytest.approx(whole.interval, rel=0.01)


def test_expected_chances_follow_the_true_ones():
    table = round_of(5000)
    chance, parts = expected_chances(table[["service", "job"]], table.chosen.to_numpy(bool))
    assert np.abs(chance - table.chance).mean() < 0.03
    assert np.ptp(np.log(chance / (1 - chance)) - parts.sum(axis=1)) < 1e-6


def test_the_e_value_is_the_published_one():
    assert [e_value(3.9), e_value(1 / 3.9), e_value(1)] == pytest.approx([7.26, 7.26, 1], abs=0.005)


def test_an_id_is_refused_as_a_control():
    table = round_of(2200).assign(name=[f"e{at}" for at in range(2200)])
    with pytest.raises(DataError, match="2,200 categories"):
        adjusted(table, ["name"])


def test_controls_that_give_the_decision_away_are_named():
    table = round_of(900, ratio=0.4)
    grade = np.arange(900) % 5
    table = table.assign(rise=table.chosen * (1 + table.service), old=grade, new=grade + table.chosen)

    def deciding(*controls):
        found = Adjuster(table.chosen.to_numpy(bool), table[list(controls)])
        return found.compare(labels(table.sex), 0, 1).deciding_controls

    assert deciding("service", "job") == ()
    assert deciding("job", "rise") == ("rise",)
    assert deciding("job", "old", "new") == ("old", "new")

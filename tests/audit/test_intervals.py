from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import proportion

from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import overall_limits, ratio_limits, recovered_limits, value_limits

counts = st.integers(2, 3000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


def share(hits, people):
    return Estimates("share", np.array([hits / people]), np.array([float(people)]))


def flat(limits):
    return [limit.item() for limit in limits]


@given(counts, st.sampled_from([0.2, 0.05, 0.001]))
def test_a_rate_has_wilsons_interval(group, alpha):
    expected = proportion.proportion_confint(*group, alpha=alpha, method="wilson")
    assert flat(value_limits(share(*group), alpha / 2)) == pytest.approx(expected, abs=1e-12)


@given(counts)
def test_an_overall_rate_has_the_continuity_correction(group):
    counted = replace(share(*group), numerator=group[0], denominator=group[1])
    expected = stats.binomtest(*group).proportion_ci(method="wilsoncc")
    assert flat(overall_limits(counted, 0.025)) == pytest.approx(expected, abs=1e-12)


@given(counts, counts)
def test_a_difference_has_newcombes_interval(first, second):
    expected = proportion.confint_proportions_2indep(*first, *second, method="newcomb", compare="diff")
    assert flat(recovered_limits(np.subtract, share(*first), share(*second), 0.025)) == pytest.approx(
        expected, abs=1e-12
    )


@given(counts, counts)
def test_the_score_test_is_just_significant_at_each_limit_of_a_ratio(first, second):
    limits = flat(ratio_limits(share(*first), share(*second), 0.025))
    for limit, hits in zip(limits, (first[0], second[0]), strict=True):
        if hits:
            test = proportion.score_test_proportions_2indep(*first, *second, value=limit, compare="ratio")
            assert test.pvalue == pytest.approx(0.05, rel=1e-4)


def test_a_ratio_with_a_zero():
    assert flat(ratio_limits(share(0, 4), share(5, 10), 0.025))[0] == 0
    assert flat(ratio_limits(share(5, 10), share(0, 4), 0.025))[1] == np.inf
    assert np.isnan(flat(ratio_limits(share(0, 10), share(0, 4), 0.025))).all()


def mean(values):
    return Estimates(
        "linear", *(np.array([v]) for v in (values.mean(), len(values) * 1.0, values.std(ddof=1)))
    )


def test_a_mean_has_students_interval():
    values = np.random.default_rng(0).normal(3, 2, 12)
    assert flat(value_limits(mean(values), 0.025)) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_a_ratio_of_means_has_fiellers_interval():
    random = np.random.default_rng(0)
    top, bottom = random.normal(3, 2, 50), random.normal(4, 1, 50)
    for limit in flat(ratio_limits(mean(top), mean(bottom), 0.025)):
        statistic = stats.ttest_ind(top, limit * bottom, equal_var=False).statistic
        assert abs(statistic) == pytest.approx(stats.t.ppf(0.975, 49))

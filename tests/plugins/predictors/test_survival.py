import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from fairpromote.host.survival import Spells, kaplan_meier, log_rank, survival_section
from fairpromote.tables.labels import Labels


def waits(seed, people=300, groups=3, whole=True):
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=people)
    wait, watched = random.exponential(5 + 2 * group), random.exponential(15, people)
    duration = np.minimum(wait, watched)
    return group, np.ceil(duration) if whole else duration, wait <= watched


def split(group, spells):
    return [spells.take(np.flatnonzero(group == code)) for code in np.unique(group)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:statsmodels")
@pytest.mark.parametrize("seed", range(4))
def test_curve_median_and_test_match_statsmodels(seed):
    group, duration, event = waits(seed)
    curve, theirs = kaplan_meier(Spells.of(duration, event)), SurvfuncRight(duration, event)
    assert curve.times == pytest.approx(theirs.surv_times)
    assert curve.waiting == pytest.approx(theirs.surv_prob)
    assert curve.median == theirs.quantile(0.5)
    assert curve.median_interval == theirs.quantile_ci(0.5, method="cloglog")
    test = log_rank(split(group, Spells.of(duration, event)))
    assert (test.statistic, test.p_value) == pytest.approx(survdiff(duration, event, group))


def test_delayed_entry_matches_statsmodels():
    group, duration, event = waits(0, groups=2, whole=False)
    entry = duration * np.random.default_rng(1).random(len(duration)) * (np.arange(len(duration)) % 2)
    spells = Spells.of(duration, event, entry)
    assert kaplan_meier(spells).waiting == pytest.approx(
        SurvfuncRight(duration, event, entry=entry).surv_prob
    )
    # Without ties, the log-rank test is the score test of a Cox model.
    cox, zero = PHReg(duration, group[:, None].astype(float), status=event, entry=entry), np.zeros(1)
    assert log_rank(split(group, spells)).statistic == pytest.approx(
        cox.score(zero)[0] ** 2 / -cox.hessian(zero)[0, 0]
    )


def test_somebody_is_at_risk_only_after_entry():
    curve = kaplan_meier(Spells.of([2, 3, 3, 5, 2], [1, 1, 0, 1, 1], [0, 2, 0, 3, 2]))
    assert curve.times.tolist() == [2, 3, 5]
    assert curve.waiting.tolist() == [0.5, 0.25, 0]


def test_section_counts_the_censored_and_the_unknown():
    groups = Labels(np.array([0, 0, 0, 1, 1, 1, -1]), ("a", "b", "nobody"))
    section = survival_section("Wait", groups, [1, 2, 3, 4, 9, 9, 1], [1, 1, 1, 1, 0, 0, 1])
    first, second = section.tables[0].rows
    assert (*first[:4], first[5]) == ("a", 3, 3, 0, 2.0)
    assert (*second[:4], second[5]) == ("b", 3, 1, 2, None)
    assert first[4] + second[4] == pytest.approx(4)
    assert "unknown group: 1." in section.text
    assert section.charts[0].series[1].x == [0, 4, 9]


@pytest.mark.parametrize(
    ("codes", "event"), [([0, 0], [1, 1]), ([0, 1], [0, 0]), ([-1, -1], [1, 0]), ([], [])]
)
def test_nothing_to_compare_is_said_and_is_no_p_value(codes, event):
    groups = Labels(np.array(codes, dtype=int), ("a", "b"))
    assert "cannot be compared" in survival_section("Wait", groups, np.arange(len(codes)) + 1, event).text

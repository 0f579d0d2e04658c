import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from fairpromote import evaluate
from fairpromote.audit.stats.significance import fisher, holm
from tests.helpers import decision_policy, decisions, finding

counts = st.sampled_from([5, 60, 40_000]).flatmap(lambda most: st.integers(1, most))
group = counts.flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(st.lists(st.tuples(group, group), min_size=1, max_size=4))
def test_fisher_agrees_with_scipy(tables):
    p, mid_p = fisher(*np.array(tables, dtype=float).reshape(-1, 4).T)
    for at, ((x1, n1), (x2, n2)) in enumerate(tables):
        assert p[at] == pytest.approx(
            stats.fisher_exact([[x1, n1 - x1], [x2, n2 - x2]]).pvalue, rel=1e-6, abs=1e-290
        )
        law = stats.hypergeom(n1 + n2, x1 + x2, n1)
        assert mid_p[at] == pytest.approx(law.cdf(x1 - 1) + law.pmf(x1) / 2, rel=1e-6, abs=1e-290)


@pytest.mark.parametrize("other", [(150_000, 500_000), (90_000, 300_001)])
@pytest.mark.parametrize(
    "chosen", [0, 144_000, 149_500, 149_999, 150_000, 150_001, 150_002, 150_700, 156_000]
)
def test_fisher_agrees_with_scipy_on_large_tables(chosen, other):
    (x2, n2), n1 = other, 500_000
    p, mid_p = fisher(*np.array([[chosen], [n1], [x2], [n2]], dtype=float))
    law = stats.hypergeom(n1 + n2, chosen + x2, n1)
    assert p == pytest.approx(
        stats.fisher_exact([[chosen, n1 - chosen], [x2, n2 - x2]]).pvalue, rel=1e-6, abs=1e-290
    )
    assert mid_p == pytest.approx(law.cdf(chosen - 1) + law.pmf(chosen) / 2, rel=1e-6, abs=1e-290)


@settings(max_examples=10)  # statsmodels collects garbage on every call
@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_holm_agrees_with_statsmodels_and_skips_the_undefined(p):
    adjusted = holm(np.array([np.nan, *p]))
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(
        multipletests(p, method="holm", is_sorted=False, returnsorted=False)[1]
    )


@pytest.mark.parametrize(
    ("low", "high", "published"),
    [
        ((3, 20), (16, 80), (0.75, -0.5098, 0.7571, 0.3243, 0.8)),
        ((12, 40), (48, 80), (0.50, -3.0984, 0.0034, 0.0011, 8.0)),
    ],
)
def test_the_published_worked_examples(low, high, published):
    found = finding(evaluate(decision_policy(), decisions(a=low, b=high)), group="a")
    assert [found[name] for name in ("ratio", "z", "p_value", "mid_p", "shortfall")] == pytest.approx(
        published, abs=5e-5
    )


@pytest.mark.parametrize(("low", "high", "flips"), [((3, 20), (16, 80), True), ((12, 40), (48, 80), False)])
def test_flip_flop_asks_whether_one_selection_would_turn_the_order(low, high, flips):
    assert finding(evaluate(decision_policy(), decisions(a=low, b=high)), group="a")["flip_flop"] is flips


def test_a_significance_check_reads_the_holm_adjusted_p():
    policy = decision_policy(checks=[{"metric": "selection_rate", "significance": {"alpha": 0.05}}])
    assert evaluate(policy, decisions(a=(35, 100), b=(50, 100))).verdict == "fail"
    report = evaluate(policy, decisions(a=(35, 100), b=(50, 100), c=(49, 100)))
    found = finding(report, group="a")
    assert found["p_value"] < 0.05 < found["p_holm"] == pytest.approx(2 * found["p_value"])
    assert report.verdict == "pass"

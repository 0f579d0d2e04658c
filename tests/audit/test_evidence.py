"""Telling an unfair round from an unlucky one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairpromote import Statistic, evaluate
from fairpromote.audit import notes
from fairpromote.audit.auditor import Audit
from fairpromote.audit.observed import Observed
from fairpromote.audit.requirements import Requirements
from fairpromote.cohort.groups import Attribute
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels, cross
from tests.audit.helpers import notes_of
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions, finding, score_policy, staff

NAMED = {"group": {"reference": "b"}}


@pytest.mark.parametrize(
    ("chosen", "beyond", "verdicts"),
    [
        (45, False, ("pass", "pass", "pass")),
        (38, False, ("inconclusive", "pass", "fail")),
        (25, True, ("fail", "fail", "fail")),
    ],
)
def test_the_table_of_verdicts(chosen, beyond, verdicts):
    settings = {}, {"within_chance": "warn"}, {"decide_on": "estimate"}
    reports = [
        evaluate(decision_policy(**keys), decisions(a=(chosen, 100), b=(50, 100))) for keys in settings
    ]
    assert tuple(report.verdict for report in reports) == verdicts
    assert {finding(report, group="a")["beyond_chance"] for report in reports} == {beyond}


def test_a_lone_comparison_fails_just_when_fishers_test_says_so():
    for chosen in range(12):
        report = evaluate(decision_policy(), decisions(a=(chosen, 25), b=(15, 25)))
        assert (report.verdict == "fail") == (
            stats.fisher_exact([[chosen, 25 - chosen], [15, 10]]).pvalue < 0.05
        )


def test_more_comparisons_ask_for_more_evidence():
    gap = {"a": (33, 100), "b": (50, 100)}
    assert evaluate(decision_policy(), decisions(**gap)).verdict == "fail"
    report = evaluate(decision_policy(), decisions(**gap, c=(45, 100), d=(45, 100)))
    assert (report.verdict, notes_of(report, notes.WithinChance)[0].needed) == (
        "inconclusive",
        pytest.approx(0.05 / 6),
    )


def lots(rounds, women_at=1.0):
    policy = decision_policy(protected={"sex": {}, "race": {}}, intersect_pairs=True)
    asked, random = Requirements(Policy.model_validate(policy)), np.random.default_rng(0)
    for _ in range(rounds):
        sex = Labels(random.integers(2, size=500), ("f", "m"))
        race = Labels(random.choice(6, 500, p=[0.58, 0.13, 0.12, 0.12, 0.035, 0.015]), tuple("abcdef"))
        groups = {"sex": sex, "race": race, "sex × race": cross([sex, race])}
        selected = random.random(500) < 0.25 * np.where(sex.codes, 1, women_at)
        yield Audit(
            asked, Observed(selected), {name: Attribute(name, groups[name], None, 0.2) for name in groups}
        )


def test_rounds_by_lot_seldom_fail_and_never_pass_by_the_new_rule_alone():
    verdicts = [(audit.verdict, audit.on_estimates.verdict) for audit in lots(120)]
    assert sum(verdict == "fail" for verdict, _ in verdicts) <= 8
    assert all(verdict != "pass" for verdict, bare in verdicts if bare != "pass")
    assert sum(bare == "fail" for _, bare in verdicts) > 110


def test_women_at_half_the_rate_are_mostly_caught():
    assert sum(audit.verdict == "fail" for audit in lots(100, women_at=0.5)) >= 78


@pytest.mark.parametrize(
    "bound", [{"ratio": {"min": 0.8}}, {"difference": {"max": 0.02}}, {"significance": {}}]
)
def test_a_tiny_best_group_hides_no_gap_between_large_ones(bound):
    table = decisions(a=(30, 1000), b=(80, 1000), tiny=(1, 1))
    report = evaluate(decision_policy(checks=[{"metric": "selection_rate", **bound}]), table)
    rivals = [
        finding(report, group="a")["reference"],
        *(n.rival for n in notes_of(report, notes.BeyondChanceAgainst)),
    ]
    assert (report.verdict, rivals[-1]) == ("fail", "b")


def test_a_real_gap_within_bounds_is_no_evidence_for_a_lucky_one():
    table = decisions(a=(4500, 10_000), b=(5000, 10_000), tiny=(2, 2))
    assert evaluate(decision_policy(), table).verdict == "inconclusive"


def test_warning_within_chance_softens_no_other_doubt():
    table = decisions(a=(38, 100), b=(50, 100), blank=(44, 100)).replace("blank", None)
    assert evaluate(decision_policy(within_chance="warn"), table).verdict == "inconclusive"


@pytest.mark.parametrize(("chosen", "said"), [(60, True), (12, False)])
def test_a_gap_on_the_open_side_of_a_bound_is_stated(chosen, said):
    report = evaluate(decision_policy(protected=NAMED), decisions(a=(chosen, 100), b=(10, 100)))
    assert (report.verdict, bool(notes_of(report, notes.GapTheOtherWay))) == ("pass", said)


@pytest.mark.parametrize("metric", ["tpr", "f1", "auc", "mean_score", "median_score"])
def test_every_metric_tells_chance_from_a_gap(metric):
    median = Statistic("median_score", lambda people: np.median(people.score), needs=("score",))
    policy = score_policy(checks=[{"metric": metric, "difference": {"max": 0.0001}}])
    even = staff(600, gap=0)
    uneven = even.assign(score=np.where(even.group == "a", even.score, np.sin(50 * even.score) ** 2 * 0.55))
    assert [evaluate(policy, table, plugins=[median]).verdict for table in (even, uneven)] == [
        "inconclusive",
        "fail",
    ]


@pytest.mark.parametrize(("least", "verdict"), [(0.5, "pass"), (0.52, "inconclusive"), (0.6, "fail")])
def test_a_bound_on_everybody_fails_when_its_interval_is_outside(least, verdict):
    checks = [FOUR_FIFTHS, {"metric": "selection_rate", "overall": {"min": least}}]
    table = decisions(a=(100, 200), b=(100, 200))
    assert evaluate(decision_policy(checks=checks), table).verdict == verdict
    softened = evaluate(decision_policy(checks=checks, within_chance="warn"), table)
    assert softened.verdict == ("fail" if verdict == "fail" else "pass")


def dropping(lost, **keys):
    table = decisions(a=(20, 40), b=(50, 100), c=(50, 100))
    blanks = pd.DataFrame({"group": [group for group, count in lost.items() for _ in range(count)]})
    predictor = {"name": "column", "decision": "chosen", "missing": "drop"}
    return evaluate(decision_policy(predictor=predictor, **keys), pd.concat([table, blanks]))


@pytest.mark.parametrize(
    ("lost", "keys", "verdict"),
    [
        ({"a": 10}, {}, "pass"),
        ({"a": 11}, {}, "inconclusive"),
        ({"a": 11}, {"protected": {"group": {"max_unknown": 0.3}}}, "pass"),
        ({"a": 40, "b": 100, "c": 100}, {}, "pass"),
        ({"a": 400, "b": 100, "c": 100}, {}, "inconclusive"),
        ({"b": 100}, {"protected": NAMED}, "inconclusive"),
        ({"a": 60}, {"exclude_below": {"count": 50}}, "inconclusive"),
        ({"d": 5}, {"exclude_below": {"count": 10}}, "pass"),
    ],
)
def test_losses_count_against_the_group_that_they_fall_on(lost, keys, verdict):
    assert dropping(lost, **keys).verdict == verdict


def test_a_lopsided_loss_under_the_limit_matters_if_it_could_overturn_a_pass():
    def verdict(chosen, **keys):
        table = pd.concat([decisions(a=(chosen, 850), b=(300, 1000)), pd.DataFrame({"group": ["a"] * 150})])
        predictor = {"name": "column", "decision": "chosen", "missing": "drop"}
        return evaluate(decision_policy(predictor=predictor, **keys), table).verdict

    assert (verdict(239), verdict(240)) == ("inconclusive", "pass")
    assert verdict(239, protected={"group": {"max_unknown": 0.2}}) == "pass"


def test_a_group_that_blanks_filter_out_whole_is_missed():
    table = decisions(a=(0, 50), b=(50, 100), c=(50, 100))
    table["years"] = np.where(table.group == "a", np.nan, 5)
    report = evaluate(decision_policy(data={"where": {"years": {"min": 2}}}), table)
    assert (report.verdict, notes_of(report, notes.GroupLost)[0].group) == ("inconclusive", "a")


@pytest.mark.parametrize(
    ("size", "unknown", "verdict"),
    [
        (100, (0, 40), "inconclusive"),
        (100, (18, 40), "pass"),
        (100, (40, 40), "pass"),
        (2000, (0, 40), "pass"),
    ],
)
def test_unknowns_who_fare_worse_matter_if_they_could_overturn_a_pass(size, unknown, verdict):
    table = decisions(a=(size // 2, size), b=(size // 2, size), blank=unknown).replace("blank", None)
    assert evaluate(decision_policy(), table).verdict == verdict


def test_unknowns_are_set_against_their_own_pool():
    lean = decisions(a=(5, 100), b=(5, 100), blank=(4, 80)).assign(pool="lean")
    table = pd.concat([lean, decisions(a=(70, 100), b=(70, 100)).assign(pool="rich")]).replace("blank", None)
    assert [evaluate(decision_policy(pools=pools), table).verdict for pools in (["pool"], [])] == [
        "pass",
        "inconclusive",
    ]

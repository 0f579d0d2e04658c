import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairpromote
from fairpromote import Training
from fairpromote.cohort.outcome import Outcome
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import run
from fairpromote.plugins.predictors.rank.fitting import fit_rank_model
from fairpromote.plugins.predictors.rank.options import REGRESSIONS, RankOptions
from tests.helpers import FOUR_FIFTHS, POLICIES, decision_policy, finding, staff

pytestmark = pytest.mark.filterwarnings("error")
MODELS = ["ordinal", *REGRESSIONS, "softmax", "mlp", "search", "nltv"]
GRADES = ["L1", "L2", "L3"]


def ladder(people=150, held_back=0.0):
    """Grade follows years, and group b needs `held_back` more of them."""
    table = staff(people, gap=0).assign(years=lambda t: 20 + 8 * t.skill)
    earned = table.years + table.effort - held_back * (table.group == "b")
    return table.assign(grade=np.array(GRADES)[np.digitize(earned, [15, 24])])


def policy(options=None, **overrides):
    return {
        "data": {"id": "id"},
        "outcome": {"column": "grade", "order": GRADES, "positive": "L2"},
        "protected": {"group": {"reference": "a"}},
        "predictor": {"name": "rank", "features": ["years"], **(options or {})},
        "selection": {"cutoff": 0.5},
        "validation": {"folds": 3},
        "checks": [{"metric": "under_ranked_rate", "ratio": {"max": 1.25}}],
        **overrides,
    }


def results(stated, table):
    return run(load_plan(stated), table, RunOptions())


def section(found, title):
    return next(section for section in found.sections if section.title == title)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_ranks_with_pools_and_gaps_whatever_the_row_order(model):
    table = ladder().assign(years=lambda t: t.years.mask(t.index % 30 == 0))
    table.loc[:3, "team"] = "tiny"
    stated = policy({"model": model}, pools=["team"])
    forward, backward = (results(stated, rows).gated.audit.observed for rows in (table, table[::-1]))
    assert (forward.rank == forward.outcome.level).mean() > 0.7
    assert forward.score == pytest.approx(backward.score[::-1])


def training(weights=None):
    years = np.tile(np.linspace(0, 60, 40), 2)
    level = np.digitize(years + np.repeat([0, 18], 40), [25, 45])
    outcome = Outcome(level >= 1, level=level, levels=tuple(GRADES), positive_level=1)
    return Training(features=pd.DataFrame({"years": years}), outcome=outcome, weights=weights)


@pytest.mark.parametrize("model", MODELS)
def test_weights_are_honoured_and_the_score_is_the_chance_of_positive_or_higher(model):
    if model == "mlp":
        pytest.importorskip("sklearn", "1.7")
    options, people = RankOptions(features=["years"], model=model), training()
    strict, lenient = (
        fit_rank_model(training(np.repeat(weights, 40)), options, 0).predict(people)
        for weights in ([1, 0.01], [0.01, 1])
    )
    assert lenient.score.mean() > strict.score.mean() + 0.15
    assert strict.score == pytest.approx(strict.extra["chance_of_L2"] + strict.extra["chance_of_L3"])
    assert sum(strict.extra.values()) == pytest.approx(1)


def test_outcomes_that_a_mitigation_turned_over_are_learnt():
    people = training()
    turned = replace(people, outcome=replace(people.outcome, positive=~people.outcome.positive))
    score = fit_rank_model(turned, RankOptions(features=["years"]), 0).predict(people).score
    assert score[0] > 0.5 > score[39]


def test_a_group_that_is_held_back_fails_and_every_view_agrees():
    table = ladder(400, held_back=4)
    found = results(policy(), table)
    table["predicted"] = np.array(GRADES)[found.gated.audit.observed.rank]
    below = table[table.grade < table.predicted]
    assert found.verdict == "fail"
    assert [f.numerator for f in found.gated.audit.findings] == [(below.group == "b").sum()]
    confusion = section(found, "Real and predicted ranks").tables[0].rows
    assert [list(row[1:]) for row in confusion] == pd.crosstab(
        table.grade, table.predicted
    ).to_numpy().tolist()
    b = table[table.group == "b"]
    apart = b.predicted.map(GRADES.index) - b.grade.map(GRADES.index)
    expected = [len(b), (apart > 0).sum(), (apart == 0).mean(), apart.abs().mean(), (apart > 0).mean()]
    assert section(found, "Ranks by group").tables[0].rows[1][1:] == pytest.approx(expected)


def test_the_leading_cases_are_under_ranked_and_of_the_group_held_back():
    table = ladder(400, held_back=4)
    predicted = np.array(GRADES)[results(policy(), table).gated.audit.observed.rank]
    listed = fairpromote.evaluate(policy(), table).cases().head(20)
    assert listed["id"].isin(table.id[table.grade < predicted]).all()
    assert (listed["group"] == "b").mean() > 0.8


def test_a_yes_no_honour_is_a_ladder_of_two():
    table = ladder().assign(fellow=lambda t: np.where(t.grade == "L3", "yes", "no"))
    overall = fairpromote.evaluate(policy(outcome={"column": "fellow"}), table).to_dict()["systems"][0][
        "overall"
    ]
    assert overall["rank_accuracy"] == overall["accuracy"] > 0.9


def test_the_search_never_sees_the_people_it_is_judged_on():
    table = ladder(90)
    stated = policy(
        {"model": "search", "features": ["years", "effort"]}, validation={"time": "wave", "test_from": 1}
    )
    table["wave"] = table.index % 2
    scrambled = table.assign(grade=np.where(table.wave, table.grade[::-1], table.grade))
    first, second = (results(stated, rows) for rows in (table, scrambled))
    assert first.gated.audit.observed.score == pytest.approx(second.gated.audit.observed.score)
    searches = [section(found, "Search over methods and features") for found in (first, second)]
    assert searches[0] == searches[1]
    leading, accuracy, deviation = searches[0].tables
    assert sum(row[2] for row in leading.rows) == 1
    assert [row[0] for row in accuracy.rows] == ["years", "effort", "years, effort"]
    for method, features, _, *scores in leading.rows:
        cells = [
            {row[0]: row[grid.columns.index(method)] for row in grid.rows} for grid in (accuracy, deviation)
        ]
        assert [grid[features] for grid in cells] == scores


def test_centroids_stand_beside_the_real_ranks():
    table = ladder()
    rows = section(results(policy({"model": "nltv"}), table), "Centroids").tables[0].rows
    assert [row[3] for row in rows[1::2]] == pytest.approx(table.groupby("grade").years.mean().tolist())
    assert sum(row[2] for row in rows[::2]) == len(table)
    assert rows[0][3] < rows[2][3] < rows[4][3]


@pytest.mark.parametrize(
    "outcome", [{"column": "grade", "order": GRADES, "positive": "L2"}, {"column": "promoted"}]
)
def test_decide_scores_candidates_who_have_no_rank(outcome):
    candidates = pd.DataFrame(
        {"id": ["x", "y"], "group": ["a", "b"], "years": [40, 2], "team": ["west", "new"]}
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # two people are too few to audit
        decided = fairpromote.decide(
            policy(outcome=outcome, pools=["team"]), candidates, ladder(), force=True
        )
    assert decided.selected.tolist() == [True, False]


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        (policy({"rounding": "floor"}), "does nothing for ordinal"),
        (policy({"hired": "years"}), "needs `time`"),
        (policy({"model": "search", "features": list("abcdefghijk")}), "10 features at most"),
        (policy(outcome={"column": "skill", "above": 0}), "For numbers, use tabular"),
    ],
)
def test_policies_that_cannot_work_are_refused(stated, message):
    with pytest.raises(fairpromote.PolicyError, match=message):
        load_plan(stated)


def faculty(people, seed, delay=0.0):
    """Women were hired more recently, and `delay` is all that their clocks differ by."""
    random = np.random.default_rng(seed)
    woman = random.random(people) < 0.35
    years = random.uniform(0, np.where(woman, 18, 38))
    tenure = random.gamma(9, 0.7, people) + delay * woman
    level = (years > tenure) * 1 + (years > tenure + random.gamma(4, 1.8, people))
    return pd.DataFrame(
        {"group": np.where(woman, "b", "a"), "years": years, "grade": np.array(GRADES)[level]}
    )


def without_selection(**overrides):
    return {name: value for name, value in policy(data={}, **overrides).items() if name != "selection"}


def test_being_hired_later_is_not_being_under_ranked_and_a_slower_clock_is():
    even, slower = (fairpromote.evaluate(without_selection(), faculty(6000, 0, delay)) for delay in (0, 2))
    plain = [row[-1] for row in even.to_dict()["sections"][1]["tables"][0]["rows"]]
    assert plain[1] / plain[0] > 1.5
    assert (even.verdict, slower.verdict) == ("pass", "fail")


def test_a_check_on_the_selection_needs_one():
    with pytest.raises(fairpromote.PolicyError, match="need a `selection`"):
        load_plan(without_selection(checks=[FOUR_FIFTHS]))


def test_each_step_is_the_audit_of_that_step_with_the_features_as_controls():
    table = faculty(1500, 0, delay=2)
    rows = section(results(without_selection(), table), "Each step, like with like").tables[0].rows
    assert [row[:2] for row in rows] == [("above L1", "b"), ("above L2", "b")]
    for row, grade in zip(rows, GRADES, strict=False):
        reached = table[table.grade >= grade].assign(chosen=lambda t, grade=grade: t.grade > grade)
        stated = decision_policy(protected={"group": {"reference": "a"}}, controls=["years"])
        audited = finding(fairpromote.evaluate(stated, reached), group="b")
        adjusted = audited["adjusted"]
        assert (row[4], *row[7:10]) == pytest.approx(
            (audited["ratio"], adjusted["ratio"], *adjusted["interval"])
        )
        assert row[4] < row[7] < 1


def test_the_faculty_of_1995_have_women_under_ranked(validation_data):
    table = pd.read_csv(validation_data / "uw_faculty_years.csv").query("year == 95")
    stated = without_selection(
        outcome={"column": "rank", "order": ["Assist", "Assoc", "Full"], "positive": "Full"},
        protected={"sex": {"reference": "M"}},
        predictor={"name": "rank", "features": ["yrdeg", "startyr"]},
    )
    found = results(stated, table)
    assert found.verdict == "fail"
    assert section(found, "Each step, like with like").tables[0].rows[1][9] < 1


def test_the_example_finds_women_under_ranked():
    report = fairpromote.evaluate(POLICIES / "rank.yaml")
    assert finding(report, metric="under_ranked_rate")["ratio"] > 1.5
    assert finding(report, metric="rank_accuracy")["verdict"] == "pass"


def test_acceptance(acceptance):
    report = fairpromote.evaluate(acceptance / "rank.yaml")
    assert finding(report, metric="rank_accuracy")["value"] >= 0.88

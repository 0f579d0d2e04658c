import numpy as np
import pandas as pd
import pytest

from fairpromote import InputError, decide, evaluate
from tests.helpers import decision_policy, findings, staff

pytestmark = pytest.mark.filterwarnings("ignore:The audit of the new")


def policy(selection, **options):
    return decision_policy(predictor={"name": "column", **options}, selection=selection)


@pytest.mark.parametrize("selection", [{"seats": 10}, {"share": 0.1}, {"cutoff": 10}])
def test_a_ranking_selects_its_lowest_numbers(selection):
    table = staff(100).assign(position=lambda people: people.skill.rank(ascending=False))
    stated = policy(selection, score="position", lower_is_better=True)
    decided = decide(stated, table, table, force=True)
    assert sorted(decided.position[decided.selected]) == list(range(1, 11))
    by_skill = evaluate(policy({"seats": 10}, score="skill"), table)
    assert [f["ratio"] for f in findings(evaluate(stated, table))] == [f["ratio"] for f in findings(by_skill)]


def test_an_alternative_reads_its_own_cutoff_on_the_ranking():
    table = staff(100).assign(position=np.arange(1, 101))
    stated = policy({"seats": 10}, score="position", lower_is_better=True)
    report = evaluate(stated | {"alternatives": [{"selection": {"cutoff": 25}}]}, table)
    assert [system["overall"]["selected"] for system in report.to_dict()["systems"]] == [10, 25]


def test_mean_positions_are_not_judged_as_if_higher_were_better():
    stated = policy({"seats": 10}, score="score", lower_is_better=True)
    with pytest.raises(InputError, match="takes higher scores as better"):
        evaluate(stated | {"checks": [{"metric": "mean_score", "ratio": {"min": 0.8}}]}, staff())


RECORDS = pd.DataFrame(
    {
        "group": list("abab"),
        "exam": [70, None, 50, 60],
        "degree": ["PhD", " phd", None, "BSc"],
        "trained": ["yes", "no", "Yes", "no"],
    }
)


def test_points_for_categories_blanks_and_a_yes():
    score = {"exam": 0.5, "degree": {"PhD": 10, "(other)": 2}, "trained": 3}
    stated = policy({"seats": 2}, score=score, if_blank={"exam": 20, "Degree": -1})
    assert decide(stated, RECORDS, RECORDS, force=True).score.tolist() == [48, 30, 27, 32]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"score": {"degree": {"PhD": 1}}, "if_blank": {"degree": 0}}, "'BSc' has no points"),
        ({"score": {"degree": {"PhD": 1, "BSc": 0}}}, "has no value"),
        ({"score": {"exam": 1}, "if_blank": {"exams": 0}}, "which `score` does not"),
        ({"score": {"degree": 1}}, "is not a number"),
    ],
)
def test_nobody_gets_points_by_default(options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(policy({"seats": 2}, **options), RECORDS)

import pandas as pd
import pytest

from fairpromote import DataError, PolicyError
from tests.cohort.cohorts import cohort_of

STAGES = [
    {"name": "eligible"},
    {"name": "nominated", "column": "nomination", "positive": "nominated", "withdrawn": "withdrew"},
]
ROUND = pd.DataFrame(
    [
        ("a", "no", "", ""),
        ("b", "no", "n/a", "n/a"),
        ("b", "no", "withdrew", "no"),
        ("a", "yes", "declined", ""),
        ("b", "Y", "Withdrew", ""),
        ("a", "yes", "nominated", "no"),
        ("b", "yes", "Nominated", "yes"),
    ],
    columns=["group", "eligible", "nomination", "chosen"],
)


def test_each_stage_is_read_among_those_who_reached_it():
    cohort = cohort_of(
        ROUND, stages=STAGES, outcome={"column": "chosen"}, predictor={"name": "column", "decision": "other"}
    )
    assert cohort.stages.passed.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert cohort.stages.withdrew.tolist() == [0, 0, 0, 0, 1, 0, 0]
    assert cohort.stages.decided(1).tolist() == [0, 0, 0, 1, 0, 1, 1]
    assert cohort.outcome.positive.tolist() == [0, 0, 0, 0, 0, 0, 1]
    assert not cohort.account.dropped


def test_passing_out_of_turn_says_how_many_and_where():
    table = ROUND.assign(nomination=["", "nominated", "nominated", *ROUND.nomination[3:]])
    with pytest.raises(DataError, match=r"row 2 \(and 1 more\).* 2 people pass .* stage 'eligible'"):
        cohort_of(table, stages=STAGES)


def test_a_blank_for_somebody_who_reached_the_stage_needs_a_meaning():
    table = ROUND.assign(eligible=["", *ROUND.eligible[1:]])
    with pytest.raises(DataError, match=r"row 1.*stages\[0\]\.missing"):
        cohort_of(table, stages=STAGES)
    assert len(cohort_of(table, stages=[{"name": "eligible", "missing": "negative"}])) == 7
    account = cohort_of(table, stages=[{"name": "eligible", "missing": "drop"}]).account
    assert (account.dropped, account.lost("group")) == ({"blank eligible": 1}, {"a": 1})


def test_one_column_can_say_how_far_each_person_got():
    table = pd.DataFrame({"group": list("abab"), "got": ["applied", "interview", "offer", "offer"]})
    stages = [
        {"name": "screen", "column": "got", "positive": ["interview", "offer"]},
        {"name": "interview", "column": "got", "positive": "offer"},
    ]
    assert cohort_of(table, stages=stages).stages.passed.tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stages": [{"name": "Decision"}]}, "system's own step"),
        ({"stages": [{"name": "x"}, {"name": "X", "column": "y"}]}, "earlier stage"),
        ({"stages": [{"name": "x", "withdrawn": "Y"}]}, "two meanings"),
        ({"stages": [{"name": "group"}]}, "already protected"),
        ({"stages": STAGES, "controls": "Nomination"}, "already a stage"),
        ({"controls": ["Group"]}, "already protected"),
        ({"data": {"id": "group"}}, "already protected"),
        ({"period": "group"}, "already protected"),
        ({"period_length": "year"}, "no `period`"),
        ({"data": {"duplicates": "drop"}}, "without `data.id`"),
    ],
)
def test_a_column_has_one_role(keys, message):
    with pytest.raises(PolicyError, match=message):
        cohort_of(ROUND, **keys)

import numpy as np
import pandas as pd
import pytest

from fairpromote import DataError
from tests.cohort.cohorts import cohort_of

REPEATS = pd.DataFrame(
    {"id": [1, 1, 1, 2, 2, 3], "group": ["a", "A ", "a", "b", "b", "b"], "year": [1, 1, 2, None, None, 1]}
)


def test_wholly_repeated_rows_are_refused_until_the_policy_says():
    with pytest.raises(DataError, match=r"row 2 \(and 1 more\).*data\.duplicates"):
        cohort_of(REPEATS, data={"id": "id"})
    dropped = cohort_of(REPEATS, data={"id": "id", "duplicates": "drop"})
    assert dropped.table.rows.tolist() == [0, 2, 3, 5]
    assert (dropped.account.dropped, dropped.account.people) == ({"repeated row": 2}, 3)
    kept = cohort_of(REPEATS, data={"id": "id", "duplicates": "keep"}).account
    assert (kept.used, kept.people) == (6, 3)
    assert cohort_of(REPEATS).account.people == 6


def test_repeated_rows_are_those_that_pandas_finds():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(6, size=(500, 4)), columns=["x", "id", "group", "y"])
    cohort = cohort_of(table, data={"id": "id", "duplicates": "drop"})
    assert cohort.table.rows.tolist() == table.drop_duplicates().index.tolist()


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "Row number", "#"])
def test_the_numbers_of_the_rows_do_not_tell_repeats_apart(header):
    cohort = cohort_of(REPEATS.assign(**{header: range(6)}), data={"id": "id", "duplicates": "drop"})
    assert cohort.table.rows.tolist() == [0, 2, 3, 5]


def test_a_stand_in_under_a_filter_is_a_loss_as_a_blank_is():
    table = pd.DataFrame(
        {"group": list("abaaabb"), "region": ["EU", "EU", "N/A", "-", "Unknown", "NA", "None"]}
    )
    assert cohort_of(table, data={"where": {"region": "EU"}}).account.losses == {"group": {"a": 3}}
    assert cohort_of(table, data={"where": {"region": ["EU", "N/A"]}}).account.used == 3


def test_a_blank_under_a_filter_is_a_loss_and_a_value_outside_it_is_not():
    table = pd.DataFrame(
        [
            ("a", "L4", "3", 1),
            ("A", "L4", "", 5),
            ("a", "L4", "1", 1),
            ("a", "L5", "", 1),
            ("b", "L4", "3", 2),
            ("b", "", "1", 1),
            ("c", "", "tbc", 2),
            ("Source: payroll", "", "", 1),
        ],
        columns=["group", "level", "years", "people"],
    )
    cohort = cohort_of(table, data={"where": {"years": {"min": 2}, "level": "L4"}, "count": "people"})
    assert cohort.account.losses == {"group": {"a": 5, "c": 2}}
    assert (cohort.account.filtered, cohort.attributes["group"].groups.names) == (6, ("a", "b"))


def test_losses_add_up_and_those_outside_the_question_are_none():
    cohort = cohort_of(
        pd.DataFrame({"group": list("aaaabb"), "id": [1, 1, 2, 3, 4, 5], "x": range(6)}), data={"id": "id"}
    )
    for lost in (True, True, False):
        cohort = cohort.without(np.arange(len(cohort)) == 0, "why", lost)
    assert cohort.account.losses == {"group": {"a": 2}}
    assert (cohort.account.dropped, cohort.account.people) == ({"why": 3}, 3)
    assert cohort.account.dropped_by_group == {"why": {"group": {"a": 3}}}


def test_a_stand_in_for_an_id_does_not_join_people():
    with pytest.raises(DataError, match=r"row 2 \(and 1 more\).*is no id"):
        cohort_of(pd.DataFrame({"id": ["1", "N/A", "N/A"], "group": list("aab")}), data={"id": "id"})

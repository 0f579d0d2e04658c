from datetime import date, timedelta

import pandas as pd
import pytest
from dateutil.relativedelta import relativedelta

from fairpromote import DataError, PolicyError
from tests.cohort.cohorts import cohort_of


def groups_of(cells, **rule):
    return (
        cohort_of(pd.DataFrame({"x": cells}), protected={"x": rule}).attributes["x"].groups.texts().tolist()
    )


@pytest.mark.parametrize(
    "cell",
    [
        "I do not wish to answer",
        "I don’t wish to self-identify",
        "Prefer Not To Say",
        "Declined to state",
        "Chose not to disclose",
        "not_specified",
        "Information refused",
        "Keine Angabe",
    ],
)
def test_a_group_that_declined_is_refused_until_listed(cell):
    with pytest.raises(DataError, match="could be a missing value or a group"):
        groups_of(["a", "b", cell])
    assert groups_of(["a", "b", cell], unknown=cell) == ["a", "b", None]


def test_answers_that_hold_a_negation_are_groups():
    cells = [
        "I am not a protected veteran",
        "Not Hispanic",
        "Prefer to self-describe",
        "Refugee",
        "No religion",
    ]
    assert groups_of(cells) == cells


RACES = ["White; Asian", "Asian, White", "asian|white", "White", "Asian", "Hawaiian/Pacific Islander"]


def test_several_values_are_one_group_in_any_order():
    assert len(set(groups_of(RACES)[:3])) == 1
    assert groups_of(RACES, several="Mixed") == ["Mixed"] * 3 + RACES[3:]
    assert groups_of(RACES[:4], groups={"Both": "Asian & White", "White": "White"}) == ["Both"] * 3 + [
        "White"
    ]


def test_several_values_of_one_group_are_that_group():
    groups = {"Asian": ["Thai", "Korean"], "White": "White"}
    assert groups_of(["Thai; Korean", "White; Thai"], groups=groups, several="Mixed") == ["Asian", "Mixed"]


@pytest.mark.parametrize("as_of", [date(2026, 4, 1), date(2024, 2, 29), date(2026, 1, 1), date(2025, 12, 31)])
def test_age_is_in_whole_years_on_the_day(as_of):
    born = [as_of - timedelta(days=days) for days in range(14_200, 15_000)]
    expected = [">=40" if relativedelta(as_of, day).years >= 40 else "<40" for day in born]
    assert groups_of([*map(str, born), "?"], born="x", as_of=as_of, bins=40)[:-1] == expected


def test_an_age_needs_a_real_birth_date_and_a_day():
    with pytest.raises(DataError, match=r"row 2.*no birth date"):
        groups_of(["1980-01-01", "1900-01-01"], born="x", as_of=date(2026, 1, 1), bins=40)
    with pytest.raises(PolicyError, match="`as_of`"):
        groups_of(["1980-01-01"], born="x", bins=40)

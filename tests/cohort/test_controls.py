import numpy as np
import pytest

from fairpromote import DataError
from fairpromote.cohort.controls import refuse_copies_of_decision
from tests.cohort.cohorts import cohort_of
from tests.helpers import staff

TABLE = staff(400).assign(age=np.random.default_rng(1).integers(22, 65, 400))
CHOSEN = TABLE.promoted.to_numpy(bool)


def test_controls_are_floats_or_text_with_gaps():
    table = TABLE.assign(skill=TABLE.skill.mask(TABLE.index == 0), team=TABLE.team.mask(TABLE.index == 1))
    controls = cohort_of(table, controls=["skill", "team"]).controls
    assert controls.skill.dtype == float
    assert controls.isna().sum().tolist() == [1, 1]
    assert controls.team[2:].tolist() == TABLE.team[2:].tolist()


@pytest.mark.parametrize(
    "copy",
    [
        TABLE.group.map({"a": "Mr", "b": "Ms"}),
        (TABLE.group == "a") * 1,
        ((TABLE.group == "a") ^ (TABLE.index < 2)) * 1,
        TABLE.group.mask(TABLE.index < 90),
        TABLE.group.map({"a": "x"}),
        2026 - TABLE.age,
        TABLE.age >= 40,
    ],
)
def test_a_copy_of_a_protected_column_is_refused(copy):
    with pytest.raises(DataError, match="copy of the protected column"):
        cohort_of(TABLE.assign(copy=copy), controls="copy", protected={"group": {}, "age": {"bins": 40}})


@pytest.mark.parametrize(
    "copy", [np.where(CHOSEN, "up", "stay"), np.where(CHOSEN, TABLE.effort, np.nan), CHOSEN * TABLE.score]
)
def test_a_copy_of_a_decision_is_refused(copy):
    with pytest.raises(DataError, match="copy of the decision"):
        refuse_copies_of_decision(cohort_of(TABLE.assign(copy=copy), controls="copy"), CHOSEN)
    with pytest.raises(DataError, match="copy of the stage 'promoted'"):
        cohort_of(TABLE.assign(copy=copy), controls="copy", stages=[{"name": "promoted"}])


def test_the_column_of_decisions_is_refused_though_it_has_more_values():
    cohort = cohort_of(TABLE, controls="team")
    refuse_copies_of_decision(cohort, (TABLE.team == "north").to_numpy())
    with pytest.raises(DataError, match="copy of the decision"):
        refuse_copies_of_decision(cohort, (TABLE.team == "north").to_numpy(), ["Team"])


def test_a_score_that_separates_the_selected_is_a_control():
    refuse_copies_of_decision(cohort_of(TABLE, controls="score"), (TABLE.score > 0.5).to_numpy(), ["score"])


def test_names_and_empty_columns_are_no_controls():
    with pytest.raises(DataError, match="id or a name"):
        cohort_of(TABLE, controls="id")
    with pytest.raises(DataError, match="blank for everybody"):
        cohort_of(TABLE.assign(empty=None), controls="empty")

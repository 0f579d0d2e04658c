import pandas as pd
import pytest

from fairpromote import DataError
from fairpromote.tables.periods import read_periods
from fairpromote.tables.reading import read_table


def periods_of(cells, length=None):
    return read_periods(read_table(pd.DataFrame({"when": cells})), "when", length)


@pytest.mark.parametrize(
    ("in_order", "steps"),
    [
        ([2019.0, 2020.0, 2022.0], [0, 1, 3]),
        ([9, 10, 11], [0, 1, 2]),
        ([76, 77, 95], [0, 1, 19]),
        ([98, 99, 0, 1], [0, 1, 2, 3]),
        (["FY99", "FY 00", "fy2001"], [0, 1, 2]),
        (["2010-11", "2011-12", "2012/2013"], [0, 1, 2]),
        (["2011-11", "2011-12", "2012-01"], [0, 1, 2]),
        ([202011, 202012, 202102], [0, 1, 3]),
        (["9/2020", "10/2020", "1/2021"], [0, 1, 4]),
        (["2020-1", "2020-2", "2021-1"], [0, 1, 2]),
        (["Q3 2020", "2020Q4", "1Q21", "2021-Q2", "Q3 FY21", "4th quarter 2021"], range(6)),
        (["2019/20 Q4", "2020/21 Q1"], [0, 1]),
        (["H2 2020", "H1 2021", "2021 H2"], [0, 1, 2]),
        (["Nov-20", "December 2020", "2021 Jan", "Sept. 2021"], [0, 1, 2, 10]),
        (["Spring 2020", "Fall 2020", "Spring 2021"], [0, 1, 2]),
        (["Round 2", "Round 3", "round 10"], [0, 1, 8]),
        (["Q1", "Q2", "Q4"], [0, 1, 3]),
        (["31/12/2019", "31/03/2020", "30/06/2020"], [0, 1, 2]),
        (["1 Oct 2019", "April 1, 2020", "2020-10-01 09:30"], [0, 1, 2]),
        (list(pd.to_datetime(["2019-04-01", "2020-04-01"])), [0, 1]),
    ],
)
def test_periods_are_put_in_the_order_of_time(in_order, steps):
    periods = periods_of(in_order[::-1])
    assert periods.codes.tolist() == list(range(len(in_order)))[::-1]
    assert periods.steps == pytest.approx(list(steps), abs=0.03)


def test_two_spellings_are_one_period_and_a_blank_is_none():
    periods = periods_of(["2020 Q3", "Q3 2020", "Q3 2020", "", "n/a"])
    assert (periods.names, periods.times, periods.codes.tolist()) == (
        ("Q3 2020",),
        (2020.5,),
        [0, 0, 0, -1, -1],
    )


def test_dates_can_be_gathered():
    days = pd.date_range("2020-01-01", "2021-12-31")
    with pytest.raises(DataError, match="period_length"):
        periods_of(days)
    assert periods_of(days, "year").sizes.tolist() == [366, 365]
    assert periods_of(days, "quarter").texts().tolist() == [f"{day.year} Q{day.quarter}" for day in days]
    assert periods_of(days, "month").texts().tolist() == list(days.strftime("%Y-%m"))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["early", "late"], "not clear"),
        (["2020", "2020 Q3"], "not clear"),
        (["2020 Q1", "2020 Q5"], "not clear"),
        (["01/02/2020", "01/03/2020"], "day_first"),
        (["2020-01-05", "soon"], "row 2"),
    ],
)
def test_an_unclear_order_is_refused(cells, message):
    with pytest.raises(DataError, match=message):
        periods_of(cells)

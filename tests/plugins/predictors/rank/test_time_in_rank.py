import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from fairpromote import DataError, PolicyError
from fairpromote.cohort.building import build_cohort
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.plugins.predictors.rank.time_in_rank import find_stays, time_in_rank_sections
from fairpromote.tables.reading import read_table
from tests.helpers import FOUR_FIFTHS


def careers(**people):
    """Each person's first year, and a letter for each year's rank."""
    rows = [
        (name, start + at, rank, "f" if name < "m" else "m")
        for name, (start, ranks) in people.items()
        for at, rank in enumerate(ranks)
    ]
    return pd.DataFrame(rows, columns=["id", "year", "rank", "sex"])


def read(table, order="abc", data=None, **options):
    plan = load_plan(
        {
            "data": {"id": "id"} if data is None else data,
            "outcome": {"column": "rank", "order": list(order), "positive": order[-1], "missing": "drop"},
            "protected": {"sex": {}},
            "predictor": {"name": "rank", "features": ["year"], "time": "year", **options},
            "selection": {"cutoff": 0.5},
            "checks": [FOUR_FIFTHS],
        }
    )
    shuffled = table.sample(frac=1, random_state=0)
    return build_cohort(read_table(shuffled), plan.policy), plan.systems[0].predictor.options, "id"


def stays(table, **options):
    """The level, entry, duration and event of each stay whose start is known."""
    found = find_stays(*read(table, **options))
    rows = zip(found.level, found.entry, found.duration, found.promoted, strict=True)
    return [row for row in rows if not np.isnan(row[1])]


PEOPLE = careers(ann=(2000, "aabbbc"), bea=(2002, "aaa"), max=(2000, "bbc"), ned=(2001, "bba"))
SEEN_TO_BEGIN = [
    (1, 0, 3, True),
    (2, 0, 0, False),
    (0, 0, 2, False),
    (2, 0, 0, False),
    (1, 0, 1, False),
    (0, 0, 0, False),
]


def test_only_stays_that_were_seen_to_begin_count_and_a_demotion_is_no_promotion():
    assert stays(PEOPLE) == SEEN_TO_BEGIN
    assert "1 in all; f 1" in time_in_rank_sections(*read(PEOPLE))[0].text


def test_dates_give_the_same_waits_as_years():
    assert stays(PEOPLE.assign(year=PEOPLE.year.map("{}-09-30".format))) == SEEN_TO_BEGIN


def test_the_hire_dates_only_a_stay_that_must_have_begun_with_it():
    hired = PEOPLE.id.map({"ann": 1996, "bea": 2002, "max": 1990, "ned": 1999})
    expected = [(0, 4, 6, True), *SEEN_TO_BEGIN[:4], SEEN_TO_BEGIN[5]]
    assert stays(PEOPLE.assign(hired=hired), hired="hired") == expected


def test_rank_since_gives_a_late_entry():
    table = careers(ann=(2000, "bbc"), max=(2000, "bbb")).assign(since=[1995, 1995, 2002, 1999, 1999, 1999])
    assert stays(table, rank_since="since") == [(1, 5, 7, True), (2, 0, 0, False), (1, 1, 3, False)]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pd.concat([PEOPLE, PEOPLE[:1]]), {}, "one row for each person and time"),
        (PEOPLE.assign(year=PEOPLE.year.mask(PEOPLE.year == 2003)), {}, "is blank"),
        (PEOPLE.assign(hired=96), {"hired": "hired"}, "over a century"),
        (PEOPLE.assign(since=1990), {"rank_since": "since"}, "had a lower rank"),
    ],
)
def test_contradictions_are_refused(table, options, message):
    with pytest.raises(DataError, match=message):
        stays(table, **options)


def test_a_filter_does_not_make_somebody_look_newly_arrived():
    table = careers(ann=(2000, "a"), bea=(2001, "aaab"), max=(2002, "ac")).assign(keep=[1, 0, 1, 1, 1, 1, 1])
    found = stays(table, data={"id": "id", "where": {"keep": 1}})
    assert found == [(1, 0, 0, False), (0, 0, 1, True), (2, 0, 0, False)]


def test_time_needs_an_id_and_every_rank():
    with pytest.raises(PolicyError, match="hide promotions"):
        read(PEOPLE, data={"id": "id", "where": {"rank": ["a", "b"]}})
    with pytest.raises(PolicyError, match=r"data\.id"):
        read(PEOPLE, data={})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_associate_professors_match_a_plain_loop_and_statsmodels(validation_data):
    table, order = pd.read_csv(validation_data / "uw_faculty_years.csv"), ["Assist", "Assoc", "Full"]
    waits = []
    for _, career in table.dropna().groupby("id"):
        years, ranks = career.year.tolist(), career["rank"].tolist()
        for start, rank in enumerate(ranks):
            is_new = ranks[start - 1] != rank if start else years[0] > table.year.min()
            end = next((at for at in range(start, len(ranks)) if ranks[at] != rank), len(ranks) - 1)
            if rank == "Assoc" and is_new and end > start:
                waits.append((years[end] - years[start], ranks[end] == "Full", career.sex.iloc[0]))
    waits = pd.DataFrame(waits, columns=["wait", "promoted", "sex"])
    section = time_in_rank_sections(*read(table, order))[1]
    assert f"chi-square {survdiff(waits.wait, waits.promoted, waits.sex)[0]:.2f}" in section.text
    for row, (sex, part) in zip(section.tables[0].rows, waits.groupby("sex"), strict=True):
        median = SurvfuncRight(part.wait, part.promoted).quantile(0.5)
        assert (*row[:3], row[5]) == (sex, len(part), part.promoted.sum(), median)

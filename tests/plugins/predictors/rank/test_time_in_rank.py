import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from fairpromote import DataError, PolicyError
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import load_cohort
from fairpromote.plugins.predictors.rank.careers import Fate
from tests.helpers import FOUR_FIFTHS


def careers(**people):
    """Each person's first year, and a letter for each year's rank."""
    rows = [
        (name, start + at, rank, "f" if name < "m" else "m")
        for name, (start, ranks) in people.items()
        for at, rank in enumerate(ranks)
    ]
    return pd.DataFrame(rows, columns=["id", "year", "rank", "sex"])


def read(table, order="abc", data=None, pools=(), **options):
    plan = load_plan(
        {
            "data": {"id": "id"} if data is None else data,
            "outcome": {"column": "rank", "order": list(order), "positive": order[-1], "missing": "drop"},
            "protected": {"sex": {}},
            "pools": list(pools),
            "predictor": {"name": "rank", "features": ["year"], "time": "year", **options},
            "selection": {"cutoff": 0.5},
            "checks": [FOUR_FIFTHS],
        }
    )
    cohort = load_cohort(plan, table.sample(frac=1, random_state=0))
    return plan.systems[0].predictor.prepare(cohort).context[1]


def stays(table, **options):
    """The person, level, entry, duration and event of each wait whose start is known."""
    found = read(table, **options)
    rows = pd.DataFrame(vars(found.careers)).assign(id=found.cohort.table.ids("id"))
    rows = rows[found.careers.at_risk & rows.start_known].assign(rose=lambda rows: rows.fate == Fate.ROSE)
    waits = rows.groupby(["id", "level"]).agg({"waited": "min", "until": "max", "rose": "any"})
    return list(waits.reset_index().itertuples(index=False, name=None))


def sections(table, *more, **options):
    return {section.title: section for section in read(table, *more, **options).sections(None)}


PEOPLE = careers(ann=(2000, "aabbbc"), bea=(2002, "aaa"), max=(2000, "bbc"), ned=(2001, "bba"))
SEEN_TO_BEGIN = [("ann", 1, 0, 3, True), ("bea", 0, 0, 2, False)]


def test_only_waits_that_were_seen_to_begin_count_and_a_demotion_is_no_promotion():
    assert stays(PEOPLE) == SEEN_TO_BEGIN
    assert "unknown: m 2." in sections(PEOPLE)["Time in rank: b, by sex"].text


def test_dates_give_the_same_waits_as_years():
    assert stays(PEOPLE.assign(year=PEOPLE.year.map("{}-09-30".format))) == SEEN_TO_BEGIN


def test_the_hire_dates_only_a_stay_that_must_have_begun_with_it():
    hired = PEOPLE.id.map({"ann": 1996, "bea": 2002, "max": 1990, "ned": 1999})
    expected = [("ann", 0, 4, 6, True), *SEEN_TO_BEGIN]
    assert stays(PEOPLE.assign(hired=hired), hired="hired") == expected


def test_rank_since_gives_a_late_entry():
    table = careers(ann=(2000, "bbc"), max=(2000, "bbb")).assign(since=[1995, 1995, 2002, 1999, 1999, 1999])
    assert stays(table, rank_since="since") == [("ann", 1, 5, 7, True), ("max", 1, 1, 3, False)]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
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
    assert found == [("max", 0, 0, 1, True)]


def test_time_needs_an_id_and_every_rank():
    with pytest.raises(PolicyError, match="hide promotions"):
        read(PEOPLE, data={"id": "id", "where": {"rank": ["a", "b"]}})
    with pytest.raises(PolicyError, match=r"data\.id"):
        read(PEOPLE, data={})


def test_groups_in_colleges_with_other_clocks_are_compared_within_each():
    random = np.random.default_rng(0)
    woman = np.arange(600) % 2 == 0
    slow = random.random(600) < np.where(woman, 0.85, 0.15)
    wait = np.minimum(random.geometric(np.where(slow, 0.1, 0.4)), 30)
    names = [f"{'f' if female else 'm'}{at}" for at, female in enumerate(woman)]
    table = careers(
        **{name: (2000, "a" + "b" * years + "c") for name, years in zip(names, wait, strict=True)}
    )
    table["college"] = table.id.map(dict(zip(names, slow, strict=True)))
    for pools, strata in (((), None), (["college"], slow)):
        statistic, p_value = survdiff(wait, np.ones(600), woman, strata=strata)
        assert f"chi-square {statistic:.2f} " in sections(table, pools=pools)["Time in rank: b, by sex"].text
        assert (p_value > 0.05) == bool(pools)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_associate_professors_match_a_plain_loop_and_statsmodels(validation_data):
    table, order = pd.read_csv(validation_data / "uw_faculty_years.csv"), ["Assist", "Assoc", "Full"]
    waits = []
    for _, career in table.dropna().groupby("id"):
        years, ranks = career.year.tolist(), career["rank"].tolist()
        for start, rank in enumerate(ranks):
            is_new = start and set(ranks[:start]) == {"Assist"}
            end = next((at for at in range(start, len(ranks)) if ranks[at] != rank), len(ranks) - 1)
            if rank == "Assoc" and is_new and end > start:
                waits.append((years[end] - years[start], ranks[end] == "Full", career.sex.iloc[0]))
    waits = pd.DataFrame(waits, columns=["wait", "promoted", "sex"])
    section = sections(table, order)["Time in rank: Assoc, by sex"]
    assert f"chi-square {survdiff(waits.wait, waits.promoted, waits.sex)[0]:.2f}" in section.text
    for row, (sex, part) in zip(section.tables[0].rows, waits.groupby("sex"), strict=True):
        median = SurvfuncRight(part.wait, part.promoted).quantile(0.5)
        assert (*row[:3], row[5]) == (sex, len(part), part.promoted.sum(), median)

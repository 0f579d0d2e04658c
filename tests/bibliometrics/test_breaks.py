import pandas as pd
import pytest

from fairpromote.bibliometrics.features.effective_years import ADJUSTED
from tests.bibliometrics.naive import Records


def careers(**years):
    """Each paper has a co-author of its own, and is cited once, in 2010."""
    own = [(f"{name}{at}", name, year) for name, listed in years.items() for at, year in enumerate(listed)]
    return Records(
        [("citer", 2010, "v", None), *((id, year, "v", None) for id, _, year in own)],
        [pair for id, name, _ in own for pair in ((id, name), (id, f"with-{id}"))],
        [("citer", id, None) for id, _, _ in own],
    )


@pytest.fixture
def with_roster(tmp_path):
    def write(records, roster):
        source = records.write(tmp_path / "in")
        (source / "people.csv").write_text(roster, "utf-8")
        return source

    return write


def test_a_paused_career_measures_as_the_same_career_without_the_pause(features, with_roster):
    records = careers(
        steady=[2003, 2005, 2006, 2008, 2009],
        paused=[2000, 2002, 2003, 2005, 2009],
        away=[2001, 2003, 2004, 2006, 2007],
    )
    roster = "author_id,career_breaks\nsteady,\npaused,2006 to 2008\naway,since 2009\n"
    table = features(with_roster(records, roster), as_of=2010)
    same = table.loc[
        ["steady", "paused", "away"], [*ADJUSTED, "citations_per_year", "citations_per_year_rank"]
    ]
    assert (same.nunique() == 1).all()
    assert same.loc[
        "steady", ["career_age", "idle_years", "recent_papers", "papers_in_5_years"]
    ].tolist() == [7, 1, 1, 3]
    assert table.years_away[same.index].tolist() == [0, 3, 2]


def test_half_time_for_twice_as_long_is_the_same_pace(features, with_roster):
    records = careers(full=[year for year in range(2006, 2011) for _ in "ab"], half=range(2001, 2011))
    table = features(
        with_roster(records, "author_id,part_time\nhalf,2001-2010 at 50%\nfull,no\n"), as_of=2010
    )
    paces = table.loc[
        ["full", "half"], ["papers_this_year", "recent_papers", "papers_in_5_years", "recent_coauthors"]
    ]
    assert paces.to_numpy().tolist() == [[2, 4, 10, 4]] * 2


AWAY = {
    "2003": 1,
    "2003-2004; 2007": 3,
    "2003-07 to 2004-06": 1,
    "2003-07-01 – 2003-12-31": 0.5,
    "07/2003 - 09/2003": 0.25,
    "01/01/2003 to 31/03/2003": 0.25,
    "Maternity leave March 2003 to Aug 2003": 0.5,
    "2003 to 2006 at 0.75": 1,
    "2003-2006 (50%); 2004": 2.5,
    "2003; 2003 to 2004": 2,
    "2009 to present at 80%": 0.4,
    "2009-": 2,
    "1995 to 2001; 2011 to 2015": 1,
    "18 months": 1.5,
    "2,5 years": 2.5,
    "none": 0,
}


def test_breaks_as_people_write_them(features, with_roster):
    records = careers(**{f"a{at}_": [2000] for at in range(len(AWAY))})
    roster = "author_id,Career Breaks\n" + "".join(f'a{at}_,"{cell}"\n' for at, cell in enumerate(AWAY))
    table = features(with_roster(records, roster), as_of=2010).dropna(subset="Career Breaks")
    assert dict(zip(table["Career Breaks"], table.years_away, strict=True)) == pytest.approx(AWAY)
    assert (table.career_age + table.years_away == 10).all()


@pytest.mark.parametrize(
    ("roster", "away"),
    [
        ("author_id,Leave start,Leave end\na,2003-01-01,2003-06-30\na,2010-01-01,\nb,,\n", 1.5),
        ("author_id,part time from,part time to,part time fte\na,2001,2004,0.5\nb,,,\n", 2),
        ("author_id,Leave start,Leave end\na,01/04/2003,30/06/2003\nb,,\n", 0.25),
        ("author_id,Leave start,Leave end\na,04/01/2003,06/30/2003\nb,,\n", 0.25),
        ("author_id,career_break_months\na,6\nb,0\n", 0.5),
        ("author_id,career_fte,breaks\na,0.8,2003\nb,1,\n", 1 + 9 * 0.2),
    ],
)
def test_other_layouts(roster, away, features, with_roster):
    table = features(with_roster(careers(a=[2000], b=[2000]), roster), as_of=2010)
    assert table.years_away[["a", "b"]].tolist() == pytest.approx([away, 0])


def test_todays_fte_is_not_spread_over_a_career(features, with_roster):
    table = features(with_roster(careers(a=[2000]), "author_id,FTE,part_time\na,0.5,yes\n"), as_of=2010)
    assert (table.career_age["a"], "years_away" in table) == (10, False)
    assert table.attrs["said"].count("has no dates") == 2


@pytest.mark.parametrize(
    ("heading", "cell", "message"),
    [
        ("breaks", "2004 to 2003", "ends before it starts"),
        ("breaks", "2003-04", "a month or an academic year"),
        ("breaks", "2015-16", "a month or an academic year"),
        ("breaks", "01/03/2003 to 2004", "the day or the month first"),
        ("breaks", "2003, 2007", "is not a period"),
        ("breaks", "38425 to 38748", "is not a period"),
        ("breaks", "6 months in 2003", "is not a period"),
        ("breaks", "2003 to 2004 at 60", "such as 0.6 or 60%"),
        ("part_time", "2003 to 2004", "what fraction was worked"),
    ],
)
def test_an_unclear_break_is_refused(heading, cell, message, refusal, with_roster):
    said = refusal(with_roster(careers(a=[2000]), f'author_id,{heading}\na,"{cell}"\n'), as_of=2010)
    assert "line 2" in said
    assert message in said


def test_effective_years_close_the_gap_that_planted_breaks_open(cli, features, tmp_path):
    cli("sample", "--out", tmp_path / "in", "--breaks", "--authors", 6000)
    pd.read_csv(tmp_path / "in" / "people.csv").drop(columns="career_breaks").to_csv(
        tmp_path / "blind.csv", index=False
    )

    def ratio(*options):
        table = features(tmp_path / "in", *options, as_of=2024)
        early = table[(table.career_age + table.get("years_away", 0)).between(4, 14)]
        means = early.groupby("gender").papers_in_5_years.mean()
        return means["female"] / means["male"]

    assert ratio("--people", tmp_path / "blind.csv") < 0.93 < ratio() < 1.07

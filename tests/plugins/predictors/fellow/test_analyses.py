"""The report's sections against the tables that they were made from."""

import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from statsmodels.duration.survfunc import survdiff

from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import run
from tests.plugins.predictors.fellow.academy import AS_OF, LAST, academy, deep, forecasts

WORLD = academy(400)
PEOPLE = WORLD.people.join(
    WORLD.careers.groupby("author_id")["year"].min().rename("start"), "author_id"
).set_index("author_id")
FELLOWS = PEOPLE[PEOPLE["elected_year"] <= AS_OF]
WOMEN = FELLOWS[FELLOWS["gender"] == "female"]


def sections_of(policy):
    return {section.title: section for section in run(load_plan(policy), None, RunOptions()).sections}


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    protected = {"gender": {"reference": "male"}, "employer": {}}
    return WORLD.policy(tmp_path_factory.mktemp("analyses"), {"model": "logistic"}, protected=protected)


@pytest.fixture(scope="module")
def sections(policy):
    return sections_of(policy)


def row(section, *start, table=0):
    (found,) = [cells for cells in section.tables[table].rows if tuple(cells[: len(start)]) == start]
    return dict(zip(section.tables[table].columns, found, strict=True))


def career(author):
    return WORLD.careers[(WORLD.careers["author_id"] == author) & (WORLD.careers["year"] <= AS_OF)].set_index(
        "year"
    )


def test_every_analysis_is_given_for_every_attribute(sections):
    titles = ("Time to election", "Fellows' pace", "Collaboration with Fellows", "Before and after election")
    assert {f"{title} by {name}" for title in titles for name in ("gender", "employer")} <= set(sections)


def test_the_factors_used_and_the_error_in_years(sections, policy):
    forecast = sections["The forecast"]
    assert [name for name, used, _ in forecast.tables[0].rows if used] == [
        "time",
        "productivity",
        "impact",
        "circle",
        "field",
    ]
    wait = PEOPLE["elected_year"] - AS_OF
    errors = (forecasts(policy)["years_to_go"] - wait).abs().dropna()
    assert list(row(forecast, "the model", table=1).values())[1:] == [
        len(errors),
        pytest.approx(errors.mean()),
    ]


def test_paper_counts_alone_are_enough(tmp_path):
    bare = WORLD.changed(careers=WORLD.careers[["author_id", "year", "papers"]])
    sections = sections_of(bare.policy(tmp_path, {"model": "logistic", "coauthors": None}))
    absent = [
        name for name, _, source in sections["The forecast"].tables[0].rows if source == "not in the data"
    ]
    assert absent == ["impact", "circle", "field"]
    assert [cells[:2] for cells in sections["Quartiles at election"].tables[0].rows] == [
        ("(all)", len(FELLOWS))
    ]


def test_time_to_election_counts_those_still_waiting(sections):
    people = PEOPLE[PEOPLE["start"] <= AS_OF]
    entry = np.maximum(PEOPLE["elected_year"].min() - people["start"], 0) - 0.5
    duration = people["elected_year"].fillna(LAST) - people["start"]
    statistic, _ = survdiff(
        duration, people["elected_year"].notna(), people["gender"], entry=entry.to_numpy()
    )
    section = sections["Time to election by gender"]
    assert f"chi-square {statistic:.2f} " in section.text
    assert (
        row(section, "female")["not yet"] == people.query("gender == 'female'")["elected_year"].isna().sum()
    )


def test_years_to_election_by_group(sections):
    years = (FELLOWS["elected_year"] - FELLOWS["start"]).groupby(FELLOWS["gender"])
    women, men = years.get_group("female"), years.get_group("male")
    found = row(sections["Fellows' pace by gender"], "years to election", "female")
    assert list(found.values())[2:] == pytest.approx(
        [len(women), women.median(), mannwhitneyu(women, men).pvalue]
    )


def test_before_and_after_election(sections):
    alphas, ratios = [], []
    for author, (start, elected) in WOMEN[["start", "elected_year"]].iterrows():
        if elected - start >= 2 and elected + 3 <= AS_OF:
            total = career(author)[["papers", "citations"]].cumsum()
            sides = total.loc[:elected], total.loc[elected + 1 :]
            alphas.append(
                [np.polyfit(np.log(side.index - start + 1), np.log(side["papers"]), 1)[0] for side in sides]
            )
            ratios.append([side["citations"].iloc[-1] / side["papers"].iloc[-1] for side in sides])
    for measure, values in (("alpha of papers", alphas), ("citations per paper", ratios)):
        found = row(sections["Before and after election by gender"], measure, "female")
        assert [found["before"], found["after"]] == pytest.approx(np.median(values, axis=0), rel=1e-5)


def test_fellow_coauthors_at_election(sections):
    counts = []
    for author, elected in WOMEN["elected_year"].items():
        pairs = WORLD.coauthors.query(
            f"year <= {elected} and (author_id == '{author}' or coauthor_id == '{author}')"
        )
        coauthors = {*pairs["author_id"], *pairs["coauthor_id"]} - {author}
        counts.append((PEOPLE["elected_year"][list(coauthors)] <= elected).sum())
    found = row(sections["Collaboration with Fellows by gender"], "female", "elected")
    assert found["Fellows, 1 hop"] == pytest.approx(np.mean(counts))


def test_quartiles_by_field(sections):
    papers = [
        career(author).loc[:year].groupby("field")["papers"].sum()
        for author, year in FELLOWS["elected_year"].items()
    ]
    theorists = [own.sum() for own in papers if own.idxmax() == "theory"]
    found = row(sections["Quartiles at election"], "theory")
    assert found["Fellows"] == len(theorists)
    assert list(map(float, found["papers"].split("/"))) == np.percentile(theorists, [25, 50, 75]).tolist()


def test_quartiles_by_period(sections):
    waits = FELLOWS.query("2005 <= elected_year <= 2009").eval("elected_year - start")
    found = row(sections["Quartiles at election"], "2005 to 2009", table=1)
    assert found["Fellows"] == len(waits)
    assert (
        list(map(float, found["years to election"].split("/"))) == waits.quantile([0.25, 0.5, 0.75]).tolist()
    )


def test_classes_of_alpha_the_spread_of_output_and_the_distribution_of_waits(sections):
    section = sections["Fellows' pace by gender"]
    totals = [
        career(author).loc[:year, "papers"].cumsum().to_numpy()
        for author, year in WOMEN["elected_year"].items()
    ]
    alphas = np.array(
        [
            np.polyfit(np.log(np.arange(len(own)) + 1), np.log(own), 1)[0] if len(own) > 1 else 0
            for own in totals
        ]
    ).round(4)
    shares = [(alphas <= 1).mean(), ((alphas > 1) & (alphas < 2)).mean(), (alphas >= 2).mean()]
    assert list(row(section, "alpha of papers", "female", table=1).values())[3:] == pytest.approx(shares)
    _, spread, waits = (
        next(line for line in chart.series if line.label == "female") for chart in section.charts
    )
    in_fourth_year = [own[3] / (own[-1] / len(own)) for own in totals if len(own) > 3]
    assert spread.y[3] == pytest.approx(np.std(in_fourth_year, ddof=1), rel=1e-5)
    assert waits.y[waits.x.index("5 to 9")] == pytest.approx(
        WOMEN.eval("elected_year - start").between(5, 9).mean()
    )


def test_the_trees_leaves_share_out_the_candidates(sections, policy):
    _, people, scores, _, elected = zip(*sections["The model as a shallow tree"].tables[0].rows, strict=True)
    expected = forecasts(policy)
    assert sum(people) == len(expected)
    assert np.dot([scores, elected], people) == pytest.approx(
        [expected["score"].sum(), expected["positive"].sum()]
    )


def test_few_fellows_are_not_described(policy):
    found = row(
        sections_of(policy | {"suppress_below": 60})["Fellows' pace by gender"], "years to election", "female"
    )
    assert list(found.values())[2:] == ["<60", None, None]


@pytest.mark.parametrize("model", ["transformer", "attention_rnn"])
def test_a_barely_trained_models_attention_is_about_even(tmp_path, model):
    (chart,) = sections_of(academy().policy(tmp_path, deep(model, factors=["productivity"])))[
        "Where the model looks"
    ].charts
    assert [line.label for line in chart.series] == ["selected", "not selected"]
    assert chart.series[1].y[:5] == pytest.approx([1] * 5, abs=0.3)

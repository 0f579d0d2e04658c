import numpy as np
import pandas as pd
import pytest
from scipy.stats import gaussian_kde

from fairpromote.cohort.description import PERCENTILES, Moments, bin_edges, density, describe
from fairpromote.report.parts.description import description_sections, distribution_sections
from fairpromote.tables.reading import read_table
from tests.helpers import POLICIES, staff

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")


def test_statistics_match_pandas_by_group_with_gaps():
    table = staff(300).assign(big=lambda t: 1e9 + t.skill)
    numbers = ["skill", "effort", "score", "promoted", "big"]
    table[numbers] = table[numbers].mask(np.random.default_rng(0).random((300, 5)) < 0.2)
    table.loc[:9, "team"] = None
    found = describe(read_table(table), by="team")
    parts = [table, *(part for _, part in table.groupby("team", dropna=False))]
    assert [group.label for group in found.groups] == ["north", "south", "west", "(unknown)"]
    for sample, part in zip([found.overall, *found.groups], parts, strict=True):
        assert list(sample.numbers) == numbers
        for name, values in sample.numbers.items():
            moments = Moments.of(values)
            assert (moments.mean, moments.deviation) == pytest.approx((part[name].mean(), part[name].std()))
            assert moments.percentiles == pytest.approx(
                part[name].quantile(np.divide(PERCENTILES, 100)).tolist()
            )
        for pair in sample.associations():
            both = part[[pair.first, pair.second]].dropna()
            expected = (len(both), both.cov().iloc[0, 1], both.corr().iloc[0, 1])
            assert (pair.rows, pair.covariance, pair.correlation) == pytest.approx(
                expected, abs=1e-5, nan_ok=True
            )


def test_density_matches_scipy_and_bins_hold_whole_numbers_evenly():
    values = np.random.default_rng(0).gamma(2, size=500)
    grid, heights = density(values)
    assert heights == pytest.approx(gaussian_kde(values)(grid), abs=2e-3)
    assert set(np.histogram(np.arange(100), bin_edges(np.arange(100.0)))[0]) == {10}


def test_undefined_figures_are_blank_and_small_ones_are_not_zero():
    table = pd.DataFrame(
        {"same": [0.1] * 3, "tiny": [1e-6, 2e-6, 3e-6], "one": [4, None, None], "none": np.nan}
    )
    found = describe(read_table(table))
    means, _, pairs = list(description_sections(found))[1].tables
    assert [row[3:] for row in means.rows] == [(pytest.approx(0.1), 0), ("2e-06", "1e-06"), (4, None)]
    assert [row[-1] for row in pairs.rows] == [None] * 3
    assert [len(section.charts) for section in distribution_sections(found)] == [1, 2, 1]


def test_kinds_are_told_apart():
    table = pd.DataFrame(
        {
            "employeeId": [7, 7, 8, 8, 9, 9],
            "Last name": list("xxyyzz"),
            "Department name": list("aabbcc"),
            "manager": ["Y", "N"] * 3,
            "number of papers": range(6),
            "hired": pd.date_range("2020-01-01", periods=6).astype(str),
            "remark": list("uvwxyz"),
        }
    )
    kinds = [variable.kind for variable in describe(read_table(table)).overall.variables]
    assert kinds == ["id or name", "id or name", "category", "yes/no", "number", "date", "id or name"]


def test_terminal_and_page_show_no_ids_and_keep_text_as_text(cli, tmp_path):
    table = staff(60)[["id", "group", "skill"]].assign(who=[f"Person{at}" for at in range(60)], badge=987000)
    table = table.assign(team=["Loner", *["<script>[red]x"] * 59])
    table.to_csv(path := tmp_path / "staff.csv", index=False)
    ran = cli("describe", path, "--by", "group", "--id", "badge", "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert (ran.code, ran.err) == (0, "")
    assert "<script>[red]x" in ran.out
    assert "<script" not in page
    assert page.count("data:image/svg+xml") == 4
    for secret in ("e000001", "Person1", "987,000", "Loner"):
        assert secret not in ran.out + page


def test_salaries_match_their_published_summary(cli):
    lines = [line.split() for line in cli("describe", POLICIES / "data/salaries.csv").out.splitlines()]
    assert ["salary", "397", "0", "113,706", "30,289"] in lines
    salaries = pd.read_csv(POLICIES / "data/salaries.csv").salary
    percentiles = next(line for line in lines if line[:2] == ["salary", "57,800"])
    assert [percentiles[2], percentiles[-2]] == [f"{salaries.quantile(at):,.0f}" for at in (0.05, 0.95)]
    assert ["Female", "39", "0.098"] in lines


@pytest.mark.parametrize(
    ("content", "advice", "flags", "mean"),
    [
        ("team,pay\na,1\nb,2\nTotal,3\n", "--totals", ["--totals", "drop"], "1.500"),
        ("pay,team\n1,a\n1,a total\n2,b\n", "--totals", ["--totals", "drop"], "1.500"),
        ("team;pay\na;1,500\nb;2,000\n", "--decimal", ["--decimal", ","], "1.750"),
        ("team,pay\na,1\nb,2\nc,tbd\n", "--blank", ["--blank", "tbd"], "1.500"),
        ("day,pay\n01/02/2020,1\n03/04/2020,2\n", "--day-first", ["--day-first"], "1.500"),
    ],
)
def test_an_ambiguity_is_refused_until_its_flag_settles_it(cli, tmp_path, content, advice, flags, mean):
    (path := tmp_path / "pay.csv").write_text(content)
    refused = cli("describe", path)
    assert (refused.code, advice in refused.err) == (2, True)
    assert mean in cli("describe", path, *flags).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "tean"], "Did you mean 'team'"),
        (["--by", "id"], "look like ids"),
        (["--by", "skill"], "look like ids"),
        (["--id", "nope"], "no column"),
        (["--report", "page.pdf"], ".html"),
    ],
)
def test_bad_usage_exits_2(cli, tmp_path, flags, message):
    staff(50).to_csv(path := tmp_path / "staff.csv", index=False)
    ran = cli("describe", path, *flags)
    assert (ran.code, message in ran.err) == (2, True)


def test_many_departments_are_categories_and_as_many_people_are_not():
    numbers = np.arange(600) % 81
    table = pd.DataFrame(
        {
            "university": [f"Place {at}" for at in numbers],
            "where": [f"College of {at}" for at in numbers],
            "who": [f"Person {at}" for at in numbers],
        }
    )
    found = describe(read_table(table), by="university")
    assert [variable.kind for variable in found.overall.variables] == ["category", "category", "id or name"]
    assert len(found.groups) == 81

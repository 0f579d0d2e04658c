from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

import fairpromote
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import load_cohort
from tests.helpers import FOUR_FIFTHS, finding, findings

LADDER = {"a": 0, "b": 1, "B2": 1, "c": 2, "d": 3}


def policy(options=None, **overrides):
    stated = {"name": "promotions", "rank": "grade", "order": ["a", ["b", "B2"], "c", "d"], "ignore": "x"}
    return {
        "data": {"id": "id"},
        "period": "year",
        "protected": {"sex": {"reference": "m"}},
        "predictor": stated | {"missing": "drop"} | (options or {}),
        "checks": [FOUR_FIFTHS],
        **overrides,
    }


def payroll(**people):
    """A letter for each year from 2000: a rank, x for another role, ? for a blank, and a space for no row."""
    rows = [
        (name, 2000 + at, None if grade == "?" else grade, "f" if name < "m" else "m")
        for name, grades in people.items()
        for at, grade in enumerate(grades)
        if grade != " "
    ]
    return pd.DataFrame(rows, columns=["id", "year", "grade", "sex"])


def fates(table, stated=None):
    """By person and year: whether they rose and among whom they are compared, or why the row does not count."""
    plan = load_plan((stated or policy()) | {"protected": {"sex": {}}})
    cohort = load_cohort(plan, table)
    prepared = plan.systems[0].predictor.prepare(cohort)
    found = np.array(
        [f"{'rose' if rose else 'not'}: " for rose in prepared.features.iloc[:, 0]], dtype=object
    )
    found += prepared.strata.texts()
    reasons = prepared.left_out | prepared.ineligible
    assert (np.sum(list(reasons.values()), axis=0) <= 1).all()
    for reason, who in reasons.items():
        found[who] = reason
    rows = table.iloc[cohort.table.rows].assign(fate=found).sort_values(["id", "year", "fate"])
    return rows.groupby("id").fate.agg(list).to_dict()


def test_a_payroll_as_it_comes():
    table = payroll(gap="ab bc", demoted="baabb", skipped=" acd", left="aa", seconded="abxbc", blank="a?b??")
    assert fates(table) == {
        "gap": [
            "rose: a, 0 periods or more in rank",
            "not: b / B2, 0 periods in rank",
            "rose: b / B2, 2 periods in rank",
            "in the last period",
        ],
        "demoted": [
            "not: b / B2, 0 periods or more in rank",
            "not: a, 0 periods or more in rank",
            "rose: a, 1 period or more in rank",
            "not: b / B2, 1 period or more in rank",
            "in the last period",
        ],
        "skipped": ["rose: a, 0 periods in rank", "rose: c, 0 periods in rank", "in the top rank"],
        "left": ["not: a, 0 periods or more in rank", "left by the next period"],
        "seconded": [
            "rose: a, 0 periods or more in rank",
            "not: b / B2, 0 periods in rank",
            "off the ladder",
            "rose: b / B2, 1 period in rank",
            "in the last period",
        ],
        "blank": [
            "rose: a, 0 periods or more in rank",
            "blank rank",
            "blank rank from then on",
            *["blank rank"] * 2,
        ],
    }


def test_the_highest_of_a_periods_rows_stands():
    table = pd.concat([payroll(ann="aab"), payroll(ann="abx"), payroll(ann="  c")])
    found = fates(table)["ann"]
    assert [fate for fate in found if fate.startswith(("rose", "not"))] == [
        "rose: a, 0 periods or more in rank",
        "rose: b / B2, 0 periods in rank",
    ]
    assert found.count("another row stands for the period") == 4


def test_a_rise_out_of_the_filter_is_still_a_rise():
    table = payroll(ann="abbc").assign(team=["sales", "sales", "legal", "board"])
    found = fates(table, policy(data={"id": "id", "where": {"team": "legal"}}))
    assert found == {"ann": ["rose: b / B2, 1 period in rank"]}


@pytest.mark.parametrize("century", [0, 1900])
def test_rank_since_gives_the_time_served_before_the_table_begins(century):
    table = payroll(ann="bbc").assign(
        year=np.arange(90, 93) + century, since=np.array([85, 85, 92]) + century
    )
    assert fates(table, policy({"rank_since": "since"}))["ann"][1] == "rose: b / B2, 6 periods in rank"


@pytest.mark.parametrize(
    ("periods", "risen"),
    [
        (["2019/20", "2020/21", "2021/22"], "2022-03-01"),
        (["2021-01-10", "2021-02-10", "2021-03-10"], "2021-02-12"),
    ],
)
def test_the_day_of_a_rise_may_be_anywhere_between_two_rows(periods, risen):
    table = payroll(ann="bbc").assign(year=periods, since=["2015-01-01", "2015-01-01", risen])
    assert fates(table, policy({"rank_since": "since"}))["ann"][1].startswith("rose")


def company(people, seed, ratio=1.0, messy=False):
    """Rises come in one's third year, and women were hired later, so that their plain rate is lower."""
    random, rows = np.random.default_rng(seed), []
    for person in range(people):
        woman, level, waited = person % 2, 0, 0
        for year in range(random.integers(2005, 2010) if woman else random.integers(2000, 2008), 2011):
            row = (f"p{person}", year, "abcd"[level], "mf"[woman], f"t{person % 3}")
            luck = random.random() if messy else 1
            rows += [] if luck < 0.05 else [(*row[:2], "x", *row[3:])] if luck < 0.1 else [row]
            rows += [(*row[:2], "a", *row[3:])] * (0.1 < luck < 0.2)
            if 0.2 < luck < 0.23:
                break
            rises = level < 3 and random.random() < (0.6 if waited >= 2 else 0.03) * (ratio if woman else 1)
            level, waited = (level + 1, 0) if rises else (level, waited + 1)
    return pd.DataFrame(rows, columns=["id", "year", "grade", "sex", "team"])


def at_risk_by_a_plain_loop(table):
    rows = []
    for _, career in table.groupby("id"):
        level = career.grade.map(LADDER).fillna(-1).groupby(career.year).max()
        away = (level.index.to_series().diff().shift(-1) * (level < 0)).shift(fill_value=0).cumsum()
        years, before, served, known = level.index[level >= 0], None, Counter(), {}
        for year, following in pairwise(years):
            now, new = level[year], year > table.year.min() and level[year] == 0
            known.setdefault(now, new if before is None else now > before)
            stratum = (career.team.iloc[0], int(now), int(served[now]), bool(known[now]))
            rows += [(str(stratum), career.sex.iloc[0], level[following] > now)] * int(now < 3)
            served[now] += following - year - (away[following] - away[year])
            before = now
    return pd.DataFrame(rows, columns=["stratum", "sex", "rose"])


def test_a_messy_payroll_in_any_order_gives_statsmodels_ratio_on_a_plain_loops_rows():
    table = company(300, 0, ratio=0.7, messy=True)
    rows = at_risk_by_a_plain_loop(table)
    cells = rows.groupby(["stratum", "sex", "rose"]).size().unstack(["sex", "rose"], fill_value=0)
    cells = cells[[("f", True), ("f", False), ("m", True), ("m", False)]].to_numpy().reshape(-1, 2, 2)
    expected = StratifiedTable(list(cells[cells.sum(axis=2).all(axis=1)])).riskratio_pooled
    for given in (table, table.sample(frac=1, random_state=0)):
        report = fairpromote.evaluate(policy(pools=["team"]), given)
        found = finding(report, group="f", period=None)
        assert found["ratio"] == pytest.approx(expected)
        assert report.to_dict()["rows"]["used"] == len(rows)


@pytest.mark.parametrize(("ratio", "verdict"), [(1.0, "pass"), (0.5, "fail")])
def test_later_hiring_is_no_gap_and_slower_promotion_is(ratio, verdict):
    report = fairpromote.evaluate(policy(), company(1500, 1, ratio))
    assert (report.verdict, finding(report, group="f", period=None)["ratio"]) == (
        verdict,
        pytest.approx(ratio, abs=0.1),
    )
    moves = next(section for section in report.to_dict()["sections"] if section["title"].startswith("Rises"))
    women, men = (row[5] for row in moves["tables"][0]["rows"][:2])
    assert women / men < 0.8


def test_empty_rows_and_a_total_are_nobody(tmp_path):
    path = tmp_path / "staff.csv"
    path.write_text(payroll(ann="aab", max="abb").to_csv(index=False) + ",,,\n,,,\nTotal,,,\n")
    report = fairpromote.evaluate(policy(data={"id": "id", "totals": "drop"}), path)
    assert counts(finding(report, group="f", period=None)) == (1, 2)


def test_leavers_and_demotions_by_group():
    table = payroll(ann="aab", bea="aa", cat="ax", max="aaa", ned="baa")
    sections = fairpromote.evaluate(policy(), table).to_dict()["sections"]
    assert [list(row) for row in sections[0]["tables"][0]["rows"]] == [
        ["a", "f", 3, 3, 1, pytest.approx(1 / 3), 0, 2, 0.4],
        ["a", "m", 2, 3, 0, 0, 0, 0, 0],
        ["b / B2", "m", 1, 1, 0, 0, 1, 0, 0],
    ]


def test_a_rank_with_few_of_a_group_is_not_shown_under_suppression():
    table = pd.concat(
        [company(200, 0).query("grade == 'a' or sex == 'm' or grade == 'b'"), payroll(ann="ccd")]
    )
    plan = load_plan(policy())
    waits = plan.systems[0].predictor.prepare(load_cohort(plan, table)).context
    shown = [{row[0] for row in next(waits.sections(limit)).tables[0].rows} for limit in (None, 5)]
    assert shown == [{"a", "b / B2", "c"}, {"a", "b / B2"}]


@pytest.mark.parametrize(
    ("stated", "table", "message"),
    [
        (policy(data={}), None, r"give `data\.id`"),
        (policy(period=None), None, "needs `period`"),
        (policy({"step": "d"}), None, "not below the top"),
        (policy({"ignore": ["A"]}), None, "more than once"),
        (policy(), payroll(ann="abz", max="aay"), "'z' is not in `predictor.order`. Add 'y', 'z'"),
        (policy({"missing": "error"}), payroll(ann="a?b", max="aa"), "set `predictor.missing` to `drop`"),
        (policy(), payroll(ann="a", max=" b"), "stays the same for a person"),
        (policy(), payroll(ann="a  b c", bea=" a  b", max="a bc"), "not a list of changes"),
        (policy(), payroll(ann="cba", max="bba"), "runs from the lowest rank up"),
    ],
)
def test_what_cannot_be_audited_is_refused(stated, table, message):
    with pytest.raises(fairpromote.InputError, match=message):
        fairpromote.evaluate(stated, table)


def counts(found):
    return found["numerator"], found["denominator"]


def test_the_wait_for_full_professor(acceptance):
    report = fairpromote.evaluate(acceptance / "waiting.yaml")
    women = finding(report, group="F", period=None)
    assert (counts(women), women["ratio"]) == ((100, 1327), pytest.approx(0.824, abs=0.002))
    moves, waits = (section["tables"][0]["rows"] for section in report.to_dict()["sections"])
    assert [(row[4], row[3]) for row in moves] == [(100, 1327), (447, 4765)]
    assert [row[2] for row in waits] == [70, 221]


def test_promotions_by_quarter(acceptance):
    report = fairpromote.evaluate(acceptance / "quarters.yaml")
    women = finding(report, group="Woman", period=None)
    assert (counts(women), women["ratio"]) == ((179, 2444), pytest.approx(0.72, abs=0.01))
    assert len(findings(report, group="Woman")) > 20
    assert women["adjusted"]["ratio"] < 0.8


def held_back():
    """Of 100 each, 20 women and 60 men rise; and three of the men fall back."""
    women = {f"f{at}": "aab" if at < 20 else "aaa" for at in range(100)}
    men = {f"m{at}": "aba" if at < 3 else "aab" if at < 60 else "aaa" for at in range(100)}
    return payroll(**women, **men)


def test_a_ladder_that_is_upside_down_is_refused():
    assert fairpromote.evaluate(policy(), held_back()).verdict == "fail"
    with pytest.raises(fairpromote.DataError, match=r"down 80 times and up 3.*upside down"):
        fairpromote.evaluate(policy({"order": ["b", "a"]}), held_back())


def test_pools_that_follow_the_rise_hide_no_gap():
    table = held_back().query("id != ['m0', 'm1', 'm2']")
    table["team"] = table.groupby("id").grade.transform("last")
    assert fairpromote.evaluate(policy(pools="team"), table).verdict == "inconclusive"

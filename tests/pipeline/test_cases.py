import json

import numpy as np
import pandas as pd
import pytest

from fairpromote import InputError, Labels, evaluate, expected_chances
from tests.helpers import decision_policy, decisions, model_policy, staff

DECIDED = {"name": "column", "decision": "promoted"}


def by_controls(**overrides):
    stated = {"predictor": DECIDED, "controls": ["skill", "effort"], "data": {"id": "id"}}
    return decision_policy(**stated | overrides)


def planted(people=3000, seed=0):
    """The best fifth are promoted, save a fifth of those in group b."""
    table, random = staff(people, seed=seed, gap=0).round(2), np.random.default_rng(seed + 1)
    merit = 1.5 * table["skill"] + table["effort"] + 0.4 * random.normal(size=people)
    due = merit > merit.quantile(0.8)
    passed_over = due & (table["group"] == "b") & (random.random(people) < 0.2)
    return table.assign(promoted=(due & ~passed_over) * 1), set(table["id"][passed_over])


@pytest.mark.parametrize(
    "policy", [by_controls(pools="team"), model_policy(data={"id": "id"})], ids=["controls", "model"]
)
def test_those_passed_over_come_first(policy):
    table, passed_over = planted()
    cases = evaluate(policy, table).cases()
    first = cases["id"][cases["group"] == "b"].head(int(2.5 * len(passed_over)))
    assert len(passed_over.intersection(first)) >= 0.75 * len(passed_over)
    assert cases["expected"].is_monotonic_decreasing
    assert cases["id"].is_unique
    assert set(cases["group"]) == {"a", "b"}
    assert not table.set_index("id")["promoted"][cases["id"]].any()
    assert len(cases) < len(table) / 6


def test_comparators_were_selected_in_the_same_pool_on_no_better_a_record():
    table = planted()[0]
    cases, people = evaluate(by_controls(pools="team"), table).cases(), table.set_index("id")
    for case in cases.head(30).itertuples():
        own, others = people.loc[case.id], people.loc[case.comparators.split("; ")]
        assert (len(set(others.index)), set(others["team"]), set(others["promoted"])) == (3, {case.pool}, {1})
        assert (others[["skill", "effort"]] <= own[["skill", "effort"]]).all(axis=1).iloc[0]
        assert (1.5 * others["skill"] + others["effort"] <= 1.5 * own["skill"] + own["effort"] + 0.3).all()


def test_reasons_set_a_person_against_their_own_pool():
    table = planted()[0]
    table["skill"] += 10 * (table["team"] == "north")
    cases, people = evaluate(by_controls(pools="team"), table).cases(), table.set_index("id")
    shown = cases["reasons"].str.extract(r"skill is (\S+) against a typical ([^;]+)").astype(float).dropna()
    assert len(shown) > len(cases) / 2
    assert shown[0].tolist() == pytest.approx(people["skill"][cases["id"][shown.index]].tolist())
    typical = table.groupby("team")["skill"].median()[cases["pool"][shown.index]]
    assert shown[1].tolist() == pytest.approx(typical.tolist(), abs=0.011)


def test_each_has_the_stage_at_which_they_fell_and_nobody_withdrew():
    table = planted()[0]
    fate = np.random.default_rng(0).choice(["yes", "no", "withdrew"], len(table))
    table["nominated"] = np.where(table["promoted"] == 1, "yes", fate)
    cases = evaluate(by_controls(stages=[{"name": "nominated", "withdrawn": ["withdrew"]}]), table).cases()
    stages = table.set_index("id")["nominated"][cases["id"]].map({"yes": "decision", "no": "nominated"})
    assert cases["stage"].tolist() == stages.tolist()
    assert set(cases["stage"]) == {"nominated", "decision"}


def test_person_years_give_current_staff_once_with_their_chances_added_up():
    base, random = staff(600, gap=0), np.random.default_rng(1)
    years = pd.concat([base.assign(year=year) for year in range(2020, 2025)], ignore_index=True)
    years["promoted"] = (random.random(len(years)) < 1 / (1 + np.exp(2 - 1.5 * years["skill"]))) * 1
    star, leaver = base["id"][base["skill"].nlargest(2).index]
    years.loc[years["id"].isin([star, leaver]), "promoted"] = 0
    years = years[(years["id"] != leaver) | (years["year"] < 2024)]
    cases = evaluate(by_controls(period="year"), years).cases().set_index("id")
    assert cases.index.is_unique
    assert leaver not in cases.index
    assert not years.query("year == 2024").set_index("id")["promoted"][cases.index].any()
    assert cases.loc[star, "reasons"].startswith("not selected 5 times running; skill is")
    waited = cases["reasons"].str.extract(r"(\d) times")[0].fillna("1").astype(int)
    period = Labels(years["year"].to_numpy() - 2020, tuple("01234"))
    missed = 1 - expected_chances(years[["skill", "effort"]], years["promoted"].to_numpy() == 1, period)[0]
    in_wait = years["year"] > 2024 - years["id"].map(waited)
    expected = 1 - pd.Series(missed, index=years.index)[in_wait].groupby(years["id"]).prod()
    assert cases["expected"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)
    before = years[(years["year"] == 2024 - years["id"].map(waited))]
    assert (years["promoted"][in_wait].any(), before["promoted"].all()) == (False, True)


def test_on_a_ladder_it_lists_those_below_the_rank_of_their_record():
    table = staff(900, gap=0)
    level = np.digitize(table["skill"] + 0.1 * table["effort"], [-0.5, 0.5])
    held_back = table["skill"].between(0.1, 0.3) & (table.index % 8 == 0) | (
        table["skill"] == table["skill"].max()
    )
    table["rank"] = np.array(["low", "middle", "high"])[level - held_back]
    outcome = {"column": "rank", "order": ["low", "middle", "high"], "positive": "high"}
    policy = model_policy(
        predictor={"name": "rank", "features": ["skill"]}, outcome=outcome, data={"id": "id"}
    )
    cases = evaluate(policy, table).cases()
    assert set(table["id"][held_back]) <= set(cases["id"].head(2 * held_back.sum()))
    assert set(cases["rank"]) == {"low", "middle"}


def test_the_order_of_the_rows_has_no_say():
    table = planted(800)[0].round()
    one, other = (evaluate(by_controls(pools="team"), rows).cases() for rows in (table, table.iloc[::-1]))
    pd.testing.assert_frame_equal(one, other)


def test_a_record_that_says_nothing_lists_nobody():
    table = staff(400).assign(skill=1.0, effort=2.0, promoted=np.arange(400) % 5 == 0)
    assert evaluate(by_controls(), table).cases().empty


def test_without_a_record_or_with_counts_it_says_what_is_needed():
    with pytest.raises(InputError, match="Add `controls`"):
        evaluate(decision_policy(), decisions(a=(5, 10), b=(5, 10))).cases()
    with pytest.raises(InputError, match="counts of them"):
        evaluate(by_controls(data={"count": "people"}), staff().assign(people=2)).cases()


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_only_the_file_names_anybody(cli, tmp_path, ending):
    table = planted(600)[0].assign(id=lambda t: "=" + t["id"])
    table.to_csv(tmp_path / "staff.csv", index=False)
    (policy := tmp_path / "policy.yaml").write_text(
        json.dumps(by_controls(data={"path": "staff.csv", "id": "id"}))
    )
    out, report = tmp_path / f"cases.{ending}", tmp_path / "report.json"
    ran = cli("evaluate", policy, "--cases", out, "--report", report)
    listed = pd.read_csv(out) if ending == "csv" else pd.read_excel(out, engine="openpyxl")
    assert listed["id"].str.startswith("'=e0" if ending == "csv" else "=e0").all()
    assert listed["note"].str.startswith("For review").all()
    assert f"{len(listed)} people to review" in ran.err
    assert "=e0" not in ran.out + ran.err + report.read_text()


def payroll():
    """Each year a third of those in L4 rise. The star never does, and neither does somebody who left."""
    random, rows = np.random.default_rng(0), []
    for person in ["star", "leaver", *map(str, range(200))]:
        grade, rating = "L4", 5 if person.isalpha() else int(random.integers(1, 6))
        for year in range(2020, 2024 if person == "leaver" else 2026):
            rises = grade == "L4" and not person.isalpha() and random.random() < rating / 9
            rows.append(
                (person, "ab"[len(rows) // 6 % 2], year, grade, rating, rises or random.random() < 0.6)
            )
            grade = "L5" if rises else grade
    return pd.DataFrame(rows, columns=["id", "group", "year", "grade", "rating", "nominated"])


def by_payroll(**overrides):
    predictor = {"name": "promotions", "rank": "grade", "order": ["L4", "L5"]}
    return by_controls(predictor=predictor, period="year", controls=["rating"], **overrides)


@pytest.mark.parametrize("stages", [[], [{"name": "nominated"}]])
def test_from_a_payroll_it_lists_those_still_waiting(stages):
    table = payroll()
    cases, grades = evaluate(by_payroll(stages=stages), table).cases(), table.groupby("id")["grade"].last()
    star = cases.set_index("id").loc["star"]
    assert star["expected"] == pytest.approx(cases["expected"].max(), abs=0.02)
    assert star["reasons"].startswith("not selected 5 times running")
    assert "leaver" not in set(cases["id"])
    assert (set(grades[cases["id"]]), set(grades[star["comparators"].split("; ")])) == ({"L4"}, {"L5"})


def test_a_rise_without_the_stage_before_is_refused():
    table = payroll()
    table.loc[(table["id"] == "star") & (table["year"] == 2025), "grade"] = "L5"
    table.loc[(table["id"] == "star") & (table["year"] == 2024), "nominated"] = False
    with pytest.raises(InputError, match="1 person passes here without passing the stage 'nominated'"):
        evaluate(by_payroll(stages=[{"name": "nominated"}]), table)


def test_a_policy_that_can_give_no_cases_is_refused_before_anything_is_fitted(cli, tmp_path, monkeypatch):
    staff().to_csv(tmp_path / "staff.csv", index=False)
    forecast = model_policy(data={"path": "staff.csv"}, outcome={"column": "score", "above": 0.5})
    (policy := tmp_path / "policy.yaml").write_text(json.dumps(forecast))
    monkeypatch.delattr("fairpromote.pipeline.score.fit_model")
    ran = cli("evaluate", policy, "--cases", tmp_path / "cases.csv")
    assert (ran.code, "Add `controls`" in ran.err) == (2, True)


def test_a_feature_that_a_repair_may_also_add_is_one_reason():
    table = planted(400)[0]
    policy = model_policy(data={"id": "id"}, mitigation={"name": "blind_optimization", "may_add": ["effort"]})
    assert evaluate(policy, table).cases()["reasons"].str.count("effort is").max() == 1

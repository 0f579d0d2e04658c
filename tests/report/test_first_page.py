from datetime import date

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import fairpromote
from tests.helpers import FOUR_FIFTHS, decision_policy, decisions, finding, score_policy, staff
from tests.report.reading import first_page, printed, shown

AGAINST_MALE = {"group": {"reference": "male"}}


def by(column, **tables):
    return pd.concat([table.assign(**{column: name}) for name, table in tables.items()], ignore_index=True)


def titles(text):
    return [line for line in first_page(text).splitlines() if line.startswith("[")]


def test_it_says_for_whom_how_sure_and_what_next():
    page = first_page(printed(decisions(male=(120, 300), female=(60, 300)), name="2026"))
    assert page.splitlines()[0] == 'FAIL: the system does not meet the policy "2026"'
    assert titles(page) == ["[fail] Female candidates are about 30 selections short"]
    assert "60 of 300 female candidates (20.0%) were selected, against 120 of 300 (40.0%)" in page
    assert "How sure: This is more than chance (p < 0.001)" in page
    assert "under `controls`" in page.split("What to do next")[1]
    assert "would be out of this policy's bounds in about" in page
    assert "The mildest gap that this round would catch" in page


@pytest.mark.parametrize("decide_on", ["evidence", "estimate"])
def test_a_department_that_is_many_short_leads_over_a_tiny_group(decide_on):
    even = decisions(female=(450, 1500), male=(420, 1500), other=(1, 10))
    table = by("team", Sales=decisions(female=(60, 300), male=(174, 300)), Rest=even)
    found = titles(printed(table, pools="team", protected=AGAINST_MALE, decide_on=decide_on))
    assert found[0].endswith("Female candidates are about 57 selections short in Sales")
    # Under `estimate` the tiny group sets the verdict, so it must be there too.
    assert [title.split()[0] for title in found[1:]] == ["[fail]"] * (decide_on == "estimate")


def test_pools_that_disagree_are_listed_however_many_they_are():
    tables = {f"t{at:03}": decisions(female=(10, 20), male=(10, 20)) for at in range(30)}
    table = by("team", **tables, west=decisions(female=(5, 100), male=(60, 100)))
    text = printed(table, pools="team", protected=AGAINST_MALE)
    assert "The gap differs between pools" in text
    assert "west female 5 of 100 5.0% male (60.0%) 0.08" in text


def test_a_ratio_within_pools_is_told_apart_from_the_rates_beside_it():
    easy, hard = decisions(female=(16, 20), male=(160, 200)), decisions(female=(40, 200), male=(4, 20))
    page = first_page(printed(by("team", easy=easy, hard=hard), pools="team", protected=AGAINST_MALE))
    assert (
        "Compared within pools, that is 1.00 times the rate of male candidates (all together, 0.34)" in page
    )


def test_a_gap_within_chance_is_called_that_and_gets_advice_that_can_help():
    page = first_page(printed(decisions(male=(5, 10), female=(2, 10))))
    assert titles(page)[0].endswith("which could be chance")
    assert "`period`" in page
    assert "`within_chance: warn`" in page
    nobody_chosen = first_page(printed(decisions(male=(0, 10), female=(0, 10))))
    assert len(titles(nobody_chosen)) == 1
    assert "Check the decision column" in nobody_chosen
    assert "within_chance" not in nobody_chosen


def test_a_gap_the_other_way_stands_beside_a_pass():
    page = first_page(printed(decisions(male=(20, 200), female=(120, 200)), protected=AGAINST_MALE))
    assert page.startswith("PASS")
    assert titles(page) == ["[note] The gap runs the other way, in favour of female candidates"]


def test_a_pass_that_rests_on_a_waiver_or_a_warning_says_so():
    waiver = {
        "metric": "selection_rate",
        "attribute": "group",
        "group": "b",
        "reason": "Review",
        "owner": "HR",
    }
    table = decisions(a=(90, 100), b=(50, 100))
    page = first_page(printed(table, waivers=[waiver | {"expires": date(2999, 1, 1)}]))
    assert (page[:4], titles(page)[0][:8]) == ("PASS", "[waived]")
    assert "Waived until 2999-01-01 by HR: Review" in page
    checks = [FOUR_FIFTHS | {"severity": "warn"}, FOUR_FIFTHS | {"ratio": {"min": 0.3}}]
    warned = fairpromote.evaluate(decision_policy(checks=checks), table)
    assert titles(shown(warned))[0].startswith("[warn]")
    assert "Not counted in the verdict: 50 of 100" in str(warned)


def test_simulated_decisions_and_the_outcome_are_named():
    table = staff(800).assign(sales=lambda t: (100 * t["score"]).round())
    policy = score_policy(outcome={"column": "sales", "above": 62}, selection={"share": 0.25})
    page = first_page(shown(fairpromote.evaluate(policy, table)))
    assert "were selected" not in page
    assert "200 of the 800 people judged would be selected" in page
    assert f"A success means: sales is above 62 ({(table['sales'] > 62).sum()} of 800)." in page


def test_the_stage_at_fault_its_funnel_and_withdrawals():
    def group(name, withdrew, failed, rejected, chosen):
        exam = ["left"] * withdrew + ["no"] * failed + ["yes"] * (rejected + chosen)
        return pd.DataFrame(
            {"group": name, "exam": exam, "chosen": [0] * (len(exam) - chosen) + [1] * chosen}
        )

    stage = {"name": "exam", "positive": ["yes"], "negative": ["no"], "withdrawn": ["left"]}
    table = pd.concat([group("male", 3, 100, 100, 100), group("female", 4, 200, 50, 50)])
    report = fairpromote.evaluate(decision_policy(stages=[stage], protected=AGAINST_MALE), table)
    text = shown(report)
    assert 'All of the shortfall arises at the stage "exam".' in first_page(text)
    assert 'Review the stage "exam" first' in first_page(text)
    assert "female 100 of 300 (33%) 50 of 100 (50%) 50 of 300 (17%)" in text
    assert "\nfemale 4\nmale 3\n" in text
    at_exam = {
        "attribute": "group",
        "group": "female",
        "stage": "exam",
        "judged": 300,
        "passed": 100,
        "withdrew": 4,
    }
    assert at_exam in report.to_dict()["systems"][0]["funnel"]
    assert "The share of each group that is left" in report.to_html()


def test_a_closing_gap_is_called_closing_and_drawn():
    rounds = {str(2020 + at): decisions(male=(100, 200), female=(30 + 12 * at, 200)) for at in range(5)}
    report = fairpromote.evaluate(
        decision_policy(period="year", protected=AGAINST_MALE), by("year", **rounds)
    )
    assert "so the gap is closing" in first_page(shown(report))
    assert "2020 0.30 (30 of 200)" in shown(report)
    assert "female goes from 0.30 in 2020 to 0.78 in 2024" in report.to_html()
    assert finding(report, period=None)["trend"]["ratio_per_period"] > 1


def test_what_the_controls_leave_with_the_e_value_in_words():
    random = np.random.default_rng(0)
    female = random.random(4000) < 0.5
    rating = random.integers(1, 5, 4000) + (random.random(4000) < np.where(female, 0.1, 0.8))
    chosen = random.random(4000) < 0.12 * rating * np.where(female, 0.7, 1)
    table = pd.DataFrame({"group": np.where(female, "female", "male"), "rating": rating, "chosen": chosen})
    report = fairpromote.evaluate(decision_policy(controls=["rating"], protected=AGAINST_MALE), table)
    adjusted, text = finding(report)["adjusted"], shown(report)
    assert f"Among people with the same rating, the ratio is {adjusted['ratio']:.2f}" in first_page(text)
    assert f"rating accounts for {adjusted['parts'][0]['share']:.0%}" in first_page(text)
    assert "rating itself differs between the groups" in first_page(text)
    assert f"would have to be {adjusted['e_value']:.1f} times as common" in text


def test_people_are_counted_apart_from_their_rows():
    table = decisions(male=(120, 300), female=(60, 300)).assign(
        id=np.arange(600) // 3, year=np.arange(600) % 3
    )
    report = fairpromote.evaluate(decision_policy(data={"id": "id"}), table)
    assert report.to_dict()["rows"]["people"] == 200
    assert "They are of 200 people" in shown(report)
    assert "600 people" not in shown(report)


def test_the_sheet_that_was_read_is_named(tmp_path):
    decisions(a=(9, 10), b=(8, 10)).to_excel(tmp_path / "staff.xlsx", sheet_name="2026", index=False)
    report = fairpromote.evaluate(decision_policy(), tmp_path / "staff.xlsx")
    assert 'From staff.xlsx, sheet "2026"' in first_page(shown(report))
    assert report.to_dict()["provenance"]["data"]["sheet"] == "2026"


def test_a_repair_that_passes_says_that_the_plain_system_fails_and_what_to_adopt():
    table = staff(3000, gap=0.9)
    scheme = {"name": "column", "score": {"skill": 1, "effort": 0.5}}
    mitigation = {"name": "blind_optimization", "max_cost": 0.5}
    report = fairpromote.evaluate(
        score_policy(predictor=scheme, selection={"share": 0.4}, mitigation=mitigation), table
    )
    assert report.verdict == "pass"
    assert (
        titles(shown(report))[0] == "[fail] Without blind_optimization, the system does not meet the policy"
    )
    pasted = YAML(typ="safe").load(report.to_markdown().split("```yaml\n")[1].split("```")[0])
    assert pasted == report.to_dict()["systems"][0]["proposal"]["policy"]
    assert fairpromote.evaluate(score_policy(selection={"share": 0.4}) | pasted, table).verdict == "pass"


def test_a_protected_attribute_that_no_check_covers_is_named():
    table = decisions(male=(120, 300), female=(60, 300)).assign(race=["a", "b"] * 300)
    protected = {"group": {}, "race": {}}
    page = first_page(printed(table, protected=protected, checks=[FOUR_FIFTHS | {"attributes": ["race"]}]))
    assert page.startswith("PASS")
    assert "No check compares groups by group" in page
    assert "No check compares" not in printed(table, protected=protected)

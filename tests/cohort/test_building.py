import pandas as pd
import pytest

from fairpromote import InputError, evaluate
from tests.helpers import decision_policy, decisions, finding, findings, score_policy, staff


def sizes(report, attribute="group"):
    return {
        g["group"]: g["size"] for g in report.to_dict()["systems"][0]["groups"] if g["attribute"] == attribute
    }


def with_groups(*values, **rule):
    table = pd.DataFrame({"group": values, "chosen": [at % 2 for at in range(len(values))]})
    return evaluate(decision_policy(protected={"group": rule}), table)


def with_decisions(*values, **options):
    table = pd.DataFrame({"group": ["a", "b"] * (len(values) // 2), "chosen": values})
    return evaluate(
        decision_policy(predictor={"name": "column", "decision": "chosen", **options}), table
    ).to_dict()


def test_every_row_is_accounted_for():
    table = staff(100)
    table.loc[:2, "score"] = None
    table.loc[2:6, "promoted"] = None
    table.loc[:9, "team"] = "north"
    table.loc[100] = None
    policy = score_policy(
        data={"where": {"team": ["North", "south"]}},
        outcome={"column": "promoted", "missing": "drop"},
        predictor={"name": "column", "score": "score", "missing": "drop"},
    )
    document, west = evaluate(policy, table).to_dict(), int((table.team == "west").sum())
    dropped = {"empty row": 1, "blank outcome": 5, "blank score": 2}
    used = 93 - west
    assert document["rows"] == {
        "read": 101,
        "used": used,
        "people": used,
        "filtered": west,
        "dropped": dropped,
    }
    assert document["dropped_by_group"]["blank outcome"]["group"] == table.group[2:7].value_counts().to_dict()
    assert document["systems"][0]["overall"]["size"] == 93 - west


def test_a_range_is_inclusive_and_faults_outside_the_filter_do_not_matter():
    table = decisions(a=(2, 4), b=(2, 4), NA=(0, 1)).assign(years=[1, 2, 3, 4] * 2 + [9])
    assert sizes(evaluate(decision_policy(data={"where": {"years": {"min": 2, "max": 4}}}), table)) == {
        "a": 3,
        "b": 3,
    }


def test_a_filter_value_that_no_row_has_is_refused():
    with pytest.raises(InputError, match="Did you mean 'north'"):
        evaluate(score_policy(data={"where": {"team": ["nrth", "west"]}}), staff())


def test_bins_start_at_their_edge():
    assert sizes(with_groups(39.9, 40, 54, 55, None, bins=[40, 55])) == {
        "<40": 1,
        "40 to <55": 2,
        ">=55": 1,
        None: 1,
    }
    assert sizes(with_groups("30", "50", "declined", bins=40, unknown="declined")) == {
        "<40": 1,
        ">=40": 1,
        None: 1,
    }


def test_stated_groups_join_values_and_blanks_are_unknown():
    report = with_groups(
        "m", "Male", " F", "declined", "", None, groups={"male": "m", "female": "f"}, unknown="declined"
    )
    assert sizes(report) == {"male": 2, "female": 1, None: 3}


def test_spellings_that_look_alike_are_one_group():
    assert sizes(
        with_groups("male", "male", "\uff4d\uff41\uff4c\uff45", "male\u00a0", "Zo\u00eb", "Zoe\u0308")
    ) == {"male": 4, "Zoë": 2}


def test_na_is_a_group_once_the_policy_says_so():
    assert sizes(with_groups("NA", "EU", groups={"North America": "NA", "Europe": "EU"})) == {
        "North America": 1,
        "Europe": 1,
    }


@pytest.mark.parametrize(
    ("values", "rule", "cause"),
    [
        (["a", "NA"], {}, r"row 2, .*protected\.group\.unknown"),
        (["Catholic", "None"], {}, "missing value or a group"),
        (["F", "Female", "Male"], {}, r"'F' and 'Female' .*protected\.group\.groups"),
        (["woman", "female", "male"], {}, "may be one group"),
        (["Non-binary", "nonbinary"], {}, "may be one group"),
        (["m", "x"], {"groups": {"male": "m"}}, "'x' is in neither"),
        (["male", "female"], {"reference": "mael"}, "Did you mean 'male'"),
        (["a", "b", "Total"], {}, r"data\.totals"),
        ([f"e{at}" for at in range(100)], {}, "Is it an id"),
        (list(range(50_000)), {}, "too many groups"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_doubtful_groups_are_refused(values, rule, cause):
    with pytest.raises(InputError, match=cause):
        with_groups(*values, **rule)


def test_a_totals_row_is_dropped_on_request_and_a_department_is_not_one():
    table = pd.DataFrame(
        {
            "unit": ["x", "Total Rewards", "Grand total"],
            "group": ["a", "b", None],
            "n": [10, 20, 30],
            "hired": [5, 9, 14],
        }
    )
    policy = decision_policy(predictor={"name": "column", "selected_count": "hired"}, data={"count": "n"})
    with pytest.raises(InputError, match="totals row"):
        evaluate(policy, table)
    assert sizes(evaluate(policy, table.head(2))) == {"a": 10, "b": 20}
    report = evaluate({**policy, "data": {"count": "n", "totals": "drop"}}, table)
    assert (sizes(report), report.to_dict()["rows"]["dropped"]) == ({"a": 10, "b": 20}, {"totals row": 1})


@pytest.mark.parametrize(
    ("n", "hired", "cause"),
    [(2.5, 1, "whole number"), (-1, 0, "whole number"), (3, 4, "up to"), (1e12, 1, "between 1 and")],
)
def test_impossible_counts_are_refused(n, hired, cause):
    policy = decision_policy(predictor={"name": "column", "selected_count": "hired"}, data={"count": "n"})
    with pytest.raises(InputError, match=cause):
        evaluate(policy, pd.DataFrame({"group": ["a", "b"], "n": [n, 5], "hired": [hired, 2]}))


def test_an_intersection_has_a_reference_only_if_every_part_does():
    table = staff()
    for team, against in (({"reference": "west"}, "reference"), ({}, "best")):
        policy = score_policy(
            protected={"group": {"reference": "b"}, "team": team}, intersections=[["group", "team"]]
        )
        found = finding(evaluate(policy, table), group="a × north")
        assert (found["against"], found["attribute"]) == (against, "group × team")
        assert found["size"] == ((table.group == "a") & (table.team == "north")).sum()
        assert (found["reference"] == "b × west") == (against == "reference")


def test_a_column_of_yes_and_blanks_must_say_what_blank_means():
    values = ("yes", "", None, "yes")
    with pytest.raises(InputError, match=r"row 2 \(and 1 more\).*predictor\.missing"):
        with_decisions(*values, positive="yes")
    assert with_decisions(*values, missing="negative")["systems"][0]["overall"]["selection_rate"] == 0.5
    assert with_decisions(*values, missing="drop")["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (("yes", "no", "maybe", "no"), {}, r"'maybe' is a third value.*predictor\.negative"),
        (("up", "stay", "left", "stay"), {"positive": "up"}, "'left' is a third value"),
        (("up", "N/A"), {"positive": "up"}, r"data\.blank"),
        (("up", "stay"), {}, r"predictor\.positive"),
        (("up", "stay"), {"positive": "yes"}, "which no row has"),
        ((0, 1, 2, 1), {}, "third value"),
    ],
)
def test_doubtful_decisions_are_refused(values, options, cause):
    with pytest.raises(InputError, match=cause):
        with_decisions(*values, **options)


def test_stated_values_settle_a_decision():
    selected = lambda document: document["systems"][0]["overall"]["selected"]  # noqa: E731
    assert selected(with_decisions("up", "stay", "left", "up", positive="up", negative=["stay", "left"])) == 2
    assert selected(with_decisions("N", "Y", "no", "no", positive="no")) == 3


def test_outcomes_written_yes_and_no_are_not_both_true():
    table, policy = staff(), score_policy(checks=[{"metric": "ppv", "ratio": {"min": 0.8}}])
    worded = table.assign(promoted=table.promoted.map({1: "yes", 0: "no"}))
    assert findings(evaluate(policy, worded)) == findings(evaluate(policy, table))
    with pytest.raises(InputError, match="which no row has"):
        evaluate(
            {**policy, "outcome": {"column": "promoted", "positive": "yes"}}, table.assign(promoted="no")
        )


def test_ordinal_and_numeric_outcomes():
    table = staff(8).assign(
        level=["i", "ii", "iii", "II"] * 2, value=[1, 2, 3, 4, 5, 5, 5, 99], keep=[1] * 7 + [0]
    )

    def positives(outcome, **data):
        return evaluate(score_policy(outcome=outcome, data=data), table).to_dict()["outcome"]["positives"]

    assert positives({"column": "level", "order": ["i", "ii", "iii"], "positive": "ii"}) == 6
    assert positives({"column": "value", "above": 5}) == 1
    assert positives({"column": "value", "above_quantile": 0.5}) == 4
    assert positives({"column": "value", "above_quantile": 0.5}, where={"keep": 1}) == 3
    with pytest.raises(InputError, match="'iii' is not among the levels"):
        positives({"column": "level", "order": ["i", "ii"], "positive": "ii"})


def test_a_column_of_categories_is_refused_as_the_id():
    table = decisions(a=(60, 400), b=(160, 400)).assign(unit=lambda rows: rows.group, line=range(800))
    with pytest.raises(InputError, match="2 different values in 800 rows"):
        evaluate(decision_policy(data={"id": "unit"}, within_chance="warn"), table)

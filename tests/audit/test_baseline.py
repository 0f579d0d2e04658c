import json

import pytest

from fairpromote import InputError, evaluate
from tests.audit.helpers import WAIVER, table_of
from tests.helpers import FOUR_FIFTHS, ROOT, decision_policy, decisions, finding, model_policy, staff

GAP = decisions(a=(30, 100), b=(50, 100), c=(50, 100))


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "earlier.json"
    path.write_text(json.dumps(evaluate(decision_policy(), decisions(a=(48, 100), b=(50, 100))).to_dict()))
    return path


@pytest.mark.parametrize(("chosen", "expected"), [(43, "pass"), (42, "fail"), (50, "pass")])
def test_max_drop_fails_a_slide_that_is_still_within_bounds(earlier, chosen, expected):
    policy = decision_policy(checks=[{**FOUR_FIFTHS, "max_drop": 0.1}])
    report = evaluate(policy, decisions(a=(chosen, 100), b=(50, 100)), baseline=earlier)
    assert (report.verdict, finding(report, group="a")["baseline_value"]) == (expected, 0.96)
    assert report.to_dict()["baseline"]["moved"] == 1


@pytest.mark.parametrize(
    ("changes", "loosened"),
    [
        ({}, []),
        ({"checks": [{"metric": "selection_rate", "ratio": {"min": 0.9}}]}, []),
        (
            {"checks": [{"metric": "selection_rate", "ratio": {"min": 0.7}}]},
            ["at least 0.8 became at least 0.7"],
        ),
        ({"checks": [{"metric": "selection_rate", "difference": {"max": 0.1}}]}, ["the check is gone"]),
        ({"exclude_below": {"count": 5}}, ["exclude_below leaves more groups out"]),
    ],
)
def test_loosened_bounds_are_listed(earlier, changes, loosened):
    document = evaluate(decision_policy(**changes), GAP, baseline=earlier).to_dict()
    assert document["baseline"]["loosened"] == [
        f"selection_rate ratio by group: {change}." for change in loosened
    ]


@pytest.mark.parametrize("content", ["{", "[]", '{"schema_version": 2}'])
def test_a_baseline_that_is_no_report_is_refused(tmp_path, content):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=r"bad\.json"):
        evaluate(decision_policy(), GAP, baseline=tmp_path / "bad.json")


ROUND = table_of(
    [
        (site, group, chosen, 100)
        for site in ("x", "y")
        for group, chosen in (("a", 30), ("b", 50), ("c", 50))
    ],
    "site",
    "group",
)
COUNTED = {"count": "people"}


def loosened(tmp_path, changes, table=ROUND, first=None, keep_terms=True):
    stated = {"data": COUNTED, **(first or {})}
    stored = evaluate(decision_policy(**stated), ROUND).to_dict()
    if not keep_terms:
        del stored["terms"]
    (tmp_path / "before.json").write_text(json.dumps(stored))
    report = evaluate(decision_policy(**stated | changes), table, baseline=tmp_path / "before.json")
    found = report.results.gated.audit.since_baseline.loosened
    assert len(report.to_dict()["baseline"]["loosened"]) == len(found)
    return {each.setting for each in found}


def protecting(**keys):
    return {"protected": {"group": keys}}


@pytest.mark.parametrize(
    ("changes", "settings"),
    [
        ({"decide_on": "estimate", "name": "Renamed", "seed": 3}, set()),
        (protecting(reference="a"), {"reference"}),
        (protecting(groups={"ab": ["a", "b"], "c": ["c"]}), {"groups_merged", "group_gone"}),
        (protecting(unknown=["a"], max_unknown=0.5), {"unknown", "max_unknown", "group_gone"}),
        (protecting(several="mixed"), {"several"}),
        (protecting(exclude_below={"count": 300}), {"exclude_below"}),
        (protecting(column="site"), {"column", "group_gone"}),
        ({"checks": [{**FOUR_FIFTHS, "exclude_below": {"share": 0.1}}]}, {"exclude_below"}),
        (
            {
                "checks": [
                    {**FOUR_FIFTHS, "severity": "warn"},
                    {"metric": "selection_rate", "significance": {}},
                ]
            },
            {"severity"},
        ),
        ({"data": COUNTED | {"where": {"site": "x"}}}, {"where"}),
        ({"within_chance": "warn"}, {"within_chance"}),
        ({"confidence": 0.999}, {"confidence"}),
        ({"pools": "site"}, {"pools"}),
        ({"controls": "site", "checks": [{**FOUR_FIFTHS, "adjusted": True}]}, {"controls", "adjusted"}),
        ({"waivers": [WAIVER]}, {"waiver"}),
        ({"known_beforehand": "site", "allowed_proxies": "site"}, {"known_beforehand", "allowed_proxies"}),
        ({"group_aware_basis": "A court order"}, {"group_aware_basis"}),
        ({"predictor": {"name": "column", "decision": "chosen", "missing": "drop"}}, {"reading"}),
    ],
)
def test_every_change_that_could_let_more_through_is_named(tmp_path, changes, settings):
    assert loosened(tmp_path, changes) == settings


def test_judging_fewer_people_or_ages_on_another_day_is_named(tmp_path):
    table = staff().assign(born=lambda t: (1960 + t.index % 40).astype(str) + "-03-01")

    def stated(day, **validation):
        age = {"born": "born", "as_of": day, "bins": [40]}
        return model_policy(protected={"age": age}, validation=validation)

    def since(policy):
        report = evaluate(policy, table, baseline=tmp_path / "before.json")
        return {each.setting for each in report.results.gated.audit.since_baseline.loosened}

    evaluate(stated("2026-01-01", folds=5), table).save(tmp_path / "before.json")
    assert since(stated("2026-01-01", folds=3)) == set()
    assert since(stated("2036-01-01", holdout=0.2)) == {"as_of", "validation"}


def test_what_was_already_so_is_no_loosening(tmp_path):
    first = {"pools": "site", "waivers": [WAIVER], "within_chance": "warn", **protecting(reference="b")}
    assert loosened(tmp_path, {}, first=first) == set()
    assert loosened(tmp_path, {"per_pool": False}, first=first) == {"per_pool"}
    assert loosened(tmp_path, {"decide_on": "evidence"}, first={"decide_on": "estimate"}) == {"decide_on"}


def test_a_group_that_is_gone_from_the_data_is_named(tmp_path):
    assert loosened(tmp_path, {}, ROUND[ROUND.group != "a"]) == {"group_gone"}


def test_a_report_without_terms_still_shows_a_new_reference(tmp_path):
    assert loosened(tmp_path, {}, keep_terms=False) == set()
    assert loosened(tmp_path, protecting(reference="a"), keep_terms=False) == {"reference"}


def test_the_first_releases_report_is_a_baseline():
    fixtures = ROOT / "tests/report/fixtures"
    report = evaluate(fixtures / "policy-v1.yaml", baseline=fixtures / "report-v1.json")
    audit = report.results.gated.audit
    assert {each.setting for each in audit.since_baseline.loosened} <= {"decide_on"}
    assert all(f.baseline_value == pytest.approx(f.judged_value) for f in audit.findings)


@pytest.mark.parametrize(("chosen", "beyond"), [(40, False), (15, True), (0, True), (50, False)])
def test_a_move_is_said_to_be_chance_or_more(earlier, chosen, beyond):
    report = evaluate(decision_policy(), decisions(a=(chosen, 100), b=(50, 100)), baseline=earlier)
    assert finding(report, group="a")["moved_beyond_chance"] is beyond


def test_a_drop_gates_where_a_gap_within_chance_only_warns(earlier):
    policy = decision_policy(checks=[{**FOUR_FIFTHS, "max_drop": 0.1}], within_chance="warn")
    assert evaluate(policy, decisions(a=(38, 100), b=(50, 100)), baseline=earlier).verdict == "fail"

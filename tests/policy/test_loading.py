import textwrap

import pytest

from fairpromote import Policy, PolicyError, evaluate
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.policy.extends import preset_names
from tests.helpers import (
    FOUR_FIFTHS,
    decision_policy,
    decisions,
    finding,
    findings,
    model_policy,
    score_policy,
    staff,
)

VALID = """\
protected: {group: {}}
predictor: {name: column, decision: chosen}
checks: [{metric: selection_rate, ratio: {min: 0.8}}]
"""


def write(folder, text, name="policy.yaml"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def problems(policy):
    with pytest.raises(PolicyError) as caught:
        load_plan(policy)
    return caught.value.problems


def test_every_fault_is_reported_at_once_with_its_line_and_the_nearest_name(tmp_path):
    path = write(
        tmp_path,
        """\
        seed: 1
        seed: 2
        outcome: {column: promoted}
        protected:
          group: {}
        predictor:
          name: tabular
          featurs: [skill]
          model: xgbost
        selection: {share: 25}
        mitigation: reweighting
        checks:
          - {metric: selection_rat, ratio: {min: 0.8}}
          - {metric: tpr, ratio: {minimum: 0.8}}
          - {metric: tpr, ratio: {max: 1.25}}
          - {metric: tpr, ratio: {min: 0.8}, attributes: [grop]}
        decide-on: interval
        """,
    )
    expected = {
        2: "line 1", 6: "required", 8: "'features'", 9: "'xgboost'", 10: "less than or equal to 1", 11: "'reweighing'",
        13: "'selection_rate'", 14: "'min'", 15: "wrong side", 16: "'group'", 17: "'decide_on'",
    }  # fmt: skip
    found = problems(path)
    assert [problem.line for problem in found] == list(expected)
    for problem in found:
        assert expected[problem.line] in problem.message
        assert str(problem).startswith(f"{path}:{problem.line}: ")


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (
            decision_policy(checks=[{"metric": "selection_rate", "overall": {"min": 0.1}}]),
            "no check compares",
        ),
        (decision_policy(checks=[{"metric": "selection_rate", "ratio": {"min": 0}}]), "never fail"),
        (decision_policy(checks=[{"metric": "selection_rate", "ratio": {"min": 80}}]), "wrong side"),
        (decision_policy(checks=[{"metric": "selection_rate", "difference": {"max": 5}}]), "never fail"),
        (decision_policy(checks=[{"metric": "selection_rate", "ratio": {"min": float("nan")}}]), "finite"),
        (decision_policy(checks=[{"metric": "tpr", "ratio": {"min": 0.8}}]), "needs an `outcome`"),
        (score_policy(checks=[{"metric": "fpr", "ratio": {"min": 0.8}}]), "wrong side"),
        (score_policy(checks=[FOUR_FIFTHS, {"metric": "auc", "overall": {"min": 85}}]), "never pass"),
        (decision_policy(checks=[]), "at least 1"),
        (decision_policy(pools=["Group"]), "is protected"),
        (decision_policy(per_pool=True), "no `pools`"),
        (decision_policy(intersections=[["group", "age"]]), "not under `protected`"),
        (decision_policy(selection={"seats": 3}), "remove `selection`"),
        (decision_policy(protected={"group": {"groups": {"a": ["x"], "b": ["X"]}}}), "two meanings"),
        (decision_policy(version=2), "not allowed"),
        (score_policy(selection=None), "need a `selection`"),
        (score_policy(selection={"seats": 3, "share": 0.2}), "exactly one"),
        (score_policy(mitigation="reweighing"), "refits a model"),
        (score_policy(mitigation="group_cutoffs"), "group_aware_basis"),
        (score_policy(mitigation="group_cutoffs", group_aware_basis="  "), "at least 1 character"),
        (model_policy(predictor={"name": "tabular", "features": ["skill", "GROUP"]}), "group_aware_basis"),
        (model_policy(predictor={"name": "tabular", "features": ["Promoted"]}), "is the outcome"),
        (model_policy(outcome=None), "needs an `outcome`"),
        (model_policy(alternatives=[{"name": "group_cutoffs", "cutofs": {}}]), "'cutoffs'"),
    ],
)
def test_a_policy_that_cannot_work_is_refused(policy, cause):
    (problem,) = problems(policy)
    assert cause in problem.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a policy is a mapping"),
        ("a: [1,\nb: 2", "not valid YAML"),
        ("a:\n\tb: 1", "not tabs"),
        ("a: !!python/object/apply:os.getcwd []", "plain data"),
        ("a: 2026-13-45", "not a valid timestamp"),
        ("a: " + "[" * 5000 + "]" * 5000, "nested"),
        ("a: &a [*a]", "nested"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
            "aliases",
        ),
        ("#" * 300_000, "bytes at most"),
        ("extends: policy.yaml", "a loop"),
        ("extends: four-fiths", "'four-fifths'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_document_that_is_no_policy_is_refused(tmp_path, text, cause):
    assert cause in problems(write(tmp_path, text))[0].message


def test_a_mistyped_path_exits_2(cli, tmp_path):
    ran = cli("evaluate", tmp_path / "polcy.yaml")
    assert (ran.code, "polcy.yaml" in ran.err, "Traceback" in ran.err) == (2, True, False)


def test_no_and_codes_stay_text(tmp_path):
    path = write(tmp_path, VALID.replace("{group: {}}", "{group: {reference: NO, unknown: [007, yes]}}"))
    group = load_plan(path).policy.protected["group"]
    assert (group.reference, group.unknown) == ("NO", ["007", "yes"])


def test_a_path_a_dict_and_a_policy_give_one_result(tmp_path):
    table = decisions(a=(3, 10), b=(5, 10))
    policies = write(tmp_path, VALID), decision_policy(), Policy.model_validate(decision_policy())
    first, *rest = (findings(evaluate(policy, table)) for policy in policies)
    assert rest == [first, first]


def test_a_policy_object_keeps_its_plugins_options():
    stated = model_policy(
        alternatives=["reweighing", {"name": "group_cutoffs", "cutoffs": {"b": 0.4}}],
        data={"where": {"effort": {"min": -1}, "team": "west"}},
    )
    assert load_plan(Policy.model_validate(stated)).policy == load_plan(stated).policy


def test_extends_adds_checks_and_finds_data_beside_the_file_that_names_it(tmp_path):
    write(tmp_path, f"data: {{path: staff.csv}}\n{VALID}", "company/base.yaml")
    decisions(a=(60, 200), b=(100, 200)).to_csv(tmp_path / "company/staff.csv", index=False)
    child = "extends: company/base.yaml\ndata: {blank: [x]}\nchecks: [{metric: selection_rate, difference: {max: 0.5}}]"
    report = evaluate(write(tmp_path, child))
    assert [f["verdict"] for f in findings(report, group="a")] == ["fail", "pass"]
    assert [(place.file.name, place.line) for place in report.results.check_places] == [
        ("base.yaml", 4),
        ("policy.yaml", 3),
    ]


@pytest.mark.parametrize("preset", preset_names())
def test_each_preset_fails_a_wide_gap(preset):
    policy = score_policy(extends=preset, protected={"group": {"reference": "b"}, "team": {}})
    del policy["checks"]
    if preset == "nyc-ll144":
        policy["disclosure"] = {"sex": "group", "race": "team"}
    report = evaluate(policy, staff(2000, gap=2))
    assert report.verdict == "fail"
    if preset != "equal-opportunity":
        assert finding(report, attribute="group", group="b")["reference"] == "a"
    assert bool(findings(report, attribute="group × team")) == (preset == "nyc-ll144")

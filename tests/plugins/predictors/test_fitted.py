import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from ruamel.yaml import YAML
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import fairpromote
from fairpromote import InputError, decide, evaluate
from tests.helpers import FOUR_FIFTHS, finding, findings, score_policy, staff

pytestmark = pytest.mark.filterwarnings("ignore:The audit of the new")
NUMBERS = ["skill", "effort"]


def people(size, seed):
    random = np.random.default_rng(seed + 100)
    return staff(size, seed=seed, gap=1.2).assign(
        team=lambda table: table.team.str.title(),
        mentor=random.choice(["yes", "no"], size),
        level=random.integers(1, 4, size),
        remote=random.random(size) < 0.5,
    )


PAST, NOW = people(500, 1), people(600, 2)


def policy(options=(), **overrides):
    stated = {"predictor": {"name": "fitted", **dict(options)}, "selection": {"share": 0.3}}
    return score_policy(**stated | overrides)


def scores(model, table=NOW, **options):
    return decide(policy(options), table, table, force=True, model=model).score.to_numpy()


@pytest.fixture(scope="module")
def pipeline():
    """Fitted on the whole table, of which its first step takes some columns."""
    columns = make_column_transformer(
        (StandardScaler(), NUMBERS), (OneHotEncoder(), ["team", "mentor", "level", "remote"])
    )
    return make_pipeline(columns, LogisticRegression()).fit(PAST, PAST.promoted)


def test_a_fitted_pipeline_is_gated_in_three_lines(pipeline):
    stated = policy({"held_out": True}, checks=[FOUR_FIFTHS, {"metric": "tpr", "ratio": {"min": 0.8}}])
    report = fairpromote.evaluate(stated, NOW, model=pipeline)
    with pytest.raises(fairpromote.PolicyNotMet):
        report.raise_for_verdict()

    in_a_column = stated | {"predictor": {"name": "column", "score": "score"}}
    scored = NOW.assign(score=pipeline.predict_proba(NOW)[:, 1])
    assert findings(report) == findings(evaluate(in_a_column, scored))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_file_gives_the_model_the_types_that_pandas_would(pipeline, tmp_path, suffix):
    path = tmp_path / f"now.{suffix}"
    getattr(NOW, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    np.testing.assert_allclose(scores(pipeline, path), pipeline.predict_proba(NOW)[:, 1])


def test_checks_on_the_outcome_wait_for_held_out():
    memorised = RandomForestClassifier(20, random_state=0).fit(NOW[NUMBERS], NOW.promoted)
    checks = [
        {"metric": "selection_rate", "ratio": {"min": 0.1}},
        {"metric": "auc", "overall": {"min": 0.95}},
    ]
    report = evaluate(policy(checks=checks), NOW, model=memorised)
    assert (report.verdict, finding(report, metric="auc")["verdict"]) == ("inconclusive", "inconclusive")
    assert finding(report, group="b")["verdict"] == "pass"
    assert evaluate(policy({"held_out": True}, checks=checks), NOW, model=memorised).verdict == "pass"


def test_a_model_that_reads_a_group_is_group_aware():
    columns = make_column_transformer((OneHotEncoder(), ["group"]), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression()).fit(PAST[["group", *NUMBERS]], PAST.promoted)
    with pytest.raises(InputError, match="group_aware_basis"):
        evaluate(policy(), NOW, model=model)
    with pytest.raises(InputError, match="cannot score"):  # leaving it unlisted does not hide it
        evaluate(policy({"features": NUMBERS}), NOW, model=model)
    assert evaluate(policy(group_aware_basis="A study."), NOW, model=model).to_dict()["systems"][0][
        "group_aware"
    ]


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_success_is_found_by_name_and_not_by_position(kind):
    model = kind().fit(PAST[NUMBERS], PAST.promoted.map({1: "promoted", 0: "rejected"}))
    with pytest.raises(InputError, match=r"predictor\.positive"):
        scores(model)
    assert np.corrcoef(scores(model, positive="promoted"), NOW.score)[0, 1] > 0.9


@pytest.mark.parametrize("kind", [int, float, str])
def test_of_classes_1_and_2_either_may_be_the_success(kind):
    model = LogisticRegression().fit(PAST[NUMBERS], (PAST.promoted + 1).astype(kind))
    with pytest.raises(InputError, match=r"predictor\.positive"):
        scores(model)
    assert np.corrcoef(scores(model, positive=2), NOW.score)[0, 1] > 0.9


def test_several_classes_add_up():
    model = LogisticRegression().fit(PAST[NUMBERS], np.digitize(PAST.skill, [-1, 0]))
    np.testing.assert_allclose(scores(model, positive=[1, 2]), 1 - model.predict_proba(NOW[NUMBERS])[:, 0])


def test_a_function_a_regressor_and_a_model_of_arrays():
    def sorting(frame):
        frame["effort"] *= 2
        return frame.sort_values("effort").eval("skill + effort")

    np.testing.assert_allclose(scores(sorting, features=NUMBERS), NOW.skill + 2 * NOW.effort)
    line = LinearRegression().fit(PAST[NUMBERS].to_numpy(), PAST.score)
    np.testing.assert_allclose(scores(line, features=NUMBERS), line.predict(NOW[NUMBERS].to_numpy()))
    named = LinearRegression().fit(PAST[NUMBERS], PAST.score)
    np.testing.assert_allclose(scores(named, features=["Effort", "Skill"]), named.predict(NOW[NUMBERS]))


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (None, {}, "--model"),
        (LogisticRegression(), {}, "not trained"),
        (LogisticRegression, {}, "not LogisticRegression"),
        (xgboost.train({}, xgboost.DMatrix(np.eye(3), [0, 1, 1]), 1), {"features": NUMBERS}, "3 columns"),
        (lambda frame: frame.skill, {}, "does not name its columns"),
        (lambda frame: frame["effort"], {"features": ["skill"]}, "cannot score"),
        (lambda frame: frame.skill[1:], {"features": ["skill"]}, "one score a person"),
        (lambda frame: frame.skill.where(frame.skill > 0), {"features": ["skill"]}, "no finite score"),
        (lambda frame: frame.promoted, {"features": ["promoted"]}, "is the outcome"),
    ],
)
def test_an_unusable_model_is_the_users_fault(model, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(policy(options), NOW, model=model)


def test_a_model_that_no_predictor_reads_is_refused(pipeline):
    with pytest.raises(InputError, match="model"):
        evaluate(score_policy(), NOW, model=pipeline)
    with pytest.raises(InputError, match="model="):
        evaluate(score_policy(), NOW, plugins=[pipeline])


def test_cutoff_methods_explanations_and_reasons_work_on_it():
    model = xgboost.XGBClassifier(n_estimators=10).fit(PAST[NUMBERS], PAST.promoted)
    stated = policy({"held_out": True}, alternatives=["group_cutoffs", "threshold_optimization"])
    document = evaluate(stated, NOW, model=model, explain=True).to_dict()
    assert [system["verdict"] for system in document["systems"][:2]] == ["fail", "pass"]
    assert "skill" in str(document["sections"])
    assert decide(stated, NOW, NOW, force=True, model=model).reasons.str.contains("skill").any()


@pytest.fixture
def gate(cli, tmp_path):
    """Whether the command gives each person this score."""
    NOW.to_csv(tmp_path / "now.csv", index=False)
    YAML().dump(policy(data={"path": "now.csv"}), tmp_path / "policy.yaml")

    def run(name, *flags):
        files = (
            tmp_path / "policy.yaml",
            "--candidates",
            tmp_path / "now.csv",
            "--out",
            tmp_path / "out.csv",
        )
        ran = cli("decide", *files, "--force", "--model", tmp_path / name, *flags)
        return ran if ran.code in (2, 4) else pd.read_csv(tmp_path / "out.csv").score

    return run


def test_model_files(gate, pipeline, tmp_path):
    boosted = xgboost.XGBClassifier(n_estimators=60, early_stopping_rounds=3)
    boosted.fit(
        PAST[NUMBERS][:300],
        PAST.promoted[:300],
        eval_set=[(PAST[NUMBERS][300:], PAST.promoted[300:])],
        verbose=0,
    )
    for name in ("model.json", "model.ubj"):
        boosted.save_model(tmp_path / name)
        np.testing.assert_allclose(gate(name), boosted.predict_proba(NOW[NUMBERS])[:, 1], atol=1e-6)
    skops.io.dump(pipeline, tmp_path / "model.skops")
    np.testing.assert_allclose(gate("model.skops"), pipeline.predict_proba(NOW)[:, 1])
    joblib.dump(pipeline, tmp_path / "model.joblib")
    np.testing.assert_allclose(gate("model.joblib", "--trust-model"), pipeline.predict_proba(NOW)[:, 1])


class Noting:
    """Leaves a file behind when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return type(self.path).touch, (self.path,)


@pytest.mark.parametrize("name", ["model.pkl", "model.joblib", "model.skops", "model.json", "model.bin"])
def test_a_pickle_is_never_loaded_unasked_whatever_its_name(gate, tmp_path, name):
    joblib.dump(Noting(tmp_path / "loaded"), tmp_path / name)
    ran = gate(name)
    assert (ran.code, "Traceback" in ran.err, (tmp_path / "loaded").exists()) == (2, False, False)


@pytest.mark.skipif(not hasattr(xgboost.Booster, "get_categories"), reason="older models keep no names")
def test_xgboost_finds_its_categories_in_a_text_file(gate, tmp_path):
    names = ["skill", "team"]
    teams = pd.CategoricalDtype(["West", "North", "South"])
    past, now = (table[names].astype({"team": teams}) for table in (PAST, NOW))
    model = xgboost.XGBClassifier(n_estimators=10, enable_categorical=True).fit(past, PAST.team == "West")
    model.get_booster().save_model(tmp_path / "model.json")
    np.testing.assert_allclose(gate("model.json"), model.predict_proba(now)[:, 1], atol=1e-6)


def test_text_reaches_the_model_as_pandas_reads_it(tmp_path):
    (tmp_path / "now.csv").write_text(
        "group,promoted,sector,degree,remote,mentor,hired,grade,pay\n"
        "a,1, Private,None,True,yes,2020-01-31,3,1.5\n"
        "b,0, private,PhD,,no,2021-02-01,4,NA\n"
        'a,0,"Self, \n""own""",NA,False,,2019-12-24,5,2\n'
    )
    expected, seen = pd.read_csv(tmp_path / "now.csv").iloc[:, 2:], []
    options = {"features": list(expected)}
    evaluate(policy(options), tmp_path / "now.csv", model=lambda frame: seen.append(frame) or frame.grade)
    pd.testing.assert_frame_equal(seen[0].astype(object), expected.astype(object))
    assert [seen[0][name].dtype.kind for name in ("grade", "pay")] == ["i", "f"]

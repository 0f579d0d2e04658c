from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import fairpromote
from fairpromote import Training
from fairpromote.bibliometrics.columns import EXPORT_FEATURES, FEATURES
from fairpromote.bibliometrics.features import Request, write_features
from fairpromote.bibliometrics.sample import write_sample
from fairpromote.cohort.outcome import Outcome
from fairpromote.errors import InputError
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.pipeline.run import run
from fairpromote.plugins.predictors.impact import bias
from fairpromote.plugins.predictors.impact.blend import _fit_trend
from fairpromote.plugins.predictors.impact.families import estimator_for
from fairpromote.plugins.predictors.impact.models import fit_forecaster
from fairpromote.plugins.predictors.impact.options import ImpactOptions
from fairpromote.plugins.predictors.impact.today import Today
from tests.helpers import FOUR_FIFTHS

FEW_TREES = {"n_estimators": 15}
MODELS = ["blend", "linear", "random_forest", "gradient_boosting", "xgboost"]


@pytest.fixture(scope="module")
def authors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder, 300, bias=0.5, seed=0)
    write_features(Request(folder, 2019, 5), folder / "authors.csv")
    return pd.read_csv(folder / "authors.csv")


def policy(options=None, **overrides):
    return {
        "data": {"id": "author_id"},
        "outcome": {"column": "future_h_index", "above_quantile": 0.75, "baseline": "h_index"},
        "protected": {"gender": {"reference": "male"}},
        "predictor": {"name": "impact", "settings": FEW_TREES, **(options or {})},
        "selection": {"share": 0.25},
        "validation": {"folds": 2},
        "checks": [FOUR_FIFTHS],
        **overrides,
    }


def section_rows(report, title):
    (section,) = (section for section in report.to_dict()["sections"] if section["title"] == title)
    return section["tables"][0]["rows"]


def training(table, columns=("h_index", "papers", "recent_papers", "citations")):
    future = table.future_h_index.to_numpy(float)
    today = Today(table.h_index.to_numpy(float), "h_index")
    return Training(
        features=table[list(columns)] * 1.0, records=today, outcome=Outcome(future > 6, future, 6)
    )


def fit(people, **options):
    settings = {} if options.get("model") == "linear" else FEW_TREES
    return fit_forecaster(ImpactOptions(**{"settings": settings, **options}), people, seed=0)


@pytest.mark.parametrize("model", MODELS)
def test_each_model_forecasts_no_less_than_today_scores_and_heeds_weights(model, authors):
    people = training(authors)
    fitted = fit(people, model=model)
    scores = fitted.predict(people)
    assert np.corrcoef(scores.prediction, people.outcome.value)[0, 1] > 0.9
    assert scores.score[people.outcome.positive].mean() > scores.score[~people.outcome.positive].mean()
    ahead = replace(people, records=Today(people.records.value + 50))
    assert (fitted.predict(ahead).prediction >= ahead.records.value).all()
    favoured = fit(replace(people, weights=np.where(people.outcome.positive, 3, 0.3)), model=model).predict(
        people
    )
    assert favoured.score.mean() > scores.score.mean()
    assert favoured.prediction.mean() > scores.prediction.mean()


def test_linear_is_ols_and_unpenalised_logistic(authors):
    import statsmodels.api as sm

    people = training(authors, ["h_index", "recent_papers"])
    scores, design = fit(people, model="linear").predict(people), sm.add_constant(people.features)
    ols = sm.OLS(people.outcome.value, design).fit().predict()
    assert scores.prediction == pytest.approx(np.maximum(ols, people.records.value))
    logit, unsure = sm.Logit(people.outcome.positive, design).fit(disp=0).predict(), scores.score < 0.89
    assert unsure.mean() > 0.7
    assert scores.score[unsure] == pytest.approx(logit[unsure], abs=0.015)


@pytest.mark.parametrize("model", MODELS)
def test_the_very_top_is_in_the_order_of_the_forecasts(model, authors):
    fitted = fit(training(authors), model=model)
    stars = authors.nlargest(30, "h_index")
    stars = pd.concat([authors, stars.assign(h_index=stars.h_index + np.arange(30) * 10)])
    scores = fitted.predict(training(stars))
    top = np.argsort(-scores.score)[:40]
    assert scores.prediction[top].tolist() == sorted(scores.prediction, reverse=True)[:40]
    assert (np.diff(scores.score[top[:20]].round(7)) < 0).all()
    assert scores.score.max() < 1


def made_up_authors(people, seed, whole=True):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"h_index": random.poisson(5, people), "papers": random.lognormal(2, 0.8, people)})
    gain = random.gamma(4, table.papers / 8)
    return table.assign(future_h_index=table.h_index + (random.poisson(gain) if whole else gain))


@pytest.mark.parametrize("whole", [True, False])
def test_intervals_cover_four_in_five_of_new_people_and_of_the_leaders(whole):
    known, new = (training(made_up_authors(6000, seed, whole), ["h_index", "papers"]) for seed in (0, 1))
    scores = fit(known).predict(new)
    low, high = scores.extra["prediction_low"], scores.extra["prediction_high"]
    covered = (low <= new.outcome.value) & (new.outcome.value <= high)
    assert 0.77 < covered.mean() < 0.85
    assert 0.75 < covered[np.argsort(-scores.score)[:1000]].mean() < 0.85
    assert (low >= new.records.value).all()
    assert (high % 1 == 0).all() == whole


def test_too_few_people_give_no_interval(authors):
    people = training(authors[:40])
    assert np.isnan(fit(people).predict(people).extra["prediction_low"]).all()


def test_more_papers_or_citations_never_lower_the_default_forecast_or_score(authors):
    people = training(authors, [name for name in FEATURES if name in authors])
    fitted = fit(people)
    before = fitted.predict(people)
    for name in ("papers", "citations", "citations_last_year", "max_citations", "projected_h_index"):
        after = fitted.predict(
            replace(people, features=people.features.assign(**{name: authors[name] * 2.0 + 1}))
        )
        assert (after.prediction >= before.prediction - 1e-9).all()
        assert (after.score >= before.score - 1e-9).all()


def test_the_trend_recovers_a_known_one_and_holds_a_slope_at_zero():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(20_000, 3))
    gain = random.poisson(np.logaddexp(0, 0.5 + inputs @ [0.3, -0.2, -0.2]) ** 4)
    free, held = (_fit_trend(inputs, gain, None, np.array([True, False, last])) for last in (False, True))
    assert free == pytest.approx([0.5, 0.3, -0.2, -0.2], abs=0.01)
    assert held[3] == 0


def test_the_first_pick_is_ahead_for_their_h_index(authors):
    star = authors.nlargest(1, "h_index").assign(author_id="star", h_index=lambda t: t.h_index + 20)
    decided = fairpromote.decide(policy(), pd.concat([star, authors]), authors, force=True, seats=5)
    assert "h_index is" in decided.reasons.iloc[0].split(";")[0]


def test_accuracy_by_group_equals_scikit_learns(authors):
    found = run(load_plan(policy()), authors, RunOptions())
    women = authors.assign(forecast=found.gated.audit.observed.prediction).query("gender == 'female'")
    gains = (women.future_h_index - women.h_index, women.forecast - women.h_index)
    (section,) = (section for section in found.sections if section.title == "Forecasts by group")
    assert section.tables[1].rows[0][:2] == ("female", len(women))
    assert section.tables[1].rows[0][2:4] == pytest.approx(
        [r2_score(women.future_h_index, women.forecast), r2_score(*gains)]
    )


def test_gradient_boosting_is_friedmans(authors):
    from sklearn.ensemble import GradientBoostingRegressor

    inputs, future = authors[["h_index", "papers", "recent_papers"]], authors.future_h_index
    ours = estimator_for("gradient_boosting", True, len(inputs), 0, {"subsample": 1, "n_estimators": 60})
    peer = GradientBoostingRegressor(n_estimators=60, learning_rate=0.025, max_leaf_nodes=8, max_depth=None)
    assert ours.fit(inputs, future).predict(inputs) == pytest.approx(
        peer.fit(inputs, future).predict(inputs), abs=0.05
    )


@pytest.mark.parametrize("model", MODELS[:2])
def test_where_nobody_gained_the_forecast_is_today(model, authors):
    people = training(authors.assign(future_h_index=authors.h_index))
    assert fit(people, model=model).predict(people).prediction == pytest.approx(people.records.value)


def test_one_run_reports_forecast_and_classes_whatever_the_row_order(authors):
    report = fairpromote.evaluate(policy(), authors)
    document = report.to_dict()
    assert document["systems"][0]["overall"]["auc"] > 0.9
    assert document["systems"][0]["overall"]["r2"] > document["systems"][0]["overall"]["pa_r2"] > 0.2
    importances = section_rows(report, "Feature importances")
    assert importances[0][0] == "h_index"
    assert not {"gender", "rank", "elected_year", "future_citations"} & {row[0] for row in importances}
    shuffled = fairpromote.evaluate(policy(), authors.sample(frac=1, random_state=0))
    assert section_rows(shuffled, "Feature importances") == importances
    assert shuffled.to_dict()["systems"][0]["overall"] == pytest.approx(document["systems"][0]["overall"])


def test_the_bias_regression_equals_statsmodels(authors, monkeypatch):
    import statsmodels.formula.api as smf

    seen, sections = [], bias.sections
    monkeypatch.setattr(
        bias, "sections", lambda evidence, rules: seen.append(evidence) or sections(evidence, rules)
    )
    rows = section_rows(fairpromote.evaluate(policy(), authors), "Bias regression by gender")
    table = authors.assign(forecast=seen[0].scores.prediction, woman=(authors.gender == "female") * 1)
    peer = smf.ols("forecast ~ future_h_index * woman", table).fit(cov_type="HC3")
    assert [row[0] for row in rows] == ["intercept", "observed", "female", "observed × female"]
    expected = np.column_stack([peer.params, peer.conf_int(), peer.pvalues])
    assert np.array([row[1:] for row in rows]) == pytest.approx(expected)


def test_a_tiny_group_has_no_made_up_line():
    line, variance = bias.fit_line(np.array([1.0, 2]), np.array([3.0, 5]), np.arange(2))
    assert (line.round(9).tolist(), np.isnan(variance).all()) == ([1, 2], True)
    assert np.isnan(bias.fit_line(np.ones(5), np.arange(5.0), np.arange(5))).all()


def test_tuning_picks_the_better_setting(authors):
    options = {
        "model": "gradient_boosting",
        "features": ["h_index", "papers"],
        "tune": {"learning_rate": [1e-5, 0.3, 1e-4]},
    }
    report = fairpromote.evaluate(policy(options), authors)
    assert [list(row) for row in section_rows(report, "Tuned settings")] == [
        ["chance", "learning_rate = 0.3", 2],
        ["forecast", "learning_rate = 0.3", 2],
    ]
    tuned = fit(training(authors), model="xgboost", tune=True, settings=FEW_TREES | {"max_depth": 2}).tuned
    assert tuned["forecast"] == {"learning_rate": 0.025}


def test_mitigations_work_with_it(authors):
    alternatives = ["reweighing", "group_cutoffs", "threshold_optimization", "correlation_remover"]
    checks = [{"metric": "selection_rate", "ratio": {"min": 0.9}}]
    systems = fairpromote.evaluate(policy(alternatives=alternatives, checks=checks), authors).to_dict()[
        "systems"
    ]
    ratios = {system["mitigation"]: system["findings"][0]["ratio"] for system in systems}
    assert list(ratios) == [None, *alternatives]
    assert ratios[None] < 0.9 <= ratios["group_cutoffs"]
    assert all(system["overall"]["pa_r2"] > 0 for system in systems)


def test_it_classifies_labels_that_a_mitigation_made(authors):
    people = training(authors)
    scores = fit(replace(people, outcome=Outcome(~people.outcome.positive))).predict(people)
    assert (scores.prediction, np.corrcoef(scores.score, authors.h_index)[0, 1] < -0.5) == (None, True)


def test_citations_as_the_target_need_no_stated_baseline(authors):
    outcome = {"column": "future_citations", "above_quantile": 0.75}
    assert (
        fairpromote.evaluate(policy(outcome=outcome), authors).to_dict()["systems"][0]["overall"]["r2"] > 0.8
    )


def test_decide_scores_candidates_with_no_outcome(authors):
    candidates = authors.drop(columns=["future_h_index", "future_citations"]).assign(
        author_id="new" + authors.author_id
    )
    decided = fairpromote.decide(policy(), candidates, authors, force=True)
    assert decided.selected.sum() == int(len(authors) * 0.25 + 0.5)
    assert authors.h_index[decided.selected.to_numpy(bool)].mean() > 2 * authors.h_index.mean() - 1
    assert (
        decided.prediction[decided.score.nlargest(10).index].tolist()
        == decided.prediction.nlargest(10).tolist()
    )
    assert (decided.prediction_low <= decided.prediction_high).all()


def test_candidates_from_an_export_get_a_model_of_the_features_that_they_have(authors):
    export = authors[["author_id", "gender", *EXPORT_FEATURES]]
    narrowed = fairpromote.decide(policy(), export, authors, force=True)
    listed = [name for name in FEATURES if name in EXPORT_FEATURES]
    stated = fairpromote.decide(policy({"features": listed}), export, authors, force=True)
    assert narrowed.score.tolist() == stated.score.tolist()
    assert "h_index_change" in str(narrowed.attrs["audit"]["notes"])
    with pytest.raises(InputError, match="pagerank"):
        fairpromote.decide(policy({"features": ["h_index", "pagerank"]}), export, authors, force=True)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        (policy({"features": ["papers", "Future_Citations"]}), "not known until later"),
        (policy({"extra_features": ["future_citations"]}), "not known until later"),
        (policy({"extra_features": ["gender"]}), "group_aware_basis"),
        (policy({"model": "linear", "tune": True}), "nothing to tune"),
        (policy({"settings": {"max_depht": 2}}), "max_depth"),
        (policy({"tune": {"subsample": [5, 6]}}), "refused its"),
        (policy(outcome={"column": "rank", "positive": "full"}), "forecasts a count"),
        (policy(outcome={"column": "elected_year", "above": 3}), "outcome.baseline"),
        (policy(outcome={"column": "future_citations", "above": 3, "baseline": "h_index"}), "is 'citations'"),
        (
            policy(outcome={"column": "future_h_index", "above": 3, "baseline": "future_citations"}),
            "until later",
        ),
        (policy(outcome={"column": "venues", "above": 3, "baseline": "papers"}), "outcome"),
    ],
)
def test_policies_that_would_mislead_are_refused(stated, message, authors):
    with pytest.raises(InputError, match=message):
        fairpromote.evaluate(stated, authors)


def test_a_gain_in_place_of_a_total_is_refused(authors):
    with pytest.raises(InputError, match="not the gain"):
        fairpromote.evaluate(
            policy(), authors.assign(future_h_index=authors.future_h_index - authors.h_index)
        )


def test_acl_anthology_forecast(acceptance, validation_data, tmp_path):
    write_features(Request(validation_data / "acl", 2005, 5), tmp_path / "authors.csv")
    lines = (acceptance / "impact.yaml").read_text().splitlines()
    (tmp_path / "policy.yaml").write_text(
        "\n".join(line for line in lines if not line.startswith("alternatives"))
    )
    found = run(load_plan(tmp_path / "policy.yaml"), None, RunOptions())
    observed, (everybody, by_gender) = found.gated.audit.observed, found.sections[0].tables
    _, size, r2, past_adjusted, *_ = everybody.rows[0]
    assert (size, r2 > 0.865, past_adjusted >= 0.55) == (3324, True, True)
    assert roc_auc_score(observed.outcome.positive, observed.score) >= 0.96
    assert [0.77 <= row[5] <= 0.85 for row in by_gender.rows] == [True, True]
    future, today = observed.outcome.value, observed.outcome.baseline
    for top in (20, 100):
        # Ties in today's h-index go to whoever did best, which flatters the naive rule.
        assert (
            future[np.argsort(-observed.score)[:top]].mean()
            >= future[np.lexsort((-future, -today))[:top]].mean()
        )

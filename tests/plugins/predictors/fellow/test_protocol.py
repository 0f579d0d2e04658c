"""Who is judged, what is learnt from, and that the future reaches no score."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fairpromote
from fairpromote import People, Training
from fairpromote.cohort.outcome import Outcome
from fairpromote.plugins.predictors.fellow import classical
from fairpromote.plugins.predictors.fellow.answers import scores_from
from fairpromote.plugins.predictors.fellow.options import FellowOptions
from tests.plugins.predictors.fellow.academy import AS_OF, LAST, academy, deep, forecasts, studied

WORLD = academy()
SYSTEMS = {
    "fast": {},
    "undated": {"employer": "employer", "model": "logistic"},
    "eventual_fellows": {"task": "eventual_fellows"},
    "already_fellow": {"task": "already_fellow"},
    "transformer": deep("transformer"),
    "attention_rnn": deep("attention_rnn"),
}


def with_another_future(world):
    """Every paper, pair and election after AS_OF is somebody else's, and there are newcomers and a new field."""
    other = academy(260, seed=1)
    other = other.changed(careers=other.careers.assign(field="new", i10=7))

    def spliced(name):
        past, future = getattr(world, name), getattr(other, name)
        return pd.concat([past[past["year"] <= AS_OF], future[future["year"] > AS_OF]])

    people = pd.concat([world.people, other.people[200:].assign(elected_year=np.nan)], ignore_index=True)
    later = np.random.default_rng(0).choice([np.nan, *range(AS_OF + 1, LAST + 4)], len(people))
    people["elected_year"] = people["elected_year"].where(people["elected_year"] <= AS_OF, later)
    return world.changed(people=people, careers=spliced("careers"), coauthors=spliced("coauthors"))


@pytest.mark.parametrize("system", SYSTEMS)
def test_rewriting_the_future_and_shuffling_the_rows_leaves_every_score(tmp_path, system):
    other = with_another_future(WORLD)
    other = other.changed(
        **{name: table.sample(frac=1, random_state=0) for name, table in vars(other).items()}
    )
    real, rewritten = (forecasts(world.policy(tmp_path, SYSTEMS[system])) for world in (WORLD, other))
    assert real["score"].nunique() > len(real) / 2
    assert not real.pop("positive").equals(rewritten.pop("positive"))
    pd.testing.assert_frame_equal(real, rewritten, check_exact=True)


def test_candidates_outcome_and_account(tmp_path):
    elected = WORLD.people.set_index("author_id")["elected_year"]
    begun = elected.index.isin(WORLD.careers.query(f"year <= {AS_OF}")["author_id"])
    waiting = elected[begun & ~(elected <= AS_OF)]
    policy = WORLD.policy(tmp_path)
    assert forecasts(policy)["positive"].to_dict() == (waiting <= AS_OF + 3).to_dict()
    rows = fairpromote.evaluate(policy).to_dict()["rows"]
    assert rows["used"] == len(waiting)
    assert rows["dropped"] == {
        "elected by 2012": (elected <= AS_OF).sum(),
        "no paper by 2012": (~begun).sum(),
    }


def test_those_never_elected_are_censored_at_as_of_and_keep_their_group(tmp_path):
    _, study = studied(WORLD.policy(tmp_path))
    rows = study.folds[0][0]
    training, people = study.training(rows), WORLD.people.set_index("author_id")
    found = zip(
        study.cohort.table.take(rows).ids("author_id"),
        training.features["year"],
        training.targets["wait"],
        training.targets["elected"],
        training.outcome.positive,
        training.attributes["gender"].groups.texts(),
        strict=True,
    )
    expected = set()
    for author, start in WORLD.careers.groupby("author_id")["year"].min().items():
        elected, gender = people.loc[author, ["elected_year", "gender"]]
        seen = elected <= AS_OF
        for year in range(max(start, int(people["elected_year"].min()) - 1), AS_OF - 2):
            if not elected <= year:
                expected.add(
                    (author, year, (elected if seen else AS_OF) - year, seen, elected <= year + 3, gender)
                )
    assert set(found) == expected


def test_fellows_outside_the_filter_still_count_as_coauthors(tmp_path):
    policy = WORLD.policy(tmp_path)
    narrowed = policy | {"data": policy["data"] | {"where": {"employer": "North"}}}
    whole, part = (
        study.of_judged(study.features).set_index(study.judged.table.ids("author_id"))
        for _, study in map(studied, (policy, narrowed))
    )
    assert 0 < len(part) < len(whole)
    pd.testing.assert_frame_equal(part, whole.loc[part.index])


def test_both_answers_from_a_known_hazard():
    options = FellowOptions(careers="c", elected="e", as_of=2000, horizon=2, lookahead=4)
    hazards = np.array([[0.1, 0.2, 0.5], [0.6, 0.1, 0.1]])
    scores = scores_from(np.log(hazards / (1 - hazards)), options)
    assert scores.score == pytest.approx([1 - 0.9 * 0.8, 1 - 0.4 * 0.9])
    assert scores.extra["years_to_go"].tolist() == [3, 1]  # 0.1, 0.28, 0.64, 0.82 by each year


@pytest.mark.parametrize("model", ["fast", "logistic", "ridge"])
def test_the_hazard_is_recovered_under_censoring_and_sampling(tmp_path, monkeypatch, model):
    monkeypatch.setattr(classical, "CONTROLS", 100)
    predictor, _ = studied(WORLD.policy(tmp_path, {"model": model}))
    random, strong = np.random.default_rng(0), np.arange(8000) % 2
    until, watched = random.geometric(np.where(strong, 0.08, 0.02)), random.integers(3, 9, len(strong))
    training = Training(
        features=pd.DataFrame({"strong": strong * 1.0}),
        outcome=Outcome(until <= 3),
        targets=pd.DataFrame({"wait": np.minimum(until, watched), "elected": until <= watched}),
    )
    scores = predictor.fit(training).predict(People(features=pd.DataFrame({"strong": [0.0, 1.0]})))
    assert scores.score == pytest.approx([1 - 0.98**3, 1 - 0.92**3], rel=0.15)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"task": "already_fellow"},
        {"task": "eventual_fellows", "model": "linear"},
        {"model": "tree"},
        {"model": "svm"},
        {"model": "random_forest", "settings": {"n_estimators": 10}},
        {"model": "mlp", "settings": {"max_iter": 5}},
        {"factors": "productivity", "coauthors": None},
    ],
    ids=str,
)
def test_models_find_the_productive(tmp_path, options):
    found = forecasts(academy(400).policy(tmp_path, options))
    assert roc_auc_score(found["positive"], found["score"]) > 0.6
    assert found["score"].between(0, 1).all()


@pytest.mark.parametrize("options", [{}, deep("transformer", factors=["productivity"])], ids=["fast", "deep"])
def test_weights_and_new_labels_reach_the_model(tmp_path, options):
    predictor, study = studied(WORLD.policy(tmp_path, options))
    training, people = study.training(study.folds[0][0]), study.people.take(study.folds[0][1])
    positive = training.outcome.positive
    plain, heavier, relabelled = (
        predictor.fit(replace(training, **change)).predict(people).score.mean()
        for change in ({}, {"weights": np.where(positive, 30.0, 1)}, {"outcome": Outcome(~positive)})
    )
    assert plain < heavier
    assert plain + 0.3 < relabelled


def test_acm_fellows(acceptance):
    report = fairpromote.evaluate(acceptance / "fellow.yaml").to_dict()
    assert [system["overall"]["selected"] for system in report["systems"]] == [180] * 3
    overall = report["systems"][0]["overall"]
    assert overall["size"] == 6269
    assert overall["ppv"] * 180 / overall["tpr"] == pytest.approx(179)
    assert overall["average_precision"] > 0.217

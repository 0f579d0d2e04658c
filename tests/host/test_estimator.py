"""A scikit-learn estimator that is fitted in folds."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBClassifier

import fairpromote as fp
from tests.helpers import model_policy, staff

TABLE = staff(300)
X, Y = TABLE[["skill", "effort"]], TABLE.promoted


def run(estimator, table=TABLE, features=("skill", "effort"), encode=True):
    own = type(
        "Own", (fp.EstimatorPredictor,), {"name": "own", "encode": encode, "estimator": lambda _: estimator}
    )
    return fp.evaluate(
        model_policy(predictor={"name": "own", "features": list(features)}), table, plugins=[own]
    )


@pytest.mark.parametrize(
    "wrap",
    [lambda m: m, FrozenEstimator, make_pipeline, lambda m: CalibratedClassifierCV(FrozenEstimator(m))],
)
@pytest.mark.parametrize("model", [LogisticRegression(), XGBClassifier(n_estimators=2)])
def test_a_trained_estimator_is_refused(model, wrap):
    with pytest.raises(fp.InputError, match="model="):
        run(wrap(model.fit(X, Y)))


def test_a_step_that_learns_nothing_is_not_taken_for_trained():
    assert run(make_pipeline(FunctionTransformer(), LogisticRegression())).verdict


@pytest.mark.parametrize("other", [LogisticRegression, LogisticRegression(), np, 3, len, fp.Predictor])
def test_what_is_no_plugin_is_refused(other):
    with pytest.raises(fp.InputError, match="`plugins`"):
        fp.evaluate(model_policy(), TABLE, plugins=[other])


def test_the_frame_keeps_its_types():
    seen = []
    table = TABLE.astype({"team": "category"}).assign(level=np.arange(300) % 3, promoted=TABLE.team == "west")
    table.loc[::9, "promoted"] = True
    noting = FunctionTransformer(lambda frame: seen.append(frame.dtypes) or frame)
    model = make_pipeline(noting, XGBClassifier(n_estimators=3, enable_categorical=True))
    report = run(model, table, ("team", "level"), encode=False)
    assert all(types.equals(table.dtypes[["team", "level"]]) for types in seen)
    assert report.to_dict()["systems"][0]["overall"]["auc"] > 0.85


def scaled(model):
    return make_pipeline(StandardScaler(), model)


WRAPPERS = {
    "pipeline": scaled,
    "search": lambda m: GridSearchCV(m, {"n_jobs": [None]}, cv=2),
    "search of a pipeline": lambda m: GridSearchCV(scaled(m), {"standardscaler__with_std": [True]}, cv=2),
    "search of models": lambda m: GridSearchCV(
        scaled(LogisticRegression()), {"logisticregression": [m]}, cv=2
    ),
    "voting": lambda m: VotingClassifier([("a", m), ("b", scaled(m))], voting="soft"),
    "stacking": lambda m: StackingClassifier([("a", scaled(m))], cv=2),
    "calibrated": lambda m: CalibratedClassifierCV(scaled(m), cv=2),
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", WRAPPERS)
def test_weights_reach_the_innermost_model(name, routing):
    received = []

    class Noting(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            received.append(set(sample_weight[np.asarray(y) == 1]))
            return super().fit(X, y, sample_weight)

    with config_context(enable_metadata_routing=routing):
        fitted = fp.fit_estimator(WRAPPERS[name](Noting()), X, Y, np.where(Y, 9.0, 1.0))
        assert fitted.predict(fp.People(features=X)).score.mean() > 0.6
    assert received
    assert all(weights == {9} for weights in received)


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_model_that_takes_no_weights_is_refused_however_it_is_wrapped(name):
    with pytest.raises(fp.InputError, match="KNeighborsClassifier takes no sample weights"):
        fp.fit_estimator(WRAPPERS[name](KNeighborsClassifier()), X, Y, np.ones(len(Y)))


@pytest.mark.parametrize("model", [LogisticRegression(), XGBClassifier(n_estimators=5)])
def test_contributions_add_up_to_the_log_odds(model):
    features = pd.concat([X.mask(X > 1.5), TABLE.team], axis=1)
    fitted, people = fp.fit_estimator(model, features, Y, None), fp.People(features=features)
    parts = fitted.contributions(people)
    assert sorted(parts) == sorted(features)
    assert np.ptp(parts.sum(axis=1) - logit(fitted.predict(people).score)) < 1e-4

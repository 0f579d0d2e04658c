import textwrap

import numpy as np
import pytest
from ruamel.yaml import YAML

import fairpromote
from fairpromote import evaluate
from tests.helpers import findings, model_policy, staff

HEADER = """\
import numpy as np
from fairpromote import EstimatorPredictor, Options, Predictor, hookimpl
"""
MINE = """
class Mine(Predictor):
    name = "{name}"
    def fit(self, training):
        return self
    def predict(self, people):
        return {scores}
@hookimpl
def {hook}():
    return [Mine]
"""


def mine(name="mine", scores="np.linspace(0, 1, len(people))", hook="fairpromote_predictors"):
    return MINE.format(name=name, scores=scores, hook=hook)


@pytest.fixture
def gate(cli, tmp_path):
    def run(source, predictor="mine"):
        staff(100).to_csv(tmp_path / "staff.csv", index=False)
        YAML().dump(
            model_policy(predictor=predictor, data={"path": "staff.csv"}, decide_on="estimate"),
            tmp_path / "policy.yaml",
        )
        (tmp_path / "own.py").write_text(HEADER + textwrap.dedent(source))
        return cli("evaluate", tmp_path / "policy.yaml", "--plugin", tmp_path / "own.py")

    return run


def test_a_scikit_learn_estimator_in_a_file(gate):
    source = """
    from sklearn.naive_bayes import GaussianNB
    class Mine(EstimatorPredictor):
        name = "mine"
        def estimator(self):
            return GaussianNB()
    def fairpromote_predictors():
        return [Mine]
    """
    ran = gate(source, {"name": "mine", "features": ["skill", "team"]})
    assert ran.code == 1
    assert "does not meet" in ran.out
    assert "Did you mean 'features'" in gate(source, {"name": "mine", "feature": ["skill"]}).err


@pytest.mark.parametrize(
    ("source", "predictor", "code", "words"),
    [
        (mine(name="tabular"), "tabular", 2, ["provided twice", "own.py"]),
        (mine(hook="fairpromote_predictor"), "mine", 2, ["own.py", "'fairpromote_predictors'"]),
        ("import not_installed", "mine", 2, ["own.py", "not_installed"]),
        (mine(scores="np.zeros(3)"), "mine", 4, ["'mine'", "(3,)"]),
        (mine(scores="np.zeros((len(people), 2))"), "mine", 4, ["'mine'", "shape"]),
        (mine(scores="np.full(len(people), np.nan)"), "mine", 4, ["'mine'", "NaN"]),
        (mine(scores="1 / 0"), "mine", 4, ["'mine' crashed", "Traceback"]),
        (mine(scores="__import__('sys').exit(0)"), "mine", 4, ["'mine' crashed"]),
    ],
    ids=range(8),
)
def test_a_faulty_plugin_is_named(gate, source, predictor, code, words):
    ran = gate(source, predictor)
    assert ran.code == code
    assert all(word in ran.err for word in words)
    assert code == 4 or "Traceback" not in ran.err


@pytest.mark.parametrize(
    "source", ["raise SystemExit(0)", "def broken(:", mine(hook="fairpromote_oops"), mine(name="column")]
)
def test_a_broken_plugin_that_is_not_used_stops_nothing(gate, source):
    assert gate(source, {"name": "tabular", "features": ["skill"]}).code == 1


def test_plugins_lists_what_loaded_and_what_did_not(cli, tmp_path):
    (tmp_path / "bad.py").write_text("import not_installed")
    ran = cli("plugins", "--plugin", tmp_path / "bad.py")
    assert ran.code == 0
    assert all(
        word in ran.out
        for word in ("tabular", "group_cutoffs", "group-aware", "rank_accuracy", "not_installed")
    )
    assert "Not loaded" not in cli("plugins").out


@pytest.mark.parametrize("validation", [{"folds": 4}, {"holdout": 0.3}, {"time": "year", "test_from": 2}])
@pytest.mark.parametrize("mitigation", [None, "reweighing"])
def test_a_model_sees_neither_the_people_it_scores_nor_any_group(validation, mitigation):
    scored = []

    class Model:
        def __init__(self, training):
            assert (list(training.features), training.attributes) == (["who"], {})
            self.seen = set(training.features.who)

        def predict(self, people):
            assert not hasattr(people, "outcome")
            assert (list(people.features), people.attributes) == (["who"], {})
            assert self.seen.isdisjoint(people.features.who)
            scored.extend(people.features.who)
            return np.linspace(0, 1, len(people))

    class Spy(fairpromote.EstimatorPredictor):
        name = "spy"

        def fit(self, training):
            return Model(training)

    table = staff(300).assign(who=np.arange(300) // 3, year=np.arange(300) % 3)
    policy = model_policy(
        predictor={"name": "spy", "features": ["who"]},
        data={"id": "who"},
        validation=validation,
        mitigation=mitigation,
    )
    evaluate(policy, table, plugins=[Spy])
    assert len(scored) == {"folds": 300, "holdout": 90, "time": 100}[next(iter(validation))] * (
        2 if mitigation else 1
    )


def test_a_group_blind_mitigation_is_shown_no_groups_or_outcomes_when_it_decides():
    class Lower(fairpromote.Rule):
        def apply(self, people):
            assert (people.attributes, people.outcome) == ({}, None)
            return fairpromote.Adjustment(cutoff=np.full(len(people), 0.3))

    class Lowering(fairpromote.DecisionMitigation):
        name, group_aware = "lowering", False

        def fit(self, people):
            assert len(people.outcome.positive) == 320
            return Lower()

    mitigated = evaluate(model_policy(mitigation="lowering"), staff(), plugins=[Lowering])
    assert findings(mitigated) == findings(evaluate(model_policy(selection={"cutoff": 0.3}), staff()))

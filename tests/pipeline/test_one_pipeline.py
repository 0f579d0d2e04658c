"""Every way in takes the same steps."""

import numpy as np
import pytest

import fairpromote
from fairpromote import Adjustment, DecisionMitigation, FittingMitigation, Rule, evaluate
from tests.helpers import model_policy, score_policy, staff


class DrawAmongTheMiddle(Rule):
    def apply(self, people):
        middle = abs(people.score - 0.5) < 0.2
        drawn = middle & (np.round(people.score * 1000) % 2 == 0)
        return Adjustment(selected=(people.score >= 0.7) | drawn, tied=middle)


class Drawing(DecisionMitigation):
    name, group_aware = "drawing", False

    def fit(self, people):
        return DrawAmongTheMiddle()


@pytest.mark.parametrize("validation", [{"folds": 5}, {"holdout": 0.5}])
def test_ties_that_a_mitigation_drew_survive_the_folds(validation):
    table = staff()
    gated = evaluate(
        score_policy(mitigation="drawing", validation=validation), table, plugins=[Drawing]
    ).results.gated
    score = table["score"].to_numpy()[gated.rows]
    assert gated.tied_seats == (gated.audit.observed.selected & (abs(score - 0.5) < 0.2)).sum() > 20


def trying(seen):
    """A mitigation that changes nothing, and keeps what its trial showed."""

    class Trying(FittingMitigation):
        name, group_aware, refits, reads_outcome = "trying", False, False, False

        def fit(self, predictor, training):
            trials, model = self.setting.trials(training), predictor.fit(training)
            scores = trials.held_out(predictor.fit) if predictor.learns else model.predict(training)
            seen.append((self, training, trials.judge(scores)))
            return model

    return Trying


def test_a_trial_gets_its_share_of_the_seats_and_gives_none_to_the_barred():
    table, seen = staff(500), []
    table["score"] = (-table["score"]).mask(table.index < 100)
    predictor = {"name": "column", "score": "score", "missing": "negative"}
    policy = score_policy(predictor=predictor, selection={"seats": 50}, mitigation="trying")
    evaluate(policy, table, plugins=[trying(seen)])
    for _, training, trial in seen:
        assert (len(training), trial.selected.sum()) == (400, 40)
        assert training.barred.any()
        assert not trial.selected[training.barred].any()
    assert len({id(mitigation) for mitigation, *_ in seen}) == 5


def test_a_trial_is_held_out():
    table, seen = staff(300).assign(promoted=np.random.default_rng(0).integers(2, size=300)), []
    tree = {"name": "tabular", "model": "tree", "features": ["skill", "effort"]}
    tree["settings"] = {"max_depth": 30, "min_samples_leaf": 1}
    evaluate(model_policy(predictor=tree, mitigation="trying"), table, plugins=[trying(seen)])
    right = [(trial.selected == training.outcome.positive).mean() for _, training, trial in seen]
    assert np.mean(right) == pytest.approx(
        0.5, abs=0.08
    )  # on the people it learnt from, the tree is never wrong


@pytest.mark.filterwarnings("ignore:The audit of the new selection rates")
@pytest.mark.parametrize("mitigation", [None, "group_cutoffs"])
def test_deciding_about_the_policys_own_people_repeats_the_evaluation(mitigation):
    table = staff(600, gap=1)
    stated = {"selection": {"share": 0.3}, "pools": "team", "group_aware_basis": "test"}
    policy = score_policy(**stated, mitigation=mitigation)
    decided = fairpromote.decide(policy, table, table, force=True)
    assert (
        decided["selected"].tolist() == evaluate(policy, table).results.gated.audit.observed.selected.tolist()
    )

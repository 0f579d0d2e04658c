"""Every built-in keeps the contract, and each check catches a plugin written to break it."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fairpromote as fp
from fairpromote.host.registry import Registry
from fairpromote.starting.examples import write_example
from fairpromote.testing import ContractError, check_metric, check_mitigation, check_predictor

REGISTRY = Registry()
OPTIONS = {"column": {"score": "exam"}}


def test_every_built_in_loads():
    assert REGISTRY.broken == {}


@pytest.mark.parametrize("name", sorted(REGISTRY.of_kind("predictor")))
def test_built_in_predictors(name, tmp_path, monkeypatch):
    monkeypatch.setattr("fairpromote.starting.examples._AUTHORS", 700)
    predictor, examples = (
        REGISTRY.find("predictor", name),
        {"impact": "impact", "fellow": "fellow", "promotions": "years"},
    )
    if name in examples:
        check_predictor(predictor, policy=write_example(examples[name], tmp_path / name))
    else:
        model = (lambda frame: frame.exam + frame.rating) if predictor.takes_model else None
        check_predictor(predictor, OPTIONS.get(name), model=model)


@pytest.mark.parametrize("name", sorted(REGISTRY.of_kind("mitigation")))
def test_built_in_mitigations(name):
    check_mitigation(REGISTRY.find("mitigation", name), OPTIONS.get(name))


@pytest.mark.parametrize("name", sorted(REGISTRY.of_kind("metric")))
def test_built_in_metrics(name):
    check_metric(REGISTRY.find("metric", name))


def faults(check, *arguments):
    with pytest.raises(ContractError) as raised:
        check(*arguments)
    return list(raised.value.faults)


class Sound(fp.Predictor):
    name = "trial"

    def features(self, columns):
        return ["exam"]

    def centre(self, training):
        return np.average(training.features["exam"], weights=training.weights)

    def fit(self, training):
        centre = self.centre(training)
        return SimpleNamespace(predict=lambda people: self.bend(people.features["exam"].to_numpy() - centre))

    def bend(self, scores):
        return scores


class Short(Sound):
    def bend(self, scores):
        return scores[1:]


class Unseeded(Sound):
    def centre(self, training):
        return np.random.default_rng().random()


class Stateful(Sound):
    def fit(self, training):
        self.latest = super().fit(training)
        return SimpleNamespace(predict=lambda people: self.latest.predict(people))


class Hoarding(Sound):
    cohorts = []

    def prepare(self, cohort):
        self.cohorts.append(cohort)


class Positional(Sound):
    def bend(self, scores):
        return scores + np.arange(len(scores))


class Peeking(Sound):
    def prepare(self, cohort):
        return fp.Preparation(
            features=pd.DataFrame({"exam": cohort.table.numbers("exam") + self.extra(cohort)})
        )

    def extra(self, cohort):
        return cohort.attributes["gender"].groups.codes


class Leaking(Peeking):
    def extra(self, cohort):
        return cohort.outcome.positive


class Unweighted(Sound):
    def centre(self, training):
        return training.features["exam"].mean()


class Naming(Sound):
    def sections(self, evidence):
        return [fp.Section("Top", evidence.cohort.table.ids("id")[0])]


@pytest.mark.parametrize(
    ("predictor", "fault"),
    [
        (Short, "shape"), (Unseeded, "determinism"), (Hoarding, "state"), (Positional, "order"),
        (Peeking, "blindness"), (Leaking, "leakage"), (Unweighted, "weights"), (Naming, "privacy"),
    ],
)  # fmt: skip
def test_a_faulty_predictor_is_caught(predictor, fault):
    assert faults(check_predictor, predictor) == [fault]


def test_a_fit_kept_on_the_predictor_is_caught():
    assert faults(check_predictor, Stateful) == ["independence", "state"]


def test_reading_groups_is_allowed_once_declared():
    check_predictor(type("Declared", (Peeking,), {"group_aware": True}))


@dataclass
class Remembered(fp.Rule):
    cutoff: np.ndarray

    def apply(self, people):
        return fp.Adjustment(cutoff=self.cutoff)


class Remembering(fp.DecisionMitigation):
    name, group_aware, reads_outcome = "trial", False, False

    def fit(self, people):
        return Remembered(np.where(people.groups.codes == 0, 0.3, 0.5))


class Shuffling(Remembering):
    group_aware = True

    def fit(self, people):
        return Remembered(np.random.default_rng(0).random(len(people)))


class Keeping(Remembering):
    group_aware = True

    def fit(self, people):
        self.rule = super().fit(people)
        return self.rule


class Wild(Shuffling):
    randomised = True

    def fit(self, people):
        return Remembered(np.random.default_rng().random(len(people)))


@pytest.mark.parametrize(
    ("mitigation", "found"),
    [
        (Remembering, ["blindness"]),
        (type("Excused", (Remembering,), {"randomised": True}), ["blindness"]),
        (Shuffling, ["order", "equal_treatment"]),
        (Keeping, ["state"]),
        (Wild, ["determinism"]),
    ],
)
def test_a_faulty_mitigation_is_caught(mitigation, found):
    assert faults(check_mitigation, mitigation) == found


@pytest.mark.parametrize(
    ("metric", "fault"),
    [
        (fp.Rate("m", lambda c: (c.size, c.selected)), "scale"),
        (fp.Rate("m", lambda c: (c.tp, c.size), needs=()), "needs"),
        (fp.Mean("m", lambda o: o.score), "needs"),
        (fp.Statistic("m", lambda o: o.score[0], needs=("score",)), "order"),
        (fp.Statistic("m", lambda o: np.sort(o.score)[1], needs=("score",)), "small_groups"),
    ],
)
def test_a_faulty_metric_is_caught(metric, fault):
    assert faults(check_metric, metric) == [fault]

"""Reweighing (Kamiran and Calders). It is written out because AIF360's loads PyTorch, which takes a second."""

from dataclasses import replace

import numpy as np

from fairpromote import Bools, FittingMitigation, Floats, Labels, Model, Predictor, Training, joint_groups
from fairpromote.plugins.mitigations.libraries.waivers import hiding_waived


def balancing_weights(groups: Labels, positive: Bools) -> Floats:
    """Weights under which the outcome is independent of the group. An unknown group keeps a weight of 1."""
    weights, known = np.ones(len(positive)), groups.known
    group, outcome = groups.codes[known], positive[known] * 1
    expected = np.bincount(group)[group] * np.bincount(outcome)[outcome] / max(len(group), 1)
    weights[known] = expected / np.bincount(2 * group + outcome)[2 * group + outcome]
    return weights


class Reweighing(FittingMitigation):
    """Weights the training rows so that outcome and group are independent."""

    name = "reweighing"
    group_aware = False

    def fit(self, predictor: Predictor, training: Training) -> Model:
        assert training.outcome is not None
        groups = joint_groups(hiding_waived(training, self.setting.requirements).attributes)
        weights = balancing_weights(groups, training.outcome.positive)
        return predictor.fit(replace(training, weights=weights))

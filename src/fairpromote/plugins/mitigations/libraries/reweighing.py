"""Reweighing (Kamiran and Calders), by AIF360."""

from dataclasses import replace

import numpy as np

from fairpromote import Bools, FittingMitigation, Floats, Labels, Model, Predictor, Training, joint_groups
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.waivers import hiding_waived


def balancing_weights(groups: Labels, positive: Bools) -> Floats:
    """Weights under which the outcome is independent of the group. An unknown group keeps a weight of 1."""
    import pandas as pd

    with quietly():
        from aif360.sklearn.preprocessing import Reweighing as Aif360Reweighing

    weights, known = np.ones(len(positive)), groups.known
    if known.any():
        # AIF360 scans every row for every group, so it is given one weighted row for each group and outcome.
        cells, cell_of, sizes = np.unique(
            groups.codes[known] * 2 + positive[known], return_inverse=True, return_counts=True
        )
        index = pd.Index(cells // 2, name="group")
        _, weighted = Aif360Reweighing("group").fit_transform(
            pd.DataFrame(index=index), cells % 2, sizes * 1.0
        )
        weights[known] = (weighted / sizes)[cell_of]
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

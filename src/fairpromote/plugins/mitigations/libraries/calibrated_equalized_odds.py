"""Calibrated equalized odds (Pleiss and others), by AIF360."""

from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from fairpromote import Bools, Floats, Ints, Options, Round
from fairpromote.plugins.mitigations.libraries.lottery import lottery_share
from fairpromote.plugins.mitigations.libraries.postprocessing import (
    PRIVILEGED,
    UNPRIVILEGED,
    Fitted,
    Postprocessing,
    aif360_dataset,
    two_groups,
)
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.tolerance import Tolerance

_COSTS = {"tpr": "fnr", "fpr": "fpr", "odds": "weighted"}


class CalibratedOptions(Options):
    cost: Literal["fnr", "fpr", "weighted"] | None = Field(
        None, description="The error to equalise; by default the one that the policy checks, or else both."
    )


def _decide(fitted: Any, score: Floats, group: Ints, cutoff: Floats) -> Any:
    state = np.random.get_state()  # AIF360 seeds numpy's global generator, which is the caller's
    try:
        with quietly():
            return (
                fitted.predict(aif360_dataset(CalibratedEqualizedOdds.name, score, group, 0)).scores[:, 0]
                >= cutoff
            )
    finally:
        np.random.set_state(state)


class CalibratedEqualizedOdds(Postprocessing):
    """Gives random members of one of two groups their group's base rate as a score (AIF360)."""

    name = "calibrated_equalized_odds"
    Options = CalibratedOptions
    options: CalibratedOptions
    supported = _COSTS
    randomised = True

    def fit_library(self, people: Round, positive: Bools, tolerance: Tolerance | None) -> Fitted:
        codes, group = two_groups(people, self.name)
        cost = self.options.cost or _COSTS[tolerance.metric if tolerance else "odds"]
        with quietly():
            from aif360.algorithms.postprocessing import CalibratedEqOddsPostprocessing

            fitted = CalibratedEqOddsPostprocessing(UNPRIVILEGED, PRIVILEGED, cost, self.setting.seed)
            fitted.fit(
                *(aif360_dataset(self.name, people.score, group, y) for y in (positive, people.selected))
            )
        rates = fitted.unpriv_mix_rate, fitted.priv_mix_rate
        replaced = {name: float(np.clip(rates[code], 0, 1)) for name, code in codes.items()}
        mixed, base_rate = (
            np.clip(rates, 0, 1)[group],
            (np.bincount(group, positive) / np.bincount(group))[group],
        )
        chance = (1 - mixed) * people.selected + mixed * (base_rate >= people.cutoff)
        details = {"cost": cost, "share_replaced": replaced, **lottery_share(chance)}
        return Fitted(codes, partial(_decide, fitted), details)

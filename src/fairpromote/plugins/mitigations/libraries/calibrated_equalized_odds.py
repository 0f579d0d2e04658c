"""Calibrated equalized odds (Pleiss and others), by AIF360."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from fairpromote.arrays import Floats, Ints
from fairpromote.host import DecisionMitigation, Options, Round, Rule
from fairpromote.plugins.mitigations.libraries.postprocessing import (
    PRIVILEGED,
    UNPRIVILEGED,
    LibraryRule,
    aif360_dataset,
    fitting_part,
    two_groups,
)
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.tolerance import refusing_quota, tolerance_of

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


class CalibratedEqualizedOdds(DecisionMitigation):
    """Gives random members of one of two groups their group's base rate as a score (AIF360)."""

    name = "calibrated_equalized_odds"
    Options = CalibratedOptions
    options: CalibratedOptions
    group_aware = True
    randomised = True

    def problems(self) -> Iterator[str]:
        return refusing_quota(self)

    def fit(self, people: Round) -> Rule:
        people, positive = fitting_part(people, self.name)
        (codes, group), tolerance = two_groups(people, self.name), tolerance_of(self, _COSTS)
        cost = self.options.cost or _COSTS[tolerance.metric if tolerance else "odds"]
        with quietly():
            from aif360.algorithms.postprocessing import CalibratedEqOddsPostprocessing

            fitted = CalibratedEqOddsPostprocessing(UNPRIVILEGED, PRIVILEGED, cost, self.setting.seed)
            fitted.fit(
                *(aif360_dataset(self.name, people.score, group, y) for y in (positive, people.selected))
            )
        rates = fitted.unpriv_mix_rate, fitted.priv_mix_rate
        replaced = {name: float(np.clip(rates[code], 0, 1)) for name, code in codes.items()}
        notes = tolerance.notes(self.name) if tolerance else []
        return LibraryRule(
            self.name, codes, partial(_decide, fitted), notes, {"cost": cost, "share_replaced": replaced}
        )

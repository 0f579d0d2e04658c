"""Randomised thresholds (Hardt, Price and Srebro), by fairlearn."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

from pydantic import Field

from fairpromote import Bools, Floats, Ints, Options, Round
from fairpromote.plugins.mitigations.libraries.lottery import lottery_share
from fairpromote.plugins.mitigations.libraries.postprocessing import (
    Fitted,
    Postprocessing,
)
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.tolerance import (
    Tolerance,
    lacking_tolerance,
)

_CONSTRAINTS = {
    "selection_rate": "selection_rate_parity",
    "tpr": "true_positive_rate_parity",
    "fpr": "false_positive_rate_parity",
    "odds": "equalized_odds",
}


class FairlearnThresholdOptions(Options):
    objective: Literal["accuracy", "balanced_accuracy"] = Field("accuracy", description="What to maximise.")


def _decide(optimizer: Any, seed: int, score: Floats, group: Ints, cutoff: Floats) -> Any:
    with quietly():
        return optimizer.predict(score[:, None], sensitive_features=group, random_state=seed)


class FairlearnThreshold(Postprocessing):
    """A random choice between two cutoffs for each group, under one constraint (fairlearn)."""

    name = "fairlearn_threshold"
    Options = FairlearnThresholdOptions
    options: FairlearnThresholdOptions
    supported = _CONSTRAINTS
    randomised = True

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from lacking_tolerance(self, _CONSTRAINTS)

    def fit_library(self, people: Round, positive: Bools, tolerance: Tolerance | None) -> Fitted:
        from fairlearn.postprocessing import ThresholdOptimizer
        from sklearn.linear_model import LinearRegression

        groups = people.groups.present()
        assert tolerance is not None
        # fairlearn has no tolerance for equalized odds.
        room = None if tolerance.metric == "odds" else tolerance.difference(people.selected, positive)
        scores = LinearRegression(fit_intercept=False).fit([[1.0]], [1.0])  # hands each score back as it is
        optimizer = ThresholdOptimizer(
            estimator=scores,
            prefit=True,
            predict_method="predict",
            constraints=_CONSTRAINTS[tolerance.metric],
            objective=f"{self.options.objective}_score",
            tol=room,
        )
        with quietly():
            optimizer.fit(people.score[:, None], positive * 1, sensitive_features=groups.codes)
            chance = optimizer._pmf_predict(people.score[:, None], sensitive_features=groups.codes)[:, 1]
        return Fitted(
            {name: code for code, name in enumerate(groups.names)},
            partial(_decide, optimizer, self.setting.seed),
            {"constraint": optimizer.constraints, "tolerance": room, **lottery_share(chance)},
        )

"""Randomised thresholds (Hardt, Price and Srebro), by fairlearn."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

from pydantic import Field

from fairpromote.arrays import Floats, Ints
from fairpromote.host import DecisionMitigation, Options, Round, Rule
from fairpromote.plugins.mitigations.libraries.postprocessing import LibraryRule, fitting_part
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.tolerance import (
    lacking_tolerance,
    overall_rates,
    refusing_quota,
    tolerance_of,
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


class FairlearnThreshold(DecisionMitigation):
    """A random choice between two cutoffs for each group, under one constraint (fairlearn)."""

    name = "fairlearn_threshold"
    Options = FairlearnThresholdOptions
    options: FairlearnThresholdOptions
    group_aware = True
    randomised = True

    def problems(self) -> Iterator[str]:
        yield from refusing_quota(self)
        yield from lacking_tolerance(self, _CONSTRAINTS)

    def fit(self, people: Round) -> Rule:
        from fairlearn.postprocessing import ThresholdOptimizer
        from sklearn.linear_model import LinearRegression

        people, positive = fitting_part(people, self.name)
        groups, tolerance = people.groups.present(), tolerance_of(self, _CONSTRAINTS)
        assert tolerance is not None
        # fairlearn has no tolerance for equalized odds.
        room = (
            None
            if tolerance.metric == "odds"
            else tolerance.difference(overall_rates(self, people.selected, positive))
        )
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
        return LibraryRule(
            self.name,
            {name: code for code, name in enumerate(groups.names)},
            partial(_decide, optimizer, self.setting.seed),
            tolerance.notes(self.name),
            {"constraint": optimizer.constraints, "tolerance": room},
        )

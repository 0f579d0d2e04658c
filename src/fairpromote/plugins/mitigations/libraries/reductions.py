"""What fairlearn's two reductions share: any predictor as their classifier, and the policy as their constraint."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fairpromote import (
    DataError,
    Floats,
    InputError,
    Mitigation,
    Outcome,
    People,
    Predictor,
    Training,
    joint_groups,
)
from fairpromote.plugins.mitigations.libraries.tolerance import Tolerance, tolerance_of
from fairpromote.plugins.mitigations.libraries.waivers import hiding_waived, is_all_waived

MOMENTS = {
    "selection_rate": "DemographicParity",
    "tpr": "TruePositiveRateParity",
    "fpr": "FalsePositiveRateParity",
    "odds": "EqualizedOdds",
    "accuracy": "ErrorRateParity",
}
BOUNDARY = 0.5


@dataclass
class Classifier:
    """The predictor, fitted on labels and weights of fairlearn's choosing. Its X holds row numbers."""

    predictor: Predictor
    training: Training
    model: Any = None

    def __deepcopy__(self, memo: Any) -> "Classifier":
        return replace(self)

    def __sklearn_clone__(self) -> "Classifier":
        return replace(self)

    def fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        positive, weights = np.asarray(y) > 0, np.asarray(sample_weight, dtype=float)
        outcome = Outcome(positive, level=positive * 1, levels=("no", "yes"), positive_level=1)
        self.model = self.predictor.fit(
            replace(self.training, outcome=outcome, weights=weights / weights.mean())
        )
        score = self.model.predict(self.training).score
        if score is None or score.min() < 0 or score.max() > 1:
            raise InputError(
                f"fairlearn's reductions need a classifier, and the {self.predictor} gives no chances."
            )
        self._decisions = (score >= BOUNDARY) * 1
        return self

    def predict(self, X: Any) -> Any:
        return self._decisions[np.asarray(X)[:, 0]]


@dataclass(frozen=True)
class Constant:
    """What fairlearn puts in the predictor's place when its labels are all alike."""

    value: float

    def predict(self, people: People) -> Floats:
        return np.full(len(people), self.value)


def model_of(fitted: Any) -> Any:
    return fitted.model if isinstance(fitted, Classifier) else Constant(float(fitted.predict([[0]])[0]))


@dataclass(frozen=True)
class Reduction:
    classifier: Classifier
    moment: Any
    tolerance: Tolerance
    data: dict[str, Any]
    """The arguments of `fit`."""


def reduction(method: Mitigation, predictor: Predictor, training: Training, ratios: bool) -> Reduction | None:
    """On the people whose group is known and not waived; None if the waivers leave nothing to compare.

    fairlearn bounds each group against everybody, so it gets half the room.
    """
    from fairlearn import reductions

    tolerance = tolerance_of(method, MOMENTS)
    assert tolerance is not None
    if is_all_waived(training, tolerance.aims):
        return None
    training = training.take(
        np.flatnonzero(joint_groups(hiding_waived(training, tolerance.aims).attributes).known)
    )
    groups = joint_groups(training.attributes).present()
    assert training.outcome is not None
    positive = training.outcome.positive
    if len(groups.names) < 2 or positive.all() == positive.any():
        raise DataError(f"{method.name} needs two groups and both outcomes among the people of known group.")
    classifier, rows = Classifier(predictor, training), np.arange(len(training))[:, None]
    if ratios and tolerance.ratio:
        room = {"ratio_bound": tolerance.ratio**0.5, "ratio_bound_slack": 0.0}
    else:
        plain = replace(classifier).fit(rows, positive, np.ones(len(rows))).predict(rows)
        room = {"difference_bound": tolerance.difference(plain, positive) / 2}
    moment = getattr(reductions, MOMENTS[tolerance.metric])(**room)
    return Reduction(
        classifier, moment, tolerance, {"X": rows, "y": positive * 1, "sensitive_features": groups.codes}
    )

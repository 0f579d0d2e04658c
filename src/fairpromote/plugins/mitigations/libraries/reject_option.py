"""Reject-option classification (Kamiran, Karim and Zhang), by AIF360."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import Field

from fairpromote import Bools, Floats, Ints, Options, Round
from fairpromote.plugins.mitigations.libraries.postprocessing import (
    PRIVILEGED,
    UNPRIVILEGED,
    Fitted,
    Postprocessing,
    aif360_dataset,
    two_groups,
)
from fairpromote.plugins.mitigations.libraries.quiet import quietly
from fairpromote.plugins.mitigations.libraries.tolerance import (
    Tolerance,
    lacking_tolerance,
)

_METRICS = {"selection_rate": "Statistical parity difference", "tpr": "Equal opportunity difference"}


class RejectOptionOptions(Options):
    thresholds: int = Field(20, ge=2, le=1000, description="How many centres of the band to try.")
    margins: int = Field(15, ge=2, le=1000, description="How many widths of the band to try at each.")


def _decide(fitted: Any, score: Floats, group: Ints, cutoff: Floats) -> Any:
    with quietly():
        return fitted.predict(aif360_dataset(RejectOption.name, score, group, 0)).labels


class RejectOption(Postprocessing):
    """In a band of doubtful scores, selects the worse-off of two groups and rejects the other (AIF360)."""

    name = "reject_option"
    Options = RejectOptionOptions
    options: RejectOptionOptions
    supported = _METRICS

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        yield from lacking_tolerance(self, _METRICS)

    def fit_library(self, people: Round, positive: Bools, tolerance: Tolerance | None) -> Fitted:
        codes, group = two_groups(people, self.name)
        assert tolerance is not None
        room = tolerance.difference(people.selected, positive)
        with quietly():
            from aif360.algorithms.postprocessing import RejectOptionClassification

            fitted = RejectOptionClassification(
                UNPRIVILEGED,
                PRIVILEGED,
                num_class_thresh=self.options.thresholds,
                num_ROC_margin=self.options.margins,
                metric_name=_METRICS[tolerance.metric],
                metric_lb=-room,
                metric_ub=room,
            )
            fitted.fit(
                *(aif360_dataset(self.name, people.score, group, y) for y in (positive, people.selected))
            )
        centre, width = float(fitted.classification_threshold), float(fitted.ROC_margin)
        cutoffs = {name: centre + (width if code else -width) for name, code in codes.items()}
        return Fitted(codes, partial(_decide, fitted), {"cutoffs": cutoffs, "tolerance": room})

"""The stages that people pass on the way to the decision."""

from dataclasses import dataclass

from fairpromote.arrays import Bools
from fairpromote.cohort.model import Cohort


@dataclass(frozen=True)
class Funnel:
    people: Cohort
    """Everybody judged, those who fell at a stage included."""
    selected: Bools
    decided: Bools
    """False for somebody who passed every stage and whom the predictor dropped."""

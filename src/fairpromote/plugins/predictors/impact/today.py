from dataclasses import dataclass

from fairpromote import Floats, PerPerson


@dataclass(frozen=True)
class Today(PerPerson):
    """Each author's present count. It travels beside the features, which a mitigation may rewrite."""

    value: Floats
    column: str = ""
    """The feature that it repeats. A reason that swaps that feature swaps this too."""

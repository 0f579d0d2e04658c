"""Like with like: selection rates among people whose controls and pool are the same."""

from fairpromote.audit.controls.adjuster import Adjuster, expected_chances
from fairpromote.audit.controls.pair import MIN_OVERLAP, Adjusted, AdjustedPair
from fairpromote.audit.controls.parts import ControlPart

__all__ = ["MIN_OVERLAP", "Adjusted", "AdjustedPair", "Adjuster", "ControlPart", "expected_chances"]

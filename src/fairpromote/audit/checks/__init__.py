"""The kinds of check, a file each. Nothing outside them asks which kind a check is."""

from fairpromote.audit.checks.difference import DifferenceCheck
from fairpromote.audit.checks.kind import CheckKind, Inequality
from fairpromote.audit.checks.overall import OverallCheck
from fairpromote.audit.checks.ratio import RatioCheck
from fairpromote.audit.checks.significance import SignificanceCheck

__all__ = ["KINDS", "CheckKind", "Inequality"]

KINDS: dict[str, CheckKind] = {
    kind.name: kind for kind in (RatioCheck(), DifferenceCheck(), SignificanceCheck(), OverallCheck())
}

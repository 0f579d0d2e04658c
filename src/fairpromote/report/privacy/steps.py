"""What is counted at each stage, at the decision and on the bottom line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit.auditor import Audit
from fairpromote.policy.checks import DECISION


@dataclass(frozen=True)
class Step:
    """What is counted at one stage, or on the bottom line. Each array has an entry for everybody who entered."""

    stage: str | None
    secret: list[Bools]
    """Who is judged here, who is selected, and then other systems' selections, the outcome or withdrawals."""
    other: list[Bools]
    """What else a shown cell gives: its confusion counts, and who gains by a change of system."""


def steps_of(audits: Sequence[Audit]) -> Iterator[Step]:
    """The bottom line first. `audits` are of the same people, the gated system's first."""
    observed, funnel = audits[0].observed, audits[0].funnel
    flags = [audit.observed.selected for audit in audits]
    pairs = [one & other for at, one in enumerate(flags) for other in flags[:at][:2]]
    if observed.outcome:
        pairs += [flag & observed.outcome.positive for flag in flags]
        flags.append(observed.outcome.positive)
    if funnel is None or (stages := funnel.people.stages) is None:
        yield Step(None, [np.ones(len(observed), dtype=bool), *flags], pairs)
        return
    finalists = stages.finalists & funnel.decided

    def widened(flag: Bools) -> Bools:
        wide = np.zeros(len(finalists), dtype=bool)
        wide[finalists] = flag
        return wide

    flags, pairs = list(map(widened, flags)), list(map(widened, pairs))
    yield Step(None, [funnel.decided & ~stages.withdrew, *flags[: len(audits)]], [])
    for at, name in enumerate(stages.names):
        yield Step(
            name, [stages.decided(at), stages.passed > at, (stages.passed == at) & stages.withdrew], []
        )
    yield Step(DECISION, [finalists, *flags], pairs)

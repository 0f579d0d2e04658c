"""What chance alone would do under a policy, in words."""

from collections.abc import Iterator
from typing import Any

from fairpromote.policy.model import Policy
from fairpromote.report.words.findings import metric_name
from fairpromote.report.words.numbers import number


def chance_sentences(chance: Any, policy: Policy) -> Iterator[str]:
    if chance is None:
        return
    if chance.out_of_bounds is not None:
        yield f"A process that treats all groups alike would be out of this policy's bounds in {_often(chance.out_of_bounds)} like this one."
        if policy.decide_on == "evidence":
            most = f"{(1 - policy.confidence) * 100:g}"
            yield f"So a fail needs a gap beyond chance, and such a process fails at most {most} in 100."
        elif policy.decide_on == "estimate" and chance.out_of_bounds >= 0.05:
            yield "This policy decides on the estimate, so it would fail as often."
    easiest, hardest = chance.easiest, chance.hardest
    if easiest is None:
        return
    if easiest.ratio is None:
        yield "This round is too small to catch any gap reliably, however large."
        return
    yield f"The mildest gap that this round would catch, four times in five, is a ratio of {number(easiest.ratio, 2)} ({_pair(easiest)})."
    if hardest and hardest != easiest:
        takes = "no gap would be caught that often" if hardest.ratio is None else f"it takes {number(hardest.ratio, 2)}"
        yield f"For {_pair(hardest)}, {takes}."


def _often(share: float) -> str:
    if share < 0.005:
        return "fewer than 1 in 100 rounds"
    return "nearly all rounds" if share > 0.995 else f"about {share * 100:.0f} in 100 rounds"


def _pair(gap: Any) -> str:
    metric = "" if gap.metric == "selection_rate" else f"{metric_name(gap.metric)}, "
    return f"{metric}{gap.attribute} {gap.group} against {gap.rival}"

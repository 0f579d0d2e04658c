"""What chance alone would do under a policy, in words."""

from collections.abc import Iterator

from fairpromote.audit.chance import Chance
from fairpromote.audit.chance.detection import Detectable
from fairpromote.policy.model import Policy
from fairpromote.report.words.findings import at_stage, metric_name
from fairpromote.report.words.numbers import number


def chance_sentences(chance: Chance, policy: Policy, is_coarse: bool) -> Iterator[str]:
    often, least = _often(chance.out_of_bounds), f"{chance.out_of_bounds * 100:.0f}"
    if is_coarse:
        often = f"at least {least} in 100 rounds" if chance.out_of_bounds else "fewer than 25 in 100 rounds"
    yield f"A process that treats all groups alike would be out of this policy's bounds in {often} like this one."
    if policy.decide_on == "evidence":
        most = f"{(1 - policy.confidence) * 100:g}"
        yield f"A fail needs a gap beyond chance, so such a process fails at most {most} in 100."
    elif policy.decide_on == "estimate" and chance.out_of_bounds >= 0.05:
        yield "This policy decides on the estimate, so it would fail as often."
    easiest, hardest = chance.easiest, chance.hardest
    if easiest is None:
        return
    if _is_hopeless(easiest):
        yield "This round is too small to catch a gap reliably, unless a group is all but shut out."
        return
    mildest = f"a ratio of {number(easiest.ratio, 2)} ({_pair(easiest, policy)})"
    yield f"The mildest gap that this round would catch, four times in five, is {mildest}."
    if hardest and _is_hopeless(hardest):
        yield f"For {_pair(hardest, policy)} there are too few people to catch one reliably."
    elif hardest and abs(hardest.mildness - easiest.mildness) >= 0.05:
        yield f"For {_pair(hardest, policy)}, it takes {number(hardest.ratio, 2)}."


def _is_hopeless(gap: Detectable) -> bool:
    return gap.mildness < 0.05


def _often(share: float) -> str:
    if share < 0.005:
        return "hardly any rounds"
    return "nearly all rounds" if share > 0.995 else f"about {share * 100:.0f} in 100 rounds"


def _pair(gap: Detectable, policy: Policy) -> str:
    metric = "" if gap.metric == "selection_rate" else f"{metric_name(gap.metric)}, "
    where = f" {at_stage(gap.stage)}" if policy.stages else ""
    return f"{metric}{gap.attribute} {gap.group} against {gap.rival}{where}"

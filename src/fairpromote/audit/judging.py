"""From a finding's numbers to its verdict."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from fairpromote.audit.findings import Finding, Interval, Verdict
from fairpromote.audit.metrics import Metric
from fairpromote.policy.checks import Bounds, DecideOn

MIN_COMPARABLE_SHARE = 0.5
Exact = Callable[[], Fraction | None]


def within(value: float, bounds: Bounds, exact: Exact = lambda: None) -> bool:
    """Bounds are inclusive. So near one that rounding could decide, the counts do."""
    for bound, sign in ((bounds.min, 1), (bounds.max, -1)):
        if bound is None:
            continue
        gap: float | Fraction = value - bound
        if math.isclose(value, bound, rel_tol=1e-11, abs_tol=1e-14):
            fraction = exact()
            gap = 0 if fraction is None else fraction - Fraction(str(bound))
        if sign * gap < 0:
            return False
    return True


def judge(finding: Finding, metric: Metric, decide_on: DecideOn, exact: Exact, doubts: Sequence[str]) -> None:
    """Set the verdict, with notes that explain it. Any of `doubts` turns a pass into inconclusive."""
    value, bounds = finding.judged_value, finding.bounds
    if value is None or (math.isinf(value) and bounds.max is None):
        finding.verdict = "inconclusive"
        finding.notes += (_why_undefined(finding),)
        return
    on_estimate: Verdict = "pass" if within(value, bounds, exact) else "fail"
    finding.verdict = on_estimate
    if finding.kind != "significance":
        interval = _possible(finding, metric)
        on_interval = _judge_interval(interval, bounds)
        if decide_on == "interval":
            finding.verdict = on_interval
        if on_interval == "inconclusive" and (on_estimate == "pass" or decide_on == "interval"):
            _note_uncertainty(finding, value, interval, on_estimate, decide_on)
    if finding.comparable_share is not None and finding.comparable_share < MIN_COMPARABLE_SHARE:
        doubts = [
            *doubts,
            f"Only {finding.comparable_share:.0%} of this group is in pools that allow a comparison.",
        ]
    if finding.verdict == "pass" and doubts:
        finding.verdict = "inconclusive"
        finding.notes += tuple(doubts)
    if finding.verdict == "pass" and finding.significant and finding.kind != "significance":
        finding.notes += ("The gap is within bounds, but statistically significant.",)
    _note_pools(finding, on_estimate)


def _possible(finding: Finding, metric: Metric) -> Interval | None:
    """The interval, less the part in which a group would be better off than the best."""
    interval = finding.judged_interval
    if interval is None or finding.against != "best":
        return interval
    parity, clip = float(finding.kind == "ratio"), max if metric.lower_is_better else min
    return clip(interval[0], parity), clip(interval[1], parity)


def _judge_interval(interval: Interval | None, bounds: Bounds) -> Verdict:
    if interval is None:
        return "inconclusive"
    low, high = interval
    if within(low, bounds) and within(high, bounds):
        return "pass"
    below = bounds.min is not None and high < bounds.min
    return "fail" if below or (bounds.max is not None and low > bounds.max) else "inconclusive"


def _note_uncertainty(
    finding: Finding, value: float, interval: Interval | None, on_estimate: Verdict, decide_on: DecideOn
) -> None:
    if finding.met_by_construction or (finding.is_the_best and decide_on == "estimate"):
        return
    if interval is None:
        finding.notes += ("There is too little here to give an interval.",) if decide_on == "interval" else ()
        return
    note = (
        f"The estimate {'passes' if on_estimate == 'pass' else 'fails'}, but its interval crosses the bound"
    )
    growth = _growth_needed(finding, value, interval)
    people = finding.size + (0 if finding.is_the_best else finding.reference_size or 0)
    if growth < 1e6:
        finding.people_needed = max(int(float(f"{people * growth:.2g}")), people + 1)
        note += f": at these rates it would take about {finding.people_needed:,} people to know"
    finding.notes += (f"{note}.",)


def _growth_needed(finding: Finding, value: float, interval: Interval) -> float:
    """An interval narrows with the square root of the people in it."""
    if math.isinf(value):
        return math.inf
    logarithmic = finding.kind == "ratio" and min(value, interval[0]) > 0
    growth = 1.0
    for bound in (finding.bounds.min, finding.bounds.max):
        if bound is not None and interval[0] <= bound <= interval[1]:
            limit = interval[bound > value]
            reach, room = limit - value, bound - value
            if logarithmic:
                reach, room = math.log(limit / value), math.log(bound / value)
            growth = max(growth, (reach / room) ** 2 if abs(room) > 1e-9 else math.inf)
    return growth


def _note_pools(finding: Finding, on_estimate: Verdict) -> None:
    crude, ratio = finding.crude_ratio, finding.ratio
    if finding.kind == "ratio" and crude is not None and ratio is not None:
        if within(crude, finding.bounds) != (on_estimate == "pass"):
            would = "fail" if on_estimate == "pass" else "pass"
            finding.notes += (
                f"Pools reverse the answer: ignoring them, the ratio is {crude:.2f} and would {would}.",
            )
        elif min(crude, ratio) < 0.95 and max(crude, ratio) > 1.05:
            finding.notes += (f"Pools reverse the gap's direction: ignoring them, the ratio is {crude:.2f}.",)
    if finding.breslow_day_p is not None and finding.breslow_day_p < 0.05:
        finding.notes += ("The gap differs between pools (Breslow-Day test), so read each pool's finding.",)


def _why_undefined(finding: Finding) -> str:
    if finding.size == 0:
        return "Nobody from this group is here to be judged."
    if finding.value is None:
        return f"{finding.metric} is undefined here: nobody counts towards it, or all outcomes are alike."
    if finding.reference_value is None:
        return f"{finding.metric} is undefined for the reference group, or nobody is in it."
    if finding.comparable_share == 0:
        return "This group shares no pool with the reference."
    if finding.kind == "significance":
        return "There is too little here for a test."
    if min(finding.value, finding.reference_value) < 0:
        return "A ratio of negative values has no meaning."
    return f"The reference's {finding.metric} is zero, so there is no ratio."

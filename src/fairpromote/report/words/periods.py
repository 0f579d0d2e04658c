"""A gap's course over the periods, in words."""

from fairpromote.audit.findings import Finding
from fairpromote.report.words.numbers import p_equals, percent


def trend(finding: Finding) -> str:
    assert finding.trend is not None
    factor, (low, high) = finding.trend.ratio_per_period, finding.trend.interval
    test = p_equals(finding.trend.p_value)
    if low <= 1 <= high:
        return f"No trend beyond chance ({test}): the ratio changes by {low - 1:+.0%} to {high - 1:+.0%} a period."
    moves = f"The ratio {'rises' if factor > 1 else 'falls'} by about {percent(abs(factor - 1), 0)} a period ({test})"
    if finding.ratio is None or 0.95 < finding.ratio < 1.05:
        return f"{moves}."
    return f"{moves}, so the gap is {'closing' if (factor > 1) == (finding.ratio < 1) else 'widening'}."

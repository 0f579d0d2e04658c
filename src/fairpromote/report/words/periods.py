"""A gap's course over the periods, in words."""

from fairpromote.audit.findings import Finding
from fairpromote.report.words.numbers import p_equals, percent


def trend(finding: Finding) -> str:
    assert finding.trend is not None
    factor, (low, high) = finding.trend.ratio_per_period, finding.trend.interval
    test = p_equals(finding.trend.p_value)
    is_measured = low > 0.2 and high < 5  # with periods in which nobody is selected, the limits run off
    if low <= 1 <= high:
        limits = f": the ratio changes by {low - 1:+.0%} to {high - 1:+.0%} a period" if is_measured else ""
        return f"No trend beyond chance ({test}){limits}."
    pace = f" by about {percent(abs(factor - 1), 0)} a period" if is_measured else ""
    moves = f"The ratio {'rises' if factor > 1 else 'falls'}{pace} ({test})"
    if finding.ratio is None or 0.95 < finding.ratio < 1.05:
        return f"{moves}."
    return f"{moves}, so the gap is {'closing' if (factor > 1) == (finding.ratio < 1) else 'widening'}."

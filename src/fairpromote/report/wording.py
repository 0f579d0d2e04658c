"""Words and numbers that every format shares."""

import math

from fairpromote.audit.findings import Finding, Interval
from fairpromote.cohort.model import Account
from fairpromote.evaluation.results import Results


def number(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return "–"
    return "∞" if value == math.inf else f"{value:,.{digits}f}"


def span(interval: Interval | None) -> str:
    return f"{number(interval[0], 2)} to {number(interval[1], 2)}" if interval else "–"


def judged(finding: Finding) -> str:
    """The judged number, with as many digits as keep it from looking equal to a bound that it misses."""
    value, digits = finding.judged_value, 3
    bounds = [bound for bound in (finding.bounds.min, finding.bounds.max) if bound is not None]
    while (
        value is not None
        and digits < 10
        and any(abs(value - b) > 1e-12 and round(value, digits) == b for b in bounds)
    ):
        digits += 1
    return number(value, digits)


def counts(numerator: int | None, denominator: int | None, size: int) -> str:
    return f"{size:,}" if numerator is None else f"{numerator:,}/{denominator:,}"


def status(finding: Finding) -> str:
    if finding.waiver:
        return "waived"
    return "warn" if finding.severity == "warn" and finding.verdict == "fail" else finding.verdict


def requirement(finding: Finding) -> str:
    bounds = finding.bounds
    return {
        "ratio": f"ratio {bounds}",
        "difference": f"difference within {bounds.max or 0:g}",
        "significance": f"no significant gap at {bounds.min or 0:g}",
        "overall": f"overall {bounds}",
    }[finding.kind]


def headline(results: Results) -> str:
    gated = results.gated
    phrase = {
        "pass": "meets the policy",
        "fail": "does not meet the policy",
        "inconclusive": "cannot be shown to meet the policy",
    }[results.verdict]
    return f"{results.verdict.upper()}: {gated.label} {phrase}"


def rows_account(account: Account) -> str:
    parts = [f"{account.read:,} rows read", f"{account.used:,} used"]
    if account.filtered:
        parts.append(f"{account.filtered:,} filtered out")
    return ", ".join([*parts, *(f"{rows:,} dropped ({reason})" for reason, rows in account.dropped.items())])

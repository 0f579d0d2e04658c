"""The bias regression: forecast ~ observed + group + observed × group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from fairpromote import Chart, Evidence, Floats, Ints, Policy, Section, SectionTable, Series, defined

_FULL_LEVERAGE = 1 - 1e-9


def sections(evidence: Evidence, policy: Policy) -> Iterator[Section]:
    cohort, forecast = evidence.cohort, evidence.scores.prediction
    if forecast is None or cohort.outcome is None or cohort.outcome.value is None:
        return
    observed = cohort.outcome.value
    person = np.arange(len(cohort)) if cohort.person is None else cohort.person
    reach = float(ndtri(0.5 + policy.confidence / 2))
    for name in policy.protected:
        attribute = cohort.attributes[name]
        groups = attribute.groups
        present = np.flatnonzero(groups.sizes).tolist()
        if len(present) < 2:
            continue
        reference = attribute.reference if attribute.reference in present else int(np.argmax(groups.sizes))
        own = {code: groups.codes == code for code in sorted(present, key=lambda code: code != reference)}
        lines = {code: fit_line(observed[who], forecast[who], person[who]) for code, who in own.items()}
        base, base_variance = lines[reference]
        terms: list[Any] = list(zip(("intercept", "observed"), base, base_variance, strict=True))
        for code in list(own)[1:]:
            group, (line, variance) = groups.names[code], lines[code]
            terms += zip((group, f"observed × {group}"), line - base, variance + base_variance, strict=True)
        curves = []
        for code, (line, _) in lines.items():
            ends = np.array([observed[own[code]].min(), observed[own[code]].max()])
            curves.append(
                Series(groups.names[code], ends.tolist(), list(map(defined, line[0] + line[1] * ends)))
            )
        rows = [_row(reach, *term) for term in terms]
        yield Section(
            f"Bias regression by {name}",
            f"Held-out forecast ~ observed + group + observed × group, against {groups.names[reference]}. "
            "If people who went on to do equally well were forecast alike, each group's two terms would be 0. "
            f"Intervals are {policy.confidence:.0%}, from robust standard errors.",
            [SectionTable("Coefficients", ("term", "estimate", "low", "high", "p"), rows)],
            [Chart("Forecast against observed", "line", "observed", "forecast", curves)],
        )


def fit_line(x: Floats, y: Floats, person: Ints) -> tuple[Floats, Floats]:
    """Intercept and slope with their HC3 variances, one person's rows taken together; NaN where undefined.

    With every term interacted, the whole regression is one such line for each group.
    """
    undefined = np.full(2, np.nan)
    if x.min() == x.max():
        return undefined, undefined
    design = np.column_stack([np.ones(len(x)), x])
    weights = np.linalg.pinv(design)
    line = weights @ y
    leverage = np.einsum("ij,ji->i", design, weights)
    if leverage.max() > _FULL_LEVERAGE:
        return line, undefined
    influence = weights * (y - design @ line) / (1 - leverage)
    return line, np.array([np.sum(np.bincount(person, part) ** 2) for part in influence])


def _row(reach: float, term: str, estimate: float, variance: float) -> tuple[Any, ...]:
    error = np.sqrt(variance)
    p_value = 2 * ndtr(-abs(estimate) / error) if error > 0 else np.nan
    return term, *map(defined, (estimate, estimate - reach * error, estimate + reach * error, p_value))

"""How near the forecasts came, for everybody and in each group."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairpromote import Bools, Evidence, Floats, Section, SectionTable, defined
from fairpromote.plugins.predictors.impact.intervals import COVERAGE, HIGH, LOW

_COLUMNS = ("group", "people", "R²", "past-adjusted R²", "mean error", "interval covers", "mean width")


def sections(evidence: Evidence, today: Floats) -> Iterator[Section]:
    cohort, forecast, extra = evidence.cohort, evidence.scores.prediction, evidence.scores.extra
    if forecast is None or cohort.outcome is None or cohort.outcome.value is None:
        return
    future = cohort.outcome.value
    low, high = (extra.get(name, np.full(len(future), np.nan)) for name in (LOW, HIGH))
    covered = np.where(np.isnan(low), np.nan, (low <= future) & (future <= high))

    def row(group: str, who: Bools) -> tuple[Any, ...]:
        errors = forecast[who] - future[who]
        fits = (_explained(errors, values[who]) for values in (future, future - today))
        means = (errors.mean(), covered[who].mean(), (high - low)[who].mean())
        return group, len(errors), *map(defined, (*fits, *means))

    tables = [SectionTable("Everybody", _COLUMNS, [row("(all)", np.ones(len(future), dtype=bool))])]
    for name, attribute in cohort.attributes.items():
        groups = attribute.groups.present()
        rows = [row(group, groups.codes == code) for code, group in enumerate(groups.names)]
        tables.append(SectionTable(name, _COLUMNS, rows))
    yield Section(
        "Forecasts by group",
        "All are held out. A mean error below zero is a group that was forecast too low. Each forecast has an "
        f"interval that is meant to cover the outcome for {COVERAGE:.0%} of people; it reads no group.",
        tables,
    )


def _explained(errors: Floats, values: Floats) -> float:
    return float(1 - np.mean(errors**2) / values.var()) if np.ptp(values) > 0 else np.nan

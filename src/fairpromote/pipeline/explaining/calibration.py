"""Whether a score means the same for every group."""

from typing import Any

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.audit.auditor import Audit
from fairpromote.audit.stats.estimates import Estimates
from fairpromote.audit.stats.intervals import value_limits
from fairpromote.audit.summaries import defined
from fairpromote.host.sections import Chart, Section, SectionTable, Series
from fairpromote.pipeline.explaining.bands import BANDS, bands_of


def calibration(audit: Audit, name: str, rows: Ints) -> Section:
    observed: Any = audit.observed
    groups, score, positive = (
        audit.attributes[name].groups.take(rows),
        observed.score[rows],
        observed.outcome.positive[rows],
    )
    bands = bands_of(score, most=5 if len(rows) < 2000 else BANDS)
    table: list[Any] = []
    curves = []
    for code in np.flatnonzero(groups.sizes):
        own = groups.codes == code
        people = np.bincount(bands[own])
        used = np.flatnonzero(people)
        mean, rate = (
            np.bincount(bands[own], values[own])[used] / people[used] for values in (score, positive)
        )
        limits = value_limits(Estimates("share", rate, people[used] * 1.0), audit.tail)
        for band, *numbers in zip(used, mean, rate, *limits, strict=True):
            table.append((groups.names[code], int(band), int(people[band]), *map(defined, numbers)))
        curves.append(Series(groups.names[code], mean.tolist(), rate.tolist()))
    columns = ("group", "band", "people", "mean score", "positive rate", "low", "high")
    return Section(
        f"Calibration by {name}",
        "If a score means the same for every group, people in one band of scores succeed equally often.",
        [SectionTable("Outcome by band of score", columns, table)],
        [Chart("Outcome against score", "line", "mean score", "positive rate", curves)],
    )

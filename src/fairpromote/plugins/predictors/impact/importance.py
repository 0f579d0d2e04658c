"""What the fitted models lean on, and which settings tuning chose."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairpromote import Chart, Evidence, Floats, Ints, People, Section, SectionTable, Series, key
from fairpromote.plugins.predictors.impact.models import Forecaster
from fairpromote.plugins.predictors.impact.today import Today

_SAMPLE = 1000
_CHARTED = 12


def sections(evidence: Evidence, today_column: str, seed: int) -> Iterator[Section]:
    features, today = evidence.features, evidence.cohort.table.numbers(today_column)
    # Drawn from an order set by content, so that shuffling the file changes nothing.
    order = np.lexsort([today, pd.util.hash_pandas_object(features, index=False).to_numpy()])
    random = np.random.default_rng(seed)
    chosen = random.permutation(order)[:_SAMPLE]
    donors = np.roll(chosen, 1)
    moved = np.zeros(features.shape[1])
    for at, model in enumerate(evidence.models):
        share = slice(at, None, len(evidence.models))
        if len(chosen[share]):
            moved += _movement(model, features, today, today_column, chosen[share], donors[share])
    moved /= len(chosen)
    ranked = sorted(zip(map(str, features), moved.tolist(), strict=True), key=lambda entry: -entry[1])
    rows = [(name, change, change / moved.sum() if change else 0.0) for name, change in ranked]
    names, changes = zip(*ranked[:_CHARTED], strict=True)
    measure = "mean change in forecast"
    yield Section(
        "Feature importances",
        "How far the forecast moves, on average, when one feature is swapped for another person's. It describes "
        "the model before any mitigation. Features that carry the same information share the credit.",
        [SectionTable("Importance", ("feature", measure, "share"), rows)],
        [Chart("Leading features", "bar", "feature", measure, [Series("change", names, changes)])],
        by_group=False,
    )
    tuned = Counter(
        (task, ", ".join(f"{name} = {value}" for name, value in settings.items()))
        for model in evidence.models
        for task, settings in model.tuned.items()
        if settings
    )
    if tuned:
        table = SectionTable(
            "Chosen", ("task", "settings", "fits"), [(*k, n) for k, n in sorted(tuned.items())]
        )
        text = "Each fit chose by cross-validation among its own training people, never on those it scored."
        yield Section("Tuned settings", text, [table], by_group=False)


def _movement(
    model: Forecaster,
    features: pd.DataFrame,
    today: Floats,
    today_column: str,
    own: Ints,
    donors: Ints,
) -> Floats:
    """For each feature, the total change in these people's forecasts when they take the donors' values of it."""
    # A copy of the people for each feature swapped, and a last one untouched.
    copies = features.shape[1] + 1
    rows = {name: np.tile(own, (copies, 1)) for name in features}
    start = np.tile(today[own], (copies, 1))
    for at, name in enumerate(features):
        rows[name][at] = donors
        if key(name) == key(today_column):
            start[at] = today[donors]
    stacked = pd.DataFrame({name: features[name].array[rows[name].ravel()] for name in features})
    assert model.regression is not None
    forecasts = model.regression.forecast(People(features=stacked, records=Today(start.ravel()))).reshape(
        copies, -1
    )
    return np.abs(forecasts[:-1] - forecasts[-1]).sum(axis=1)

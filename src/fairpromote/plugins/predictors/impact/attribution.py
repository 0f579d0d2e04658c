"""Each feature's part in a forecast, from which a candidate's reasons are drawn."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fairpromote import Floats, People, key


def typical_of(people: People) -> People:
    """The record of the person whose count today is the median."""
    return People(features=people.features, records=people.records).take(
        np.argsort(people.records.value, kind="stable")[[len(people) // 2]]
    )


def contributions(
    forecast: Callable[[People], Floats], typical: People, people: People
) -> pd.DataFrame | None:
    """How the forecast moves as the typical record turns into each person's, one feature at a time.

    Today's count moves with its own column. The order of the features matters, so both are taken.
    """
    names, today = list(typical.features), people.records
    if key(today.column) not in map(key, names):
        return None
    features = people.features.reset_index(drop=True)
    start = typical.take(np.zeros(len(people), dtype=np.int64))
    moves = {name: np.zeros(len(people)) for name in names}
    for order in (names, names[::-1]):
        record, count = start.features.copy(), start.records
        before = forecast(typical)
        for name in order:
            record[name] = features[name]
            count = today if key(name) == key(today.column) else count
            after = forecast(People(features=record, records=count))
            moves[name] += (after - before) / 2
            before = after
    return pd.DataFrame(moves)

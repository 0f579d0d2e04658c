"""Summary statistics of a table's columns, overall and by group."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.cohort.model import UNKNOWN, Account
from fairpromote.cohort.rows import drop_non_records
from fairpromote.errors import DataError
from fairpromote.names import key
from fairpromote.tables.kinds import MAX_CATEGORIES, Variable, are_too_varied, names_people, read_variable
from fairpromote.tables.table import Table

PERCENTILES = (0, 5, 10, 25, 50, 75, 90, 95, 100)
MAX_BINS = 24
DENSITY_POINTS = 256


@dataclass(frozen=True)
class Moments:
    """NaN where there are too few values. The deviation is the sample's, over n - 1."""

    mean: float
    deviation: float
    percentiles: Floats

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        known = np.sort(values[~np.isnan(values)])
        if not len(known):
            return cls(np.nan, np.nan, np.full(len(PERCENTILES), np.nan))
        deviation = (known - known[0]).std(ddof=1) if len(known) > 1 else np.nan
        return cls(float(known.mean()), float(deviation), np.percentile(known, PERCENTILES))


@dataclass(frozen=True)
class Association:
    """Between two columns, over the rows that have both."""

    first: str
    second: str
    rows: int
    covariance: float
    correlation: float


@dataclass(frozen=True)
class Sample:
    """Everybody, or one group."""

    label: str
    size: int
    variables: list[Variable]

    @property
    def numbers(self) -> dict[str, Floats]:
        return {v.name: v.values for v in self.variables if v.values is not None and v.kind != "date"}

    def associations(self) -> list[Association]:
        import pandas as pd

        if len(names := list(self.numbers)) < 2:
            return []
        frame = pd.DataFrame(self.numbers)
        known = [~np.isnan(values) for values in self.numbers.values()]
        covariance, correlation = frame.cov(min_periods=2).to_numpy(), frame.corr().to_numpy()
        return [
            Association(
                names[i],
                names[j],
                int(np.count_nonzero(known[i] & known[j])),
                float(covariance[i, j]),
                float(correlation[i, j]),
            )
            for i, j in combinations(range(len(names)), 2)
        ]


@dataclass(frozen=True)
class Description:
    account: Account
    notes: list[str]
    overall: Sample
    by: str | None
    groups: list[Sample]


def describe(
    table: Table, by: str | None = None, columns: Sequence[str] = (), ids: Sequence[str] = ()
) -> Description:
    """`columns` limits what is described, and `ids` adds to the columns whose values are never shown."""
    read = len(table)
    for name in (*columns, *ids, *([by] if by else [])):
        table.column(name)
    may_total = [
        name
        for name in table.columns
        if table.column(name).distinct[1].str.contains("total", case=False).any()
    ]
    table, dropped = drop_non_records(table, may_total)
    wanted, hidden = set(map(key, columns or table.columns)), set(map(key, ids))
    variables = [
        read_variable(table, name, key(name) in hidden) for name in table.columns if key(name) in wanted
    ]
    notes = list(table.sheet.notes)
    if unnamed := len(table.sheet.header) - len(table.columns):
        notes.append(f"Columns left out for having no header: {unnamed:,}.")
    groups = []
    if by:
        labels = table.labels(by)
        if key(by) in hidden or names_people(table, by) or are_too_varied(labels):
            raise DataError(
                f"{table.sheet.name}, column {by!r}: its {len(labels.names):,} values look like ids, names or "
                f"amounts. Give --by a column of up to {MAX_CATEGORIES:,} groups, with two rows a group on average."
            )
        others = [variable for variable in variables if key(variable.name) != key(by)]
        for code, label in [*enumerate(labels.names), (-1, UNKNOWN)]:
            if len(rows := np.flatnonzero(labels.codes == code)):
                groups.append(Sample(label, len(rows), [variable.take(rows) for variable in others]))
    return Description(
        Account(read, 0, dropped), notes, Sample("everybody", len(table), variables), by, groups
    )


def bin_edges(values: Floats) -> Floats:
    """Equal bins. For whole numbers, each holds equally many of them, so that the bars do not comb."""
    known = values[~np.isnan(values)]
    bins = min(int(np.ceil(2 * len(known) ** (1 / 3))), MAX_BINS)
    low, high = known.min(), known.max()
    if (known != known.round()).any() or high - low > 1e6:
        return np.linspace(low, high, bins + 1) if high > low else low + np.array([-0.5, 0.5])
    width = np.ceil((high - low + 1) / bins)
    return low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)


def density(values: Floats) -> tuple[Floats, Floats] | None:
    """A Gaussian kernel estimate with Scott's bandwidth, binned so that its cost is linear in the rows."""
    from scipy.ndimage import gaussian_filter1d

    known = values[~np.isnan(values)]
    bandwidth = Moments.of(known).deviation * max(len(known), 1) ** -0.2
    if not bandwidth > 1e-12 * np.abs(known).max(initial=0):
        return None
    grid, step = np.linspace(
        known.min() - 3 * bandwidth, known.max() + 3 * bandwidth, DENSITY_POINTS, retstep=True
    )
    part, below = np.modf((known - grid[0]) / step)
    at = below.astype(np.int64)
    mass = np.bincount(at, 1 - part, DENSITY_POINTS + 1) + np.bincount(at + 1, part, DENSITY_POINTS + 1)
    return grid, gaussian_filter1d(mass[:-1], bandwidth / step, mode="constant") / (len(known) * step)

"""A table's description as sections, which the terminal and the HTML page both draw."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fairpromote.arrays import Floats
from fairpromote.cohort.description import PERCENTILES, Description, Moments, Sample, bin_edges, density
from fairpromote.host.sections import Chart, Section, SectionTable, Series, Value
from fairpromote.report.blocks import Page, Room, section_part
from fairpromote.report.parts.rows import rows_account
from fairpromote.tables.kinds import Variable

MAX_CHARTED_GROUPS = 6
RARE = "(values on one row only)"
_PERCENTILES = ("min", *(f"{percent}%" for percent in PERCENTILES[1:-1]), "max")


def describe_page(title: str, description: Description, for_html: bool = False) -> Page:
    """The page for HTML has longer tables, and charts."""
    sections = [*description_sections(description), *(distribution_sections(description) if for_html else ())]
    return Page(title, [section_part(section, Room(1200 if for_html else 40)) for section in sections])


def description_sections(description: Description) -> Iterator[Section]:
    overall, by = description.overall, description.by
    columns = [(v.name, v.kind, v.known, overall.size - v.known, v.distinct) for v in overall.variables]
    yield Section(
        "Columns",
        " ".join([f"{rows_account(description.account)}.", *description.notes]),
        [
            SectionTable(
                "Ids and names are only counted", ("column", "kind", "count", "gaps", "distinct"), columns
            )
        ],
    )
    shown = {v.name: _shown_values(v) for v in overall.variables if v.kind == "category"}
    yield Section("Everybody", tables=list(_tables(overall, shown)))
    if by:
        sizes = [(group.label, group.size, group.size / overall.size) for group in description.groups]
        yield Section(f"By {by}", tables=[SectionTable("Groups", (by, "rows", "share"), sizes)])
        for group in description.groups:
            yield Section(f"{by}: {group.label}", tables=list(_tables(group, shown)))


def _figure(value: float) -> Value:
    """Whole from a thousand up, and never a small number that would be printed as zero."""
    if math.isnan(value):
        return None
    if abs(value) >= 1e15 or 0 < abs(value) < 0.01:
        return f"{value:.3g}"
    return round(value) if abs(value) >= 1000 or value == round(value) else float(value)


def _day(days: float) -> Value:
    return None if math.isnan(days) else str(np.datetime64(math.floor(days), "D"))


def _shown_values(variable: Variable) -> list[int]:
    """The codes of the categories that several rows share, commonest first."""
    assert variable.labels is not None
    sizes = variable.labels.sizes
    return [code for code in np.argsort(-sizes, kind="stable").tolist() if sizes[code] > 1]


def _tables(sample: Sample, shown: dict[str, list[int]]) -> Iterator[SectionTable]:
    means: list[Sequence[Value]] = []
    percentiles: list[Sequence[Value]] = []
    dates: list[Sequence[Value]] = []
    categories = []
    for variable in sample.variables:
        counts = (variable.name, variable.known, sample.size - variable.known)
        if variable.kind == "category":
            categories.append(_category_table(variable, shown[variable.name], sample.size))
        elif variable.values is not None:
            moments = Moments.of(variable.values)
            if variable.kind == "date":
                dates.append((*counts, *map(_day, moments.percentiles[[0, PERCENTILES.index(50), -1]])))
            else:
                means.append((*counts, _figure(moments.mean), _figure(moments.deviation)))
                percentiles.append((variable.name, *map(_figure, moments.percentiles)))
    pairs = [
        (pair.first, pair.second, pair.rows, _figure(pair.covariance), _defined(pair.correlation))
        for pair in sorted(
            sample.associations(), key=lambda pair: -np.nan_to_num(abs(pair.correlation), nan=-1)
        )
    ]
    tables = [
        SectionTable(
            "Means and standard deviations", ("column", "count", "gaps", "mean", "deviation"), means
        ),
        SectionTable("Percentiles", ("column", *_PERCENTILES), percentiles),
        SectionTable(
            "Pairs, the most correlated first", ("column", "with", "rows", "covariance", "correlation"), pairs
        ),
        SectionTable("Dates", ("column", "count", "gaps", "earliest", "median", "latest"), dates),
        *categories,
    ]
    return (table for table in tables if table.rows)


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value


def _category_table(variable: Variable, shown: list[int], size: int) -> SectionTable:
    assert variable.labels is not None
    sizes = variable.labels.sizes
    counts = [(variable.labels.names[code], sizes[code]) for code in shown]
    counts += [(RARE, variable.known - sizes[shown].sum()), ("(gaps)", size - variable.known)]
    rows = [(name, int(count), float(count / size)) for name, count in counts if count]
    return SectionTable(f"Counts of {variable.name}", (variable.name, "rows", "share"), rows)


def distribution_sections(description: Description) -> Iterator[Section]:
    """Histograms and densities of each number, for everybody and then for the groups, a few to a chart."""
    groups = description.groups
    panels = [("", [description.overall])] + [
        (f", by {description.by}", groups[start : start + MAX_CHARTED_GROUPS])
        for start in range(0, len(groups), MAX_CHARTED_GROUPS)
    ]
    for name, values in description.overall.numbers.items():
        edges, charts = bin_edges(values), []
        for suffix, samples in panels:
            parts = {s.label: s.numbers[name] for s in samples if name in s.numbers}
            bars = [_bars(label, part, edges) for label, part in parts.items() if not np.isnan(part).all()]
            curves = [
                Series(k, *(a.tolist() for a in found))
                for k, part in parts.items()
                if (found := density(part))
            ]
            charts += [
                Chart(f"Histogram of {name}{suffix}", "bar", name, "share of rows", bars),
                Chart(f"Density of {name}{suffix}", "line", name, "density", curves),
            ]
        yield Section(f"Distribution of {name}", charts=[chart for chart in charts if chart.series])


def _bars(label: str, values: Floats, edges: Floats) -> Series:
    counts, _ = np.histogram(values[~np.isnan(values)], edges)
    return Series(label, ((edges[:-1] + edges[1:]) / 2).tolist(), (counts / counts.sum()).tolist())

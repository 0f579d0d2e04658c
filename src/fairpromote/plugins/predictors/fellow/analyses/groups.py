"""How the way to election differs between groups."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairpromote import Attribute, Chart, Floats, Section, SectionTable, Series, survival_section
from fairpromote.plugins.predictors.fellow.analyses.careers import MAX_LINES, Careers, members
from fairpromote.plugins.predictors.fellow.graph import HOPS

AGE = "years since the first paper"
WAIT_BAND = 5


def time_to_election(careers: Careers, attribute: Attribute) -> Section:
    election = careers.election
    people = np.flatnonzero(election.last_row >= 0)
    first_paper = election.as_of - election.panel.age[election.last_row[people]]
    elected = election.elected[people]
    return survival_section(
        f"Time to election by {attribute.name}",
        attribute.groups.take(people),
        np.minimum(elected, election.known_through) - first_paper,
        elected <= election.known_through,
        np.maximum(election.first_election - first_paper, 0) - 1,
        event_name="elected",
        text=f"Years from the first paper, for everybody with one by {election.as_of}. They are watched from "
        f"the first election, in {election.first_election}, through {election.known_through}.",
    )


def pace(careers: Careers, attribute: Attribute) -> Section:
    """The paper's comparison among Fellows: alpha and years to election, and the curve behind alpha."""
    groups, fellow = attribute.groups, careers.fellow
    reference = attribute.reference
    if reference is None:
        reference = int(np.bincount(groups.codes[fellow & groups.known], minlength=1).argmax())
    everybody = np.ones(len(fellow), dtype=bool)
    measures = {"years to election": careers.years_to_election}
    for count in ("papers", "citations"):
        if count in careers.values:
            measures[f"alpha of {count}"] = careers.at_election(f"{count}_alpha", everybody)
    rows = []
    for measure, values in measures.items():
        others = values[fellow & (groups.codes == reference)]
        for code, (name, who) in enumerate(members(attribute)):
            own = values[fellow & who]
            p_value = None if code == reference else _mann_whitney(own, others, careers.fewest)
            rows.append((measure, name, careers.count(len(own)), careers.median(own), p_value))
    against = f" The test is against {groups.names[reference]}." if groups.names else ""
    return Section(
        f"Fellows' pace by {attribute.name}",
        f"Those elected by {careers.election.as_of}, as they stood when elected. Alpha is the slope of the log "
        f"of the running total on the log of the career year: above 1, output is speeding up.{against} It "
        "leaves out those still waiting, whom the time to election counts. Figures for fewer than "
        f"{careers.fewest} people are blank.",
        [
            SectionTable("", ("measure", "group", "Fellows", "median", "Mann-Whitney p"), rows),
            _alpha_classes(careers, attribute, measures),
        ],
        [*_output_curves(careers, attribute), *_waits(careers, attribute)],
    )


def _alpha_classes(careers: Careers, attribute: Attribute, measures: dict[str, Floats]) -> SectionTable:
    rows: list[Any] = []
    for measure in (name for name in measures if name.startswith("alpha")):
        for name, who in members(attribute):
            # Rounded, or a steady paper a year would fall either side of 1 by chance.
            alpha = measures[measure][careers.fellow & who].round(4)
            classes = (alpha <= 1, (alpha > 1) & (alpha < 2), alpha >= 2)
            shares = [float(inside.mean()) if len(alpha) >= careers.fewest else None for inside in classes]
            rows.append((measure, name, careers.count(len(alpha)), *shares))
    columns = ("measure", "group", "Fellows", "up to 1", "between 1 and 2", "2 and over")
    return SectionTable("Shares by alpha", columns, rows)


def _output_curves(careers: Careers, attribute: Attribute) -> Iterator[Chart]:
    panel, fellow = careers.election.panel, careers.fellow
    yearly_mean = np.ones(len(panel.length))
    yearly_mean[panel.author[careers.row_at_election[fellow]]] = careers.at_election(
        "papers_per_year", fellow
    )
    output = careers.values["papers"].to_numpy() / yearly_mean[panel.author]
    titles = {"mean": "Papers so far, over the yearly mean at election", "std": "Its standard deviation"}
    for summary, title in titles.items():
        lines = [
            careers.by_age(name, output, fellow & who, summary) for name, who in members(attribute, MAX_LINES)
        ]
        yield from _chart(title, "years' worth of papers", lines)


def _waits(careers: Careers, attribute: Attribute) -> list[Chart]:
    """The distribution of years to election, in bands."""
    waits = {
        name: careers.years_to_election[careers.fellow & who] for name, who in members(attribute, MAX_LINES)
    }
    waits = {name: own for name, own in waits.items() if len(own) >= careers.fewest}
    if not waits:
        return []
    starts = range(0, int(max(map(max, waits.values()))) + 1, WAIT_BAND)
    bands = [f"{start} to {start + WAIT_BAND - 1}" for start in starts]
    series = [
        Series(
            name, bands, (np.bincount(own.astype(int) // WAIT_BAND, minlength=len(bands)) / len(own)).tolist()
        )
        for name, own in waits.items()
    ]
    return [Chart("Years to election", "bar", AGE, "share of the group's Fellows", series)]


def _mann_whitney(own: Floats, others: Floats, fewest: int) -> float | None:
    from scipy.stats import mannwhitneyu

    if min(len(own), len(others)) < fewest:
        return None
    return float(mannwhitneyu(own, others).pvalue) if np.ptp(np.concatenate([own, others])) else 1.0


def collaboration(careers: Careers, attribute: Attribute) -> Section | None:
    if "fellows_within_1" not in careers.values:
        return None
    election = careers.election
    fates = {
        "elected": careers.fellow,
        "waiting": (election.elected > election.as_of) & (election.last_row >= 0),
    }
    measures = {
        f"{label}, {hops} hop{'s' * (hops > 1)}": f"{column}_{hops}"
        for label, column in (("Fellows", "fellows_within"), ("Papers", "papers_towards_fellows"))
        for hops in range(1, HOPS + 1)
    }
    rows = []
    for name, who in members(attribute):
        for fate, theirs in fates.items():
            people = int((who & theirs).sum())
            means = [
                float(careers.at_election(column, who & theirs).mean()) if people >= careers.fewest else None
                for column in measures.values()
            ]
            rows.append((name, fate, careers.count(people), *means))
    lines = {
        f"{name}, {fate}": who & theirs
        for name, who in members(attribute, MAX_LINES // 2)
        for fate, theirs in fates.items()
    }
    charts = []
    for title, column in measures.items():
        values = careers.values[column].to_numpy()
        charts += _chart(title, "mean", [careers.by_age(label, values, who) for label, who in lines.items()])
    return Section(
        f"Collaboration with Fellows by {attribute.name}",
        f"Means in the year of election, or in {election.as_of} for those still waiting; the charts follow the "
        "years up to then. Sitting Fellows are counted within so many hops. Papers are those with a co-author through whom "
        "a Fellow is that near, counted once for each such co-author.",
        [SectionTable("", ("group", "who", "people", *measures), rows)],
        charts,
    )


def _chart(title: str, unit: str, lines: list[Series]) -> list[Chart]:
    """One chart over career age, or none if every line is empty."""
    drawn = [line for line in lines if line.x]
    return [Chart(title, "line", AGE, unit, drawn)] if drawn else []

"""What Fellows looked like when elected, and what changed afterwards."""

from typing import Any

import numpy as np

from fairpromote import Attribute, Bools, Floats, Ints, Section, SectionTable
from fairpromote.plugins.predictors.fellow.analyses.careers import Careers, members
from fairpromote.plugins.predictors.fellow.trajectories import alpha

YEARS_EACH_SIDE = 3
PERIOD = 5
ALL_FIELDS = "(all)"
_AT_ELECTION = ("papers", "citations", "h_index", "i10", "coauthors", "fellows_within_1")


def before_and_after(careers: Careers, attribute: Attribute) -> Section | None:
    election = careers.election
    settled = careers.fellow & (careers.years_to_election >= YEARS_EACH_SIDE - 1)
    people = np.flatnonzero(settled & (election.elected + YEARS_EACH_SIDE <= election.as_of))
    if not len(people):
        return None
    then, now = careers.row_at_election[people], election.last_row[people]
    measures: dict[str, tuple[Floats, Floats]] = {}
    for count in ("papers", "citations"):
        if count in careers.values:
            before = careers.values[f"{count}_alpha"].to_numpy()[then]
            measures[f"alpha of {count}"] = before, _alpha_after(careers, count, then, now)
    if "citations" in careers.values:
        citations, papers = (careers.values[count].to_numpy() for count in ("citations", "papers"))
        measures["citations per paper"] = citations[then] / papers[then], citations[now] / papers[now]
    rows = []
    for measure, (before, after) in measures.items():
        for name, who in members(attribute):
            own = who[people]
            medians = (careers.median(values[own]) for values in (before, after, after - before))
            rows.append((measure, name, careers.count(own.sum()), *medians))
    return Section(
        f"Before and after election by {attribute.name}",
        f"Medians for Fellows with at least {YEARS_EACH_SIDE} years on each side, up to {election.as_of}. Alpha "
        "is fitted on each side's years alone. Citations per paper are the totals at election and at the end.",
        [SectionTable("", ("measure", "group", "Fellows", "before", "after", "change"), rows)],
    )


def _alpha_after(careers: Careers, count: str, then: Ints, now: Ints) -> Floats:
    rows = then[:, None] + np.arange(1, (now - then).max() + 1)
    within = rows <= now[:, None]
    rows = np.minimum(rows, now[:, None])
    career_year = np.where(within, careers.election.panel.age[rows] + 1, 0)
    return alpha(careers.values[count].to_numpy()[rows], career_year)[:, -1]


def quartiles_at_election(careers: Careers) -> Section | None:
    election, fellow = careers.election, careers.fellow
    if fellow.sum() < careers.fewest:
        return None
    ids, papers = election.ids[fellow], election.panel.by_field
    elected = election.honours.reindex(papers["author"]).to_numpy(float)
    papers = papers[papers["author"].isin(ids) & (papers["year"] <= elected)]
    totals = papers.groupby(["author", "field"], as_index=False)["papers"].sum()
    largest = totals.sort_values("papers", ascending=False, kind="stable").drop_duplicates("author")
    main_field = largest.set_index("author")["field"].reindex(ids).fillna("").to_numpy(object)
    measures = {"years to election": careers.years_to_election[fellow]}
    measures |= {name: careers.at_election(name, fellow) for name in _AT_ELECTION if name in careers.values}
    fields = {ALL_FIELDS: np.ones(len(ids), dtype=bool)}
    fields |= {name: main_field == name for name in sorted(set(main_field) - {""})}
    years = election.elected[fellow]
    periods = {
        f"{start} to {min(start + PERIOD - 1, election.as_of)}": (years >= start) & (years < start + PERIOD)
        for start in range(election.first_election // PERIOD * PERIOD, election.as_of + 1, PERIOD)
    }

    def table(kind: str, parts: dict[str, Bools]) -> SectionTable:
        rows: list[Any] = [
            (name, int(who.sum()), *(_quartiles(values[who]) for values in measures.values()))
            for name, who in parts.items()
            if who.sum() >= careers.fewest
        ]
        return SectionTable(f"By {kind}", (kind, "Fellows", *measures), rows)

    text = (
        f"Lower quartile / median / upper quartile for those elected by {election.as_of}, by the field of most "
        f"of their papers until then and by the period of their election. Fields and periods with fewer than "
        f"{careers.fewest} are in the first row only."
    )
    return Section(
        "Quartiles at election", text, [table("field", fields), table("period", periods)], by_group=False
    )


def _quartiles(values: Floats) -> str:
    return " / ".join(f"{value:.8g}" for value in np.quantile(values, [0.25, 0.5, 0.75]))

"""The summary tables of New York City's Local Law 144 (6 RCNY 5-301 and 5-303)."""

from collections.abc import Iterator
from typing import Any

from fairpromote.report.blocks import Block, Part, Remarks, Table
from fairpromote.report.view import View
from fairpromote.report.words.numbers import WITHHELD, number, people, percent

EXCLUDABLE_SHARE = 0.02


def _is_scored(view: View) -> bool:
    return view.policy.selection is not None and view.policy.selection.rule == "above_median"


def disclosure_tables(view: View) -> list[dict[str, Any]]:
    """For each attribute, every category's rate over the highest, on the whole sample whatever the pools."""
    gated, tables = view.gated, []
    for attribute in view.policy.attributes:
        rules = (each.exclude_below for each in view.requirements if each.attribute == attribute)
        rule = next(filter(None, rules), None)
        # The law lets only categories under 2% go without a ratio, whatever the policy excludes.
        rows = gated.impact_ratios(attribute, rule, EXCLUDABLE_SHARE)
        unknown = gated.unknown(attribute)
        tables.append(
            {"attribute": attribute, "categories": rows, "unknown": unknown[1] if unknown else None}
        )
    return tables


def disclosure_part(view: View) -> Iterator[Part]:
    if view.policy.disclosure is None:
        return
    facts, scored = view.provenance.facts, _is_scored(view)
    source = facts["data"]["file"] or "a data frame"
    items: list[Block] = [
        f"Date of this calculation: {facts['date'][:10]}. Source of the data: {source}. "
        "The law requires an independent auditor, and these tables do not replace one."
    ]
    if scored and view.policy.pools:
        items.append("The median is taken within each pool here, while the law takes the whole sample's.")
    columns = ("above the median", "scoring rate") if scored else ("selected", "selection rate")
    for table in disclosure_tables(view):
        rows = [[row["group"], *_cells(row, bool(view.gated.mask))] for row in table["categories"]]
        unknown = "withheld" if table["unknown"] is None else people(table["unknown"])
        items.append(
            Table(f"By {table['attribute']}", ("category", "applicants", *columns, "impact ratio"), rows)
        )
        items.append(Remarks([f"In an unknown category, and so not in this table: {unknown}."]))
    yield Part("Local Law 144 summary", items)


def _cells(row: dict[str, Any], masked: bool) -> list[str]:
    if row["size"] is None:
        return [WITHHELD] * 4
    ratio = WITHHELD if masked and row["impact_ratio"] is None else number(row["impact_ratio"])
    counts = [number(row["size"], 0), number(row["selected"], 0)]
    return [*counts, percent(row["rate"]), "under 2%" if row["excluded"] else ratio]

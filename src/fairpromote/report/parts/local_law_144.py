"""The summary tables of New York City's Local Law 144 (6 RCNY 5-301 and 5-303)."""

from collections.abc import Iterator
from typing import Any

from fairpromote.report.blocks import Block, Part, Remarks, Table
from fairpromote.report.first_page.about import source
from fairpromote.report.view import View
from fairpromote.report.words.numbers import WITHHELD, all_of, number, people, percent

EXCLUDABLE_SHARE = 0.02
_FACTS = {
    "date": "Date of this calculation",
    "first_used": "Date on which the tool came into use",
    "source": "Source of the data",
    "data_explanation": "Explanation of the data",
    "exclusion_reason": "Reason for leaving out categories under 2%",
}
_NEEDS = {
    "first_used": "the date on which the tool came into use (`disclosure.first_used`)",
    "data_explanation": "an explanation of the data (`disclosure.data_explanation`)",
    "exclusion_reason": "the reason for leaving out categories under 2% (`disclosure.exclusion_reason`)",
    "sex": "a table by sex",
    "race": "a table by race/ethnicity",
    "intersection": "a table by sex and race/ethnicity together (`intersect_pairs: true`)",
}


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


def disclosure_record(view: View) -> dict[str, Any] | None:
    if (stated := view.policy.disclosure) is None:
        return None
    tables = disclosure_tables(view)
    excludes = any(row["excluded"] for table in tables for row in table["categories"])
    needed = ["first_used", "data_explanation", *["exclusion_reason"] * excludes]
    attributes = {which: stated.attribute(which, view.policy.protected) for which in ("sex", "race")}
    missing = [key for key in needed if getattr(stated, key) is None]
    missing += [which for which, name in attributes.items() if name is None]
    if all(attributes.values()) and set(attributes.values()) not in [
        {*parts} for parts in view.policy.attributes.values()
    ]:
        missing.append("intersection")
    facts = {"date": view.provenance.made.date(), "source": source(view)}
    return stated.model_dump() | attributes | facts | {"missing": missing, "tables": tables}


def disclosure_part(view: View) -> Iterator[Part]:
    if (record := disclosure_record(view)) is None:
        return
    scored = _is_scored(view)
    facts = [f"{label}: {record[key]}" for key, label in _FACTS.items() if record[key] is not None]
    items: list[Block] = [
        Remarks(facts),
        "The law requires an independent auditor, and these tables do not replace one.",
    ]
    if record["missing"]:
        items.append(
            f"Not ready to publish. It still needs {all_of([_NEEDS[key] for key in record['missing']])}."
        )
    if view.gated.mask:
        items.append("The law asks for every category's count, which `suppress_below` withholds here.")
    if scored and view.policy.pools:
        items.append("The median is taken within each pool here, while the law takes the whole sample's.")
    columns = ("above the median", "scoring rate") if scored else ("selected", "selection rate")
    for table in record["tables"]:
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

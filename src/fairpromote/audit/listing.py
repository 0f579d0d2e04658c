"""From an assessment's arrays to its findings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.audit import notes
from fairpromote.audit.assessment import MOST_CELLS_ADJUSTED, Assessment, GroupAssessment
from fairpromote.audit.comparisons.adjusted import adjusted_pair
from fairpromote.audit.comparisons.measurement import Numbers
from fairpromote.audit.evidence import Cell, out_of_bounds
from fairpromote.audit.findings import VERDICTS, Finding, filled_in, finding_of
from fairpromote.audit.judging import Judgement, marking
from fairpromote.audit.stats.pooling import pool_weights

_ROWS_AT_ONCE = 1000
_MOST_CELLS_IN_FULL = 1000


def findings_of(assessment: Assessment, rows: Ints | None = None) -> Iterator[Finding]:
    """Of these pools or periods; by default, of all that have people."""
    if not isinstance(assessment, GroupAssessment):
        (fields,) = _by_cell(assessment.judgement.measured.numbers, np.zeros(1, dtype=np.intp))
        yield filled_in(
            finding_of(assessment.requirement), fields | _verdict_of(assessment.judgement, (0, 0))
        )
        return
    shown, parties, labels = assessment.shown, assessment.parties, assessment.tallies.rows(assessment.by)
    groups, numbers, named = parties.attribute.groups.names, shown.numbers, parties.reference
    blank = finding_of(assessment.requirement, met_by_construction=assessment.met_by_construction)
    if rows is None:
        rows = np.flatnonzero(labels.sizes * assessment.covered) if labels else np.zeros(1, dtype=np.intp)
    for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
        cells = _by_cell(numbers, some)
        for row, references in zip(some.tolist(), shown.reference[some].tolist(), strict=True):
            place: dict[str, Any] = {assessment.by: labels.names[row]} if assessment.by and labels else {}
            if not assessment.combined and parties.alone[row, 0]:
                size = int(parties.sizes[row].sum())
                yield filled_in(blank, {**place, "size": size, "notes": (notes.TooFewGroups(),)})
            for group, (name, fields) in enumerate(zip(groups, cells, strict=False)):
                if group != named:
                    fields.update(place, group=name, reference=groups[references[group]])
                    yield filled_in(
                        blank, fields | _standing(assessment, fields, (row, group), references[group])
                    )


def leading_findings(by_pool: GroupAssessment, most: int) -> list[Finding]:
    """What is out of bounds in the pools that stand out: those beyond chance, then by the people they fall short."""
    requirement, (own, other) = by_pool.requirement, by_pool.comparison.sides
    outside = out_of_bounds(requirement, by_pool.comparison[requirement.kind.field]) & ~by_pool.excluded
    if not outside.any():
        return []
    weight = pool_weights(np.nan_to_num(own.effective), np.nan_to_num(other.effective))
    short = np.where(outside, np.abs(own.value - other.value) * weight, 0)
    sure = marking(by_pool.beyond_chance, outside.shape)
    order = np.lexsort((-short.max(axis=1), ~sure.any(axis=1)))
    rows = order[outside[order].any(axis=1)][:most]
    if outside.size <= _MOST_CELLS_IN_FULL or requirement.adjusted or not requirement.kind.interval_field:
        found = findings_of(by_pool, rows)
    else:
        # Holm's adjustment would need every pool's test, which is what this spares.
        some = findings_of(_among(by_pool, rows), np.arange(len(rows)))
        found = (replace(finding, p_holm=None, significant=None) for finding in some)
    return [finding for finding in found if finding.is_out_of_bounds]


def _among(by_pool: GroupAssessment, rows: Ints) -> GroupAssessment:
    """With these pools first, and everybody else as one last pool. Chance still allows for them all."""
    pools: Any = by_pool.tallies.pools
    codes = np.full(len(pools.names), len(rows))
    codes[rows] = np.arange(len(rows))
    tallies = replace(by_pool.tallies, pools=pools.recode(codes, [*(pools.names[row] for row in rows), ""]))
    return replace(by_pool, tallies=tallies, pairs=by_pool.comparison.comparisons)


def _verdict_of(judgement: Judgement, cell: Cell) -> dict[str, Any]:
    fields = {
        "verdict": VERDICTS[judgement.verdict[cell]],
        "beyond_chance": bool(judgement.beyond_chance[cell]) if judgement.defined[cell] else None,
        "notes": judgement.notes_on(cell),
        "people_needed": judgement.people_needed.get(cell),
    }
    return fields | {"gating": False, "severity": "warn"} if judgement.warns[cell] else fields


def _standing(
    assessment: GroupAssessment, fields: dict[str, Any], cell: Cell, reference: int
) -> dict[str, Any]:
    if assessment.excluded[cell]:
        return {"verdict": "excluded", "gating": False}
    requirement, tallies, tail = assessment.requirement, assessment.tallies, assessment.tail
    standing = _verdict_of(assessment.judgement, cell)
    standing["significant"] = None if fields["p_holm"] is None else fields["p_holm"] < 2 * tail
    # A group that is absent from a pool or a stage is shown, but it has nobody there to be judged.
    if not fields["size"] and requirement.allows_absence:
        standing["gating"] = False
    if tallies.controls is not None and requirement.metric.name == "selection_rate":
        affordable = (
            requirement.adjusted or not assessment.by or assessment.excluded.size <= MOST_CELLS_ADJUSTED
        )
        if affordable and reference != cell[1] and fields["size"] and fields["reference_size"]:
            standing["adjusted"] = adjusted_pair(
                requirement, tallies, assessment.by, *cell, reference
            ).summary(tail)
    if assessment.trends:
        standing["trend"] = assessment.trends[cell[1]]
    return standing


def _by_cell(numbers: Numbers, rows: Ints) -> Iterator[dict[str, Any]]:
    """Arrays by field, as fields by cell, with None for what is undefined."""
    columns = []
    for values in numbers.values():
        if isinstance(values, tuple):
            pairs = zip(*(end[rows].ravel().tolist() for end in values), strict=True)
            columns.append([(low, high) if low == low and high == high else None for low, high in pairs])
        else:
            columns.append([value if value == value else None for value in values[rows].ravel().tolist()])
    return (dict(zip(numbers, row, strict=True)) for row in zip(*columns, strict=True))

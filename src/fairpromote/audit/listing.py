"""From an assessment's arrays to its findings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fairpromote.arrays import Ints
from fairpromote.audit import notes
from fairpromote.audit.assessment import MOST_CELLS_ADJUSTED, Assessment, GroupAssessment
from fairpromote.audit.comparisons.adjusted import adjusted_pair
from fairpromote.audit.comparisons.measurement import Numbers
from fairpromote.audit.evidence import Cell
from fairpromote.audit.findings import VERDICTS, Finding, filled_in, finding_of
from fairpromote.audit.judging import Judgement
from fairpromote.audit.stats.pooling import pool_weights

_ROWS_AT_ONCE = 1000


def findings_of(assessment: Assessment, rows: Ints | None = None) -> Iterator[Finding]:
    """Of these pools or periods; by default, of all that have people."""
    if not isinstance(assessment, GroupAssessment):
        (fields,) = _by_cell(assessment.judgement.measured.numbers, np.zeros(1, dtype=np.intp))
        yield finding_of(assessment.requirement, **fields, **_verdict_of(assessment.judgement, (0, 0)))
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
    judgement, (own, other) = by_pool.judgement, by_pool.comparison.sides
    outside = judgement.outside & ~by_pool.excluded
    if not outside.any():
        return []
    weight = pool_weights(np.nan_to_num(own.effective), np.nan_to_num(other.effective))
    short = np.where(outside, np.abs(own.value - other.value) * weight, 0)
    order = np.lexsort((-short.max(axis=1), ~judgement.beyond_chance.any(axis=1)))
    rows = order[outside[order].any(axis=1)][:most]
    return [finding for finding in findings_of(by_pool, rows) if finding.is_out_of_bounds]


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

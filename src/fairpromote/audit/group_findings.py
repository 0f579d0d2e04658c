"""From a comparison's arrays to judged findings, one for each pool and group."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from fairpromote.arrays import Bools
from fairpromote.audit.comparison import Comparison, Terms
from fairpromote.audit.findings import Finding
from fairpromote.audit.judging import judge
from fairpromote.audit.stats.significance import holm
from fairpromote.policy.checks import DecideOn

_NEED_TWO_GROUPS = dict.fromkeys(
    (
        "interval",
        "difference_interval",
        "p_value",
        "p_holm",
        "mid_p",
        "z",
        "shortfall",
        "flip_flop",
        "breslow_day_p",
    )
)


def group_findings(
    terms: Terms,
    comparison: Comparison,
    excluded: Bools,
    pools: Sequence[str | None],
    groups: Sequence[str],
    blank: Callable[..., Finding],
    decide_on: DecideOn,
    doubts: Sequence[str],
) -> Iterator[Finding]:
    sizes = comparison.numbers["size"]
    itself = comparison.reference == np.arange(sizes.shape[1])
    tested = np.where(itself | excluded, np.nan, comparison.numbers["p_value"])
    rows = by_cell(comparison.numbers | {"p_holm": holm(tested.ravel())})
    alone = (((sizes > 0) & ~excluded).sum(axis=1) < 2).tolist()
    for pool, (pool_name, references, left_out) in enumerate(
        zip(pools, comparison.reference.tolist(), excluded.tolist(), strict=True)
    ):
        own_doubts = doubts
        if alone[pool]:
            own_doubts = ["There is no other group to compare with.", *doubts]
            note = "There are fewer than two groups to compare."
            yield blank(pool=pool_name, size=int(sizes[pool].sum()), notes=(note,))
        for group, (group_name, row) in enumerate(zip(groups, rows, strict=False)):
            if references[group] == group:
                if terms.reference is not None:
                    continue
                row |= _NEED_TWO_GROUPS
                if terms.kind == "significance" and row["value"] is not None:
                    row["p_holm"] = 1.0
            finding = blank(pool=pool_name, group=group_name, reference=groups[references[group]], **row)
            # A group that is absent from a pool is shown, but it has nobody there to be judged.
            if left_out[group] or (pool_name is not None and not finding.size):
                finding.gating = False
            if left_out[group]:
                finding.verdict = "excluded"
            else:
                finding.significant = None if finding.p_holm is None else finding.p_holm < 2 * terms.tail
                judge(
                    finding,
                    terms.metric,
                    decide_on,
                    partial(_exact_gap, terms, comparison, pool, group),
                    own_doubts,
                )
            yield finding


def _exact_gap(terms: Terms, comparison: Comparison, pool: int, group: int) -> Fraction | None:
    if comparison.reference[pool, group] == group:
        return None
    values = None if terms.kind == "significance" else comparison.exact(pool, group)
    if values is None:
        return None
    return values[0] / values[1] if terms.kind == "ratio" else values[0] - values[1]


def by_cell(numbers: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Arrays by field, as fields by cell, with None for what is undefined."""
    columns = []
    for values in numbers.values():
        if isinstance(values, tuple):
            pairs = zip(values[0].ravel().tolist(), values[1].ravel().tolist(), strict=True)
            columns.append([(low, high) if low == low and high == high else None for low, high in pairs])
        else:
            columns.append([value if value == value else None for value in values.ravel().tolist()])
    return (dict(zip(numbers, row, strict=True)) for row in zip(*columns, strict=True))

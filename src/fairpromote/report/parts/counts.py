"""What is known of each group, whatever the checks ask: its counts, its scores and its real outcome."""

from collections.abc import Iterator

from fairpromote.cohort.model import UNKNOWN
from fairpromote.report.blocks import Part, Room, Table, fitted
from fairpromote.report.charts.scores import score_figures
from fairpromote.report.parts.findings import by_check, own_cells, reference_cells
from fairpromote.report.view import View
from fairpromote.report.words.findings import judged
from fairpromote.report.words.numbers import WITHHELD, number, span

_COLUMNS = {
    "size": "people", "selected": "selected", "selection_rate": "selection rate", "positives": "positive outcome",
    "tpr": "true positive rate", "fpr": "false positive rate", "accuracy": "accuracy", "auc": "AUC",
    "mean_score": "mean score",
}  # fmt: skip


def counts_part(view: View) -> Part:
    tables = []
    for attribute in view.policy.attributes:
        groups = [row for row in view.gated.groups if row["attribute"] == attribute]
        names = [name for name in _COLUMNS if any(row.get(name) is not None for row in groups)]
        rows = [
            [
                row["group"] or UNKNOWN,
                *(WITHHELD if "suppressed" in row else _amount(row.get(n)) for n in names),
            ]
            for row in groups
        ]
        tables.append(Table(f"By {attribute}", [attribute, *(_COLUMNS[name] for name in names)], rows))
    return Part("The counts", tables)


def _amount(value: float | None) -> str:
    return number(value, 0 if isinstance(value, int) else 3)


def scores_part(view: View) -> Iterator[Part]:
    if figures := list(score_figures(view)):
        key = "A box spans a group's middle half, with a line at the median. Whiskers leave out a tenth at each end."
        yield Part("Scores", [key, *figures])


def outcome_part(view: View, room: Room) -> Iterator[Part]:
    if view.outcome is None:
        return
    rows = []
    for block in by_check(finding for finding in view.outcome.findings if finding.group):
        if reference := reference_cells(block):
            rows.append([block[0].attribute, *reference, "reference", ""])
        rows += [[f.attribute, f.group, *own_cells(f), judged(f), span(f.interval)] for f in block]
    table = Table("", ("attribute", "group", "positive", "rate", "ratio", "interval"), rows)
    key = "The outcome itself, whatever the system selects. It is no part of the verdict."
    yield Part("What really happened", [key, *fitted(table, room)])

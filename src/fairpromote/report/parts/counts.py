"""What is known of each group, whatever the checks ask: its counts, its scores and its real outcome."""

from collections.abc import Iterator

from fairpromote.cohort.model import UNKNOWN
from fairpromote.report.blocks import Part, Room, Table, fitted
from fairpromote.report.charts.scores import score_figures
from fairpromote.report.first_page.about import outcome_meaning
from fairpromote.report.parts.comparisons import own_cells, reference_cells
from fairpromote.report.parts.findings import by_check
from fairpromote.report.view import View
from fairpromote.report.words.findings import is_own_rival, judged
from fairpromote.report.words.numbers import WITHHELD, number, percent, span

_COLUMNS = {
    "size": "people", "selected": "selected", "selection_rate": "selection rate", "positives": "successes",
    "tpr": "true positive rate", "fpr": "false positive rate", "accuracy": "accuracy", "auc": "AUC",
    "mean_score": "mean score",
}  # fmt: skip
_RATES = ("selection_rate", "tpr", "fpr", "accuracy")


def counts_part(view: View) -> Part:
    tables = []
    for attribute in view.policy.attributes:
        groups = [row for row in view.gated.groups if row["attribute"] == attribute]
        names = [name for name in _COLUMNS if any(row.get(name) is not None for row in groups)]
        rows = [
            [
                row["group"] or UNKNOWN,
                *(WITHHELD if "suppressed" in row else _amount(n, row.get(n)) for n in names),
            ]
            for row in groups
        ]
        tables.append(Table(f"By {attribute}", [attribute, *(_COLUMNS[name] for name in names)], rows))
    return Part("The counts", tables)


def _amount(name: str, value: float | None) -> str:
    return percent(value) if name in _RATES else number(value, 0 if isinstance(value, int) else 3)


def scores_part(view: View) -> Iterator[Part]:
    if figures := list(score_figures(view)):
        key = "A box spans a group's middle half, with a line at the median. Whiskers leave out a tenth at each end."
        yield Part("Scores", [key, *figures])


def outcome_part(view: View, room: Room) -> Iterator[Part]:
    if view.outcome_findings is None:
        return
    rows = []
    for block in by_check(view.outcome_findings).values():
        if reference := reference_cells(block):
            rows.append([block[0].attribute, *reference, "reference", ""])
        for f in block:
            gap = ["best-off", ""] if is_own_rival(f) else [judged(f), span(f.interval)]
            rows.append([f.attribute, f.group, *own_cells(f), *gap])
    table = Table(
        "",
        (
            "attribute",
            "group",
            "successes",
            "rate",
            f"ratio {view.voice.within}" if view.policy.pools else "ratio",
            "interval",
        ),
        rows,
    )
    meaning = outcome_meaning(view) or "as recorded"
    key = f"The outcome itself ({meaning}), whatever the system selects. It is no part of the verdict."
    yield Part("What really happened", [key, *fitted(table, room)])

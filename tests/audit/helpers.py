import pandas as pd

WAIVER = {
    "metric": "selection_rate",
    "attribute": "group",
    "group": "a",
    "reason": "r",
    "owner": "o",
    "expires": "2999-01-01",
}


def table_of(rows, *columns):
    """A table for `data.count: people`, from rows of these columns' values, the number selected and the size."""
    both = [
        (*names, *part)
        for *names, chosen, size in rows
        for part in ((1, chosen), (0, size - chosen))
        if part[1]
    ]
    return pd.DataFrame(both, columns=[*columns, "chosen", "people"])


def notes_of(report, kind):
    """The notes of one type on the gated system's combined findings."""
    return [note for f in report.results.gated.audit.findings for note in f.notes if isinstance(note, kind)]

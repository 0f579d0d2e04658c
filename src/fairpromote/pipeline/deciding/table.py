"""The candidates' table with the decisions beside it, and writing it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.errors import InputError
from fairpromote.files import atomic_write, spreadsheet_safe
from fairpromote.host import Scores
from fairpromote.host.seats import Filled
from fairpromote.pipeline.deciding.candidates import Candidates
from fairpromote.tables.labels import key
from fairpromote.tables.reading import TableLike

FORMATS = (".csv", ".tsv", ".parquet", ".jsonl")
_SIGNED_NUMBER = re.compile(r"\s*[-+][\d.,]*(e[-+]?\d+)?%?\s*", re.IGNORECASE)


def decision_table(
    source: TableLike, candidates: Candidates, scores: Scores, filled: Filled, levels: Sequence[str]
) -> pd.DataFrame:
    """Every row and column of the candidates as it was read, and then ours."""
    table, rows = candidates.table, candidates.cohort.table.rows
    if isinstance(source, pd.DataFrame):
        own = source.copy(deep=False)
    else:
        own = pd.concat([table.column_at(at).cells for at in range(len(table.sheet.header))], axis=1)
        own.columns = table.sheet.header

    def spread(values: Any, blank: Any = None) -> Any:
        return pd.Series(values, index=rows).reindex(range(len(table)), fill_value=blank).array

    score = np.full(len(rows), np.nan) if scores.score is None else scores.score
    left_out = candidates.left_out.copy()
    left_out[rows[score == -np.inf]] = "cannot be selected"
    added = {
        "score": spread(np.where(score > -np.inf, score, np.nan), np.nan),
        "selected": spread(filled.selected, False),
        "tied": spread(filled.tied, False),
        "left_out": pd.array(left_out, dtype="str"),
    }
    if scores.prediction is not None:
        added["prediction"] = spread(scores.prediction, np.nan)
    if scores.rank is not None:
        added["predicted_rank"] = spread(
            np.array(levels, dtype=object)[scores.rank] if levels else scores.rank
        )
    for name, values in scores.extra.items():
        if np.ndim(values) == 1:
            added.setdefault(name, spread(values))

    # A column of theirs that has one of our names is kept under another.
    ours, taken, names = set(map(key, added)), set(map(key, [*own.columns, *added])), []
    for name in own.columns:
        if key(name) in ours:
            while key(name) in taken:
                name = f"{name}_input"
            taken.add(key(name))
        names.append(name)
    own.columns = names
    return own.assign(**added)


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: decisions are written as {', '.join(FORMATS)}. Use one of these endings.")


def write_decisions(frame: pd.DataFrame, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".jsonl") and frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(
            f"{path}: two of the candidates' columns are headed {twice!r}. Rename one, or write a .csv."
        )
    with atomic_write(path) as scratch:
        if suffix == ".parquet":
            frame.to_parquet(scratch, index=False)
        elif suffix == ".jsonl":
            frame.to_json(
                scratch,
                orient="records",
                lines=True,
                force_ascii=False,
                double_precision=15,
                date_format="iso",
            )
        else:
            safe = pd.concat([_as_cells(frame.iloc[:, at]) for at in range(frame.shape[1])], axis=1)
            header = [spreadsheet_safe(str(name)) for name in frame.columns]
            separator = "\t" if suffix == ".tsv" else ","
            safe.to_csv(scratch, sep=separator, header=header, index=False, lineterminator="\n")


def _as_cells(column: pd.Series) -> pd.Series:
    if (
        column.dtype.kind == "f"
        and (column.dropna().abs() < 2**53).all()
        and (column.dropna().round() == column.dropna()).all()
    ):
        return column.astype("Int64")  # a workbook's whole numbers, such as ids, are read as floats
    if column.dtype.kind in "biufM":
        return column
    text = column.astype("str")
    risky = text.str.contains(r"^\s*[-=+@]|^[\t\r]")
    text[risky] = [cell if _SIGNED_NUMBER.fullmatch(cell) else spreadsheet_safe(cell) for cell in text[risky]]
    return text

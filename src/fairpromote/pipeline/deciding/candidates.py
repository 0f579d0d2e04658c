"""The people to decide about, read the way the policy's data was."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Ints
from fairpromote.cohort.building import build_cohort, drop_non_records
from fairpromote.cohort.model import Cohort
from fairpromote.errors import DataError, listing
from fairpromote.host.predictor import People
from fairpromote.names import key, meaning
from fairpromote.pipeline.deciding.alignment import align_attributes, aligned, without_references
from fairpromote.pipeline.notes import FilterNotApplied, GroupsAbsent, ReaderSaid, RunNote, UnseenCategories
from fairpromote.pipeline.planning.plan import Plan
from fairpromote.pipeline.split import Study, prepare_study
from fairpromote.policy.data import Range
from fairpromote.policy.model import Policy
from fairpromote.tables.numbers import Ambiguity
from fairpromote.tables.reading import TableLike, read_table
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT, as_text


@dataclass(frozen=True)
class Candidates:
    """Those who compete, in an order that does not depend on the file's."""

    cohort: Cohort
    people: People
    barred: Any
    table: Table
    """Every row, in the file's order."""
    left_out: np.ndarray
    """For each row, why it does not compete; None if it does."""
    notes: list[RunNote]


def read_candidates(plan: Plan, source: TableLike, fitted: Study, needs_groups: bool) -> Candidates:
    policy, predictor = plan.policy, plan.systems[0].predictor
    notes: list[RunNote] = []
    trained = fitted.cohort.table.sheet.path
    same_file = trained and isinstance(source, str | Path) and trained.resolve() == Path(source).resolve()
    text = [name for name, values in fitted.features.items() if values.dtype.kind not in "biuf"]
    reading = {
        "text": [*(policy.data.text or ()), *map(str, text)],
        "sheet": policy.data.sheet if same_file else None,
    }
    whole = table = read_table(source, policy.data.model_copy(update=reading), plan.source.words())
    notes += map(ReaderSaid, table.sheet.notes)
    if not needs_groups and (absent := [name for name in policy.protected_columns if name not in table]):
        table = _with_blank_columns(table, absent)
        notes.append(GroupsAbsent(tuple(absent)))
    policy = _policy_for(table, policy, notes)

    left_out = np.full(len(table), "not a person's row", dtype=object)
    left_out[drop_non_records(table, [*policy.protected_columns, *policy.pools])[0].rows] = (
        "outside data.where"
    )
    cohort = build_cohort(table, policy)
    if policy.data.id and cohort.person is not None and (twice := np.bincount(cohort.person) > 1).any():
        cohort.table.refuse(policy.data.id, twice[cohort.person], "is there twice. List each candidate once.")
    cohort = replace(cohort, attributes=align_attributes(cohort.attributes, policy, fitted.cohort.attributes))
    if cohort.pools and fitted.cohort.pools:
        cohort = replace(cohort, pools=aligned(cohort.pools, fitted.cohort.pools))

    study = prepare_study(
        plan.policy, cohort, predictor, lambda new: predictor.prepare_candidates(new, fitted.context)
    )
    reasons = [reason for reason in study.cohort.account.dropped if reason not in cohort.account.dropped]
    left_out[cohort.table.rows] = " or ".join(reasons)
    competing = np.arange(len(study.cohort)) if study.history is None else np.flatnonzero(~study.history)
    order = competing[_content_order(study.cohort.take(competing), whole)]
    cohort, people = replace(study.cohort.take(order), outcome=None), study.people.take(order)
    left_out[cohort.table.rows] = None
    people = replace(people, features=_like_fitted(people.features, cohort.table, fitted, notes))
    if people.baseline is None and (today := plan.policy.outcome and plan.policy.outcome.baseline):
        if (blank := np.isnan(baseline := cohort.table.numbers(today))).any():
            cohort.table.refuse(today, blank, "has no value, and `outcome.baseline` needs one for everybody.")
        people = replace(people, baseline=baseline)
    return Candidates(
        cohort, people, None if study.barred is None else study.barred[order], whole, left_out, notes
    )


def _with_blank_columns(table: Table, names: list[str]) -> Table:
    sheet, blank = table.sheet, pd.Series([None] * len(table), dtype=TEXT)
    wider = replace(
        sheet,
        header=[*sheet.header, *names],
        column=lambda at: sheet.column(at) if at < len(sheet.header) else blank,
    )
    return Table.of(wider, table.reading)


def _policy_for(table: Table, policy: Policy, notes: list[RunNote]) -> Policy:
    """Candidates have no outcome, and need not hold every group and value that the policy's data does."""
    data, where = policy.data, {}
    if data.count and data.count in table:
        raise DataError(
            f"{table.sheet.name}, column {data.count!r}: candidates are listed one a row, not counted."
        )
    for name, wanted in data.where.items():
        if name not in table:
            notes.append(FilterNotApplied(name))
        elif isinstance(wanted, Range):
            where[name] = wanted
        else:
            occurring = set(map(meaning, table.labels(name).names))
            where[name] = [value for value in wanted if meaning(value) in occurring] or wanted  # type: ignore[assignment]
    data = data.model_copy(
        update={"where": where, "count": None, "id": data.id if data.id and data.id in table else None}
    )
    return without_references(policy).model_copy(update={"data": data, "outcome": None})


def _content_order(cohort: Cohort, whole: Table) -> Ints:
    if cohort.person is not None:
        return np.argsort(cohort.person)
    cells = {at: as_text(whole.column_at(at).cells).array for at in range(len(whole.sheet.header))}
    content = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy()
    return np.argsort(content[cohort.table.rows], kind="stable")


def _like_fitted(features: pd.DataFrame, table: Table, fitted: Study, notes: list[RunNote]) -> pd.DataFrame:
    """A few rows can make a column look like another kind than it was in fitting."""
    if absent := [name for name in fitted.features if name not in features]:
        raise DataError(
            f"{table.sheet.name}: the model was fitted on {listing(absent)}, which the candidates lack."
        )
    features, source = features[list(fitted.features)].copy(), fitted.cohort.table
    for name, known in fitted.features.items():
        if name not in table or name not in source:
            continue
        if known.dtype.kind not in "biuf":
            labels = table.labels(name)
            features[name] = pd.array(labels.texts(), dtype=TEXT)
            seen = set(map(key, known.dropna().unique()))
            if new := [label for label in labels.names if key(label) not in seen]:
                notes.append(UnseenCategories(str(name), tuple(new)))
        elif features[name].dtype.kind not in "biuf":
            table.refuse(
                name,
                table.labels(name).known,
                "is text, and the model was fitted on numbers, dates or yes/no here.",
            )
        elif features[name].notna().any() and not known.dropna().isin((0, 1)).all():
            numbers = _holds_numbers(source, name)
            if numbers != _holds_numbers(table, name):
                message = f"is not like the {'numbers' if numbers else 'dates'} that the model was fitted on."
                table.refuse(name, features[name].notna().to_numpy(), message)
    return features


def _holds_numbers(table: Table, name: str) -> bool:
    values = table.column(name).numbers
    return not isinstance(values, Ambiguity) and bool(np.isfinite(values[table.rows]).any())

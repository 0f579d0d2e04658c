"""The people to decide about, read the way the policy's data was."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Ints, PerPerson
from fairpromote.cohort.building import build_cohort
from fairpromote.cohort.model import Cohort
from fairpromote.cohort.rows import drop_non_records
from fairpromote.errors import DataError, listing
from fairpromote.host.mitigation import DecisionMitigation
from fairpromote.host.predictor import People
from fairpromote.host.seats import Lottery
from fairpromote.names import key, meaning
from fairpromote.pipeline import notes as said
from fairpromote.pipeline.deciding.alignment import align_attributes, aligned, without_references
from fairpromote.pipeline.planning.plan import Plan, System
from fairpromote.pipeline.prepare import adding, prepare_study
from fairpromote.pipeline.reasons.parts import feature_frames
from fairpromote.pipeline.reasons.sentences import table_holds_numbers
from fairpromote.pipeline.split import Study
from fairpromote.policy.data import Range
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels
from fairpromote.tables.reading import TableLike, read_table
from fairpromote.tables.table import Table
from fairpromote.tables.text import TEXT, as_text


@dataclass(frozen=True)
class Candidates:
    study: Study
    """Those who compete, under the policy as it applies to them."""
    people: People
    lottery: Lottery
    table: Table
    """Every row, in the file's order."""
    left_out: Labels
    """For each row, why it does not compete; unknown if it does."""
    notes: list[said.RunNote]


def open_candidates(plan: Plan, source: TableLike, data: Table) -> Table:
    trained = data.sheet.path
    same_file = trained and isinstance(source, str | Path) and trained.resolve() == Path(source).resolve()
    reading = plan.policy.data if same_file else plan.policy.data.model_copy(update={"sheet": None})
    return read_table(source, reading, plan.source.words())


def read_candidates(system: System, opened: Table, fitted: Study) -> Candidates:
    policy, predictor = system.predictor.setting.policy, system.predictor
    notes: list[said.RunNote] = list(map(said.ReaderSaid, opened.sheet.notes))
    frames = feature_frames(fitted.people).values()
    text = [str(name) for frame in frames for name in frame if frame[name].dtype.kind not in "biufmM"]
    table = Table.of(
        opened.sheet, opened.reading.model_copy(update={"text": [*(policy.data.text or ()), *text]})
    )
    fits_on_them = isinstance(system.mitigation, DecisionMitigation) and not system.mitigation.reads_outcome
    needs_groups = fits_on_them or system.is_group_aware(fitted.cohort.table.columns)
    if not needs_groups and (absent := [name for name in policy.protected_columns if name not in table]):
        table = _with_blank_columns(table, absent)
        notes.append(said.GroupsAbsent(tuple(absent)))
    policy = _sections_in(table, policy, notes)

    cohort = _cohort(table, policy, fitted.cohort, notes)
    study = prepare_study(
        policy, cohort, predictor, lambda new: predictor.prepare_candidates(new, fitted.context)
    )
    study = study.unsplit(None if study.history is None else np.flatnonzero(~study.history))
    content = _Content(opened, study.cohort.table.rows)
    if system.mitigation and system.mitigation.randomised:
        # Its draws go down the list, so the list must not follow the file's order.
        person = study.cohort.person
        study = study.unsplit(np.argsort(content[slice(None)] if person is None else person, kind="stable"))
        content = _Content(opened, study.cohort.table.rows)
    study = adding(study, system.added_features)
    people = _people(study, fitted, notes, as_given=predictor.takes_model)
    study = replace(study, cohort=replace(study.cohort, outcome=None))
    lottery = Lottery({"who": content if cohort.person is None else study.cohort.person}, policy.seed)
    return Candidates(study, people, lottery, opened, _left_out(table, cohort, study), notes)


@dataclass(frozen=True)
class _Content(PerPerson):
    """A lottery's key for people with no id: a hash of their row, worked out only for those in a draw."""

    table: Table
    rows: Ints

    def take(self, rows: Ints) -> "_Content":
        return _Content(self.table, self.rows[rows])

    def __getitem__(self, people: Ints | slice) -> Ints:
        columns = (self.table.column_at(at).cells for at in range(len(self.table.sheet.header)))
        cells = {at: as_text(column.iloc[self.rows[people]]).array for at, column in enumerate(columns)}
        return pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy()


def _with_blank_columns(table: Table, names: list[str]) -> Table:
    sheet, blank = table.sheet, pd.Series(index=range(len(table)), dtype=TEXT)
    wider = replace(
        sheet,
        header=[*sheet.header, *names],
        column=lambda at: sheet.column(at) if at < len(sheet.header) else blank,
    )
    return Table.of(wider, table.reading)


def _sections_in(table: Table, policy: Policy, notes: list[said.RunNote]) -> Policy:
    """The policy without the stages, controls and period that the candidates have no columns for."""
    stages = [stage.column or stage.name for stage in policy.stages]
    columns: dict[Any, list[str]] = {"stages": stages, "controls": policy.controls}
    columns["period"] = [policy.period] if policy.period else []
    absent = {
        section: tuple(name for name in names if name not in table) for section, names in columns.items()
    }
    absent["controls"] += tuple(
        name for name in policy.controls if name in table and table.feature(name).isna().all()
    )
    notes += [said.ColumnsAbsent(section, names) for section, names in absent.items() if names]
    kept = {
        "stages": [stage for stage, name in zip(policy.stages, stages, strict=True) if name in table],
        "controls": [] if absent["controls"] else policy.controls,
        "period": None if absent["period"] else policy.period,
    }
    return policy.model_copy(update=kept)


def _cohort(table: Table, policy: Policy, fitted: Cohort, notes: list[said.RunNote]) -> Cohort:
    """Candidates have no outcome, and need not hold every group and value that the policy's data does."""
    data = policy.data
    if data.count and data.count in table:
        raise DataError(
            f"{table.sheet.name}, column {data.count!r}: candidates are listed one a row, not counted."
        )
    where: dict[str, Any] = {}
    for name, wanted in data.where.items():
        if name not in table:
            notes.append(said.FilterNotApplied(name))
        elif isinstance(wanted, Range):
            where[name] = wanted
        else:
            occurring = set(map(meaning, table.labels(name).names))
            where[name] = [value for value in wanted if meaning(value) in occurring] or wanted
    id_column = data.id if data.id and data.id in table else None
    data = data.model_copy(update={"where": where, "count": None, "id": id_column})
    cohort = build_cohort(
        table, without_references(policy).model_copy(update={"data": data, "outcome": None})
    )
    if id_column and cohort.person is not None:
        entry = cohort.person
        if cohort.period:
            entry = np.unique(entry * len(cohort.period.names) + cohort.period.codes, return_inverse=True)[1]
        if (twice := np.bincount(entry) > 1).any():
            cohort.table.refuse(id_column, twice[entry], "is there twice. List each candidate once.")
    pools = aligned(cohort.pools, fitted.pools) if cohort.pools and fitted.pools else cohort.pools
    return replace(
        cohort, attributes=align_attributes(cohort.attributes, policy, fitted.attributes), pools=pools
    )


def _left_out(table: Table, cohort: Cohort, study: Study) -> Labels:
    """Each step leaves fewer rows, and those that it leaves take the reason of the next."""
    policy, codes, reasons = study.policy, np.zeros(len(table), dtype=np.intp), ["not a person's row"]

    def next_reason(rows: Ints, reason: str) -> None:
        codes[rows] = len(reasons)
        reasons.append(reason)

    def dropped(after: Cohort, before: Any = ()) -> list[str]:
        return [reason for reason in after.account.dropped if reason not in before]

    if len(study.cohort) < len(table):
        records, not_records = drop_non_records(table, [*policy.protected_columns, *policy.pools])
        filtered = ["outside data.where"] * bool(cohort.account.filtered)
        next_reason(records.rows, " or ".join([*filtered, *dropped(cohort, not_records)]))
        next_reason(cohort.table.rows, " or ".join(dropped(study.whole, cohort.account.dropped)))
    for at, name in enumerate(cohort.stages.names) if cohort.stages else ():
        assert cohort.stages
        here = cohort.stages.passed == at
        next_reason(cohort.table.rows[here & ~cohort.stages.withdrew], f"did not pass {name}")
        next_reason(cohort.table.rows[here & cohort.stages.withdrew], f"withdrew at {name}")
    codes[study.cohort.table.rows] = -1
    return Labels(codes, tuple(reasons))


def _people(study: Study, fitted: Study, notes: list[said.RunNote], as_given: bool) -> People:
    table, people, outcome = study.cohort.table, study.people, study.policy.outcome
    if not as_given:
        features = _like_fitted(people.features, table, fitted.features, fitted.cohort.table, notes)
        people = replace(people, features=features)
    if people.added is not None and fitted.added is not None:
        people = replace(
            people, added=_like_fitted(people.added, table, fitted.added, fitted.cohort.table, notes)
        )
    if people.baseline is None and outcome and outcome.baseline:
        if (blank := np.isnan(baseline := table.numbers(outcome.baseline))).any():
            table.refuse(
                outcome.baseline, blank, "has no value, and `outcome.baseline` needs one for everybody."
            )
        people = replace(people, baseline=baseline)
    return people


def _like_fitted(
    features: pd.DataFrame, table: Table, fitted: pd.DataFrame, source: Table, notes: list[said.RunNote]
) -> pd.DataFrame:
    """A few rows can make a column look like another kind than it was in fitting."""
    if absent := [name for name in fitted if name not in features]:
        raise DataError(
            f"{table.sheet.name}: the model was fitted on {listing(absent)}, which the candidates lack."
        )
    features = features[list(fitted)].copy(deep=False)
    for name in (str(name) for name in fitted if str(name) in table and str(name) in source):
        known = fitted[name]
        if known.dtype.kind not in "biuf":
            labels = table.labels(name)
            features[name] = pd.array(labels.names, dtype=TEXT).take(labels.codes, allow_fill=True)
            seen = set(map(key, known.dropna().unique()))
            if new := [label for label in labels.names if key(label) not in seen]:
                notes.append(said.UnseenCategories(name, tuple(new)))
        elif features[name].dtype.kind not in "biuf":
            message = "is text, and the model was fitted on numbers, dates or yes/no here."
            table.refuse(name, table.labels(name).known, message)
        elif (numbers := table_holds_numbers(source, name)) != table_holds_numbers(table, name):
            given = features[name].notna().to_numpy()
            if given.any() and not known.dropna().isin((0, 1)).all():
                kind = "numbers" if numbers else "dates"
                table.refuse(name, given, f"is not like the {kind} that the model was fitted on.")
    return features

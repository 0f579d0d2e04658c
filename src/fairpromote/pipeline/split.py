"""A cohort as one predictor sees it: its features, and who is held out from which fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Ints, PerPerson, take_rows
from fairpromote.cohort.groups import joint_groups
from fairpromote.cohort.model import Cohort
from fairpromote.errors import DataError, InputError, PluginError, blame
from fairpromote.host.folds import stratified_folds, stratified_order
from fairpromote.host.mitigation import Adjustment
from fairpromote.host.predictor import Predictor, Preparation, Scores, Training
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.planning import rules
from fairpromote.policy.model import Policy
from fairpromote.policy.systems import Validation
from fairpromote.tables.text import as_text

INNER_FOLDS = 3
PERSON_FOLDS = 5
Fold = tuple[Ints, Ints]
"""Positions to learn from, and positions to score."""
_Record = TypeVar("_Record", Scores, Adjustment)


@dataclass(frozen=True)
class Study(PerPerson):
    policy: Policy
    cohort: Cohort
    features: pd.DataFrame
    targets: pd.DataFrame | None = None
    barred: Bools | None = None
    history: Bools | None = None
    """The entries that the predictor added to learn from."""
    records: PerPerson | None = None
    context: Any = None

    @cached_property
    def held_out(self) -> Bools | None:
        """Who is judged, if one split sets them apart. Under folds everybody is, in turn."""
        validation = self.policy.validation
        if self.history is not None:
            return ~self.history
        if validation.time and validation.test_from is not None:
            times, start = self.cohort.table.comparable_with(validation.time, validation.test_from)
            if np.isnan(times).any():
                self.cohort.table.refuse(validation.time, np.isnan(times), "has no value to split on.")
            held = times >= start
        elif validation.holdout:
            place, _ = stratified_order(*self._strata(self.order), self.policy.seed)
            # Evenly spaced along the line, so that each stratum gives its share.
            due_before, due_after = (np.floor(at * validation.holdout + 0.5) for at in (place, place + 1))
            held = np.empty(len(place), dtype=bool)
            held[self.order] = due_after > due_before
        else:
            return None
        if held.all() or not held.any():
            raise DataError(f"`validation` leaves nobody to {'learn from' if held.any() else 'judge'}.")
        return held

    @property
    def training_side(self) -> Ints:
        assert self.held_out is not None
        return np.flatnonzero(~self.held_out)

    def of_judged(self, values: Any) -> Any:
        """The judged people's part of a per-person record, or of an array."""
        return values if self.held_out is None else take_rows(values, np.flatnonzero(self.held_out))

    @cached_property
    def judged(self) -> Cohort:
        return self.of_judged(self.cohort)

    @cached_property
    def lottery(self) -> Lottery:
        cohort = self.cohort
        keys: dict[str, Any] = {"person": cohort.person, "pool": cohort.pools.codes if cohort.pools else None}
        keys |= {f"group {name}": attribute.groups.codes for name, attribute in cohort.attributes.items()}
        if cohort.outcome:
            keys |= {
                name: getattr(cohort.outcome, name) for name in ("positive", "value", "baseline", "level")
            }
        return Lottery(
            {name: values for name, values in keys.items() if values is not None}, self.policy.seed
        )

    @cached_property
    def order(self) -> Ints:
        """Everybody in an order set by what is known of them, so that shuffling the file changes nothing."""
        content = np.zeros(len(self.cohort), dtype=np.uint64)
        for _, values in self.features.items():
            # Adding zero turns -0.0 into 0.0, which would hash apart.
            is_number = values.dtype.kind in "biuf"
            comparable = values.astype(float) + 0.0 if is_number else as_text(values).str.lower()
            hashed = pd.util.hash_pandas_object(comparable, index=False).to_numpy()
            content = content * np.uint64(1_000_003) + hashed
        keys = list(self.lottery.keys.values())
        first = keys[:1] if self.cohort.person is not None else []
        return np.lexsort([*reversed(keys), content, *first])

    def _strata(self, rows: Ints) -> tuple[Ints, Ints | None]:
        return strata_of(self.cohort)[rows], take_rows(self.cohort.person, rows)

    def _split(self, rows: Ints, folds: int) -> list[Fold]:
        splits = stratified_folds(*self._strata(rows), folds, self.policy.seed)
        if len(splits) < 2:
            raise DataError("There must be at least two people, so that one can be held out.")
        return [(rows[train], rows[test]) for train, test in splits]

    @cached_property
    def folds(self) -> list[Fold]:
        """The fits that score the people judged."""
        if self.held_out is None:
            return self._split(self.order, self.policy.validation.folds or 0)
        held, person = self.held_out, self.cohort.person
        earlier, later = self.order[~held[self.order]], self.order[held[self.order]]
        if self.history is not None or person is None or not np.isin(person[later], person[earlier]).any():
            return [(earlier, later)]
        # People who stand on both sides of a split in time are scored by fits on other people's earlier rows.
        folds = [
            (train[~held[train]], test[held[test]]) for train, test in self._split(self.order, PERSON_FOLDS)
        ]
        if any(len(test) and not len(train) for train, test in folds):
            raise DataError("`validation` leaves no earlier rows of other people to learn from.")
        return [(train, test) for train, test in folds if len(test)]

    @cached_property
    def inner_folds(self) -> list[Fold]:
        """Under one split, the fits that give the training side held-out scores of its own."""
        assert self.held_out is not None
        return self._split(self.order[~self.held_out[self.order]], INNER_FOLDS)

    def places(self, rows: Ints) -> Ints:
        """Where these rows stand among those on their own side of the split."""
        if self.held_out is None:
            return rows
        return np.where(self.held_out, np.cumsum(self.held_out), np.cumsum(~self.held_out))[rows] - 1

    @cached_property
    def people(self) -> Training:
        """Everybody. The guard keeps their outcomes and groups from a model that scores them."""
        cohort = self.cohort
        return Training(
            features=self.features,
            pools=cohort.pools,
            baseline=cohort.outcome.baseline if cohort.outcome else None,
            attributes=cohort.attributes,
            records=self.records,
            outcome=cohort.outcome,
            person=cohort.person,
            targets=self.targets,
            barred=self.barred,
        )

    def training(self, rows: Ints) -> Training:
        return self.people.take(rows)

    def all_for_learning(self) -> "Study":
        """Everybody there is to learn from, in folds, with no split held back."""
        validation = Validation(folds=self.policy.validation.folds or PERSON_FOLDS)
        study = replace(self, policy=self.policy.model_copy(update={"validation": validation}), history=None)
        if self.history is None:
            return study
        if not self.history.any():
            raise InputError("The predictor found nobody to learn from in the policy's data.")
        learnt_from = replace(study, context=None).take(np.flatnonzero(self.history))
        return replace(learnt_from, context=self.context)


def strata_of(people: Cohort | Training) -> Ints:
    """A number for each combination of outcome and groups, which folds should share out evenly."""
    outcome, groups = people.outcome, joint_groups(people.attributes)
    level: Any = 0 if outcome is None else outcome.positive if outcome.level is None else outcome.level
    return level * np.int64(len(groups.names) + 1) + groups.codes + 1


def rejoined(parts: Sequence[_Record], rows: Sequence[Ints], culprit: object) -> _Record:
    """One record, in the people's own order, from a record for each fold's `rows`."""
    order = np.argsort(np.concatenate(rows), kind="stable")

    def join(values: list[Any]) -> Any:
        if len({type(value) for value in values}) > 1:
            raise PluginError(f"The {culprit} returned different kinds of results in different folds.")
        if isinstance(values[0], dict):
            return {name: join([value.get(name) for value in values]) for name in values[0]}
        return None if values[0] is None else np.concatenate(values)[order]

    return replace(parts[0], **join([vars(part) for part in parts]))


def prepare_study(
    policy: Policy,
    cohort: Cohort,
    predictor: Predictor,
    prepare: Callable[[Cohort], Preparation | None] | None = None,
) -> Study:
    """`prepare` is the predictor's method for these people, if not its `prepare`."""
    if leak := rules.outcome_leak(predictor, cohort.table.columns):
        raise InputError(leak)
    with blame(predictor):
        prepared = (prepare or predictor.prepare)(cohort) or Preparation()
    people = len(cohort)
    history = np.arange(0) if prepared.history is None else prepared.history
    parts = prepared.features, prepared.targets, prepared.barred, getattr(prepared.outcome, "positive", None)
    if any(part is not None and len(part) != people + len(history) for part in parts):
        raise PluginError(f"The {predictor} prepared something of the wrong length.")

    kept, remaining = np.arange(people), cohort
    for reason, left_out in prepared.left_out.items():
        if left_out.any():
            remaining, kept = remaining.without(left_out[kept], reason), kept[~left_out[kept]]
    if len(history):
        rows = np.concatenate([kept, history])
        numbered = replace(cohort, person=np.arange(people)) if cohort.person is None else cohort
        remaining = replace(numbered.take(rows), account=remaining.account)
    entries = np.concatenate([kept, people + np.arange(len(history))]) if remaining is not cohort else None

    def own(part: Any) -> Any:
        return part if entries is None else take_rows(part, entries)

    features = own(prepared.features)
    if features is None:
        names = rules.features_of(predictor, cohort.table.columns)
        features = pd.DataFrame(
            {name: remaining.table.feature(name) for name in names}, index=range(len(remaining))
        )
    if prepared.outcome:
        remaining = replace(remaining, outcome=own(prepared.outcome))
    is_history = None if prepared.history is None else np.arange(len(remaining)) >= len(kept)
    targets, barred, records = own(prepared.targets), own(prepared.barred), own(prepared.records)
    return Study(policy, remaining, features, targets, barred, is_history, records, prepared.context)

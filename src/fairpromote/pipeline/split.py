"""Who is held out from which fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Ints, PerPerson, take_rows
from fairpromote.audit.funnel import Funnel
from fairpromote.cohort.groups import joint_groups
from fairpromote.cohort.model import Cohort
from fairpromote.cohort.outcome import Outcome
from fairpromote.errors import DataError, InputError, PluginError
from fairpromote.host.folds import stratified_folds, stratified_order
from fairpromote.host.mitigation import Adjustment, Fallen
from fairpromote.host.predictor import Scores, Training
from fairpromote.host.seats import Lottery
from fairpromote.pipeline.select import Contest, Races
from fairpromote.policy.model import Policy
from fairpromote.policy.systems import Selection, Validation
from fairpromote.tables.labels import Labels
from fairpromote.tables.text import as_text

INNER_FOLDS = 3
PERSON_FOLDS = 5
Fold = tuple[Ints, Ints]
"""Positions to learn from, and positions to score."""
_PER_ENTRY = ("cohort", "features", "added", "targets", "barred", "records", "strata", "peers", "current")
_Record = TypeVar("_Record", Scores, Adjustment)


@dataclass(frozen=True)
class Entrants:
    """With stages: everybody who entered the first."""

    cohort: Cohort
    finalists: Ints
    """Where the people of the study stand among them."""
    decided: Bools
    """False for those whom the predictor dropped."""
    strata: Labels | None = None
    current: Bools | None = None


@dataclass(frozen=True, kw_only=True)
class Study:
    """The people who reach the system's own step. Most of its parts are those of a `Preparation`."""

    policy: Policy
    cohort: Cohort
    whole: Cohort
    """Everybody kept, those who fell at a stage included."""
    features: pd.DataFrame
    added: pd.DataFrame | None = None
    """The further features that a mitigation reads."""
    targets: pd.DataFrame | None = None
    barred: Bools | None = None
    records: PerPerson | None = None
    strata: Labels | None = None
    peers: Labels | None = None
    current: Bools | None = None
    history: Bools | None = None
    """The entries that the predictor added to learn from."""
    entrants: Entrants | None = None
    context: Any = None
    outcome_name: str | None = None

    @cached_property
    def held_out(self) -> Bools | None:
        """Who is judged, if one split sets them apart. Under folds everybody is, in turn."""
        held = self._set_apart() if self.history is None else ~self.history
        if held is not None and self.history is None and (held.all() or not held.any()):
            raise DataError(f"`validation` leaves nobody to {'learn from' if held.any() else 'judge'}.")
        return held

    def _set_apart(self) -> Bools | None:
        validation = self.policy.validation
        if validation.time and validation.test_from is not None:
            times, start = self.cohort.table.comparable_with(validation.time, validation.test_from)
            if np.isnan(times).any():
                self.cohort.table.refuse(validation.time, np.isnan(times), "has no value to split on.")
            return times >= start
        if not validation.holdout:
            return None
        place, _ = stratified_order(*self._strata(self.order), self.policy.seed)
        # Evenly spaced along the line, so that each stratum gives its share.
        due_before, due_after = (np.floor(at * validation.holdout + 0.5) for at in (place, place + 1))
        held = np.empty(len(place), dtype=bool)
        held[self.order] = due_after > due_before
        return held

    def funnel(self, selected: Bools) -> Funnel | None:
        """The people judged, whom `selected` is about, with the like part of those who did not get so far."""
        if self.entrants is None:
            return None
        everybody, finalists = self.entrants.cohort, self.entrants.finalists
        judged, chosen = np.ones((2, len(everybody)), dtype=bool)
        if self.held_out is not None and self.history is None:
            others = np.delete(np.arange(len(everybody)), finalists)
            judged[finalists], judged[others] = self.held_out, self._like_part(everybody.take(others))
            finalists = finalists[self.held_out]
        chosen[:], chosen[finalists] = False, selected
        rows = np.flatnonzero(judged)
        people = everybody if judged.all() else everybody.take(rows)
        decided, strata = self.entrants.decided[rows], take_rows(self.entrants.strata, rows)
        return Funnel(people, chosen[rows], decided, strata)

    def contest(self, selection: Selection | None, lottery: Lottery | None = None) -> Contest | None:
        """Among the people judged."""
        if selection is None:
            return None
        part = self.policy.validation.holdout if self.history is None else None
        contest = Contest.of(self.judged, selection, lottery or self.of_judged(self.lottery), part)
        funnel = self.funnel(np.zeros(len(self.judged), dtype=bool))
        return replace(contest, fallen=_fallen(funnel.people, len(self.judged)) if funnel else None)

    def _like_part(self, others: Cohort) -> Any:
        """Who of these the split would set apart. Each stage's passes and falls give their share."""
        if not len(others) or others.stages is None:
            return True
        fate = 2 * others.stages.passed + others.stages.withdrew
        by_fate = replace(others, outcome=Outcome(fate > 0, level=fate))
        features = pd.DataFrame(index=range(len(others)))
        return Study(policy=self.policy, cohort=by_fate, whole=others, features=features)._set_apart()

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
        keys: dict[str, Any] = {"person": cohort.person, "pool": cohort.pools and cohort.pools.codes}
        keys |= {f"group {name}": attribute.groups.codes for name, attribute in cohort.attributes.items()}
        for name in ("positive", "value", "baseline", "level"):
            keys[name] = getattr(cohort.outcome, name, None)
        keys["period"] = cohort.period and cohort.period.codes
        if cohort.controls is not None and cohort.person is None:
            keys["controls"] = _hashed(cohort.controls)
        if cohort.person is None and (self.policy.mitigation or self.policy.alternatives):
            # People who are alike to an audit may still fall into different folds.
            keys["features"] = self._content
        return Lottery({name: known for name, known in keys.items() if known is not None}, self.policy.seed)

    @cached_property
    def order(self) -> Ints:
        """Everybody in an order set by what is known of them, so that shuffling the file changes nothing."""
        keys = list(self.lottery.keys.values())
        first = keys[:1] if self.cohort.person is not None else []
        last = [] if self.added is None else [_hashed(self.added)]
        return np.lexsort([*last, *reversed(keys), self._content, *first])

    @cached_property
    def _content(self) -> Ints:
        return _hashed(self.features)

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
            period=cohort.period,
            added=self.added,
            controls=cohort.controls,
            fallen=_fallen(self.entrants.cohort, len(self.entrants.finalists)) if self.entrants else None,
        )

    def training(self, rows: Ints) -> Training:
        return self.people.take(rows)

    def unsplit(self, rows: Ints | None = None) -> "Study":
        """These entries, or else all, with no split held back."""
        validation = Validation(folds=self.policy.validation.folds or PERSON_FOLDS)
        study = replace(self, policy=self.policy.model_copy(update={"validation": validation}), history=None)
        if rows is None:
            return study
        parts = {name: take_rows(getattr(self, name), rows) for name in _PER_ENTRY}
        entrants = self.entrants if self.history is None or not self.history[rows].any() else None
        entrants = entrants and replace(entrants, finalists=entrants.finalists[rows])
        return replace(study, **parts, entrants=entrants)

    def all_for_learning(self) -> "Study":
        if self.history is None:
            return self.unsplit()
        if not self.history.any():
            raise InputError("The predictor found nobody to learn from in the policy's data.")
        return self.unsplit(np.flatnonzero(self.history))


def _fallen(entrants: Cohort, finalists: int) -> Fallen | None:
    assert entrants.stages
    fell = entrants.take(np.flatnonzero(~entrants.stages.finalists & ~entrants.stages.withdrew))
    return Fallen(fell.attributes, Races.of(fell).labels, finalists) if len(fell) else None


def _hashed(features: pd.DataFrame) -> Ints:
    content = np.zeros(len(features), dtype=np.uint64)
    for _, values in features.items():
        # Adding zero turns -0.0 into 0.0, which would hash apart.
        is_number = values.dtype.kind in "biuf"
        comparable = values.astype(float) + 0.0 if is_number else as_text(values).str.lower()
        hashed = pd.util.hash_pandas_object(comparable, index=False).to_numpy()
        content = content * np.uint64(1_000_003) + hashed
    return content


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

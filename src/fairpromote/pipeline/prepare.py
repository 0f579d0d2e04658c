"""From a cohort to a study: the predictor's own view of those who reach its step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Bools, Ints, take_rows
from fairpromote.cohort.model import Cohort
from fairpromote.errors import DataError, InputError, PluginError, blame
from fairpromote.host.guard import GuardedPredictor
from fairpromote.host.predictor import Predictor, Preparation
from fairpromote.pipeline.planning import rules
from fairpromote.pipeline.split import Entrants, Study
from fairpromote.policy.model import Policy
from fairpromote.tables.labels import Labels
from fairpromote.tables.periods import Periods
from fairpromote.tables.table import Table

_PER_ENTRY = ("features", "targets", "barred", "records", "strata", "peers", "current")


def prepare_study(
    policy: Policy,
    cohort: Cohort,
    predictor: Predictor,
    prepare: Callable[[Cohort], Preparation | None] | None = None,
) -> Study:
    """`prepare` is the predictor's method for these people, if not its `prepare`."""
    if leak := rules.outcome_leak(predictor, cohort.table.columns):
        raise InputError(leak)
    # To follow a person from row to row, a predictor must see the rows on which they fell as well.
    at = None if predictor.merges_rows else _finalists(cohort, predictor)
    shown = cohort if at is None else cohort.take(at)
    with blame(predictor):
        prepared = (prepare or predictor.prepare)(shown) or Preparation()
    _check_lengths(prepared, len(shown), predictor)
    if prepared.period and at is None:
        cohort = shown = replace(cohort, period=_as_periods(prepared.period.take(np.arange(len(cohort)))))

    masks = *prepared.ineligible.values(), *prepared.left_out.values()
    if cohort.stages is None and not any(mask.any() for mask in masks):
        return _study(policy, predictor, shown, prepared, cohort, None, cohort)
    eligible, standing = _dropping(cohort, np.arange(len(cohort)), prepared.ineligible, at, lost=False)
    whole, kept = _dropping(eligible, standing, prepared.left_out, at, lost=True)
    if cohort.stages is None:
        return _study(policy, predictor, shown, prepared, whole, kept, whole)
    if predictor.merges_rows and predictor.gives_decisions and not predictor.learns:
        _refuse_skipping(_study(policy, predictor, shown, prepared, whole, kept, whole), predictor)
    finalists = kept[cohort.stages.finalists[kept]]
    if not len(finalists):
        raise DataError(f"{cohort.table.sheet.name}: nobody who passed every stage is left to decide about.")
    positions = np.searchsorted(standing, finalists)
    competing = replace(eligible.take(positions), account=whole.account)
    study = _study(policy, predictor, shown, prepared, competing, _among(at, finalists), whole)
    entrants = Entrants(eligible, positions, np.isin(standing, kept))
    if at is None:
        strata, current = (take_rows(part, standing) for part in (prepared.strata, prepared.current))
        entrants = replace(entrants, strata=strata, current=current)
    return replace(study, entrants=entrants)


def adding(study: Study, names: Sequence[str]) -> Study:
    """The study with the further features that a mitigation reads."""
    return replace(study, added=_read_features(study.cohort.table, names)) if names else study


def _read_features(table: Table, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: table.feature(name) for name in names}, index=range(len(table)))


def _finalists(cohort: Cohort, predictor: Predictor) -> Ints | None:
    """The positions of those who passed every stage. Nobody else may be on record as selected."""
    if cohort.stages is None:
        return None
    with blame(predictor):
        recorded = predictor.recorded_decisions(
            fallen := cohort.take(np.flatnonzero(~cohort.stages.finalists))
        )
    if recorded and fallen.stages:
        fallen.stages.refuse_skipping(fallen.table, *recorded)
    return np.flatnonzero(cohort.stages.finalists)


def _refuse_skipping(everybody: Study, predictor: Predictor) -> None:
    """For a predictor that works the decisions out from several rows."""
    model = GuardedPredictor(predictor).fit(everybody.training(np.arange(0)))
    selected, cohort = model.predict(everybody.people).selected, everybody.cohort
    if selected is not None and cohort.stages:
        last = everybody.policy.stages[-1]
        column = next(iter(rules.features_of(predictor, cohort.table.columns)), last.column or last.name)
        cohort.stages.refuse_skipping(cohort.table, column, selected)


def _check_lengths(prepared: Preparation, people: int, predictor: Predictor) -> None:
    entries = people + (0 if prepared.history is None else len(prepared.history))
    per_entry: list[Any] = [prepared.features, prepared.targets, prepared.barred, prepared.current]
    per_entry += [getattr(prepared.outcome, "positive", None), getattr(prepared.strata, "codes", None)]
    lengths_differ = any(part is not None and len(part) != entries for part in per_entry)
    if lengths_differ or any(
        len(mask) < people for mask in (prepared.left_out | prepared.ineligible).values()
    ):
        raise PluginError(f"The {predictor} prepared something of the wrong length.")


def _as_periods(labels: Labels) -> Periods:
    """Rounds that come with no dates are evenly spaced."""
    if isinstance(labels, Periods):
        return labels
    return Periods(labels.codes, labels.names, tuple(map(float, range(len(labels.names)))))


def _among(shown: Ints | None, positions: Ints) -> Ints:
    """Where these people of the cohort stand among those whom the predictor was shown."""
    return positions if shown is None else np.searchsorted(shown, positions)


def _dropping(
    cohort: Cohort, positions: Ints, reasons: dict[str, Bools], shown: Ints | None, lost: bool
) -> tuple[Cohort, Ints]:
    """Who remains, and their `positions` in the first cohort. Each mask is over the people `shown`."""
    for reason, mask in reasons.items():
        if mask.any():
            left_out = mask[positions] if shown is None else np.isin(positions, shown[mask[: len(shown)]])
            cohort, positions = cohort.without(left_out, reason, lost), positions[~left_out]
    return cohort, positions


def _study(
    policy: Policy,
    predictor: Predictor,
    shown: Cohort,
    prepared: Preparation,
    competing: Cohort,
    kept: Ints | None,
    whole: Cohort,
) -> Study:
    """`kept` holds the positions of the people `competing` among those `shown`, unless they are all."""
    cohort, entries, is_history = competing, kept, None
    if prepared.history is not None:
        kept = np.arange(len(shown)) if kept is None else kept
        entries = np.concatenate([kept, len(shown) + np.arange(len(prepared.history))])
        is_history = entries >= len(shown)
        if len(prepared.history):
            numbered = replace(shown, person=np.arange(len(shown))) if shown.person is None else shown
            cohort = replace(numbered.take(np.concatenate([kept, prepared.history])), account=whole.account)

    def own(part: Any) -> Any:
        return part if entries is None or len(competing) == len(shown) else take_rows(part, entries)

    parts = {name: own(getattr(prepared, name)) for name in _PER_ENTRY}
    if prepared.features is None:
        parts["features"] = _read_features(cohort.table, rules.features_of(predictor, cohort.table.columns))
    if prepared.outcome:
        cohort = replace(cohort, outcome=own(prepared.outcome))
    return Study(
        policy=policy,
        cohort=cohort,
        whole=whole,
        history=is_history,
        context=prepared.context,
        outcome_name=prepared.outcome_name,
        **parts,
    )

"""Features that by themselves give the outcome, or a person's group."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats, Ints
from fairpromote.audit.observed import repeated
from fairpromote.errors import InputError
from fairpromote.host.predictor import Predictor
from fairpromote.names import key
from fairpromote.pipeline.notes import GivesGroupAway
from fairpromote.pipeline.planning.plan import System
from fairpromote.pipeline.planning.rules import NEEDS_BASIS
from fairpromote.pipeline.split import Study
from fairpromote.tables.labels import Labels

GIVES_OUTCOME = 0.95
GIVES_GROUP = 0.85
"""The share of the errors of a blind guess that one feature must remove."""
FEWEST_PEOPLE = 10
"""Fewer than this on one side are too easily set apart by chance."""
MOST_CODES = 50
"""Up to this many different numbers may be codes for categories."""
ONE_SIDED, FEWEST_ONE_SIDED, SHARE_NAMED = 0.99, 30, 0.25
"""A value that this share of at least so many people have in common names their group, as "Ms" does."""
SCREENED_ROWS = 3000
SCREENED_FROM = 0.5


def vet_features(study: Study, predictor: Predictor) -> list[GivesGroupAway]:
    """Refuse a feature that gives the outcome, and return those that give a group."""
    policy, cohort = study.policy, study.cohort
    fitted = predictor.learns or predictor.takes_model
    # A stated scheme may well be what decided the outcome. A lone score or a decision that parts the groups
    # is no proxy: that is for the audit to find.
    is_lone_score = study.features.shape[1] == 1 and study.features.dtypes.iloc[0].kind == "f"
    is_scheme = not is_lone_score and not predictor.gives_decisions
    if cohort.outcome and (columns := _columns(study, fitted, policy.known_beforehand)):
        outcome = Labels(cohort.outcome.positive.astype(np.int8), ("no", "yes"))
        for name, _ in _giving(
            columns, {"outcome": outcome}, _once_each(study, outcome.codes), _gives_outcome
        ):
            raise InputError(
                f"The feature {name!r} by itself gives the outcome, so it was probably recorded afterwards, and "
                "a model that reads it is judged on nothing. Remove it; or, if it was known before the "
                "decision, list it in `known_beforehand`."
            )
    columns = _columns(study, fitted or is_scheme, [*policy.allowed_proxies, *policy.protected_columns])
    if not columns:
        return []
    groups = {name: cohort.attributes[name].groups for name in policy.protected}
    return [GivesGroupAway(*pair) for pair in _giving(columns, groups, _once_each(study), _gives_group)]


def require_basis(system: System, giveaways: list[GivesGroupAway]) -> None:
    if giveaways and system.role == "gated" and not system.predictor.setting.policy.group_aware_basis:
        feature, attribute = giveaways[0].feature, giveaways[0].attribute
        raise InputError(
            f"The feature {feature!r} by itself gives a person's {attribute}, so {NEEDS_BASIS} Or remove the "
            "feature; or, if it may rightly be used, list it in `allowed_proxies`."
        )


def _columns(study: Study, own: bool, excused: list[str]) -> dict[str, pd.Series]:
    """The columns of the table that a mitigation adds, with the predictor's `own` or without."""
    frames = [frame for frame in (study.features if own else None, study.added) if frame is not None]
    passed, table = set(map(key, excused)), study.cohort.table
    return {
        str(name): values
        for frame in frames
        for name, values in frame.items()
        if str(name) in table and key(name) not in passed
    }


def _once_each(study: Study, outcome: Ints | int = 0) -> Ints | None:
    """One row for each person and outcome, or anything that is steady over a person's rows would seem telling."""
    if (person := repeated(study.cohort.person)) is None:
        return None
    return study.order[np.unique((2 * person + outcome)[study.order], return_index=True)[1]]


def _giving(
    columns: dict[str, pd.Series],
    targets: dict[str, Labels],
    rows: Ints | None,
    strength: Callable[[pd.Series, Labels], float],
) -> Iterator[tuple[str, str]]:
    """Each column and target of which the one gives the other, at a strength of 1. A sample rules most pairs out."""
    people = len(next(iter(columns.values()))) if rows is None else len(rows)
    rounds: list[tuple[Any, float]] = [(slice(None) if rows is None else rows, 1)]
    if people > 2 * SCREENED_ROWS:
        sample = np.unique(np.random.default_rng(0).integers(people, size=SCREENED_ROWS))
        rounds.insert(0, (sample if rows is None else rows[sample], SCREENED_FROM))
    for name, values in columns.items():
        for target, classes in targets.items():
            if all(strength(values.iloc[among], classes.take(among)) >= bar for among, bar in rounds):
                yield name, target


def _gives_outcome(values: pd.Series, outcome: Labels) -> float:
    return errors_removed(values, outcome) / GIVES_OUTCOME


def _gives_group(values: pd.Series, groups: Labels) -> float:
    return max(errors_removed(values, groups) / GIVES_GROUP, _share_named(values, groups) / SHARE_NAMED)


def _is_ordered(values: pd.Series) -> bool:
    return values.dtype.kind in "biufmM"


def _sides(values: pd.Series, classes: Labels) -> tuple[Ints, Ints]:
    """By value and class, the people on the rarer side of that class, and on the commoner. Gaps are row 0."""
    width = len(classes.names)
    codes, distinct = pd.factorize(values, sort=_is_ordered(values))
    cells = np.bincount(
        ((codes + 1) * width + classes.codes)[classes.known], minlength=(len(distinct) + 1) * width
    )
    inside = cells.reshape(len(distinct) + 1, width)
    outside = inside.sum(axis=1, keepdims=True) - inside
    is_rare = inside.sum(axis=0) <= outside.sum(axis=0)
    return np.where(is_rare, inside, outside), np.where(is_rare, outside, inside)


def errors_removed(values: pd.Series, classes: Labels) -> float:
    """Goodman and Kruskal's lambda for the class that the feature tells best from the rest.

    Numbers are parted into one range and the rest. A category is judged by the others in it, so that an id
    tells nothing.
    """
    few, many = _sides(values, classes)
    blind = errors = few.sum(axis=0)
    if not _is_ordered(values) or len(few) <= MOST_CODES + 1:
        errors = np.minimum(errors, (few * (few - 1 <= many) + many * (few > many - 1)).sum(axis=0))
    if _is_ordered(values) and len(few) > 1:
        errors = np.minimum(errors, _errors_at_best_range(few[1:], many[1:]) + np.minimum(few[0], many[0]))
    telling = blind >= FEWEST_PEOPLE
    return float((1 - errors[telling] / blind[telling]).max(initial=0))


def _errors_at_best_range(few: Ints, many: Ints) -> Floats:
    """The counts are for each value in order, by class."""
    lead = np.cumsum(np.vstack([np.zeros_like(few[:1]), few - many]), axis=0)
    if_few_are_inside = few.sum(axis=0) - (lead - np.minimum.accumulate(lead)).max(axis=0)
    if_few_are_outside = many.sum(axis=0) + (lead - np.maximum.accumulate(lead)).min(axis=0)
    return np.minimum(if_few_are_inside, if_few_are_outside)


def _share_named(values: pd.Series, groups: Labels) -> float:
    """The share of a group, and of the rest, whose category leaves no doubt: titles do so even beside "Dr".

    Numbers are let be, since no young person has long service.
    """
    if _is_ordered(values):
        return 0
    few, many = _sides(values, groups)
    least = np.maximum(ONE_SIDED * (few + many), FEWEST_ONE_SIDED)
    shares = [(side * (side >= least)).sum(axis=0) / np.maximum(side.sum(axis=0), 1) for side in (few, many)]
    return float(np.minimum(*shares).max(initial=0))

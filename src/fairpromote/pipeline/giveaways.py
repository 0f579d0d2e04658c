"""Features that by themselves give the outcome, or a person's group."""

from collections.abc import Iterator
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
            columns, {"outcome": outcome}, _once_each(study, outcome.codes), GIVES_OUTCOME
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
    return [GivesGroupAway(*pair) for pair in _giving(columns, groups, _once_each(study), GIVES_GROUP)]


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
    columns: dict[str, pd.Series], targets: dict[str, Labels], rows: Ints | None, least: float
) -> Iterator[tuple[str, str]]:
    """Each column and target of which the one gives the other. A sample rules most pairs out."""
    people = len(next(iter(columns.values()))) if rows is None else len(rows)
    rounds: list[tuple[Any, float]] = [(slice(None) if rows is None else rows, least)]
    if people > 2 * SCREENED_ROWS:
        sample = np.unique(np.random.default_rng(0).integers(people, size=SCREENED_ROWS))
        rounds.insert(0, (sample if rows is None else rows[sample], SCREENED_FROM))
    for name, values in columns.items():
        for target, classes in targets.items():
            if all(errors_removed(values.iloc[among], classes.take(among)) >= bar for among, bar in rounds):
                yield name, target


def errors_removed(values: pd.Series, classes: Labels) -> float:
    """Goodman and Kruskal's lambda for the class that the feature tells best from the rest.

    Numbers are cut at one point. A category is judged by the others in it, so that an id tells nothing.
    """
    is_ordered, width = values.dtype.kind in "biufmM", len(classes.names)
    codes, distinct = pd.factorize(values, sort=is_ordered)
    cells = np.bincount(
        ((codes + 1) * width + classes.codes)[classes.known], minlength=(len(distinct) + 1) * width
    )
    inside = cells.reshape(len(distinct) + 1, width)  # the gaps are row 0
    outside = inside.sum(axis=1, keepdims=True) - inside
    is_rare = inside.sum(axis=0) <= outside.sum(axis=0)
    few, many = np.where(is_rare, inside, outside), np.where(is_rare, outside, inside)
    blind = errors = few.sum(axis=0)
    if not is_ordered or len(distinct) <= MOST_CODES:
        errors = np.minimum(errors, (few * (few - 1 <= many) + many * (few > many - 1)).sum(axis=0))
    if is_ordered and len(distinct):
        errors = np.minimum(errors, _errors_at_best_cut(few[1:], many[1:]) + np.minimum(few[0], many[0]))
    telling = blind >= FEWEST_PEOPLE
    return float((1 - errors[telling] / blind[telling]).max(initial=0))


def _errors_at_best_cut(few: Ints, many: Ints) -> Floats:
    """The counts are for each value in order, by class."""
    lead = np.cumsum(few - many, axis=0)
    if_few_are_low = few.sum(axis=0) - lead.max(axis=0, initial=0)
    if_few_are_high = many.sum(axis=0) + lead.min(axis=0, initial=0)
    return np.minimum(if_few_are_low, if_few_are_high)

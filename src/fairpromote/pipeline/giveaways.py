"""Features that by themselves give the outcome, or a person's group."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairpromote.arrays import Floats, Ints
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
SCREENED_ROWS = 5000
SCREENED_FROM = 0.5


def vet_features(study: Study, predictor: Predictor) -> list[GivesGroupAway]:
    """Refuse a feature that gives the outcome, and return those that give a group."""
    _refuse_outcome_copies(study, predictor)
    return _group_giveaways(study, predictor)


def require_basis(system: System, giveaways: list[GivesGroupAway]) -> None:
    if giveaways and system.role == "gated" and not system.predictor.setting.policy.group_aware_basis:
        feature, attribute = giveaways[0].feature, giveaways[0].attribute
        raise InputError(
            f"The feature {feature!r} by itself gives a person's {attribute}, so {NEEDS_BASIS} Or remove the "
            "feature; or, if it may rightly be used, list it in `allowed_proxies`."
        )


def _refuse_outcome_copies(study: Study, predictor: Predictor) -> None:
    """A stated scheme may well be what decided the outcome, so only what is fitted to it is held to this."""
    outcome, policy = study.cohort.outcome, study.policy
    if outcome is None:
        return
    fitted = study.features if predictor.learns or predictor.takes_model else None
    classes = Labels(outcome.positive.astype(np.intp), ("no", "yes"))
    for name, values in _columns(study, fitted, policy.known_beforehand):
        if _gives(values, classes, np.arange(len(values)), GIVES_OUTCOME):
            raise InputError(
                f"The feature {name!r} by itself gives the outcome, so it was probably recorded afterwards, and "
                "a model that reads it is judged on nothing. Remove it; or, if it was known before the "
                "decision, list it in `known_beforehand`."
            )


def _group_giveaways(study: Study, predictor: Predictor) -> list[GivesGroupAway]:
    """A lone score or a decision that parts the groups is no proxy: that is for the audit to find."""
    policy, cohort, features = study.policy, study.cohort, study.features
    if not (predictor.learns or predictor.takes_model):
        is_lone_score = features.shape[1] == 1 and features.dtypes.iloc[0].kind == "f"
        features = features.iloc[:, :0] if is_lone_score or predictor.gives_decisions else features
    columns = list(_columns(study, features, [*policy.allowed_proxies, *policy.protected_columns]))
    if not columns:
        return []
    # One row a person, or anything that is steady over their rows would seem to tell their group.
    rows: Ints = np.arange(len(cohort))
    if cohort.person is not None and np.bincount(cohort.person).max() > 1:
        rows = study.order[np.unique(cohort.person[study.order], return_index=True)[1]]
    return [
        GivesGroupAway(name, attribute)
        for attribute in policy.protected
        for name, values in columns
        if _gives(values, cohort.attributes[attribute].groups, rows, GIVES_GROUP)
    ]


def _columns(
    study: Study, features: pd.DataFrame | None, excused: list[str]
) -> Iterator[tuple[str, pd.Series]]:
    """Those of the features, and of a mitigation's added ones, that are columns of the table."""
    passed = set(map(key, excused))
    for frame in (features, study.added):
        for name in () if frame is None else frame:
            if str(name) in study.cohort.table and key(name) not in passed:
                yield str(name), frame[name]  # type: ignore[index]


def _gives(values: pd.Series, classes: Labels, rows: Ints, least: float) -> bool:
    def best(among: Ints) -> float:
        known = among[classes.codes[among] >= 0]
        return errors_removed(values.iloc[known], classes.take(known))

    if len(rows) > 2 * SCREENED_ROWS:
        sample = np.random.default_rng(0).choice(rows, SCREENED_ROWS)
        if best(np.unique(sample)) < SCREENED_FROM:
            return False
    return best(rows) >= least


def errors_removed(values: pd.Series, classes: Labels) -> float:
    """Goodman and Kruskal's lambda for the class that the feature tells best from the rest.

    Numbers are cut at one point. A category is judged by the others in it, so that an id tells nothing.
    """
    is_ordered, width = values.dtype.kind in "biufmM", len(classes.names)
    codes, distinct = pd.factorize(values, sort=is_ordered)
    cells = np.bincount((codes + 1) * width + classes.codes, minlength=(len(distinct) + 1) * width)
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

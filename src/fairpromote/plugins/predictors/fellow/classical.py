"""The fast model and the classical baselines: `tabular`'s models, on one row for each entry and year ahead."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from fairpromote import (
    Floats,
    Ints,
    Outcome,
    People,
    Scores,
    Training,
    fit_family,
    logistic_regression,
)
from fairpromote.plugins.predictors.fellow.answers import FollowUp, compressed, scores_from
from fairpromote.plugins.predictors.fellow.options import FellowOptions

CONTROLS = 30_000
"""How many of the years without an election are kept, unless there are so many elections as to need more."""
CONTROLS_PER_ELECTION = 5
_TREES = {"n_estimators": 150, "max_depth": 3, "learning_rate": 0.06, "colsample_bynode": 0.3, "max_bin": 32}


@dataclass(frozen=True)
class Member:
    model: Any
    calibration: tuple[float, float] = (1.0, 0.0)

    def log_odds(self, rows: pd.DataFrame) -> Floats:
        slope, intercept = self.calibration
        chance = self.model.predict(People(features=rows)).score.astype(float)
        return slope * logit(np.clip(chance, 1e-6, 1 - 1e-6)) + intercept


@dataclass(frozen=True)
class ClassicalModel:
    options: FellowOptions
    members: list[Member]
    years_ahead: int = 1
    offset: float = 0.0
    """Added to the log odds, to undo the sampling of years without an election."""

    def predict(self, people: People) -> Scores:
        if self.options.task == "eventual_fellows":
            rows = People(features=compressed(people.features))
            waits = [member.model.predict(rows).score for member in self.members]
            outputs = [np.mean(waits, axis=0, dtype=float)]
        else:
            outputs = [self._log_odds(_rows(people.features, year + 1)) for year in range(self.years_ahead)]
        return scores_from(np.column_stack(outputs), self.options)

    def _log_odds(self, rows: pd.DataFrame) -> Floats:
        return np.mean([member.log_odds(rows) for member in self.members], axis=0) + self.offset


def _rows(features: pd.DataFrame, ahead: Ints | int) -> pd.DataFrame:
    """The features, with what changes as the years pass: one's age, and how far papers still count."""
    rows = compressed(features).assign(years_ahead=ahead * 1.0)
    if "years_since_first_paper" in features:
        age = np.maximum(features["years_since_first_paper"], 0) + ahead
        rows = rows.assign(age_then=age, log_age_then=np.log(age))
    return rows.assign(papers_by_years_ahead=rows["papers"] * ahead) if "papers" in rows else rows


def _families(options: FellowOptions, elections: int) -> list[tuple[Any, dict[str, Any]]]:
    if options.model != "fast":
        return [(options.model, ({"max_depth": 3} if options.model == "tree" else {}) | options.settings)]
    caution = float(np.clip(elections / 150, 1, 20))
    trees = _TREES | {"min_child_weight": caution, "reg_lambda": caution}
    if options.task == "eventual_fellows":
        return [("ridge", {}), ("xgboost", trees | {"objective": "reg:absoluteerror"})]
    return [("logistic", {"C": 0.1, "solver": "newton-cholesky"}), ("xgboost", trees)]


def fit_classical(training: Training, options: FellowOptions, seed: int) -> ClassicalModel:
    follow_up = FollowUp.of(training, options)
    families = _families(options, int(follow_up.elected.sum()))

    def fit(rows: Training) -> list[Member]:
        return [Member(fit_family(family, settings, rows, seed)) for family, settings in families]

    if options.task == "eventual_fellows":
        years = Outcome(follow_up.wait <= options.horizon, follow_up.wait.astype(float))
        members = fit(replace(training, features=compressed(training.features), outcome=years))
        return ClassicalModel(options, members)

    entry, ahead, kept_share = _sample_years(follow_up, seed)
    rows = Training(
        features=_rows(training.features.iloc[entry].reset_index(drop=True), ahead),
        outcome=Outcome(follow_up.elected[entry] & (ahead == follow_up.wait[entry])),
        weights=None if training.weights is None else training.weights[entry],
    )
    members = fit(rows)
    if options.model in ("ridge", "svm"):
        members = [_calibrated(member, rows) for member in members]
    years_ahead = min(int(follow_up.wait.max()), options.longest_wait)
    return ClassicalModel(options, members, years_ahead, float(np.log(kept_share)))


def _sample_years(follow_up: FollowUp, seed: int) -> tuple[Ints, Ints, float]:
    """The entry and year ahead of every election, and of some of the years without one; and their share."""
    cases = np.flatnonzero(follow_up.elected)
    quiet = follow_up.wait - follow_up.elected
    ends = np.cumsum(quiet)
    size = min(max(CONTROLS, CONTROLS_PER_ELECTION * len(cases)), ends[-1])
    drawn = np.sort(np.random.default_rng(seed).choice(ends[-1], size, replace=False))
    controls = np.searchsorted(ends, drawn, side="right")
    ahead = np.concatenate([follow_up.wait[cases], drawn - (ends - quiet)[controls] + 1])
    return np.concatenate([cases, controls]), ahead, size / max(ends[-1], 1)


def _calibrated(member: Member, rows: Training) -> Member:
    """A margin is no chance, so it is scaled into one (Platt)."""

    assert rows.outcome is not None
    margins = member.log_odds(rows.features)[:, None]
    scaling = logistic_regression(C=100).fit(margins, rows.outcome.positive, rows.weights)
    return replace(member, calibration=(scaling.coef_.item(), scaling.intercept_.item()))

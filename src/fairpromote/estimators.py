"""The cutoff methods as scikit-learn-style estimators, which work on scores alone."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from fairpromote.arrays import Bools, Floats, Ints
from fairpromote.errors import DataError, InputError, PolicyNotMet
from fairpromote.pipeline.deciding.on_scores import FittedOnScores, fit_on_scores
from fairpromote.pipeline.planning.plan import load_plan
from fairpromote.tables.reading import as_frame, is_frame

Objective = Literal["accuracy", "balanced_accuracy", "precision"]
_SCORE, _OUTCOME, _POOL = "the score", "the outcome", "the pool"
_FOUR_FIFTHS = {"metric": "selection_rate", "ratio": {"min": 0.8}}
Checks = Mapping[str, Any] | Sequence[Mapping[str, Any]] | None


class _CutoffEstimator(BaseEstimator):
    _method: ClassVar[str]
    checks: Checks
    reference: Any
    objective: Objective
    confidence: float | None
    max_margin_cost: float

    def _stated(self) -> dict[str, Any]:
        """The policy's keys for selection."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, *, groups: Any, pools: Any = None) -> Self:
        """Fit on scores that the model behind them was not trained on.

        `y` is true or 1 for a positive. `groups` is one label for each person, or a data frame with a
        column for each protected attribute.
        """
        _require_one_index(X=X, y=y, groups=groups, pools=pools)
        score, labels = _scores(X), _labels(groups, pools, len(X))
        names = [name for name in labels if name != _POOL]
        if self.reference is not None and not isinstance(self.reference, Mapping) and len(names) > 1:
            raise InputError("With several attributes, `reference` maps each one's name to its group.")
        references = self.reference if isinstance(self.reference, Mapping) else {names[0]: self.reference}
        if strays := set(references) - set(names):
            raise InputError(f"`reference` names {min(strays)!r}, which is not a column of `groups`.")
        checks = self.checks or _FOUR_FIFTHS
        options = {name: getattr(self, name) for name in ("objective", "confidence", "max_margin_cost")}
        self._policy: dict[str, Any] = {
            "outcome": {"column": _OUTCOME},
            "protected": {name: {"reference": _plain(references.get(name))} for name in names},
            "pools": [] if pools is None else [_POOL],
            "predictor": {"name": "column", "score": _SCORE},
            "mitigation": {"name": self._method, **options},
            "checks": [checks] if isinstance(checks, Mapping) else list(checks),
            "group_aware_basis": "The caller's own.",
            **self._stated(),
        }
        fitted = fit_on_scores(load_plan(self._policy), score, labels, _outcomes(y, len(score)))
        rule: Any = fitted.rule
        self.rule_, self._attributes = rule, fitted.attributes
        self.cutoffs_: dict[str, float] = dict(rule.cutoffs)
        """Under seats or a share, offsets from the cutoff that would fill them."""
        self.feasible_: bool = self.rule_.feasible
        self.notes_: list[str] = list(self.rule_.notes)
        self.details_: dict[str, Any] = dict(self.rule_.details)
        self.classes_ = np.array([0, 1])
        return self

    def _require_feasible(self) -> None:
        check_is_fitted(self, "rule_")
        if not self.feasible_:
            raise PolicyNotMet(" ".join(self.notes_))


class ThresholdOptimizer(_CutoffEstimator):
    """One deterministic cutoff for each group, under `checks` written as in a policy (four-fifths by default).

    `seats` or `share` fixes how many each call to `predict` selects, in each pool. Otherwise `cutoff` is
    the unmitigated one, which people of unknown group keep. If the bounds conflict, `feasible_` is false,
    `notes_` names the nearest that can be met, and `predict` raises PolicyNotMet.
    """

    _method = "threshold_optimization"

    def __init__(
        self,
        checks: Checks = None,
        *,
        reference: Any = None,
        objective: Objective = "accuracy",
        confidence: float | None = 0.95,
        max_margin_cost: float = 0.05,
        seats: int | Mapping[str, int] | None = None,
        share: float | None = None,
        cutoff: float = 0.5,
        random_state: int = 0,
    ) -> None:
        self.checks = checks
        self.reference = reference
        self.objective = objective
        self.confidence = confidence
        self.max_margin_cost = max_margin_cost
        self.seats = seats
        self.share = share
        self.cutoff = cutoff
        self.random_state = random_state

    def _stated(self) -> dict[str, Any]:
        quota = {
            name: _plain(value) for name in ("seats", "share") if (value := getattr(self, name)) is not None
        }
        return {"selection": quota or {"cutoff": _plain(self.cutoff)}, "seed": self.random_state}

    def predict(self, X: Any, *, groups: Any, pools: Any = None) -> Ints:
        """1 for those selected."""
        self._require_feasible()
        _require_one_index(X=X, groups=groups, pools=pools)
        labels = _labels(groups, pools, len(X), list(self._policy["protected"]))
        # The plan is made anew because its metrics, which are functions, would not pickle.
        mitigation: Any = load_plan(self._policy).systems[0].mitigation
        return (
            FittedOnScores(mitigation, self.rule_, self._attributes)
            .select(_scores(X), labels)
            .astype(np.int64)
        )


class SingleCutoffOptimizer(_CutoffEstimator):
    """The best common cutoff under `checks`. It reads groups in fitting, and never in predicting."""

    _method = "single_cutoff"

    def __init__(
        self,
        checks: Checks = None,
        *,
        reference: Any = None,
        objective: Objective = "accuracy",
        confidence: float | None = 0.95,
        max_margin_cost: float = 0.05,
        cutoff: float = 0.5,
    ) -> None:
        self.checks = checks
        self.reference = reference
        self.objective = objective
        self.confidence = confidence
        self.max_margin_cost = max_margin_cost
        self.cutoff = cutoff

    def _stated(self) -> dict[str, Any]:
        return {"selection": {"cutoff": _plain(self.cutoff)}}

    @property
    def cutoff_(self) -> float:
        return next(iter(self.cutoffs_.values()))

    def predict(self, X: Any) -> Ints:
        """1 for those selected."""
        self._require_feasible()
        return (_scores(X) >= self.cutoff_).astype(np.int64)


def _as_pandas(values: Any) -> Any:
    """Polars' and Arrow's tables as data frames, and their columns as arrays."""
    if is_frame(values):
        return as_frame(values)
    return np.asarray(values) if hasattr(values, "to_numpy") and not isinstance(values, pd.Series) else values


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _require_one_index(**given: Any) -> None:
    """People are matched by position, which pairs the wrong ones if pandas objects are in different orders."""
    if isinstance(given["groups"], Mapping):
        given |= {f"groups[{name!r}]": column for name, column in given["groups"].items()}
    indexes = [
        (name, each.index) for name, each in given.items() if isinstance(each, pd.Series | pd.DataFrame)
    ]
    for (one, index), (other, theirs) in pairwise(indexes):
        if len(index) == len(theirs) and not index.equals(theirs):
            raise DataError(
                f"`{one}` and `{other}` have different indexes, so their rows may be different people's. Put "
                "them in one order with `.loc`, or pass arrays (`.to_numpy()`) if they are in one already."
            )


def _scores(values: Any) -> Floats:
    try:
        score = np.asarray(_as_pandas(values), dtype=float)
    except (TypeError, ValueError):
        raise DataError("The scores must be numbers.") from None
    score = score[:, 0] if score.shape[1:] == (1,) else score
    if score.ndim != 1 or not len(score):
        raise DataError(f"Give one score for each person, not shape {score.shape}: predict_proba(X)[:, 1].")
    if not (score < np.inf).all():
        raise DataError(
            "Some scores are NaN or infinite. Use minus infinity for people who cannot be selected."
        )
    return score


def _outcomes(values: Any, people: int) -> Bools:
    outcome = np.asarray(_as_pandas(values)).ravel()
    positive = outcome == 1
    if len(outcome) != people or not (positive | (outcome == 0)).all():
        raise DataError(f"`y` must hold 0 or 1, or false or true, for each of the {people:,} scores.")
    return positive


def _labels(groups: Any, pools: Any, people: int, names: Sequence[str] = ()) -> pd.DataFrame:
    """Matched with the scores by position. A lone attribute needs no name."""
    frame = pd.DataFrame(_as_pandas(groups)).reset_index(drop=True).rename(columns=str)
    if frame.shape[1] == 1 and len(names) < 2:
        frame.columns = names or ["group" if frame.columns[0] == "0" else frame.columns[0]]
    if len(frame) != people or (pools is not None and len(pools) != people):
        raise DataError(f"`groups` and `pools` need one entry for each of the {people:,} scores.")
    return frame if pools is None else frame.assign(**{_POOL: np.asarray(pools)})

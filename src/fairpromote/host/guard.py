"""Holds plugins to their contracts: what they may see, and what they must return."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from fairpromote.errors import InputError, PluginError, blame
from fairpromote.host.mitigation import Adjustment
from fairpromote.host.predictor import People, Predictor, Scores, Training


def _shown(people: People, hidden: tuple[str, ...]) -> Any:
    return people.features.drop(columns=list(hidden)) if hidden else people.features.copy(deep=False)


@dataclass(frozen=True)
class GuardedModel:
    model: Any
    culprit: str
    sees_groups: bool = False
    hidden: tuple[str, ...] = ()
    sees_added: bool = True

    def _shown(self, people: People) -> People:
        # Built anew, so that a `Training` passed in cannot carry its outcome along.
        return People(
            features=_shown(people, self.hidden),
            pools=people.pools,
            period=people.period,
            baseline=people.baseline,
            records=people.records,
            attributes=people.attributes if self.sees_groups else {},
            added=people.added if self.sees_added else None,
        )

    def predict(self, people: People) -> Scores:
        with blame(self.culprit):
            return _checked_scores(self.model.predict(self._shown(people)), len(people), self.culprit)

    def contributions(self, people: People) -> Any:
        """A data frame, or None where the model cannot tell."""
        with blame(self.culprit):
            parts = (
                self.model.contributions(self._shown(people))
                if hasattr(self.model, "contributions")
                else None
            )
        if parts is not None and (not hasattr(parts, "columns") or len(parts) != len(people)):
            raise PluginError(
                f"The {self.culprit} must return contributions as a data frame, a row a person."
            )
        return parts


class GuardedPredictor(Predictor):
    """What the host and mitigations call in place of a plugin's predictor. Its variations are guarded too."""

    def __init__(self, inner: Predictor, hidden: tuple[str, ...] = ()) -> None:
        super().__init__(inner.options, inner.setting)
        self.inner, self._hidden = inner, hidden

    def fit(self, training: Training) -> GuardedModel:
        shown = replace(
            training,
            features=_shown(training, self._hidden),
            attributes={},
            added=None,
            controls=None,
            fallen=None,
        )
        with blame(self):
            return GuardedModel(self.inner.fit(shown), str(self), hidden=self._hidden, sees_added=False)

    def without(self, feature: str) -> Predictor:
        return GuardedPredictor(self.inner.without(feature), (*self._hidden, feature))

    def with_options(self, changes: Mapping[str, Any]) -> Predictor:
        return self._reading_the_same(self.inner.with_options(changes), changes)

    def with_points(self, points: Mapping[str, float]) -> Predictor:
        return self._reading_the_same(self.inner.with_points(points), points)

    def _reading_the_same(self, changed: Predictor, changes: Mapping[str, Any]) -> Predictor:
        """The run has read, and vetted, only the columns of the predictor as stated."""
        if set(changed.features(())) != set(self.features(())) or changed.group_aware > self.group_aware:
            label = ", ".join(f"{name}: {value}" for name, value in changes.items())
            raise InputError(f"{{{label}}} changes what the predictor reads. List it in `alternatives`.")
        return GuardedPredictor(changed, self._hidden)


for _trait in (
    *("name", "Options", "learns", "supplies_outcome", "gives_decisions", "group_aware"),
    *("features", "spare_features", "points", "variants", "lower_is_better", "outcome_is_held_out"),
):
    setattr(GuardedPredictor, _trait, property(attrgetter(f"inner.{_trait}")))


def _checked_scores(returned: Any, people: int, culprit: str) -> Scores:
    scores = returned if isinstance(returned, Scores) else Scores(returned)
    if scores.score is None and scores.selected is None:
        raise PluginError(f"The {culprit} returned neither scores nor decisions.")
    for name, values in scores.extra.items():
        if len(values) != people:
            raise PluginError(f"The {culprit} returned {len(values):,} of {name!r} for {people:,} people.")
    return Scores(
        checked_array(scores.score, float, "scores", people, culprit),
        checked_array(scores.prediction, float, "predictions", people, culprit),
        checked_array(scores.rank, np.int64, "ranks", people, culprit),
        checked_array(scores.selected, bool, "decisions", people, culprit),
        {name: np.asarray(values) for name, values in scores.extra.items()},
        checked_array(scores.chance_below, float, "chances", people, culprit),
    )


def checked_adjustment(returned: Any, people: int, culprit: str) -> Adjustment:
    if not isinstance(returned, Adjustment) or (returned.cutoff is None) == (returned.selected is None):
        raise PluginError(f"The {culprit} must return an Adjustment with either `cutoff` or `selected`.")
    return Adjustment(
        checked_array(returned.cutoff, float, "cutoffs", people, culprit, finite=False),
        checked_array(returned.selected, bool, "decisions", people, culprit),
        checked_array(returned.tied, bool, "ties", people, culprit),
    )


def checked_array(values: Any, dtype: type, what: str, people: int, culprit: str, finite: bool = True) -> Any:
    if values is None:
        return None
    array = np.asarray(values)
    if array.shape != (people,):
        raise PluginError(f"The {culprit} returned {what} of shape {array.shape} for {people:,} people.")
    if array.dtype.kind not in "biuf":
        raise PluginError(f"The {culprit} returned {what} that are not numbers.")
    if finite and array.dtype.kind == "f" and not np.isfinite(array).all():
        count = np.count_nonzero(~np.isfinite(array))
        raise PluginError(f"The {culprit} returned NaN or infinite {what} for {count:,} people.")
    converted: Any = array.astype(dtype, copy=False)
    if dtype is not float and converted is not array and (converted != array).any():
        raise PluginError(
            f"The {culprit} returned {what} that are not {'true or false' if dtype is bool else 'whole'}."
        )
    return converted

"""Removing the features' linear correlation with the groups, by fairlearn."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from fairpromote import (
    FittingMitigation,
    Floats,
    InputError,
    Model,
    Options,
    People,
    Predictor,
    Requirement,
    Training,
    by_group,
)
from fairpromote.plugins.mitigations.libraries.waivers import hiding_waived, is_all_waived

_People = TypeVar("_People", bound=People)


class CorrelationRemoverOptions(Options):
    alpha: float = Field(1.0, gt=0, le=1, description="The share of the correlation to remove.")


class _Cleaner:
    def __init__(
        self, training: Training, attributes: list[str], aims: list[Requirement], alpha: float
    ) -> None:
        from fairlearn.preprocessing import CorrelationRemover as Remover

        self._aims, features = aims, training.features
        self._numbers = [name for name, values in features.items() if values.dtype.kind in "biuf"]
        if not self._numbers:
            raise InputError("correlation_remover changes numeric features, and this predictor has none.")
        shown = hiding_waived(training, aims)
        self._groups = {name: shown.attributes[name].groups.present() for name in attributes}
        self._shares = {
            name: groups.sizes / max(groups.sizes.sum(), 1) for name, groups in self._groups.items()
        }
        self._usual = features[self._numbers].median().fillna(0)
        matrix = self._matrix(training)
        self._remover = Remover(
            sensitive_feature_ids=list(range(len(self._numbers), matrix.shape[1])), alpha=alpha
        )
        self._remover.fit(matrix)

    def _matrix(self, people: People) -> Floats:
        """The features, then a column for each group but the first. An unknown group is left as it is."""
        parts = [people.features[self._numbers].fillna(self._usual).to_numpy(float)]
        people = hiding_waived(people, self._aims)
        for name, fitted in self._groups.items():
            positions = {group: at for at, group in enumerate(fitted.names)}
            code = by_group(people.attributes[name].groups, positions, "correlation_remover")[:, None]
            # Centred here, since fairlearn 0.13 takes one mean for all the columns.
            centred = (code == np.arange(len(positions))) - self._shares[name]
            parts.append(np.where(np.isnan(code), 0, centred)[:, 1:])
        return np.hstack(parts)

    def cleaned(self, people: _People) -> _People:
        features = people.features.copy()
        gaps = features[self._numbers].isna().to_numpy()
        features[self._numbers] = np.where(gaps, np.nan, self._remover.transform(self._matrix(people)))
        return replace(people, features=features)


@dataclass(frozen=True)
class _Cleaned:
    cleaner: _Cleaner
    model: Any

    def predict(self, people: People) -> Any:
        return self.model.predict(self.cleaner.cleaned(people))


class CorrelationRemover(FittingMitigation):
    """Shifts each group's numeric features so that they no longer correlate with it (fairlearn)."""

    name = "correlation_remover"
    Options = CorrelationRemoverOptions
    options: CorrelationRemoverOptions
    group_aware = True  # a person's features are shifted by their group when they are scored

    def fit(self, predictor: Predictor, training: Training) -> Model:
        aims = list(self.setting.requirements)
        if is_all_waived(training, aims):
            return predictor.fit(training)
        cleaner = _Cleaner(training, list(self.setting.policy.protected), aims, self.options.alpha)
        return _Cleaned(cleaner, predictor.fit(cleaner.cleaned(training)))

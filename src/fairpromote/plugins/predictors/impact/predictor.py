"""What the predictor reads, and what it refuses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from fairpromote import Cohort, DataError, Evidence, Model, Predictor, Preparation, Section, Training, key
from fairpromote.bibliometrics.columns import FEATURES, FUTURE, PAPER_FEATURES, TARGETS
from fairpromote.plugins.predictors.impact.options import ImpactOptions
from fairpromote.plugins.predictors.impact.today import Today


def _is_future(name: str) -> bool:
    return key(name).replace(" ", "_").startswith(FUTURE)


class Impact(Predictor):
    """Forecasts an author's h-index or citations, and scores their chance of ending near the top."""

    name = "impact"
    Options = ImpactOptions
    options: ImpactOptions

    @property
    def today_column(self) -> str | None:
        """The column that holds today's value of a numeric outcome."""
        outcome = self.setting.policy.outcome
        if outcome is None or outcome.kind != "numeric":
            return None
        return outcome.baseline or self._implied_baseline

    @property
    def _implied_baseline(self) -> str | None:
        outcome = self.setting.policy.outcome
        named = {key(target): target.removeprefix(FUTURE) for target in TARGETS}
        return named.get(key(outcome.column)) if outcome else None

    def problems(self) -> Iterator[str]:
        options, outcome = self.options, self.setting.policy.outcome
        today, implied = self.today_column, self._implied_baseline
        for name in filter(_is_future, self.features(())):
            yield f"{name!r} is not known until later, so it cannot be a feature."
        if options.tune and options.model == "linear":
            yield "the linear model has nothing to tune. Remove `tune`, or choose another `model`."
        if outcome is None:
            return
        if outcome.kind != "numeric":
            yield "it forecasts a count, so `outcome` needs `above_quantile` or `above`. For yes/no, use `tabular`."
        elif today is None:
            yield "it forecasts the gain on today's value. Name that column in `outcome.baseline`."
        elif _is_future(today) or key(today) == key(outcome.column):
            yield f"`outcome.baseline` is today's value, and {today!r} is not known until later."
        elif implied and key(today) != key(implied) and key(today) in map(key, FEATURES):
            yield f"today's value of {outcome.column!r} is {implied!r}, but `outcome.baseline` is {today!r}."

    def _standard_features(self, columns: Sequence[str]) -> list[str]:
        usable = set(map(key, columns)) - set(map(key, self.setting.policy.protected_columns))
        standard = FEATURES if self.options.model == "blend" else PAPER_FEATURES
        return [name for name in standard if key(name) in usable]

    def features(self, columns: Sequence[str]) -> Sequence[str]:
        return [
            *(self.options.features or self._standard_features(columns)),
            *(self.options.extra_features or ()),
        ]

    def changes_for(self, columns: Sequence[str], candidate_columns: Sequence[str]) -> dict[str, Any]:
        """An export gives fewer features than a corpus does. Those that the policy lists are never dropped."""
        usual, theirs = self._standard_features(columns), self._standard_features(candidate_columns)
        shared = [name for name in usual if name in theirs]
        return {} if self.options.features or shared in ([], usual) else {"features": shared}

    def prepare(self, cohort: Cohort) -> Preparation:
        table, name = cohort.table, self.today_column
        assert name is not None
        if not self.features(table.columns):
            raise DataError(
                f"{table.sheet.name}: it has none of the columns that `fairpromote features` writes. "
                "Make the table with that command, or list your own in `predictor.features`."
            )
        today = table.numbers(name)
        if (faulty := ~(today >= 0)).any():
            table.refuse(name, faulty, "is not a count, and a forecast starts from today's.")
        outcome, rule = cohort.outcome, self.setting.policy.outcome
        if outcome and rule and (faulty := np.asarray(outcome.value) < today).any():
            table.refuse(
                rule.column, faulty, f"is below today's {name!r}. It must be the total by then, not the gain."
            )
        return Preparation(records=Today(today, name))

    def fit(self, training: Training) -> Model:
        from fairpromote.plugins.predictors.impact.models import fit_forecaster

        return fit_forecaster(self.options, training, self.setting.seed)

    def sections(self, evidence: Evidence) -> Iterable[Section]:
        from fairpromote.plugins.predictors.impact import accuracy, bias, importance

        assert self.today_column is not None
        yield from accuracy.sections(evidence, evidence.cohort.table.numbers(self.today_column))
        yield from bias.sections(evidence, self.setting.policy)
        yield from importance.sections(evidence, self.today_column, self.setting.seed)

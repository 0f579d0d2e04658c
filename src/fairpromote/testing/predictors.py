"""The contract of a predictor, checked by experiment."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fairpromote.cohort.building import build_cohort
from fairpromote.cohort.model import Cohort
from fairpromote.errors import InputError
from fairpromote.host.guard import GuardedModel
from fairpromote.host.predictor import Predictor, Scores
from fairpromote.host.registry import PluginLike
from fairpromote.names import key
from fairpromote.pipeline.options import RunOptions
from fairpromote.pipeline.planning.plan import Plan, load_plan
from fairpromote.pipeline.prepare import prepare_study
from fairpromote.pipeline.run import load_cohort, run
from fairpromote.pipeline.score import fit_model
from fairpromote.pipeline.split import Study
from fairpromote.policy.source import PolicyLike
from fairpromote.report import to_plain
from fairpromote.tables.reading import TableLike
from fairpromote.tables.table import Table
from fairpromote.testing.contract import FEATURES, POLICY, enforce, kept_state
from fairpromote.testing.synthetic import synthetic_staff


def check_predictor(
    predictor: type[Predictor],
    options: Mapping[str, Any] | None = None,
    *,
    policy: PolicyLike | None = None,
    data: TableLike | None = None,
    plugins: Iterable[PluginLike] = (),
    model: Any = None,
) -> None:
    """Check a predictor with these `options` on synthetic staff, or under your own `policy` that names it."""
    extra = [predictor, *plugins]
    if policy is None:
        features = {"features": FEATURES} if "features" in predictor.Options.model_fields else {}
        stated = POLICY | {"predictor": {"name": predictor.name, **features, **(options or {})}}
        try:
            load_plan(policy := stated | {"selection": None}, extra, model)
        except InputError:  # it gives scores, not decisions
            policy = stated | {"selection": {"share": 0.3}}
        data = synthetic_staff() if data is None else data
    elif options:
        raise InputError("Give `options` or a `policy` that holds them, not both.")
    trial = _Trial(policy, data, extra, model)
    if not isinstance(trial.predictor, predictor):
        raise InputError(f"The policy's predictor is {trial.predictor.name!r}, not {predictor.name!r}.")
    checks = (
        "shape",
        "determinism",
        "order",
        "independence",
        "blindness",
        "leakage",
        "weights",
        "privacy",
        "state",
    )
    enforce(str(trial.predictor), {name: getattr(trial, name) for name in checks})


def _same(one: Scores, other: Scores, tolerance: float = 1e-9) -> bool:
    pairs = [
        (getattr(one, name), getattr(other, name)) for name in ("score", "prediction", "rank", "selected")
    ]
    return all(
        a is b or (a is not None and b is not None and np.allclose(a, b, tolerance, tolerance))
        for a, b in pairs
    )


class _Trial:
    def __init__(
        self, policy: PolicyLike, data: TableLike | None, plugins: list[PluginLike], model: Any
    ) -> None:
        self._policy, self._data, self._plugins, self._given_model = policy, data, plugins, model
        self.plan = self._fresh_plan()
        self.predictor = self.plan.systems[0].predictor
        self.cohort = load_cohort(self.plan, data)
        self.random = np.random.default_rng(0)

    def _fresh_plan(self) -> Plan:
        return load_plan(self._policy, self._plugins, self._given_model)

    @cached_property
    def study(self) -> Study:
        return prepare_study(self.plan.policy, self.cohort, self.predictor)

    def _fit(self, predictor: Predictor, study: Study, **changes: Any) -> GuardedModel:
        rows = self.study.folds[0][0] if predictor.learns else np.arange(0)
        return fit_model(predictor, None, replace(study.training(rows), **changes))

    def _score(self, model: GuardedModel, study: Study) -> Scores:
        return model.predict(study.people.take(self.study.folds[0][1]))

    @cached_property
    def model(self) -> GuardedModel:
        return self._fit(self.predictor, self.study)

    @cached_property
    def scores(self) -> Scores:
        return self._score(self.model, self.study)

    def _afresh(self, cohort: Cohort) -> tuple[Predictor, Study]:
        predictor = self._fresh_plan().systems[0].predictor
        return predictor, prepare_study(self.plan.policy, cohort, predictor)

    def _shuffled(self, columns: Iterable[str], alike_in: str | None = None) -> Cohort:
        """The cohort with these columns dealt out again among its people, or among those alike in a column."""
        table, names = self.cohort.table, set(map(key, columns))
        sheet, (used, first) = table.sheet, np.unique(table.rows, return_index=True)
        kind = table.numbers(alike_in)[first] if alike_in else np.zeros(len(used))
        order = np.arange(sheet.length)
        order[used[np.argsort(kind)]] = used[np.lexsort((self.random.random(len(used)), kind))]

        def column(at: int) -> Any:
            cells = sheet.column(at)
            return cells.iloc[order].reset_index(drop=True) if key(sheet.header[at]) in names else cells

        return build_cohort(Table.of(replace(sheet, column=column), table.reading), self.plan.policy)

    @cached_property
    def _is_deterministic(self) -> bool:
        predictor, study = self._afresh(self.cohort)
        return _same(self.scores, self._score(self._fit(predictor, study), study))

    def shape(self) -> str | None:
        _ = self.scores  # the host's guard checks the length, type and finiteness
        if self.predictor.gives_decisions and self.scores.selected is None:
            return "it says that it gives decisions, but returned none."
        return None

    def determinism(self) -> str | None:
        return (
            None if self._is_deterministic else "two fits on the same people differ. Use `self.setting.seed`."
        )

    def independence(self) -> str | None:
        if not self.predictor.learns:
            return None
        model = self._fit(self.predictor, self.study)
        before, rows = self._score(model, self.study), self.study.folds[0][0]
        fit_model(self.predictor, None, self.study.training(rows[np.arange(len(rows)) % 4 > 0]))
        if self._is_deterministic and not _same(before, self._score(model, self.study)):
            return "a second fit changed the first model. Return a new model, and keep nothing on `self`."
        return None

    def order(self) -> str | None:
        rows = self.study.folds[0][1]
        order = self.random.permutation(len(rows))
        moved = self.model.predict(self.study.people.take(rows[order]))
        if self._is_deterministic and not _same(self.scores.take(order), moved, 1e-5):
            return "scores change with the order in which people are given."
        return None

    def blindness(self) -> str | None:
        if self.plan.systems[0].is_group_aware(self.cohort.table.columns) or not self._is_deterministic:
            return None
        predictor, study = self._afresh(self._shuffled(self.plan.policy.protected_columns))
        barred: Any = [[] if one.barred is None else one.barred.tolist() for one in (study, self.study)]
        alike = len(study.cohort) == len(self.study.cohort) and barred[0] == barred[1]
        if not alike or not _same(self.scores, self._score(self._fit(predictor, study), study)):
            return "scores change when only people's groups do. Stop reading them, or declare `group_aware`."
        return None

    def leakage(self) -> str | None:
        outcome = self.plan.policy.outcome
        if outcome is None or not self._is_deterministic:
            return None
        _, study = self._afresh(self._shuffled([outcome.column], outcome.baseline))
        if len(study.cohort) == len(self.study.cohort) and not study.features.equals(self.study.features):
            return "the features that `prepare` makes depend on the outcome, so no score is held out."
        return None

    def weights(self) -> str | None:
        outcome = self.study.training(self.study.folds[0][0]).outcome
        if not self.predictor.learns or outcome is None:
            return None
        weights = np.where(outcome.positive, 5.0, 0.2) * self.random.uniform(0.2, 1.8, len(outcome.positive))
        try:
            weighted = self._fit(self.predictor, self.study, weights=weights / weights.mean())
        except InputError:
            return None  # refusing them is honest
        if _same(self.scores, self._score(weighted, self.study)):
            return "`training.weights` changes nothing, so reweighing would only seem to run. Use them, or raise InputError."
        return None

    def privacy(self) -> str | None:
        column = self.plan.policy.data.id
        if type(self.predictor).sections is Predictor.sections or column is None:
            return None
        alone = replace(self.plan, systems=self.plan.systems[:1])
        written = json.dumps(to_plain(run(alone, self._data, RunOptions()).sections), ensure_ascii=False)
        # A short or numeric id could turn up by chance.
        if any(
            len(name) > 5 and not name.isdigit() and name in written for name in self.cohort.table.ids(column)
        ):
            return "its sections hold people's ids, and reports are passed around."
        return None

    def state(self) -> str | None:
        plan = self._fresh_plan()
        alone = replace(plan, systems=plan.systems[:1])
        return kept_state(plan.systems[0].predictor, lambda: run(alone, self._data, RunOptions(jobs=1)))

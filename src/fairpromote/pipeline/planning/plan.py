"""A policy, checked and bound to its plugins. No data is read, and nothing heavy is imported."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from fairpromote.audit.requirements import Requirements
from fairpromote.audit.validation import check_problems
from fairpromote.errors import InputError, blame, listing
from fairpromote.host.mitigation import FittingMitigation, Mitigation
from fairpromote.host.models import load_model
from fairpromote.host.plugin import Setting
from fairpromote.host.predictor import Predictor, Training
from fairpromote.host.registry import Kind, PluginLike, Registry
from fairpromote.host.trials import Trials
from fairpromote.names import key
from fairpromote.pipeline.planning import rules
from fairpromote.policy.model import Policy
from fairpromote.policy.parsing import Draft, parse
from fairpromote.policy.source import KeyPath, PolicyLike, PolicySource
from fairpromote.policy.systems import PluginChoice, Selection

Role = Literal["gated", "baseline", "alternative"]


@dataclass(frozen=True)
class System:
    """A predictor, a selection rule and at most one mitigation."""

    label: str
    role: Role
    predictor: Predictor
    selection: Selection | None
    mitigation: Mitigation | None

    @property
    def fitting_mitigation(self) -> FittingMitigation | None:
        return self.mitigation if isinstance(self.mitigation, FittingMitigation) else None

    @property
    def added_features(self) -> tuple[str, ...]:
        """The columns that the mitigation reads, besides the predictor's."""
        with blame(self.mitigation):
            return tuple(self.fitting_mitigation.added_features()) if self.fitting_mitigation else ()

    def is_group_aware(self, columns: Sequence[str] = ()) -> bool:
        protected = set(map(key, self.predictor.setting.policy.protected_columns))
        read = *rules.features_of(self.predictor, columns), *self.added_features
        reads_protected = any(key(name) in protected for name in read)
        return reads_protected or any(part.group_aware for part in (self.predictor, self.mitigation) if part)

    def lacks_basis(self, columns: Sequence[str] = ()) -> bool:
        return not self.predictor.setting.policy.group_aware_basis and self.is_group_aware(columns)


@dataclass(frozen=True)
class Plan:
    policy: Policy
    source: PolicySource
    registry: Registry
    requirements: Requirements
    systems: list[System]
    """The gated one first."""
    model_file: Path | None = None

    @property
    def input_files(self) -> list[Path]:
        """Every file that the policy has the run read, its table aside."""
        plugins = [plugin for s in self.systems for plugin in (s.predictor, s.mitigation) if plugin]
        named = [value for plugin in plugins for _, value in plugin.options if isinstance(value, Path)]
        files = [*self.source.files, *self.registry.files, *named, self.model_file]
        return list(dict.fromkeys(filter(None, files)))


def load_plan(
    policy: PolicyLike, plugins: Iterable[PluginLike] = (), model: Any = None, trust_model: bool = False
) -> Plan:
    """Read and check a policy. A PolicyError lists everything that is wrong with it.

    `model` is a trained model, or its file.
    """
    source = PolicySource.read(policy)
    registry = Registry(plugins)
    draft = parse(source)
    metrics, kinds = (dict(reversed(registry.of_kind(kind).items())) for kind in ("metric", "check"))
    requirements = Requirements(draft.policy, metrics, kinds)
    rules.check_metric_names(draft, source, registry)
    check_problems(requirements, draft, source)
    rules.check_sections(draft, source)
    model_file = Path(model) if isinstance(model, str | os.PathLike) else None
    if model_file:
        model = load_model(model_file, trust_model)
    setting = Setting(
        policy=draft.policy, selection=None, requirements=requirements, make_trials=_trials, model=model
    )
    systems = _Binder(draft, source, registry, setting).systems()
    if systems:
        rules.check_outcome_needs(draft, source, metrics, systems[0].predictor)
    source.raise_problems()
    if model is not None and not any(system.predictor.takes_model for system in systems):
        takers = [name for name, kind in registry.of_kind("predictor").items() if kind.takes_model]
        raise InputError(
            f"A model was given, and the {systems[0].predictor} would not use it. "
            f"Set the policy's `predictor` to {listing(takers)}."
        )
    return Plan(draft.policy, source, registry, requirements, systems, model_file)


@dataclass
class _Binder:
    draft: Draft
    source: PolicySource
    registry: Registry
    setting: Setting

    def systems(self) -> list[System]:
        policy = self.draft.policy
        predictor = self._predictor(("predictor",), policy.predictor)
        setting = self._setting(predictor, policy.selection)
        mitigation = self._bind("mitigation", ("mitigation",), policy.mitigation, setting)
        stated = setting.selection
        systems = []
        if predictor:
            systems.append(self._checked((), System("", "gated", predictor, stated, mitigation)))
            if mitigation:
                systems.append(System("", "baseline", predictor, stated, None))
        for at, alternative in enumerate(policy.alternatives):
            if alternative is None:
                continue
            keys: KeyPath = ("alternatives", at)
            own = predictor
            if alternative.predictor:
                own = self._predictor((*keys, "predictor"), alternative.predictor)
            selection = alternative.selection or (None if own and own.gives_decisions else policy.selection)
            setting = self._setting(own, selection)
            if "mitigation" in alternative.model_fields_set:
                typed = self.source.document["alternatives"][at]
                where = (*keys, "mitigation") if isinstance(typed, dict) and "name" not in typed else keys
                chosen = self._bind("mitigation", where, alternative.mitigation, setting)
            else:
                chosen = self._bind("mitigation", ("mitigation",), policy.mitigation, setting)
            if own and predictor:
                label = alternative.label or (chosen.name if chosen and own is predictor else "")
                systems.append(
                    self._checked(keys, System(label, "alternative", own, setting.selection, chosen))
                )
        return _labelled_apart(systems)

    def _setting(self, predictor: Predictor | None, selection: Selection | None) -> Setting:
        """Where the lowest number is the best, scores are its negative, and so is their cutoff."""
        negated = predictor is not None and predictor.lower_is_better
        if negated and selection and selection.cutoff is not None:
            selection = selection.model_copy(update={"cutoff": -selection.cutoff})
        return replace(self.setting, selection=selection, lower_is_better=negated)

    def _checked(self, keys: KeyPath, system: System) -> System:
        predictor, mitigation = system.predictor, system.mitigation
        if self.draft.has("outcome", "selection"):
            for section, message in rules.mismatches(predictor, system.selection, mitigation):
                self.source.add(keys or (section,), message)
        outcome = self.draft.policy.outcome
        if outcome and key(outcome.column) in map(key, system.added_features):
            message = f"{outcome.column!r} is the outcome, so the {mitigation} may not read it."
            self.source.add(keys or ("mitigation",), message)
        if system.role == "gated" and self.draft.has("group_aware_basis") and system.lacks_basis():
            section = "mitigation" if mitigation and mitigation.group_aware else "predictor"
            self.source.add((section,), rules.NEEDS_BASIS)
        return system

    def _predictor(self, keys: KeyPath, choice: PluginChoice | None) -> Predictor | None:
        predictor = self._bind("predictor", keys, choice, self._setting(None, self.draft.policy.selection))
        if predictor and predictor.lower_is_better:
            predictor = type(predictor)(
                predictor.options, self._setting(predictor, self.draft.policy.selection)
            )
        if predictor and (leak := rules.outcome_leak(predictor)):
            self.source.add((*keys, "features") if hasattr(predictor.options, "features") else keys, leak)
        return predictor

    def _bind(self, kind: Kind, keys: KeyPath, choice: PluginChoice | None, setting: Setting) -> Any:
        if choice is None:
            return None
        try:
            provided = self.registry.find(kind, choice.name)
        except LookupError as error:
            self.source.add(keys, str(error))
            return None
        with blame(f"{kind} {choice.name!r}"):
            try:
                options = provided.Options.model_validate(choice.options, context=self.source.context(*keys))
            except ValidationError as error:
                self.source.add_errors(keys, error, provided.Options)
                return None
            plugin = provided(options, setting)
            # A plugin reads the whole policy, so it is asked only when no section is missing from it.
            if not self.draft.invalid.intersection(Policy.model_fields):
                for message in plugin.problems():
                    self.source.add(keys, message)
        return plugin


def _trials(setting: Setting, training: Training, folds: int) -> Trials:
    from fairpromote.pipeline.trials import TrainingTrials

    return TrainingTrials(setting, training, folds)


def _labelled_apart(systems: list[System]) -> list[System]:
    """One that has no label goes by its plugins' names."""
    taken: dict[str, System] = {}
    for system in systems:
        names = (plugin.name for plugin in (system.predictor, system.mitigation) if plugin)
        label = system.label or " + ".join(names)
        numbered = (f"{label} ({copy})" if copy > 1 else label for copy in count(1))
        free = next(name for name in numbered if name not in taken)
        taken[free] = replace(system, label=free)
    return list(taken.values())

"""Finds plugins, and keeps a broken one from stopping the others."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Literal, get_args

import pluggy

from fairpromote.audit import checks
from fairpromote.audit.checks import CheckKind
from fairpromote.audit.metrics import METRICS, CountMetric, Mean, Metric, Statistic
from fairpromote.errors import InputError, suggest
from fairpromote.host import hooks
from fairpromote.host.mitigation import DecisionMitigation, FittingMitigation
from fairpromote.host.plugin import Plugin
from fairpromote.host.predictor import Predictor
from fairpromote.policy.base import Options
from fairpromote.policy.checks import Check

Kind = Literal["predictor", "mitigation", "metric", "check"]
KINDS: tuple[Kind, ...] = get_args(Kind)
PluginLike = str | os.PathLike[str] | ModuleType | type[Plugin] | Metric | CheckKind
_HOOKS = [f"fairpromote_{kind}s" for kind in KINDS]


@dataclass(frozen=True)
class Entry:
    kind: Kind
    name: str
    provided: Any
    """The class of a predictor or mitigation, or the metric or kind of check itself."""
    origin: str


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """A function named like a hook is one, so that a forgotten decorator is harmless."""
        options = super().parse_hookimpl_opts(plugin, name)
        if options is None and name.startswith("fairpromote_") and callable(getattr(plugin, name)):
            return {}
        return options


class Registry:
    """The installed plugins, and any given as files, modules, classes, metrics or kinds of check."""

    def __init__(self, extra: Iterable[PluginLike] = ()) -> None:
        entries, broken = _installed()
        self.entries = list(entries)
        self.broken = dict(broken)
        """Why each plugin that could not be loaded could not."""
        self.files: list[Path] = []
        for plugin in extra:
            if isinstance(plugin, str | os.PathLike):
                self._add_file(Path(plugin))
            else:
                self._add_object(plugin)

    def _add_file(self, path: Path) -> None:
        if not os.path.isfile(path) or path.suffix != ".py":
            raise InputError(f"{path}: there is no Python file here to load as a plugin.")
        if not any(path.samefile(known) for known in self.files):
            self.files.append(path)
            _load(str(path), lambda: _import_file(path), self.entries, self.broken)

    def _add_object(self, plugin: Any) -> None:
        if not isinstance(plugin, ModuleType | Metric | CheckKind) and not (
            isinstance(plugin, type) and issubclass(plugin, Plugin)
        ):
            is_model = hasattr(plugin, "predict") or (callable(plugin) and not isinstance(plugin, type))
            raise InputError(
                "`plugins` takes files, modules, classes of predictors and mitigations, metrics and kinds of check, "
                f"not {repr(plugin)[:60]}." + " To audit a trained model, pass it as `model=`." * is_model
            )
        origin = getattr(plugin, "__name__", None) or str(getattr(plugin, "name", plugin))
        alone = SimpleNamespace(**{f"fairpromote_{_kind_of(plugin)}s": lambda: [plugin]})
        _load(origin, lambda: plugin if isinstance(plugin, ModuleType) else alone, self.entries, self.broken)
        if origin in self.broken:
            raise InputError(f"`plugins`: {origin} is no plugin: {self.broken[origin]}")

    def of_kind(self, kind: Kind) -> dict[str, Any]:
        """What is provided under each name. Where two share a name, the first stands here."""
        return {e.name: e.provided for e in reversed(self.entries) if e.kind == kind}

    def find(self, kind: Kind, name: str) -> Any:
        """What `name` means, or a LookupError that says why it means nothing, or two things."""
        found = [entry for entry in self.entries if entry.kind == kind and entry.name == name]
        if len(found) > 1:
            origins = " and ".join(entry.origin for entry in found)
            raise LookupError(f"the {kind} {name!r} is provided twice, by {origins}. Rename one.")
        if not found:
            broken = "".join(
                f" The plugin {origin} did not load: {why}" for origin, why in self.broken.items()
            )
            raise LookupError(
                f"unknown {kind} {name[:60]!r}. {suggest(name, sorted(self.of_kind(kind)))}{broken}"
            )
        return found[0].provided


def _kind_of(plugin: object) -> str:
    if isinstance(plugin, Metric):
        return "metric"
    return "check" if isinstance(plugin, CheckKind) else getattr(plugin, "kind", "predictor")


@cache
def _installed() -> tuple[list[Entry], dict[str, str]]:
    entries = [Entry("metric", name, metric, "fairpromote") for name, metric in METRICS.items()]
    entries += [Entry("check", name, kind, "fairpromote") for name, kind in checks.KINDS.items()]
    broken: dict[str, str] = {}
    for point in sorted(entry_points(group="fairpromote"), key=lambda point: point.name):
        _load(point.value, point.load, entries, broken)
    return entries, broken


def _load(origin: str, load: Callable[[], object], entries: list[Entry], broken: dict[str, str]) -> None:
    """Each plugin is registered and called alone, so that its faults are its own."""
    manager = _Manager("fairpromote")
    manager.add_hookspecs(hooks)
    try:
        plugin = load()
        manager.register(plugin, origin)
        for caller in manager.get_hookcallers(plugin) or ():
            if caller.name not in _HOOKS:
                raise TypeError(f"there is no hook {caller.name!r}. {suggest(caller.name, _HOOKS)}")
        own = [
            _entry(kind, provided, origin)
            for kind, hook in zip(KINDS, _HOOKS, strict=True)
            for returned in getattr(manager.hook, hook)()
            for provided in returned
        ]
        if not own:
            raise TypeError(f"it provides nothing. Define one of {', '.join(_HOOKS)}.")
        entries += [entry for entry in own if not any(entry.provided is known.provided for known in entries)]
    except (Exception, SystemExit) as error:
        broken[origin] = f"{type(error).__name__}: {error}"


def _entry(kind: Kind, provided: Any, origin: str) -> Entry:
    if kind == "metric":
        if not isinstance(provided, CountMetric | Mean | Statistic):
            raise TypeError(f"{provided!r} is not a Rate, a Mean or a Statistic.")
    elif kind == "check":
        if not isinstance(provided, CheckKind):
            raise TypeError(f"{provided!r} is not an instance of CheckKind.")
        if getattr(provided, "name", None) in Check.model_fields.keys() - checks.KINDS:
            raise TypeError(f"every check has the key {provided.name!r}, so no kind can have that name.")
    else:
        bases = (Predictor,) if kind == "predictor" else (FittingMitigation, DecisionMitigation)
        if not (isinstance(provided, type) and issubclass(provided, bases)):
            raise TypeError(f"{provided!r} is not a subclass of {' or '.join(b.__name__ for b in bases)}.")
        if not issubclass(provided.Options, Options):
            raise TypeError(f"the Options of {provided.__name__} must subclass fairpromote.Options.")
        if kind == "mitigation" and not isinstance(getattr(provided, "group_aware", None), bool):
            raise TypeError(f"{provided.__name__} must declare `group_aware = True` or `False`.")
    if not isinstance(name := getattr(provided, "name", None), str):
        raise TypeError(f"{provided!r} has no `name`.")
    return Entry(kind, name, provided, origin)


def _import_file(path: Path) -> ModuleType:
    name = f"fairpromote_plugin_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled from source: a cached copy could be stale after an edit within the same second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module

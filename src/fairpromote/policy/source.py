"""Where a policy came from, and its faults located there."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from fairpromote.errors import InputError, PolicyError, Problem, suggest
from fairpromote.policy.document import Place, PlacedDict, PlacedList, placed, read_document
from fairpromote.policy.extends import resolve_extends
from fairpromote.policy.model import Policy

PolicyLike = str | os.PathLike[str] | Mapping[str, Any] | Policy
KeyPath = tuple[str | int, ...]
_NAME_COLUMNS = (
    "data", "outcome", "pools", "controls", "period", "predictor", "mitigation", "alternatives", "validation",
)  # fmt: skip
_NOT_COLUMNS = (
    "name", "label", "positive", "negative", "order", "blank", "missing", "sheet", "totals", "duplicates", "encoding",
)  # fmt: skip


@dataclass
class PolicySource:
    """A policy's merged document. It collects problems, so that all are reported at once."""

    document: PlacedDict
    files: list[Path]
    path: Path | None
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def read(cls, policy: PolicyLike) -> "PolicySource":
        problems: list[Problem] = []
        path = None
        if isinstance(policy, Policy):
            document = placed(policy.model_dump(exclude_unset=True))
        elif isinstance(policy, Mapping):
            document = placed(dict(policy))
        elif isinstance(policy, str | os.PathLike):
            path = Path(policy)
            document = read_document(path, problems)
        else:
            raise InputError(f"A policy is a path, a dict or a Policy, not {type(policy).__name__}.")
        files = [path] if path else []
        merged = resolve_extends(document, tuple(files), files, problems)
        for section in Policy.model_fields:
            if merged.get(section, "") is None:  # as when all its items are commented out
                del merged[section]
        return cls(merged, files, path, problems)

    def place(self, *keys: str | int) -> Place:
        """The line of the deepest of `keys` that the document has."""
        node: Any = self.document
        place = Place(self.path)
        for key in keys:
            in_list = isinstance(node, PlacedList) and isinstance(key, int) and key < len(node)
            if in_list or (isinstance(node, PlacedDict) and key in node):
                place, node = node.places[key], node[key]
        return place

    def context(self, *keys: str | int) -> dict[str, Path]:
        """The validation context for values under `keys`: paths are relative to the file that states them."""
        file = self.place(*keys).file
        return {"folder": file.parent if file else Path()}

    def add(self, keys: KeyPath, message: str) -> None:
        name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
        problem = self.place(*keys).problem(name, message)
        if problem not in self.problems:
            self.problems.append(problem)

    def add_errors(self, keys: KeyPath, error: ValidationError, model: type[BaseModel]) -> None:
        """Reword pydantic's errors for `model`, which stands at `keys`."""
        worded: dict[KeyPath, str] = {}
        for detail in error.errors(include_url=False):
            location = tuple(part for part in detail["loc"] if not _is_union_branch(part))
            worded.setdefault(location, _word(detail, location, model))
        for location, message in worded.items():
            self.add((*keys, *location), message)

    def raise_problems(self) -> None:
        if self.problems:
            raise PolicyError(sorted(self.problems, key=lambda problem: (problem.file, problem.line or 0)))

    def words(self) -> set[str]:
        """What could be the name of a column. These show which row of a file is its header."""
        protected = self.document["protected"]
        stages = [
            stage.get("column") or stage.get("name")
            for stage in self.document.get("stages", ())
            if isinstance(stage, dict)
        ]
        renamed = [
            rule.get("born") or rule.get("column") for rule in protected.values() if isinstance(rule, dict)
        ]
        return {*map(str, protected), *_words([*renamed, *stages, *map(self.document.get, _NAME_COLUMNS)])}


def _words(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            if key in ("where", "score") and isinstance(value, dict):
                yield from map(str, value)
            elif key not in _NOT_COLUMNS:
                yield from _words(value)
    elif isinstance(node, list):
        for item in node:
            yield from _words(item)
    elif isinstance(node, str):
        yield node


def _is_union_branch(part: str | int) -> bool:
    return part in ("float", "int", "str", "bool", "[key]") or str(part).endswith((">", "]"))


def _word(detail: Any, location: KeyPath, model: type[BaseModel]) -> str:
    match detail["type"]:
        case "extra_forbidden":
            keys = list(_model_at(model, location[:-1]).model_fields)
            if model is Policy and len(location) == 1:
                keys.append("extends")
            return f"unknown key. {suggest(location[-1], keys) if keys else 'This takes no options.'}"
        case "missing":
            return "this key is required."
        case "literal_error":
            choices = [
                word.strip("'") for word in detail["ctx"]["expected"].replace(" or ", ", ").split(", ")
            ]
            return f"{str(detail['input'])[:60]!r} is not allowed here. {suggest(detail['input'], choices)}"
        case "value_error":
            return f"{detail['ctx']['error']}."
        case "model_type" | "dict_type":
            return "expected a mapping, such as {key: value}."
    return f"{detail['msg'].replace('Input should', 'this should')} (found {repr(detail['input'])[:60]})."


def _model_at(model: type[BaseModel], location: KeyPath) -> type[BaseModel]:
    for part in location:
        if part in model.model_fields:
            model = _model_within(model.model_fields[str(part)].annotation) or model
    return model


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_within, get_args(annotation))), None)

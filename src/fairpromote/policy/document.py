"""YAML text as plain values that remember the file and line they came from."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from fairpromote.errors import PolicyError, Problem
from fairpromote.files import read_utf8

MAX_BYTES = 256_000
MAX_DEPTH = 20
MAX_VALUES = 100_000
_YAML_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class Place:
    file: Path | None
    line: int | None = None

    def problem(self, key: str, message: str) -> Problem:
        return Problem(str(self.file or "policy"), self.line, key, message)


class PlacedDict(dict[Any, Any]):
    def __init__(self) -> None:
        self.places: dict[Any, Place] = {}

    def put(self, key: Any, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place


class PlacedList(list[Any]):
    def __init__(self) -> None:
        self.places: list[Place] = []

    def put(self, value: Any, place: Place) -> None:
        self.append(value)
        self.places.append(place)


def read_document(path: Path, problems: list[Problem]) -> Any:
    """Parse a policy file. Faults that leave the rest readable are added to `problems`."""
    if not path.is_file():
        _refuse(Place(path), "there is no policy file here. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        _refuse(Place(path), f"a policy may be {MAX_BYTES:,} bytes at most. Is this the data file?")
    yaml = YAML(typ="safe", pure=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            root = yaml.compose(read_utf8(path).decode())
    except RecursionError:
        _refuse(Place(path), f"nested more than {MAX_DEPTH} levels deep.")
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        advice = "Check brackets, quotes and indentation (spaces, not tabs)."
        _refuse(Place(path, mark.line + 1 if mark else None), f"not valid YAML: {cause}. {advice}")
    except (YAMLError, AssertionError, ValueError) as error:
        _refuse(Place(path), f"not valid YAML: {str(error).splitlines()[0]}")
    return None if root is None else _Builder(path, yaml, problems).build(root)


def placed(value: Any, depth: int = 0) -> Any:
    """A policy given as a Python value, in the form that a file's has."""
    nowhere = Place(None)
    if depth > MAX_DEPTH:
        _refuse(nowhere, f"nested more than {MAX_DEPTH} levels deep.")
    if isinstance(value, dict):
        mapping = PlacedDict()
        for key, item in value.items():
            mapping.put(key, placed(item, depth + 1), nowhere)
        return mapping
    if isinstance(value, list | tuple):
        sequence = PlacedList()
        for item in value:
            sequence.put(placed(item, depth + 1), nowhere)
        return sequence
    return value


def _refuse(place: Place, message: str) -> NoReturn:
    raise PolicyError([place.problem("", message)])


class _Builder:
    """Builds values from YAML nodes. Only plain data can come out, so a policy runs no code."""

    def __init__(self, path: Path, yaml: YAML, problems: list[Problem]) -> None:
        self._path, self._yaml, self._problems = path, yaml, problems
        self._built = 0

    def _place(self, node: Node) -> Place:
        return Place(self._path, node.start_mark.line + 1)

    def build(self, node: Node, depth: int = 0) -> Any:
        self._built += 1
        if depth > MAX_DEPTH:
            _refuse(self._place(node), f"nested more than {MAX_DEPTH} levels deep.")
        if self._built > MAX_VALUES:
            _refuse(self._place(node), f"more than {MAX_VALUES:,} values once its aliases are expanded.")
        kind = str(node.tag).removeprefix(_YAML_TAG)
        if isinstance(node, MappingNode) and kind == "map":
            return self._mapping(node, depth)
        if isinstance(node, SequenceNode) and kind == "seq":
            sequence = PlacedList()
            for item in node.value:
                sequence.put(self.build(item, depth + 1), self._place(item))
            return sequence
        if kind not in ("str", "int", "float", "bool", "null", "timestamp"):
            _refuse(self._place(node), f"a policy is plain data, so the YAML tag {kind!r} is not allowed.")
        if kind == "int" and str(node.value).startswith("0") and len(node.value) > 1:
            return node.value  # 007 is a code; where a number is wanted it still reads as 7
        try:
            return self._yaml.constructor.construct_object(node)
        except (ValueError, KeyError, IndexError, TypeError, OverflowError, YAMLError):
            _refuse(self._place(node), f"{str(node.value)[:40]!r} is not a valid {kind}.")

    def _mapping(self, node: MappingNode, depth: int) -> PlacedDict:
        mapping, inherited = PlacedDict(), []
        for key_node, value_node in node.value:
            place, value = self._place(key_node), self.build(value_node, depth + 1)
            key = key_node.value
            if key_node.tag == f"{_YAML_TAG}merge":
                inherited += [(part, place) for part in (value if isinstance(value, list) else [value])]
            elif not isinstance(key, str):
                _refuse(place, "a key must be a name, not a list or a mapping.")
            elif key in mapping:
                first = mapping.places[key].line
                self._problems.append(place.problem(key, f"given twice; the first is on line {first}."))
            else:
                mapping.put(key, value, place)
        for part, place in inherited:
            if not isinstance(part, PlacedDict):
                _refuse(place, "`<<` takes a mapping or a list of mappings.")
            for key in part:
                if key not in mapping:
                    mapping.put(key, part[key], part.places[key])
        return mapping

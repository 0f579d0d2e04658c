"""`extends`: lay a policy over other policies and presets."""

from pathlib import Path
from typing import Any

from fairpromote.errors import PolicyError, Problem, suggest
from fairpromote.names import find_name
from fairpromote.policy.base import as_list
from fairpromote.policy.document import Place, PlacedDict, PlacedList, read_document

MAX_FILES = 20
PRESETS = Path(__file__).with_name("presets")
# Appended, so that a policy can add to the checks it inherits but never lose one.
_APPENDED = ("checks", "intersections", "waivers")
_MERGED_BY_KEY = ("data", "protected")


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def resolve_extends(
    document: Any, chain: tuple[Path, ...], files: list[Path], problems: list[Problem]
) -> PlacedDict:
    """The document with all that it extends merged in. `chain` ends in its own file; `files` gains the rest."""
    path = chain[-1] if chain else None
    if not isinstance(document, PlacedDict):
        message = "a policy is a mapping with `protected`, `predictor` and `checks`. Try `fairpromote init`."
        raise PolicyError([Place(path).problem("", message)])
    if "extends" not in document:
        return document
    place, merged = document.places["extends"], PlacedDict()
    for name in map(str, as_list(document.pop("extends"))):
        base = PRESETS / f"{name}.yaml" if name in preset_names() else Path(path.parent if path else "", name)
        fault = None
        if len(name) > 1000 or not base.is_file():
            fault = f"{name[:200]!r} is neither a file nor a preset. {suggest(name, preset_names())}"
        elif any(base.samefile(earlier) for earlier in chain):
            fault = f"a loop: {' -> '.join(file.name for file in (*chain, base))}."
        elif len(files) >= MAX_FILES:
            fault = f"a policy may be made of {MAX_FILES} files at most."
        if fault:
            raise PolicyError([*problems, place.problem("extends", fault)])
        files.append(base)
        _lay_over(merged, resolve_extends(read_document(base, problems), (*chain, base), files, problems))
    _lay_over(merged, document)
    return merged


def _lay_over(base: PlacedDict, top: PlacedDict) -> None:
    for key, value in top.items():
        below = base.get(key)
        if value is None and key in (*_APPENDED, *_MERGED_BY_KEY):
            continue
        if key in _APPENDED and isinstance(below, PlacedList) and isinstance(value, PlacedList):
            for item, place in zip(value, value.places, strict=True):
                if item not in below:
                    below.put(item, place)
        elif key in _MERGED_BY_KEY and isinstance(below, PlacedDict) and isinstance(value, PlacedDict):
            for name, item in value.items():
                is_filter = (key, name) == ("data", "where")
                below.put(
                    name, _both_filters(below.get(name), item) if is_filter else item, value.places[name]
                )
        else:
            base.put(key, value, top.places[key])


def _both_filters(base: Any, top: Any) -> Any:
    """Column by column, so that a policy cannot lose an inherited filter by adding one. `null` lifts one."""
    if not (isinstance(base, PlacedDict) and isinstance(top, PlacedDict)):
        return base if top is None and base is not None else top
    for column, wanted in top.items():
        inherited = find_name(column, base)
        base.pop(inherited, None)
        if wanted is not None or inherited is None:
            base.put(column, wanted, top.places[column])
    return base

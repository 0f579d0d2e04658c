"""From a policy's document to its model, keeping the valid sections when others are not."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError, create_model

from fairpromote.errors import suggest
from fairpromote.names import key
from fairpromote.policy.base import Options
from fairpromote.policy.extends import PRESETS
from fairpromote.policy.model import Policy
from fairpromote.policy.source import KeyPath, PolicySource

_CHECKED_BY_ITEM = ("checks", "alternatives")


@dataclass(frozen=True)
class Draft:
    """A policy of which some sections may be invalid. An invalid check or alternative stands as None."""

    policy: Policy
    invalid: frozenset[str] = frozenset()

    def has(self, *sections: str) -> bool:
        return self.invalid.isdisjoint(sections)


def parse(source: PolicySource) -> Draft:
    """Validate the document. Faults go to `source`, and what is left lets later rules add theirs."""
    try:
        draft = Draft(Policy.model_validate(source.document, context=source.context("data", "path")))
    except ValidationError as error:
        source.add_errors((), error, Policy)
        draft = _salvage(source.document, error)
    _check_roles(draft, source)
    if draft.policy.disclosure and draft.has("protected"):
        by_preset = PRESETS / "nyc-ll144.yaml" in source.files
        for message in draft.policy.disclosure.problems(draft.policy.protected, needs_both=by_preset):
            source.add(("protected",), message)
    if draft.has("protected", "intersections") and not _names_are_known(draft.policy, source):
        return Draft(draft.policy, draft.invalid | {"intersections"})
    return draft


def _salvage(document: dict[str, Any], error: ValidationError) -> Draft:
    locations = [detail["loc"] for detail in error.errors()]
    invalid = {str(location[0]) for location in locations if location}
    sections: dict[str, Any] = {"predictor": None, "protected": {}, "checks": []}
    for name, field in Policy.model_fields.items():
        if name not in document:
            # A section that was probably misspelt must not also be reported as absent.
            if any(repr(name) in suggest(key, Policy.model_fields)[:40] for key in invalid):
                invalid.add(name)
            continue
        # A model of this one section, so that it is read under the same settings as in the whole.
        alone: Any = {name: (field.annotation, field)}
        section = create_model("Section", __base__=Options, **alone)
        if name not in invalid:
            sections[name] = getattr(section.model_validate({name: document[name]}), name)
        elif name in _CHECKED_BY_ITEM and isinstance(document[name], list):
            bad = {location[1] for location in locations if location[0] == name and len(location) > 1}
            sections[name] = [
                None if at in bad or not bad else getattr(section.model_validate({name: [item]}), name)[0]
                for at, item in enumerate(document[name])
            ]
    return Draft(Policy.model_construct(**sections), frozenset(invalid))


def _names_are_known(policy: Policy, source: PolicySource) -> bool:
    found = len(source.problems)
    stated = {key(name) for name in policy.protected}
    if len(stated) < len(policy.protected):
        source.add(("protected",), "an attribute is named twice.")
    for at, parts in enumerate(policy.intersections):
        if len(set(map(key, parts))) < len(parts):
            source.add(("intersections", at), "names an attribute twice.")
        for part in parts:
            if key(part) not in stated:
                message = f"{part!r} is not under `protected`. {suggest(part, policy.protected)}"
                source.add(("intersections", at), message)
    return len(source.problems) == found


def _check_roles(draft: Draft, source: PolicySource) -> None:
    """A column that has one role, and cannot also be a stage, the period or a control."""
    policy = draft.policy
    roles = dict.fromkeys(map(key, policy.protected_columns), "protected")

    def claim(place: KeyPath, column: str, role: str) -> None:
        if key(column) in roles:
            source.add(place, f"{column!r} is already {roles[key(column)]}, so it cannot be {role}.")
        roles.setdefault(key(column), role)

    if policy.data.id:
        claim(("data", "id"), policy.data.id, "the id")
    for at, stage in enumerate(policy.stages):
        if key(stage.name) in (key(earlier.name) for earlier in policy.stages[:at]):
            source.add(("stages", at, "name"), f"an earlier stage is named {stage.name!r} too.")
        # One column may serve several stages, as when it says how far each person got.
        if roles.get(key(stage.column or stage.name)) != "a stage":
            claim(("stages", at), stage.column or stage.name, "a stage")
    if policy.period:
        claim(("period",), policy.period, "the period")
    elif policy.period_length and draft.has("period"):
        source.add(("period_length",), "there is no `period`.")
    for at, control in enumerate(policy.controls):
        claim(("controls", at), control, "a control")
    if policy.data.duplicates and not policy.data.id:
        source.add(("data", "duplicates"), "without `data.id`, rows that are alike are different people.")

"""The JSON Schema of a policy, with the options of each plugin."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from fairpromote.policy.extends import preset_names
from fairpromote.policy.model import Policy


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _ref(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}


def policy_schema(provided: Callable[[Any], Mapping[str, Any]]) -> dict[str, Any]:
    """`provided` gives the installed plugins of a kind, such as "predictor", by name."""
    plugins = {kind: dict(sorted(provided(kind).items())) for kind in ("predictor", "mitigation")}
    checks = provided("check")
    every = [plugin for named in (*plugins.values(), checks) for plugin in named.values()]
    models = dict.fromkeys([Policy, *(plugin.Options for plugin in every)])
    refs, shared = models_json_schema([(model, "validation") for model in models], schema_generator=_Untitled)
    definitions = shared["$defs"]
    names = {model: refs[model, "validation"]["$ref"].rpartition("/")[2] for model in models}
    for kind, named in plugins.items():
        options = {name: definitions[names[plugin.Options]] for name, plugin in named.items()}
        definitions[kind] = _choice(named, options)
    for name, check in checks.items():
        definitions["Check"]["properties"].setdefault(name, _ref(names[check.Options]))
    definitions["Check"]["additionalProperties"] = False
    policy = definitions.pop(names[Policy])
    del definitions["PluginChoice"]
    for name in set(names.values()) & set(definitions):
        # Each plugin's options were copied under its name, so the original stays only if something refers to it.
        if f'"#/$defs/{name}"' not in json.dumps(definitions):
            del definitions[name]

    for section in (policy, definitions["Alternative"]):
        section["properties"]["predictor"] = _ref("predictor")
        section["properties"]["mitigation"] = {"anyOf": [_ref("mitigation"), {"type": "null"}]}
    policy["properties"]["alternatives"]["items"] = {"anyOf": [_ref("mitigation"), _ref("Alternative")]}
    for section in ("Check", "Waiver"):
        definitions[section]["properties"]["metric"] = {"enum": sorted(provided("metric"))}
    base = {"anyOf": [{"enum": preset_names()}, {"type": "string"}]}
    policy["properties"]["extends"] = {
        "description": "Presets, or policy files, that this one is laid over.",
        "anyOf": [base, {"type": "array", "items": base}],
    }
    # What a policy extends may supply the keys that it must have.
    required = {"if": {"required": ["extends"]}, "else": {"required": policy.pop("required")}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **policy,
        **required,
        "title": "fairpromote policy",
        "$defs": definitions,
    }


def _choice(plugins: dict[str, Any], options: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A name alone, or a name with that plugin's options."""
    branches = [
        {
            "if": {"properties": {"name": {"const": name}}, "required": ["name"]},
            "then": {
                **{key: value for key, value in options[name].items() if key != "title"},
                "description": (plugin.__doc__ or name).strip().partition("\n")[0],
                "properties": {"name": {"const": name}, **options[name].get("properties", {})},
            },
        }
        for name, plugin in plugins.items()
    ]
    named = {"type": "object", "required": ["name"], "properties": {"name": {"enum": list(plugins)}}}
    alone = [name for name in plugins if not options[name].get("required")]
    return {"anyOf": [{"enum": alone}, named | {"allOf": branches}]}

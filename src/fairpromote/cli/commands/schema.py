import json

from fairpromote.cli import options
from fairpromote.cli.console import print_note
from fairpromote.cli.output import emit


def command(plugin: options.Plugins = None) -> None:
    """Print the JSON Schema of a policy, for completion in an editor.

    It covers the options of every installed plugin.

    \b
    Example:
      fairpromote schema > policy.schema.json
    and then, as the first line of a policy:
      # yaml-language-server: $schema=policy.schema.json
    """
    from fairpromote.host.registry import Registry
    from fairpromote.policy.schema import policy_schema

    registry = Registry(plugin or ())
    for origin, why in registry.broken.items():
        print_note(f"warning: the plugin {origin} did not load: {why}")
    emit(json.dumps(policy_schema(registry.of_kind), indent=2, sort_keys=True).encode() + b"\n")

import inspect

import typer

from fairpromote.cli import options
from fairpromote.errors import printable


def command(plugin: options.Plugins = None) -> None:
    """List the predictors, mitigations, metrics and kinds of check that a policy can name.

    \b
    Example:
      fairpromote plugins --plugin my_model.py
    """
    from fairpromote.host.registry import Registry

    registry = Registry(plugin or ())
    for kind in ("predictor", "mitigation"):
        typer.echo(f"{kind.capitalize()}s")
        for entry in (entry for entry in registry.entries if entry.kind == kind):
            provided = entry.provided
            traits = [
                t.replace("_", "-")
                for t in ("group_aware", "randomised")
                if getattr(provided, t, None) is True
            ]
            if not entry.origin.startswith("fairpromote.plugins."):
                traits.append(f"from {entry.origin}")
            summary = inspect.cleandoc(provided.__doc__ or "").partition("\n")[0]
            typer.echo(
                printable(f"  {entry.name:<27}{summary}{f' [{chr(44).join(traits)}]' if traits else ''}")
            )
            typer.echo(f"  {'':<27}options: {', '.join(provided.Options.model_fields) or 'none'}")
    for kind, heading in (("metric", "Metrics"), ("check", "Kinds of check")):
        names = (entry.name for entry in registry.entries if entry.kind == kind)
        typer.echo(f"{heading}\n  {printable(' '.join(names))}")
    for origin, why in registry.broken.items():
        typer.echo(printable(f"Not loaded: {origin}: {why}"))

"""The `fairpromote` command, and the mapping from errors to exit codes."""

import pkgutil
import sys
import traceback
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from fairpromote._version import __version__
from fairpromote.cli import commands
from fairpromote.cli.console import print_error
from fairpromote.cli.output import checked_stdout
from fairpromote.errors import ExitCode, FairpromoteError, PluginError, blame


class _Commands(TyperGroup):
    """The built-in commands, then those of plugins, each of which is imported only when it is asked for."""

    def list_commands(self, ctx: Any) -> list[str]:
        return sorted({*self.commands, *_plugin_commands()})

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in self.commands or cmd_name not in (points := _plugin_commands()):
            return self.commands.get(cmd_name)
        added = typer.Typer(add_completion=False, rich_markup_mode=None)
        try:
            with blame(f"command {cmd_name!r}"):
                added.command(cmd_name)(points[cmd_name].load())
                return typer.main.get_command(added)
        except PluginError as error:
            return _broken(cmd_name, error)


@cache
def _plugin_commands() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="fairpromote.commands")}


def _broken(name: str, error: PluginError) -> TyperCommand:
    """Stands in for a command that did not load, so that it stops neither `--help` nor the others."""

    def fail() -> None:
        raise error

    anything = {"ignore_unknown_options": True, "allow_extra_args": True}
    return TyperCommand(
        name, callback=fail, help="Did not load. Run it to see why.", context_settings=anything
    )


app = typer.Typer(cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(import_module(f"{commands.__name__}.{_module.name}").command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"fairpromote {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Check a score-based promotion system against a fairness policy, and repair it.

    Exit codes: 0 pass, 1 a check failed, 2 bad policy, data or usage, 3 inconclusive, 4 a crash.
    """


def main(arguments: list[str] | None = None) -> None:
    try:
        with checked_stdout():
            app(arguments, prog_name="fairpromote")
    except FairpromoteError as error:
        print_error(error)
        sys.exit(error.exit_code)
    except Exception:
        traceback.print_exc()
        typer.echo("This is a bug in fairpromote or in a plugin. There is no verdict.", err=True)
        sys.exit(ExitCode.CRASH)

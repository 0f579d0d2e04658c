"""The `fairpromote` command, and the mapping from errors to exit codes."""

import pkgutil
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from fairpromote._version import __version__
from fairpromote.cli import commands
from fairpromote.cli.console import print_error
from fairpromote.errors import ExitCode, FairpromoteError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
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
        app(arguments, prog_name="fairpromote")
    except FairpromoteError as error:
        print_error(error)
        sys.exit(error.exit_code)
    except Exception:
        traceback.print_exc()
        typer.echo("This is a bug in fairpromote or in a plugin. There is no verdict.", err=True)
        sys.exit(ExitCode.CRASH)

from pathlib import Path
from typing import Annotated

import typer

from fairpromote.cli import options
from fairpromote.cli.output import emit
from fairpromote.errors import printable


def command(
    policies: Annotated[list[Path], typer.Argument(metavar="POLICY...", help="One or more policy files.")],
    with_data: Annotated[bool, typer.Option("--with-data", help="Also check the policy's table.")] = False,
    data: Annotated[Path | None, typer.Option("--data", help="Also check against this table.")] = None,
    plugin: options.Plugins = None,
) -> None:
    """Check policies without running them.

    No table is opened unless you ask, and no model is fitted. Exits with 2 if any policy is invalid.

    \b
    Examples:
      fairpromote validate policies/*.yaml
      fairpromote validate policy.yaml --with-data
    """
    from fairpromote.cli.gate import Faults

    faults = Faults()
    for path, plan in faults.load(policies, plugin or []):
        with faults.of(path):
            checked = "The table was not opened."
            if with_data or data:
                from fairpromote.pipeline.run import check_table
                from fairpromote.report import rows_account

                checked = f"{rows_account(check_table(plan, data))}."
            emit(printable(f"{path}: valid. {checked}") + "\n")
    raise typer.Exit(faults.exit_code)

from pathlib import Path
from typing import Annotated, Literal

import typer

from fairpromote.cli import options
from fairpromote.cli.console import ProgressLines
from fairpromote.errors import ExitCode


def command(
    policy: Path,
    data: options.Data = None,
    plugin: options.Plugins = None,
    output_format: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
    explain: bool = False,
    all_mitigations: bool = False,
    baseline: Path | None = None,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
) -> None:
    """Judge a promotion system against a policy."""
    from fairpromote.evaluation.plan import load_plan

    plan = load_plan(policy, plugin or ())

    from rich.console import Console

    from fairpromote.evaluation.options import RunOptions
    from fairpromote.evaluation.run import run
    from fairpromote.report.document import render_json
    from fairpromote.report.terminal import print_report

    chosen = RunOptions(
        explain=explain,
        all_mitigations=all_mitigations,
        baseline=baseline,
        jobs=jobs,
        dask=dask,
        progress=ProgressLines(),
    )
    results = run(plan, data, chosen)
    if output_format == "json":
        typer.echo(render_json(results), nl=False)
    else:
        print_report(results, Console())
    raise typer.Exit(ExitCode[results.verdict.upper()])

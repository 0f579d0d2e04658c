from pathlib import Path
from typing import Annotated

import typer

from fairpromote.cli import options
from fairpromote.cli.console import ProgressLines
from fairpromote.cli.output import emit, emit_report
from fairpromote.cli.process import stopping_at_once
from fairpromote.errors import ExitCode, printable
from fairpromote.files import check_outputs


def command(
    policy: Annotated[Path, typer.Argument(help="The policy whose gated system decides.")],
    candidates: Annotated[Path, typer.Option("--candidates", help="The table of people to decide about.")],
    out: Annotated[
        Path, typer.Option("--out", help="The file to write: .csv, .tsv, .xlsx, .parquet or .jsonl.")
    ],
    seats: Annotated[
        int | None,
        typer.Option("--seats", min=0, help="Select this many in each pool, in place of the policy's rule."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Decide without evaluating the system first.")
    ] = False,
    reasons: Annotated[
        bool, typer.Option("--reasons/--no-reasons", help="Say why, for each candidate.")
    ] = True,
    data: options.Data = None,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    plugin: options.Plugins = None,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
) -> None:
    """Fit the gated system on the policy's data, and decide about new people.

    Writes the candidates with score, selected, reasons and short_by beside them, but only if the system meets its
    policy. The new selection rates are audited too, and set the exit code.

    \b
    Example:
      fairpromote decide policy.yaml --candidates 2027.csv --out decisions.csv --seats 12
    """
    from fairpromote.pipeline.planning.plan import load_plan

    plan = load_plan(policy, plugin or (), model, trust_model)

    from fairpromote.pipeline.deciding.decide import decide
    from fairpromote.pipeline.options import RunOptions
    from fairpromote.report import Batch
    from fairpromote.tables.writing import check_format, write_table

    check_format(out)
    check_outputs([out], [*plan.input_files, *filter(None, (candidates, data, plan.policy.data.path))])
    chosen = RunOptions(reasons=reasons, jobs=jobs, dask=dask, progress=ProgressLines())
    with stopping_at_once(nothing_to_clean_up=not (jobs or dask)):
        frame, results = decide(plan, candidates, data, force, seats, chosen)
    write_table(frame, out)
    selected, tied, left_out = frame["selected"].sum(), frame["tied"].sum(), frame["left_out"].count()
    summary = f"{len(frame):,} rows, {selected:,} selected, {tied:,} tied, {left_out:,} left out"
    emit(f"Wrote {printable(out)}: {summary}.\nThe selection rates among these candidates:\n\n")
    emit_report(Batch.of([results]))
    raise typer.Exit(ExitCode[results.verdict.upper()])

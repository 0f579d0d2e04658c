from pathlib import Path
from typing import Annotated, Literal

import typer

from fairpromote.cli import options
from fairpromote.cli.console import ProgressLines, print_note
from fairpromote.cli.output import emit_report
from fairpromote.cli.process import stopping_at_once
from fairpromote.errors import InputError

Format = Literal["text", "json", "markdown"]
_HELP = {
    "report": "Write a report: .html .json .md .xml (JUnit) .sarif or .csv. Repeatable.",
    "baseline": "An earlier JSON report: show what moved, and apply max_drop.",
    "explain": "Add where the gap between groups comes from.",
    "all": "Also try every mitigation that applies, as alternatives.",
    "cases": "List the people passed over despite their record, for review: .csv or .xlsx. It names them.",
}


def command(
    policies: Annotated[list[Path], typer.Argument(metavar="POLICY...", help="One or more policy files.")],
    data: options.Data = None,
    model: options.Model = None,
    trust_model: options.TrustModel = False,
    plugin: options.Plugins = None,
    output_format: Annotated[Format, typer.Option("--format", help="What to print.")] = "text",
    report: Annotated[list[Path] | None, typer.Option("--report", help=_HELP["report"])] = None,
    baseline: Annotated[Path | None, typer.Option("--baseline", help=_HELP["baseline"])] = None,
    explain: Annotated[bool, typer.Option("--explain", help=_HELP["explain"])] = False,
    all_mitigations: Annotated[bool, typer.Option("--all-mitigations", help=_HELP["all"])] = False,
    cases: Annotated[Path | None, typer.Option("--cases", help=_HELP["cases"])] = None,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
) -> None:
    """Judge a promotion system against a policy.

    Exit codes: 0 pass, 1 a check failed, 2 bad policy, data or usage, 3 inconclusive, 4 a crash.
    Among several policies the worst decides: 4, then 2, then 1, then 3.

    \b
    Examples:
      fairpromote evaluate policy.yaml --report report.html
      fairpromote evaluate policy.yaml --data this-round.xlsx --baseline last-round.json
      fairpromote evaluate policy.yaml --model model.skops --cases review.xlsx
      fairpromote evaluate policies/*.yaml --report junit.xml --report results.sarif
    """
    from fairpromote.cli.gate import Faults
    from fairpromote.files import check_outputs

    reports, plugins, faults = report or [], plugin or [], Faults()
    if len(set(policies)) > 1 and (baseline or cases):
        raise InputError("--baseline and --cases are for one policy. Run each policy on its own.")
    plans = faults.load(policies, plugins, model, trust_model)
    if not plans:
        raise typer.Exit(faults.exit_code)

    from fairpromote.pipeline.cases import cases as list_cases
    from fairpromote.pipeline.options import RunOptions
    from fairpromote.pipeline.run import run
    from fairpromote.report import Batch, Unjudged, check_report_name
    from fairpromote.tables.writing import check_format, write_table

    for path in reports:
        check_report_name(path)
    if cases:
        check_format(cases)
    read = [*policies, *plugins, model, data, baseline]
    for _, plan in plans:
        read += [*plan.input_files, plan.policy.data.path]
    outputs = [*reports, *filter(None, [cases])]
    check_outputs(outputs, filter(None, read))
    for path in outputs:
        if faults.found and path.suffix.lower() == ".csv" and path.exists():
            raise InputError(f"{path}: it may be the data of a policy that did not load. Mend that first.")

    chosen = RunOptions(
        explain=explain,
        all_mitigations=all_mitigations,
        baseline=baseline,
        cases=cases is not None,
        jobs=jobs,
        dask=dask,
        progress=ProgressLines(),
    )
    runs = []
    for path, plan in plans:
        with faults.of(path):
            with stopping_at_once(nothing_to_clean_up=not (jobs or dask)):
                results = run(plan, data, chosen)
            if cases:
                listed = write_table(list_cases(results), cases)
            runs.append(results)
    if not runs:
        raise typer.Exit(faults.exit_code)
    # An error may quote a cell of the table, so it goes to the log and not into what is passed around.
    unjudged = (
        Unjudged(str(path), "It gave no verdict. The log says why.", code) for path, _, code in faults.found
    )
    batch = Batch.of(runs, unjudged)
    for path in reports:
        batch.save(path)
    emit_report(batch, output_format)
    for path in reports:
        print_note(f"Wrote {path}")
    if cases:
        print_note(
            f"Wrote {cases}: {listed:,} people to review. It names them, and is no finding about any one."
        )
    raise typer.Exit(batch.exit_code)

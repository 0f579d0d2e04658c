import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from fairpromote.cli import options
from fairpromote.cli.output import emit
from fairpromote.errors import InputError, printable
from fairpromote.starting.examples import EXAMPLES, write_example

_HELP = {
    "example": f"Write an example with synthetic data instead: {', '.join(EXAMPLES)}.",
    "out": "The policy to write (policy.yaml), or the example's folder (NAME-example).",
    "protected": "A protected column. Repeatable.",
    "decision": "The column that says who was selected.",
    "positive": "A value of it that means selected. Repeatable.",
}


def command(
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="A .csv, .xlsx or other table.")
    ] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help=_HELP["example"], autocompletion=lambda: list(EXAMPLES))
    ] = None,
    out: Annotated[Path | None, typer.Option(help=_HELP["out"])] = None,
    protected: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help=_HELP["protected"])] = None,
    decision: Annotated[str | None, typer.Option(metavar="COLUMN", help=_HELP["decision"])] = None,
    positive: Annotated[list[str] | None, typer.Option(metavar="VALUE", help=_HELP["positive"])] = None,
    score: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of scores.")] = None,
    cutoff: Annotated[float | None, typer.Option(help="The lowest score that is selected.")] = None,
    share: Annotated[float | None, typer.Option(help="Or the share selected, such as 0.25.")] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    blank: options.Blank = None,
    totals: options.Totals = None,
) -> None:
    """Write a first policy, for your table or an example.

    What you do not say about the columns is guessed, and each guess is printed. Nothing is overwritten.

    \b
    Examples:
      fairpromote init staff.xlsx
      fairpromote init exam.csv --protected race --score total --cutoff 70
      fairpromote init --example model
    """
    about_scores = [value for value in (score, cutoff, share) if value is not None]
    about_table = [table, protected, decision, positive, about_scores, sheet, decimal, blank, totals]
    if example is not None:
        if any(about_table):
            raise InputError("An example brings its own table, so --example goes only with --out.")
        policy = write_example(example, out or Path(f"{example}-example"))
        _say([f"Wrote {policy}, with synthetic data beside it."], policy)
        return
    if table is None:
        raise InputError(f"Name a table, or ask for an example with --example: {', '.join(EXAMPLES)}.")
    if (about_scores and (decision or positive)) or (cutoff is not None and share is not None):
        raise InputError("Describe either a --decision, or a --score with one of --cutoff and --share.")
    if (share is not None and not 0 < share <= 1) or (cutoff is not None and not abs(cutoff) < 1e300):
        raise InputError("--share runs from 0 to 1, so a quarter is 0.25; and --cutoff is a finite number.")
    policy = out or Path("policy.yaml")
    if os.path.lexists(policy):
        raise InputError(f"{policy}: this exists, and stays as it is. Name a new file with --out.")

    from fairpromote.files import check_outputs
    from fairpromote.starting.drafting import write_draft
    from fairpromote.starting.guessing import Hints

    check_outputs([policy])
    hints = Hints(protected or [], decision, positive or [], score, cutoff, share)
    draft = write_draft(table, options.reading(sheet, decimal, blank, totals), hints, policy)
    warning = " These are guesses, so check them before you trust a verdict:" if draft.guesses else ""
    _say([f"Wrote {policy}.{warning}", *(f"  - {guess}" for _, guess in draft.guesses)], policy)


def _say(lines: list[str], policy: Path) -> None:
    lines.append(f"Next: fairpromote evaluate {shlex.quote(str(policy))} --report report.html")
    emit("".join(f"{printable(line)}\n" for line in lines))

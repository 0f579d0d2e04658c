import os
import shlex
from dataclasses import fields
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fairpromote.cli import reading
from fairpromote.cli.asking import ask_the_first, in_a_terminal, refuse_to_guess
from fairpromote.cli.output import emit
from fairpromote.errors import InputError, printable
from fairpromote.files import check_outputs
from fairpromote.starting.examples import EXAMPLES, write_example
from fairpromote.starting.hints import Hints, arguments

_EXAMPLE = f"Write an example with synthetic data instead: {', '.join(EXAMPLES)}."


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=meaning)


def _values(meaning: str) -> Any:
    return typer.Option(metavar="VALUE", help=f"{meaning} Repeatable.")


def command(
    context: typer.Context,
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="A .csv, .xlsx or other table.")
    ] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help=_EXAMPLE, autocompletion=lambda: EXAMPLES)
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The policy (policy.yaml), or an example's folder.")
    ] = None,
    protected: Annotated[list[str] | None, _column("A protected attribute. Repeatable.")] = None,
    decision: Annotated[str | None, _column("Says who was selected.")] = None,
    positive: Annotated[list[str] | None, _values("A decision that means selected.")] = None,
    missing: Annotated[
        Literal["drop", "negative"] | None, typer.Option(help="For a blank decision or score.")
    ] = None,
    score: Annotated[str | None, _column("The scores.")] = None,
    best: Annotated[
        Literal["highest", "lowest"] | None, typer.Option(help="Which score is the best.")
    ] = None,
    cutoff: Annotated[float | None, typer.Option(help="The worst score that is selected.")] = None,
    share: Annotated[float | None, typer.Option(help="Or the share selected, such as 0.25.")] = None,
    seats: Annotated[int | None, typer.Option(min=1, help="Or the number selected in each pool.")] = None,
    above_median: Annotated[bool, typer.Option("--above-median", help="Or select the better half.")] = False,
    stage: Annotated[list[str] | None, _column("A step before the decision. Repeatable.")] = None,
    pool: Annotated[list[str] | None, _column("People compete only within it. Repeatable.")] = None,
    control: Annotated[list[str] | None, _column("May rightly differ between people. Repeatable.")] = None,
    ignore: Annotated[list[str] | None, _column("Leave it out. Repeatable.")] = None,
    id: Annotated[str | None, _column("Identifies a person.")] = None,
    duplicates: Annotated[
        Literal["drop", "keep"] | None, typer.Option(help="For wholly repeated rows.")
    ] = None,
    count: Annotated[str | None, _column("How many people a row stands for.")] = None,
    selected_count: Annotated[str | None, _column("How many of those were selected.")] = None,
    period: Annotated[str | None, _column("The rounds: years, quarters or dates.")] = None,
    rank: Annotated[str | None, _column("The rank, in a table of people by period.")] = None,
    order: Annotated[list[str] | None, _values("Each rank, from the lowest up.")] = None,
    as_of: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day to take ages on.")
    ] = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    decimal: reading.Decimal = None,
    day_first: reading.DayFirst = None,
    blank: reading.Blank = None,
    text: reading.Text = None,
    totals: reading.Totals = None,
) -> None:
    """Write a first policy, for your table or an example.

    It says what became of every column, and asks about what is unsure. Outside a terminal it lists its
    questions with the flags that answer them, and exits with 2. Nothing is overwritten.

    \b
    Examples:
      fairpromote init staff.xlsx
      fairpromote init exam.csv --protected race --score total --cutoff 70
      fairpromote init --example stages
    """
    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    given |= {"as_of": as_of.date()} if as_of else {}
    hints = Hints(**{hint.name: given[hint.name] for hint in fields(Hints) if hint.name in given})
    if example is not None:
        if hints != Hints() or given.keys() - {"example", "out", "above_median"}:
            raise InputError("An example brings its own table, so --example goes only with --out.")
        policy = write_example(example, out or Path(f"{example}-example"))
        _say([f"Wrote {policy}, with synthetic data beside it."], policy)
        return
    if table is None:
        raise InputError(f"Name a table, or ask for an example with --example: {', '.join(EXAMPLES)}.")
    hints.refuse_conflicts()
    policy = out or Path("policy.yaml")
    if os.path.lexists(policy):
        raise InputError(f"{policy}: this exists, and stays as it is. Name a new file with --out.")
    check_outputs([policy])

    from fairpromote.starting.drafting import write_draft
    from fairpromote.starting.policy_text import account_lines

    flags = arguments({name: value for name, value in given.items() if name != "table"})
    so_far = ["fairpromote", "init", str(table), *flags, *(["--month-first"] if day_first is False else [])]
    how = reading.from_flags(
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        day_first=day_first,
        blank=blank,
        text=text,
        totals=totals,
    )
    with reading.naming_flags():
        draft = write_draft(
            table, how, hints, policy, ask_the_first if in_a_terminal() else partial(refuse_to_guess, so_far)
        )
    read = draft.table.sheet
    _say(
        [
            *map(reading.with_flags, read.notes),
            f"Wrote {policy}. What became of each column of {read.name}:",
            *account_lines(draft),
        ],
        policy,
    )


def _say(lines: list[str], policy: Path) -> None:
    lines.append(f"Next: fairpromote evaluate {shlex.quote(str(policy))} --report report.html")
    emit("".join(f"{printable(line)}\n" for line in lines))

from pathlib import Path
from typing import Annotated, Literal

import typer

from fairpromote.cli.console import print_note


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    authors: Annotated[int, typer.Option(min=20, max=20_000_000, help="How many people.")] = 4000,
    bias: Annotated[
        float, typer.Option(min=0, max=1, help="How far women are held back, from 0 (not at all) to 1.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
    kind: Annotated[
        Literal["csv", "parquet", "scopus"],
        typer.Option("--format", help="Of the tables. scopus writes an export and a staff list instead."),
    ] = "csv",
    breaks: Annotated[
        bool, typer.Option("--breaks", help="Give some people, most of them women, a career break.")
    ] = False,
) -> None:
    """Write a synthetic research community, 1985 to 2024: papers, authorships, citations and people.

    \b
    Example:
      fairpromote sample --out community --bias 0.5
      fairpromote features community --as-of 2019 --horizon 5 --out authors.csv
    """
    from fairpromote.bibliometrics.sample import write_sample

    rows = write_sample(out, authors, bias, seed, kind, breaks)
    counts = ", ".join(f"{count:,} {'papers' if name == 'scopus' else name}" for name, count in rows.items())
    print_note(f"Wrote synthetic data to {out}: {counts}.")

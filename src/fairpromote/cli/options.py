"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from fairpromote.policy.data import Reading

Data = Annotated[Path | None, typer.Option("--data", help="The table, in place of the policy's data.path.")]
Plugins = Annotated[list[Path] | None, typer.Option("--plugin", help="A Python file of plugins. Repeatable.")]
Model = Annotated[
    Path | None, typer.Option("--model", help="The trained model: .skops, or XGBoost's .json or .ubj.")
]
TrustModel = Annotated[
    bool, typer.Option("--trust-model", help="Load a model file that can run code, such as a pickle.")
]
Jobs = Annotated[int | None, typer.Option("--jobs", min=1, help="How many models to fit at once.")]
Dask = Annotated[str | None, typer.Option("--dask", metavar="ADDRESS", help="Fit on this Dask cluster.")]

# For commands that read a table without a policy: the policy's `data` keys of the same names.
Sheet = Annotated[str | None, typer.Option("--sheet", help="The worksheet of a workbook (data.sheet).")]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option("--decimal", help="The decimal mark (data.decimal).")
]
Blank = Annotated[list[str] | None, typer.Option("--blank", help="A value that means a blank (data.blank).")]
Totals = Annotated[
    Literal["drop", "keep"] | None,
    typer.Option("--totals", help="What to do with a totals row (data.totals)."),
]


def reading(
    sheet: Sheet = None, decimal: Decimal = None, blank: Blank = None, totals: Totals = None
) -> "Reading":
    from fairpromote.policy.data import Reading

    return Reading(sheet=sheet, decimal=decimal, blank=blank or None, totals=totals)

"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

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

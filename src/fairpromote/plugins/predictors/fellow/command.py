"""The `fields` command."""

from pathlib import Path
from typing import Annotated

import typer

from fairpromote import printable

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def fields(
    table: Annotated[
        Path, typer.Argument(help="Titles, each with its field. Rows that lack either are skipped.")
    ],
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    title: Annotated[str, typer.Option(help="The column of titles.")] = "title",
    field: Annotated[str, typer.Option(help="The column of fields.")] = "field",
    encoder: Annotated[
        str, typer.Option(help="A BERT-family model: its name on the Hugging Face Hub, or a folder.")
    ] = DEFAULT_ENCODER,
    revision: Annotated[
        str | None, typer.Option(help="The encoder's branch, tag or commit on the Hub. Default: its latest.")
    ] = None,
    as_of: Annotated[
        int | None, typer.Option(help="Learn only from rows whose `year` is this or earlier.")
    ] = None,
) -> None:
    """Train the classifier by which the `fellow` predictor tells a paper's field from its title.

    \b
    Example:
      fairpromote fields papers.csv --as-of 2016 --out fields.json
    """
    from fairpromote import atomic_write, check_outputs
    from fairpromote.plugins.predictors.fellow.encoder import TitleEncoder
    from fairpromote.plugins.predictors.fellow.titles import read_labelled, train_classifier

    check_outputs([out], [table])
    titles, labels = read_labelled(table, title, field, as_of)
    classifier, accuracy = train_classifier(titles, labels, TitleEncoder(encoder, revision))
    with atomic_write(out) as scratch:
        scratch.write_text(classifier.model_dump_json(), encoding="utf-8")
    guess = labels.sizes.max() / len(titles)
    typer.echo(printable(f"Wrote {out}: {len(labels.names)} fields, from {len(titles):,} titles."))
    typer.echo(f"Held-out accuracy {accuracy:.3f}; guessing the commonest field gives {guess:.3f}.")

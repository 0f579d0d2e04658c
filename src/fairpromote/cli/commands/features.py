from pathlib import Path
from typing import Annotated

import typer

from fairpromote.cli.console import ProgressLines, print_note
from fairpromote.errors import InputError


def command(
    source: Annotated[
        Path,
        typer.Argument(
            help="A Scopus, Web of Science or OpenAlex export, or a folder of its batches; "
            "a folder of papers, authorships and citations; or OpenAlex works."
        ),
    ],
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file; with --yearly, a folder.")],
    as_of: Annotated[
        int | None,
        typer.Option(
            min=1000, max=2999, metavar="YEAR", help="No later record is used. An export has its own."
        ),
    ] = None,
    horizon: Annotated[
        int | None,
        typer.Option(min=1, max=100, metavar="YEARS", help="Add the h-index and citations this much later."),
    ] = None,
    yearly: Annotated[
        bool, typer.Option("--yearly", help="Write careers.csv, coauthors.csv and people.csv instead.")
    ] = False,
    people: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A roster: author ids, ORCIDs or names, and details.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="The roster's own id for each person.")
    ] = None,
    profiles: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The roster's column of author ids. Repeatable."),
    ] = None,
    matches: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write who was found, who was not, and who is in doubt."),
    ] = None,
    skip_unsettled: Annotated[
        bool, typer.Option("--skip-unsettled", help="Go on without the people whose names are ambiguous.")
    ] = False,
    citations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of citations, in place of the source's own.")
    ] = None,
    allow_lost_citations: Annotated[
        bool,
        typer.Option(
            "--allow-lost-citations", help="Go on though over a tenth of the citations are missing."
        ),
    ] = False,
    max_team: Annotated[
        int,
        typer.Option(min=2, metavar="N", help="Papers with more authors stay out of the co-author graph."),
    ] = 50,
    memory: Annotated[
        float, typer.Option(min=0.25, max=1e5, metavar="GB", help="Memory to use before spilling to disk.")
    ] = 4,
) -> None:
    """Compute each author's bibliometrics as they stood at the end of a year.

    \b
    Examples:
      fairpromote features scopus.csv --people staff.xlsx --out candidates.csv
      fairpromote features records/ --as-of 2019 --horizon 5 --out authors.csv
      fairpromote features records/ --as-of 2024 --yearly --out yearly/
    """
    if yearly and horizon:
        raise InputError("--yearly writes every year up to --as-of and has no targets. Leave out --horizon.")
    from fairpromote.bibliometrics.features import Request, write_features, write_yearly
    from fairpromote.bibliometrics.sources.roster.reading import Columns

    request = Request(
        source,
        as_of,
        horizon,
        people=people,
        citations=citations,
        columns=Columns(id_column, tuple(profiles or ())),
        matches=matches,
        skip_unsettled=skip_unsettled,
        allow_lost_citations=allow_lost_citations,
        max_team=max_team,
        memory=memory,
        progress=ProgressLines(),
    )
    summary = (write_yearly if yearly else write_features)(request, out)
    for path, rows in summary.rows.items():
        print_note(f"Wrote {rows:,} rows to {path}, as of {summary.as_of}.")
    for description, count in summary.irregular.items():
        print_note(f"{count:>11,} {description}")
    for note in summary.notes:
        print_note(note)

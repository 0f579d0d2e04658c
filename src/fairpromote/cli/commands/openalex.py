import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fairpromote.cli.console import ProgressLines, print_note
from fairpromote.errors import InputError, listing


def command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder to save pages in, and to resume from.")
    ],
    author: Annotated[list[str] | None, typer.Option(metavar="ID", help="An author. Repeatable.")] = None,
    authors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A roster, with their ids under author_id.")
    ] = None,
    institution: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Everybody who has published from it. Repeatable.")
    ] = None,
    url: Annotated[
        str, typer.Option(envvar="OPENALEX_URL", help="The service, or a mirror of it.")
    ] = "https://api.openalex.org",
    timeout: Annotated[float, typer.Option(min=0.01, max=3600, help="Seconds to wait for an answer.")] = 60,
) -> None:
    """Fetch authors' works from OpenAlex, and the works that cite them, for `features` to read.

    The key is read from OPENALEX_API_KEY. If a fetch stops, the same command goes on from there.

    \b
    Example:
      fairpromote openalex --authors people.csv --out works/
      fairpromote features works/ --people people.csv --as-of 2019 --horizon 5 --out authors.csv
    """
    from fairpromote.bibliometrics.sources.openalex.client import KEY_VARIABLE, OpenAlex
    from fairpromote.bibliometrics.sources.openalex.fetching import checked_ids, fetch

    wanted = checked_ids(author or (), "A", "--author")
    if authors:
        wanted = checked_ids([*wanted, *_roster_ids(authors)], "A", str(authors))
    places = checked_ids(institution or (), "I", "--institution")
    if not wanted and not places:
        raise InputError("Say whose works to fetch, with --author, --authors or --institution.")
    with closing(OpenAlex(url, os.environ.get(KEY_VARIABLE, ""), timeout, print_note)) as service:
        fetched = fetch(service, out, wanted, places, ProgressLines())
    print_note(
        f"{out} holds {fetched.works:,} works by {fetched.authors:,} authors, "
        f"and {fetched.citing_works:,} works that cite them."
    )
    if fetched.without_works:
        print_note(f"No works were found for {listing(fetched.without_works)}. A merged author has a new id.")


def _roster_ids(path: Path) -> list[str]:
    from fairpromote.bibliometrics.sources.roster.reading import ID, Columns, read_roster

    roster = read_roster(path, Columns(), "works")
    ids = roster.identifiers[roster.identifiers["identifier"].str.fullmatch(r"A\d+")]
    if len(others := roster.people[ID].drop(ids["person"])):
        print_note(f"{path} has no OpenAlex id for {listing(others)}, so nothing is fetched for them.")
    return ids["identifier"].tolist()
